/* Counts that disagree give an error where that can be seen, write nothing beyond the buffer, and
 * leave the communicator fit for use. */
// ranks: 2 3
#include "forms.h"

enum {
    GUARD = -7,
    ROOM = 8
};

static int in[ROOM];
static const int out[ROOM] = {1, 2, 3, 4, 5, 6, 7, 8};

#define OUTCOME(Name, name, ...) \
    (clear(), class_of(finish(form, &request, \
                              BEGIN(form, &request, Name, name, __VA_ARGS__, MPI_COMM_WORLD))))

static void clear(void)
{
    for (int i = 0; i < ROOM; i++)
        in[i] = GUARD;
}

static void between_ranks(int form)
{
    MPI_Request request;
    bool root = world_rank == 0;
    const int ones[] = {1, 1, 1}, twos[] = {2, 2, 2}, displs[] = {0, 2, 4};

    EXPECT_EQ(OUTCOME(Bcast, bcast, root ? (void *)out : in, root ? 2 : 1, MPI_INT, 0),
              root ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
    EXPECT_EQ(in[1], GUARD);
    EXPECT_EQ(OUTCOME(Bcast, bcast, in, root ? 1 : 2, MPI_INT, 0),
              root ? MPI_SUCCESS : MPI_ERR_COUNT);
    EXPECT_EQ(OUTCOME(Allreduce, allreduce, out, in, root ? 1 : 2, MPI_INT, MPI_SUM),
              root ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
    EXPECT_EQ(in[root ? 1 : 2], GUARD);
    EXPECT_EQ(OUTCOME(Gatherv, gatherv, out, root ? 1 : 2, MPI_INT, in, ones, displs, MPI_INT, 0),
              root ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    EXPECT_EQ(in[3], GUARD);
    EXPECT_EQ(OUTCOME(Alltoallv, alltoallv, out, twos, displs, MPI_INT, in, ones, displs, MPI_INT),
              MPI_ERR_TRUNCATE);
    EXPECT(in[1] == GUARD && in[3] == GUARD);

    /* Programs often give MPI_Scatterv the size of the buffer rather than of the block. */
    EXPECT_EQ(OUTCOME(Scatterv, scatterv, out, ones, displs, MPI_INT, in, ROOM, MPI_INT, 0),
              MPI_SUCCESS);
    EXPECT(in[0] == out[2 * world_rank] && in[1] == GUARD);
}

/* One rank contradicts itself, and the others must not be left waiting. */
static void within_a_rank(int form)
{
    MPI_Request request;
    bool wrong = world_rank == 0;
    EXPECT_EQ(OUTCOME(Allgather, allgather, out, wrong ? 2 : 1, MPI_INT, in, 1, MPI_INT),
              wrong ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    EXPECT(in[1] == out[0] && in[world_size] == GUARD);
    EXPECT_EQ(OUTCOME(Alltoall, alltoall, out, wrong ? 1 : 2, MPI_INT, in, 2, MPI_INT),
              wrong ? MPI_ERR_COUNT : MPI_SUCCESS);
    EXPECT_EQ(OUTCOME(Scatter, scatter, out, 2, MPI_INT, in, wrong ? 1 : 2, MPI_INT, 0),
              wrong ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    EXPECT_EQ(in[1], wrong ? GUARD : out[2 * world_rank + 1]);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int form = 0; form < FORMS; form++)
        between_ranks(form);
    within_a_rank(BLOCKING);
    within_a_rank(NONBLOCKING);

    MPI_Request request;
    int form = PERSISTENT;
    EXPECT_EQ(OUTCOME(Allgather, allgather, out, 2, MPI_INT, in, 1, MPI_INT), MPI_ERR_TRUNCATE);
    EXPECT_EQ(OUTCOME(Allreduce, allreduce, out, in, 1, MPI_INT, MPI_SUM), MPI_SUCCESS);
    EXPECT_EQ(in[0], world_size);
    MPI_Finalize();
    return 0;
}

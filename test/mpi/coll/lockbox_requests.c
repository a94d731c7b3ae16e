/* Nonblocking and persistent calls through lockboxes: in batches, in any order, and refused. */
// ranks: 3 5 11
// ranks: 3 with DCMF_SPIN=0 DCMF_YIELD=0
#include "lockbox.h"

enum {
    BATCH = 150, /* more than a lockbox has notes */
    MOST_COUNT = 200
};

static int sum_of_ranks(int salt)
{
    return salt * world_size + world_size * (world_size - 1) / 2;
}

/* All begin before any is awaited, so even the agreement is still open for most. Counts are on both
 * sides of a note's size. */
static bool batch(MPI_Comm comm, bool ends_blocking)
{
    static int data[BATCH][MOST_COUNT];
    MPI_Request requests[BATCH];
    for (int i = 0; i < BATCH; i++) {
        int count = i % 7 == 6 ? MOST_COUNT : 1;
        data[i][count - 1] = i + world_rank;
        if (i % 3)
            MPI_Iallreduce(MPI_IN_PLACE, data[i], count, MPI_INT, MPI_SUM, comm, &requests[i]);
        else
            MPI_Ibcast(data[i], count, MPI_INT, i % world_size, comm, &requests[i]);
    }
    if (ends_blocking)
        keep_busy(comm, 2, 0);
    for (int i = BATCH - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        int *last = &data[i][i % 7 == 6 ? MOST_COUNT - 1 : 0];
        EXPECT_EQ(*last, i % 3 ? sum_of_ranks(i) : i + i % world_size);
        memset(data[i], 0, sizeof data[i]);
    }
    return used_lockbox(comm);
}

/* One rank starts a sum before a blocking one and the others after it, with and without lockboxes.
 */
static void interleaves(MPI_Comm comm)
{
    for (int round = 0; round < 2 * BUSY; round++) {
        int sum = round + world_rank;
        bool is_early = world_rank == round % world_size;
        MPI_Request request;
        if (!is_early)
            keep_busy(comm, 1, -round);
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
        if (is_early)
            keep_busy(comm, 1, -round);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT_EQ(sum, sum_of_ranks(round));
    }
}

static void nonblocking(void)
{
    MPI_Comm comms[POOL + 2];
    for (int i = 0; i < LENGTH(comms); i++)
        comms[i] = duplicate(MPI_COMM_WORLD);
    for (int i = 0; i < LENGTH(comms); i++)
        EXPECT_EQ(batch(comms[i], false), i < POOL);
    batch(comms[0], true);
    for (int i = 0; i < LENGTH(comms); i++)
        MPI_Comm_free(&comms[i]);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 waits for a message that is sent only once its own part of the sum is done. */
static void goes_on_in_a_receive(MPI_Comm comm)
{
    int count = 100000, *sums = zeroed(count, sizeof *sums), token = 0;
    MPI_Request request;
    sums[0] = world_rank;
    if (world_rank == 1)
        usleep(10000);
    MPI_Iallreduce(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, comm, &request);
    if (world_rank == 0)
        MPI_Recv(&token, 1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (world_rank == 1)
        MPI_Send(&token, 1, MPI_INT, 0, 0, comm);
    EXPECT(used_lockbox(comm));
    EXPECT_EQ(sums[0], sum_of_ranks(0));
    free(sums);
}

/* Each rank starts them in its own order. The last finds the pool empty. */
static void persistent(MPI_Comm comm)
{
    MPI_Request requests[POOL + 1];
    int sums[POOL + 1];
    for (int i = 0; i <= POOL; i++) {
        MPI_Allreduce_init(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL,
                           &requests[i]);
        for (int start = 1; start <= BUSY; start++) {
            sums[i] = world_rank + start;
            MPI_Start(&requests[i]);
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            EXPECT_EQ(sums[i], sum_of_ranks(start));
            EXPECT_EQ(used_lockbox(comm), start == BUSY && i < POOL);
        }
    }
    for (int round = 0; round < 70; round++) {
        for (int turn = 0; turn <= POOL; turn++) {
            int i = (turn + round * world_rank) % (POOL + 1);
            sums[i] = world_rank + i + round;
            MPI_Start(&requests[i]);
        }
        EXPECT(keep_busy(comm, 1, round));
        MPI_Waitall(POOL + 1, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i <= POOL; i++)
            EXPECT_EQ(sums[i], sum_of_ranks(i + round));
    }
    for (int i = 0; i <= POOL; i++)
        MPI_Request_free(&requests[i]);
}

static void calls_differ(MPI_Comm comm)
{
    int value = 0, *values = zeroed(world_size, sizeof *values);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    EXPECT_CLASS(world_rank ? MPI_Allgather(&value, 1, MPI_INT, values, 1, MPI_INT, comm)
                            : MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, values, 1, MPI_INT, comm),
                 MPI_ERR_OTHER);
    MPI_Bcast(&value, 1, MPI_INT, world_rank, comm);
    EXPECT_CLASS(MPI_Allgather(&value, 1, MPI_INT, values, 1, MPI_INT, comm), MPI_ERR_ROOT);
    free(values);
}

int main(void)
{
    start_on_one_node(MPI_THREAD_SINGLE);
    nonblocking();
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    interleaves(comm);
    EXPECT(keep_busy(comm, 1, 0));
    goes_on_in_a_receive(comm);
    persistent(comm);
    calls_differ(comm);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}

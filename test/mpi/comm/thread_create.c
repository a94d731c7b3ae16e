/* Threads make communicators at the same time, and each gets its own. */
// ranks: 2 3
#include "../expect.h"

#include <pthread.h>

enum {
    THREADS = 4,
    IDUP_ROUNDS = 500,
    OTHER_ROUNDS = 30
};

static MPI_Comm parents[THREADS];

/* A mix-up between threads changes the sum. */
static void sum_and_free(MPI_Comm comm, int thread)
{
    int own = 1000 * thread + world_rank + 1, sum;
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(sum, 1000 * thread * world_size + world_size * (world_size + 1) / 2);
    MPI_Comm_free(&comm);
}

static void without_parent(int thread)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, thread, &comm);
    sum_and_free(comm, thread);
    MPI_Group_free(&group);

    char stringtag[] = {(char)('a' + thread), '\0'};
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, stringtag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    sum_and_free(comm, thread);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void *work(void *argument)
{
    int thread = (int)(intptr_t)argument;
    MPI_Comm comm, half, inter;
    for (int round = 0; round < IDUP_ROUNDS; round++) {
        MPI_Request request;
        MPI_Comm_idup(parents[thread], &comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        sum_and_free(comm, thread);
    }
    for (int round = 0; round < OTHER_ROUNDS; round++) {
        without_parent(thread);
        MPI_Comm_split(parents[thread], world_rank > 0, 0, &half);
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, world_rank == 0, thread, &inter);
        MPI_Intercomm_merge(inter, world_rank > 0, &comm);
        sum_and_free(comm, thread);
        MPI_Comm_free(&half);
        MPI_Comm_disconnect(&inter);

        int next = (world_rank + 1) % world_size;
        MPI_Dist_graph_create(parents[thread], 1, &world_rank, (int[]){1}, &next, (int[]){1},
                              MPI_INFO_NULL, false, &comm);
        sum_and_free(comm, thread);
    }
    return NULL;
}

int main(void)
{
    start_mpi(MPI_THREAD_MULTIPLE);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, work, (void *)(intptr_t)i) == 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&parents[i]);
    }
    return MPI_Finalize();
}

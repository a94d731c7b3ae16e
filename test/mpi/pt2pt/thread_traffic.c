// ranks: 1 2 5
// ranks: 2 with DCMF_SPIN=0 DCMF_YIELD=0 DCMF_RINGS=1
// ranks: 3 with DCMF_RANKS_PER_NODE=2
#include "traffic.h"

#include <pthread.h>

enum {
    THREADS = 3
};

static MPI_Comm comms[THREADS];

static void *run_stream(void *comm)
{
    run_traffic(*(MPI_Comm *)comm, (int)((MPI_Comm *)comm - comms), 6);
    return NULL;
}

static void *receive_from_main(void *value)
{
    int is_main;
    MPI_Is_thread_main(&is_main);
    EXPECT(!is_main);
    MPI_Recv(value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return NULL;
}

/* Between visitors, the main thread is alone for long enough to get the lock's bias back. */
static void lose_and_regain_the_bias(void)
{
    for (int visit = 0; visit < 3; visit++) {
        int value = -1, echo = -1;
        pthread_t visitor;
        EXPECT_EQ(pthread_create(&visitor, NULL, receive_from_main, &value), 0);
        for (int i = 0; i < 70000; i++) {
            MPI_Sendrecv(&i, 1, MPI_INT, 0, 1, &echo, 1, MPI_INT, 0, 1, MPI_COMM_SELF,
                         MPI_STATUS_IGNORE);
            EXPECT_EQ(echo, i);
        }
        MPI_Ssend(&visit, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        pthread_join(visitor, NULL);
        EXPECT_EQ(value, visit);
    }
}

int main(void)
{
    start_mpi(MPI_THREAD_MULTIPLE);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 1; i < THREADS; i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, run_stream, &comms[i]), 0);
    run_stream(&comms[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    if (world_rank == 0)
        lose_and_regain_the_bias();
    MPI_Finalize();
    return 0;
}

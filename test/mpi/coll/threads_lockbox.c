/* Threads take, use and give back lockboxes at once, each on communicators of its own. */
// ranks: 2 3
// ranks: 2 with DCMF_SPIN=0 DCMF_YIELD=0
#include "lockbox.h"

#include <pthread.h>

enum {
    THREADS = 3, /* each holds a lockbox, and may have one that another rank has yet to free */
    CYCLES = 8,
    COUNT = 40000
};

static MPI_Comm parents[THREADS];

static void *work(void *parent)
{
    int thread = (int)((MPI_Comm *)parent - parents);
    int *sums = zeroed(COUNT, sizeof *sums);
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        MPI_Comm comm = duplicate(parents[thread]);
        EXPECT(keep_busy(comm, BUSY + 70, 1000 * thread));
        for (int i = 0; i < COUNT; i++)
            sums[i] = i + thread + cycle;
        MPI_Allreduce(MPI_IN_PLACE, sums, COUNT, MPI_INT, MPI_SUM, comm);
        EXPECT(used_lockbox(comm));
        for (int i = 0; i < COUNT; i++)
            EXPECT_EQ(sums[i], (i + thread + cycle) * world_size);
        MPI_Comm_free(&comm);
    }
    free(sums);
    return NULL;
}

int main(void)
{
    start_on_one_node(MPI_THREAD_MULTIPLE);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        parents[i] = duplicate(MPI_COMM_WORLD);
    for (int i = 0; i < THREADS; i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, work, &parents[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        EXPECT_EQ(pthread_join(threads[i], NULL), 0);
        MPI_Comm_free(&parents[i]);
    }
    MPI_Finalize();
    return 0;
}

/* Five ranks on two CPUs. Ranks that spun out their time slices would outlast the hang guard. */
// ranks: 5
#include "../expect.h"

#include <sched.h>

enum {
    RANKS = 5,
    CALLS = 10000
};

static void keep_two_cpus(void)
{
    cpu_set_t cpus;
    EXPECT_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&cpus) > 2; cpu--)
        CPU_CLR(cpu, &cpus);
    EXPECT_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

static void allreduces(bool blocking)
{
    for (int i = 0; i < CALLS; i++) {
        int sum = 0;
        if (blocking) {
            MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        } else {
            MPI_Request request;
            MPI_Iallreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
            for (int done = 0; !done;)
                MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        EXPECT_EQ(sum, 10);
    }
}

static void token_ring(void)
{
    int previous = (world_rank + RANKS - 1) % RANKS, next = (world_rank + 1) % RANKS;
    for (int hop = world_rank; hop <= CALLS; hop += RANKS) {
        int token = 0;
        for (int arrived = hop == 0; !arrived;)
            MPI_Iprobe(previous, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
        if (hop > 0)
            MPI_Recv(&token, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT_EQ(token++, hop);
        if (hop < CALLS)
            MPI_Send(&token, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    }
}

int main(void)
{
    keep_two_cpus();
    start_mpi(MPI_THREAD_SINGLE);
    allreduces(true);
    allreduces(false);
    token_ring();
    MPI_Finalize();
    return 0;
}

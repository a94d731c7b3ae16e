// ranks: 2 6
/* A rank that waits long uses next to no CPU, in whatever call it waits. */
#include "../expect.h"

#include <time.h>

enum {
    RECEIVING = 1,
    WAITING,
    PROBING,
    IN_BARRIER,
    FINALIZING
};

static void wait_for_rank_0(int way, MPI_Comm barrier_comm)
{
    int value = 0;
    MPI_Request request;
    if (way == IN_BARRIER) {
        MPI_Barrier(barrier_comm);
        return;
    }
    if (way == PROBING)
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (way == WAITING) {
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    EXPECT_EQ(value, 7);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm barrier_comm;
    bool in_barrier = world_rank == 0 || world_rank == IN_BARRIER;
    MPI_Comm_split(MPI_COMM_WORLD, in_barrier, 0, &barrier_comm);

    clock_t start = clock();
    if (world_rank == 0) {
        sleep(3);
        for (int rank = 1, seven = 7; rank < world_size && rank < IN_BARRIER; rank++)
            MPI_Send(&seven, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
        MPI_Barrier(barrier_comm);
    } else if (world_rank != FINALIZING) {
        wait_for_rank_0(world_rank, barrier_comm);
    }
    MPI_Comm_free(&barrier_comm);
    MPI_Finalize();

    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (seconds >= 0.15)
        FAIL("used %.3f s of CPU while waiting", seconds);
    return 0;
}

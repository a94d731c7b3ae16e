// ranks: 2
/* A message of more than INT_MAX bytes. */
#include "../expect.h"

int main(void)
{
    skip_unless_big();
    start_mpi(MPI_THREAD_SINGLE);
    const int count = 1 << 29;
    int *data = zeroed(count, sizeof *data);
    if (world_rank == 0) {
        for (int i = 0; i < count; i++)
            data[i] = i;
        MPI_Send(data, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        MPI_Recv_c(data, (MPI_Count)count * 4, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        for (int i = 0; i < count; i++)
            EXPECT_EQ(data[i], i);
        int small;
        MPI_Count large;
        MPI_Get_count(&status, MPI_INT, &small);
        EXPECT_EQ(small, 536870912);
        MPI_Get_count(&status, MPI_BYTE, &small);
        EXPECT_EQ(small, MPI_UNDEFINED);
        MPI_Get_count_c(&status, MPI_BYTE, &large);
        EXPECT_EQ(large, 2147483648);
    }
    free(data);
    MPI_Finalize();
    return 0;
}

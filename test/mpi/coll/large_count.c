/* Buffers of more than 2^31 bytes, and counts that do not fit an int. */
// ranks: 2
#include "../expect.h"

int main(void)
{
    skip_unless_big();
    start_mpi(MPI_THREAD_SINGLE);
    const int ints = 1 << 29;
    const MPI_Count bytes = ((MPI_Count)1 << 31) + 8;
    int *data = zeroed(bytes, 1);

    for (int i = 0; world_rank == 0 && i < ints; i++)
        data[i] = i;
    MPI_Bcast(data, ints, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < ints; i++)
        EXPECT_EQ(data[i], i);

    /* The ranks' data cancels out, but for one mark from each beyond 2^31. */
    data[ints + world_rank] = 1 + world_rank;
    MPI_Allreduce_c(MPI_IN_PLACE, data, bytes, MPI_BYTE, MPI_BXOR, MPI_COMM_WORLD);
    for (int i = 0; i < ints + 2; i++)
        EXPECT_EQ(data[i], i < ints ? 0 : 1 + i - ints);

    const MPI_Count counts[] = {4, 4};
    const MPI_Aint displs[] = {(MPI_Aint)bytes - 4, 0};
    int own = 7 + world_rank;
    MPI_Allgatherv_c(&own, 4, MPI_BYTE, data, counts, displs, MPI_BYTE, MPI_COMM_WORLD);
    EXPECT(data[ints + 1] == 7 && data[0] == 8);

    free(data);
    MPI_Finalize();
    return 0;
}

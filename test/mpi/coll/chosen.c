/* chosen bcast|allreduce BYTES...: prints the protocol of each such call, on a busy communicator.
 */
#include "lockbox.h"

int main(int argc, char **argv)
{
    static int data[1024];
    start_mpi(MPI_THREAD_SINGLE);
    keep_busy(MPI_COMM_WORLD, BUSY, 0);
    for (int i = 2; i < argc; i++) {
        int count = (int)(strtol(argv[i], NULL, 10) / sizeof *data);
        bool broadcasts = !strcmp(argv[1], "bcast");
        EXPECT(count > 0 && count <= LENGTH(data));
        data[count - 1] = world_rank + 1;
        if (broadcasts)
            MPI_Bcast(data, count, MPI_INT, 0, MPI_COMM_WORLD);
        else
            MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        EXPECT_EQ(data[count - 1], broadcasts ? 1 : world_size);

        char name[64];
        MPIX_Get_coll_protocol(MPI_COMM_WORLD, name, sizeof name);
        if (world_rank == 0)
            printf("%s%c", name, i + 1 < argc ? ' ' : '\n');
    }
    MPI_Finalize();
    return 0;
}

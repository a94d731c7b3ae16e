/* pair.c - ranks 0 and 1 pass 42 and then 1 MiB back and forth. Given a file name, rank 1 first
 * prints its process id, and rank 0 sends nothing until that file exists. */
#include "../mpi/expect.h"

enum {
    INTS = 1 << 18
};

static void pass_back_and_forth(int *data, int count)
{
    for (int from = 0; from < 2; from++) {
        for (int i = 0; i < count; i++)
            data[i] = world_rank == from ? 42 + i : 0;
        if (world_rank == from)
            MPI_Send(data, count, MPI_INT, 1 - from, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(data, count, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            EXPECT_EQ(data[i], 42 + i);
    }
}

int main(int argc, char **argv)
{
    static int data[INTS];
    start_mpi(MPI_THREAD_SINGLE);
    if (argc > 1 && world_rank == 1)
        printf("pid %d\n", (int)getpid());
    while (argc > 1 && world_rank == 0 && access(argv[1], F_OK) != 0)
        usleep(10000);

    pass_back_and_forth(data, 1);
    pass_back_and_forth(data, INTS);
    MPI_Finalize();
    if (world_rank == 0)
        puts("passed");
    return 0;
}

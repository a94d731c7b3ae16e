/* Shared memory in amounts that a container's /dev/shm could not hold. container.sh runs this. */
#include "../expect.h"

static void fill_large_window(void)
{
    const MPI_Aint size = 256 << 20;
    MPI_Aint seen_size;
    char *base;
    int unit;
    MPI_Win win;
    MPI_Win_allocate_shared(world_rank == 0 ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                            &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (world_rank == 0)
        memset(base, 0x5A, size);
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    MPI_Win_shared_query(win, 0, &seen_size, &unit, &base);
    EXPECT(seen_size == size && base[0] == 0x5A && base[size - 1] == 0x5A);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void expect_refusal(void)
{
    char *base;
    MPI_Win win;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    EXPECT_CLASS(MPI_Win_allocate_shared(128 << 20, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                 MPI_ERR_NO_MEM);
}

static void exchange_with_all(void)
{
    const size_t block = 64 << 10;
    char *sent = zeroed(world_size, block), *received = zeroed(world_size, block);
    for (size_t i = 0; i < world_size * block; i++)
        sent[i] = (char)((size_t)world_rank * 16 + i / block);
    MPI_Alltoall(sent, (int)block, MPI_CHAR, received, (int)block, MPI_CHAR, MPI_COMM_WORLD);
    for (size_t i = 0; i < world_size * block; i++)
        EXPECT_EQ(received[i], (char)(i / block * 16 + world_rank));
    free(sent);
    free(received);
}

int main(int argc, char **argv)
{
    start_mpi(MPI_THREAD_SINGLE);
    EXPECT_EQ(argc, 2);
    if (strcmp(argv[1], "window") == 0)
        fill_large_window();
    else if (strcmp(argv[1], "refusal") == 0)
        expect_refusal();
    else
        exchange_with_all();
    return MPI_Finalize();
}

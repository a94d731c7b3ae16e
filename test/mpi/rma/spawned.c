/* Windows on a communicator that spans two jobs, whose ranks are not the world's. */
// ranks: 2
#include "../expect.h"

static void add_to_all(MPI_Comm comm, MPI_Win win, const long *own)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    long bits[] = {1L << rank, 1L << rank};
    MPI_Barrier(comm);
    for (int target = 0; target < size; target++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        MPI_Accumulate(bits, 2, MPI_LONG, target, 0, 2, MPI_LONG, MPI_SUM, win);
        MPI_Win_unlock(target, win);
    }
    MPI_Win_fence(0, win);
    EXPECT(own[0] == (1 << size) - 1 && own[1] == own[0]);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Comm other, both;
    MPI_Win win;
    long plain[2] = {0}, *memory;
    start_mpi(MPI_THREAD_SINGLE);
    EXPECT_EQ(argc, 1);
    MPI_Comm_get_parent(&other);
    bool is_parent = other == MPI_COMM_NULL;
    if (is_parent)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(other, is_parent, &both);

    MPI_Win_create(plain, sizeof plain, 1, MPI_INFO_NULL, both, &win);
    add_to_all(both, win, plain);
    MPI_Win_allocate(sizeof plain, 1, MPI_INFO_NULL, both, &memory, &win);
    add_to_all(both, win, memset(memory, 0, sizeof plain));
    MPI_Alloc_mem(sizeof plain, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory, sizeof plain, 1, MPI_INFO_NULL, both, &win);
    add_to_all(both, win, memset(memory, 0, sizeof plain));
    MPI_Free_mem(memory);

    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}

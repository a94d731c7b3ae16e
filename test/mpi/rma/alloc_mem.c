/* MPI_Alloc_mem gives shared memory where it can, which must behave like any other. */
// ranks: 2
#include "../expect.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum {
    LARGE = 1 << 20
};

static char *allocate(MPI_Aint bytes)
{
    static char *block;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block);
    return block;
}

static bool partner_is_mapped(MPI_Win win)
{
    int unit;
    char *base;
    MPI_Aint bytes;
    MPI_Win_shared_query(win, 1 - world_rank, &bytes, &unit, &base);
    return bytes;
}

/* However many small blocks there are, a window's can still be shared. */
static void test_small_blocks(void)
{
    char *blocks[2000];
    for (int i = 0; i < LENGTH(blocks); i++) {
        MPI_Alloc_mem(i + 1, MPI_INFO_NULL, &blocks[i]);
        memset(blocks[i], i % 100, i + 1);
    }
    MPI_Win win;
    char *large = allocate(LARGE);
    MPI_Win_create(large, LARGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    EXPECT_EQ(partner_is_mapped(win), is_one_node());
    MPI_Win_free(&win);
    MPI_Free_mem(large);
    for (int i = 0; i < LENGTH(blocks); i++) {
        EXPECT(blocks[i][0] == i % 100 && blocks[i][i] == i % 100);
        MPI_Free_mem(blocks[i]);
    }
}

static void test_untouched_pages(void)
{
    const MPI_Aint bytes = 64 * LARGE;
    char *block = allocate(bytes), *middle = block + bytes / 2;
    unsigned char is_resident;
    EXPECT_EQ(mincore(middle - (uintptr_t)middle % getpagesize(), 1, &is_resident), 0);
    EXPECT(!(is_resident & 1));
    MPI_Free_mem(block);
}

/* The child has the memory as it was at the fork, and neither sees what the other does to it. */
static void test_fork(void)
{
    char *small = allocate(8), *large = allocate(3 * LARGE), mark = 'p';
    int go[2], status;
    MPI_Win win;
    MPI_Win_create(large, LARGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    small[0] = large[0] = large[3 * LARGE - 1] = 'a';
    EXPECT_EQ(pipe(go), 0);
    pid_t child = fork();
    if (child == 0) {
        EXPECT_EQ(read(go[0], &mark, 1), 1);
        EXPECT(small[0] == 'a' && large[0] == 'a' && large[3 * LARGE - 1] == 'a');
        small[0] = large[0] = large[3 * LARGE - 1] = 'c';
        _exit(0);
    }
    small[0] = large[0] = large[3 * LARGE - 1] = 'b';
    EXPECT_EQ(write(go[1], &mark, 1), 1);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT(small[0] == 'b' && large[0] == 'b' && large[3 * LARGE - 1] == 'b');

    MPI_Win_fence(0, win);
    MPI_Put(&mark, 1, MPI_CHAR, 1 - world_rank, 0, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    EXPECT_EQ(large[0], mark);
    MPI_Win_free(&win);
    MPI_Free_mem(small);
    MPI_Free_mem(large);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    test_small_blocks();
    test_untouched_pages();
    test_fork();
    return MPI_Finalize();
}

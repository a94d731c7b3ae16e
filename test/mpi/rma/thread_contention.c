/* What must hold while many race: atomicity across the ways to update, locks, and progress. */
// ranks: 2 4
#include "flavors.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    CELLS = 300,
    THREADS = 2
};

static Window window;

static MPI_Aint at(int rank, size_t offset)
{
    return window.starts[rank] + (MPI_Aint)offset;
}

static int64_t sum_over_world(int64_t own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

static bool is_direct(void)
{
    return is_one_node() && window.flavor != FROM_MALLOC && window.flavor != ATTACHED;
}

/* Single words take atomic instructions and arrays take locks. Both hit the same word, in phases
 * long enough for the target to change its mode many times. */
static void *add_up(void *rounds)
{
    int64_t ones[CELLS], seen, last_seen = -1;
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    for (int round = 0; round < *(int *)rounds; round++) {
        if (round % 500 < 20) {
            MPI_Accumulate(ones, CELLS, MPI_INT64_T, 0, at(0, 0), CELLS, MPI_INT64_T, MPI_SUM,
                           window.handle);
        } else {
            MPI_Fetch_and_op(ones, &seen, MPI_INT64_T, 0, at(0, CELLS / 2 * sizeof seen), MPI_SUM,
                             window.handle);
            MPI_Win_flush(0, window.handle);
            EXPECT(seen > last_seen);
            last_seen = seen;
        }
    }
    return NULL;
}

static void test_words_against_arrays(void)
{
    int rounds = is_direct() && window.flavor != MIXED ? 50000 : 100;
    pthread_t threads[THREADS];
    MPI_Win_lock_all(0, window.handle);
    for (int i = 0; i < THREADS; i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, add_up, &rounds), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(window.handle);
    MPI_Barrier(MPI_COMM_WORLD);

    const int64_t *cells = window.base;
    int arrays = (rounds + 499) / 500 * 20;
    for (int i = 0; world_rank == 0 && i < CELLS; i++)
        EXPECT_EQ(cells[i], (i == CELLS / 2 ? rounds : arrays) * world_size * THREADS);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Writers count in two cells, one after the other. No reader may find them different. */
static void test_locks_exclude(void)
{
    const int rounds = 40, rank = world_size - 1;
    MPI_Win win = window.handle;
    int64_t pair[2], writes = 0;
    for (int round = 0; round < rounds; round++) {
        bool is_writer = (round + world_rank) % 3;
        if (is_writer)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
        else
            MPI_Win_lock_all(0, win);
        MPI_Get(pair, 2, MPI_INT64_T, rank, at(rank, 0), 2, MPI_INT64_T, win);
        MPI_Win_flush(rank, win);
        EXPECT_EQ(pair[0], pair[1]);
        for (int i = 0; is_writer && i < 2; i++) {
            pair[i]++;
            MPI_Put(&pair[i], 1, MPI_INT64_T, rank, at(rank, i * sizeof *pair), 1, MPI_INT64_T,
                    win);
            MPI_Win_flush(rank, win);
            sched_yield();
        }
        writes += is_writer;
        EXPECT_EQ(is_writer ? MPI_Win_unlock(rank, win) : MPI_Win_unlock_all(win), MPI_SUCCESS);
    }
    writes = sum_over_world(writes);
    if (world_rank == rank)
        EXPECT_EQ(((int64_t *)window.base)[1], writes);
}

/* Readers keep the lock busy until they see what one writer writes. */
static void test_writer_gets_through(void)
{
    const MPI_Aint flag = at(1, 100 * sizeof(int64_t));
    for (int64_t value = world_rank == 0; true;) {
        MPI_Win_lock(world_rank ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 1, 0, window.handle);
        if (world_rank)
            MPI_Get(&value, 1, MPI_INT64_T, 1, flag, 1, MPI_INT64_T, window.handle);
        else
            MPI_Put(&value, 1, MPI_INT64_T, 1, flag, 1, MPI_INT64_T, window.handle);
        sched_yield();
        MPI_Win_unlock(1, window.handle);
        if (value)
            break;
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The lock is held until callers from other nodes have stopped asking: by its owner, by the next
 * rank, and by the last. */
static void test_long_holds(void)
{
    const MPI_Aint cell = at(0, 102 * sizeof(int64_t));
    const int holders[] = {0, 1, world_size - 1};
    for (int i = 0; i < LENGTH(holders); i++) {
        int64_t value = i + 1, seen = 0;
        if (world_rank == holders[i])
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.handle);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank == holders[i]) {
            usleep(60000);
            MPI_Put(&value, 1, MPI_INT64_T, 0, cell, 1, MPI_INT64_T, window.handle);
        } else {
            MPI_Win_lock(world_rank % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0,
                         window.handle);
            MPI_Get(&seen, 1, MPI_INT64_T, 0, cell, 1, MPI_INT64_T, window.handle);
        }
        MPI_Win_unlock(0, window.handle);
        EXPECT(world_rank == holders[i] || seen == value);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The target makes no MPI call until a whole epoch has been served and a second has begun. */
static void test_target_computes(void)
{
    const size_t flag = 101 * sizeof(int64_t);
    int64_t step = 21, seen;
    if (world_rank == 1) {
        /* Through the kernel, where ThreadSanitizer takes the read for no race. */
        FILE *memory = fopen("/proc/self/mem", "re");
        EXPECT(memory);
        for (seen = 0; seen != 2 * step; usleep(100))
            EXPECT_EQ(
                pread(fileno(memory), &seen, sizeof seen, (off_t)((uintptr_t)window.base + flag)),
                sizeof seen);
        fclose(memory);
    }
    for (int i = 0; world_rank == 0 && i < 2; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.handle);
        MPI_Fetch_and_op(&step, &seen, MPI_INT64_T, 1, at(1, flag), MPI_SUM, window.handle);
        MPI_Win_unlock(1, window.handle);
        EXPECT_EQ(seen, i * step);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    start_mpi(MPI_THREAD_MULTIPLE);
    for (Flavor flavor = 0; flavor < FLAVORS; flavor++) {
        window = open_window(flavor, CELLS * sizeof(int64_t));
        test_words_against_arrays();
        test_locks_exclude();
        test_writer_gets_through();
        if (flavor == ALLOCATED)
            test_long_holds();
        test_target_computes();
        close_window(&window);
    }
    return MPI_Finalize();
}

/* thread_sharing.c - threads and ranks that use one file at once lose none of each other's bytes.
 */
// ranks: 1 3
#include "files.h"

#include <pthread.h>

enum {
    THREADS = 2,
    ROUNDS = 100,
    COUNT = 2000
};

static MPI_File file, second_opening;

static void in_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *append(void *thread)
{
    for (int i = 0; i < ROUNDS; i++) {
        int number = (world_rank * THREADS + (int)(intptr_t)thread) * ROUNDS + i;
        OK(MPI_File_write_shared(file, &number, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
    return NULL;
}

static void test_shared_pointer(void)
{
    file = open_with("", SCRATCH, NULL);
    in_threads(append);
    int found[COUNT], total = world_size * THREADS * ROUNDS;
    bool seen[COUNT] = {0};
    EXPECT_EQ(peek(found, sizeof found), total * sizeof(int));
    for (int i = 0; i < total; i++) {
        EXPECT(found[i] >= 0 && found[i] < total && !seen[found[i]]);
        seen[found[i]] = true;
    }
    OK(MPI_File_close(&file));
}

/* Thread 0 writes its rank's ints through the sieve. Thread 1 writes single ints into a hole of
 * every view, by another opening. Each must find what it wrote last. */
static void *write_between(void *thread)
{
    MPI_File own = thread ? second_opening : file;
    MPI_Offset offset = thread ? (world_rank + 1L) * (world_size + 1) - 1 : 0;
    int data[COUNT], found[COUNT], count = thread ? 1 : COUNT;
    for (int round = 1; round <= ROUNDS * (thread ? 20 : 1); round++) {
        for (int i = 0; i < count; i++)
            data[i] = round;
        if (thread && round % 16 == 0) /* from then on it locks again, for a while */
            OK(MPI_File_set_view(own, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
        OK(MPI_File_write_at(own, offset, data, count, MPI_INT, MPI_STATUS_IGNORE));
        sched_yield();
        OK(MPI_File_read_at(own, offset, found, count, MPI_INT, MPI_STATUS_IGNORE));
        EXPECT(memcmp(data, found, count * sizeof(int)) == 0);
    }
    return NULL;
}

static void set_spaced_view(MPI_Offset disp, int spacing)
{
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, spacing * (MPI_Aint)sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    OK(MPI_File_set_view(file, disp, MPI_INT, spaced, "native", MPI_INFO_NULL));
    MPI_Type_free(&spaced);
}

static void test_sieve(void)
{
    file = open_with("", SCRATCH, NULL);
    second_opening = open_with("", MPI_MODE_RDWR, NULL);
    set_spaced_view(world_rank * (MPI_Offset)sizeof(int), world_size + 1);
    OK(MPI_File_set_view(second_opening, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    in_threads(write_between);
    OK(MPI_File_close(&second_opening));
    OK(MPI_File_close(&file));
}

/* All write the same ints, in many calls each. A read must see one write, whole. */
static void *overwrite(void *thread)
{
    int data[COUNT];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            data[i] = (round * world_size + world_rank) * THREADS + (int)(intptr_t)thread;
        OK(MPI_File_write_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        EXPECT(memcmp(data, data + 1, sizeof data - sizeof(int)) == 0);
    }
    return NULL;
}

static void test_atomic_mode(void)
{
    file = open_with(
        "", SCRATCH,
        (const char *[]){"ind_wr_buffer_size", "1000", "ind_rd_buffer_size", "1000", NULL});
    set_spaced_view(0, 2);
    int atomic = 0;
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_get_atomicity(file, &atomic));
    EXPECT(atomic);
    in_threads(overwrite);
    OK(MPI_File_close(&file));
}

int main(void)
{
    start_files(MPI_THREAD_MULTIPLE);
    test_shared_pointer();
    test_sieve();
    test_atomic_mode();
    return end_files();
}

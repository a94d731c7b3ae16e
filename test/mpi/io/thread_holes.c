/* thread_holes.c - a sieve never undoes a write of another opening, though that may take no lock.
 */
// ranks: 1
#include "files.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum {
    COUNT = 100
};

static MPI_File spaced, plain; /* the even ints; all of them */
static pthread_t intruder;
static atomic_bool intrudes, has_intruded;
static atomic_int reads;

static void write_int(int place, int value)
{
    OK(MPI_File_write_at(plain, place, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
}

/* Enough writes to give up locking if that is safe, and then one into a hole. */
static void *fill_hole(void *unused)
{
    for (int i = 0; i < COUNT; i++)
        write_int(2 * COUNT + i, i);
    write_int(1, -1);
    has_intruded = true;
    return unused;
}

/* Stands in for the C library's. Between a sieve's read and its write, gives the intruder time. */
[[gnu::visibility("default")]] ssize_t pread(int descriptor, void *data, size_t bytes, off_t offset)
{
    ssize_t got = syscall(SYS_pread64, descriptor, data, bytes, offset);
    reads++;
    if (atomic_exchange(&intrudes, false)) {
        EXPECT(pthread_create(&intruder, nullptr, fill_hole, nullptr) == 0);
        for (int naps = 0; naps < 50 && !has_intruded; naps++)
            usleep(1000);
    }
    return got;
}

static bool write_sieves(int value)
{
    int data[2 * COUNT];
    for (int i = 0; i < COUNT; i++)
        data[i] = value;
    reads = 0;
    OK(MPI_File_write_at(spaced, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    bool has_read = reads;
    peek(data, sizeof data);
    for (int i = 0; i < 2 * COUNT; i += 2)
        EXPECT_EQ(data[i], value);
    return has_read;
}

int main(void)
{
    start_files(MPI_THREAD_MULTIPLE);
    spaced = open_with("", SCRATCH, nullptr);
    plain = open_with("", MPI_MODE_RDWR, nullptr);
    MPI_Datatype even;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &even);
    MPI_Type_commit(&even);
    OK(MPI_File_set_view(spaced, 0, MPI_INT, even, "native", MPI_INFO_NULL));
    OK(MPI_File_set_view(plain, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    MPI_Type_free(&even);

    intrudes = true;
    if (write_sieves(1)) { /* not on a parallel file system */
        pthread_join(intruder, nullptr);
        int found[2];
        peek(found, sizeof found);
        EXPECT_EQ(found[1], -1);

        fill_hole(nullptr);
        EXPECT(!write_sieves(2));
        OK(MPI_File_set_atomicity(spaced, true));
        EXPECT(!write_sieves(3));
        OK(MPI_File_set_view(plain, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
        EXPECT(write_sieves(4));
    }
    OK(MPI_File_close(&plain));

    /* The name is relative, and means the folder that it was opened in. */
    EXPECT(chdir(folder) == 0);
    OK(MPI_File_close(&spaced));
    EXPECT(chdir("..") == 0);
    return end_files();
}

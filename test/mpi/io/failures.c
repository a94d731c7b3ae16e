/* failures.c - bad calls, and a system whose reads and writes are short, interrupted or fail. */
// ranks: 1 3
// ranks: 2 with DCMF_SYNC_ON_CLOSE=0
#include "files.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>

/* ---- These stand in for the C library's, in libmpi too. */

static _Atomic size_t most_at_once = SIZE_MAX;
static _Atomic off_t disk_ends_at = INT64_MAX, readable_until = INT64_MAX;
static atomic_int calls, flush_failure;

static ssize_t move(long number, int descriptor, uintptr_t data, size_t bytes, off_t offset)
{
    if (most_at_once < SIZE_MAX && ++calls % 3 == 0) {
        errno = EINTR;
        return -1;
    }
    off_t end = number == SYS_pwrite64 ? disk_ends_at : readable_until;
    if (offset >= end) {
        errno = number == SYS_pwrite64 ? ENOSPC : EIO;
        return -1;
    }
    bytes = bytes < most_at_once ? bytes : most_at_once;
    bytes = bytes < (size_t)(end - offset) ? bytes : (size_t)(end - offset);
    return syscall(number, descriptor, data, bytes, offset);
}

#pragma GCC visibility push(default)
ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    return move(SYS_pwrite64, descriptor, (uintptr_t)data, bytes, offset);
}

ssize_t pread(int descriptor, void *data, size_t bytes, off_t offset)
{
    return move(SYS_pread64, descriptor, (uintptr_t)data, bytes, offset);
}

int fdatasync(int descriptor)
{
    errno = flush_failure;
    return descriptor < 0 || flush_failure ? -1 : 0;
}
#pragma GCC visibility pop

static void expect_error(int code, int error_class, const char *name)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    if (class_of(code) != error_class || !strstr(text, name))
        FAIL("got '%s', expected class %d and '%s'", text, error_class, name);
}

enum {
    COUNT = 4095
};

static long data[COUNT], found[COUNT];

static void test_short_transfers(int block)
{
    MPI_File file = open_with("", SCRATCH, NULL);
    interleave(file, MPI_LONG, block, "native");
    for (int i = 0; i < COUNT; i++)
        data[i] = i;
    MPI_Status status;
    MPI_Offset size;
    most_at_once = 1001;
    calls = 0;
    OK((block % 2 ? MPI_File_write_all : MPI_File_write)(file, data, COUNT, MPI_LONG, &status));
    EXPECT_EQ(count_of(&status, MPI_LONG), COUNT);
    OK(MPI_File_sync(file));
    OK(MPI_File_get_size(file, &size));
    EXPECT(COUNT % block || size == COUNT * (MPI_Offset)sizeof(long) * world_size);
    OK(MPI_File_read_at(file, 0, found, COUNT, MPI_LONG, &status));
    EXPECT(count_of(&status, MPI_LONG) == COUNT && memcmp(data, found, sizeof data) == 0);
    EXPECT(calls > (int)sizeof data / 1001);
    most_at_once = SIZE_MAX;
    OK(MPI_File_close(&file));
}

/* The disk ends after 1000 turns of each rank, and one more of rank 0. */
static void test_full_disk(bool together)
{
    MPI_File file = open_with("", SCRATCH, NULL);
    interleave(file, MPI_LONG, 1, "native");
    off_t end = (1000 * world_size + 1) * (off_t)sizeof(long);
    MPI_Status status;
    MPI_Request request;
    disk_ends_at = end;
    expect_error(
        (together ? MPI_File_write_all : MPI_File_write)(file, data, COUNT, MPI_LONG, &status),
        MPI_ERR_NO_SPACE, path);
    EXPECT_EQ(count_of(&status, MPI_LONG), 1000 + !world_rank);

    OK(MPI_File_set_size(file, 2 * end));
    readable_until = end;
    OK((together ? MPI_File_iread_at_all : MPI_File_iread_at)(file, 0, found, COUNT, MPI_LONG,
                                                              &request));
    expect_error(MPI_Wait(&request, &status), MPI_ERR_IO, path);
    EXPECT_EQ(count_of(&status, MPI_LONG), 1000 + !world_rank);
    EXPECT(memcmp(data, found, (1000 + !world_rank) * sizeof(long)) == 0);
    disk_ends_at = readable_until = INT64_MAX;
    OK(MPI_File_close(&file));
}

static void expect_refusal(const char *name, int amode, int error_class, const char *text)
{
    MPI_File file;
    expect_error(MPI_File_open(MPI_COMM_WORLD, name, amode, MPI_INFO_NULL, &file), error_class,
                 text);
}

static void test_opening(void)
{
    expect_refusal(path, MPI_MODE_RDWR, MPI_ERR_NO_SUCH_FILE, path);
    expect_refusal("no/such", SCRATCH, MPI_ERR_NO_SUCH_FILE, "no/such");
    expect_refusal(folder, MPI_MODE_RDONLY, MPI_ERR_BAD_FILE, folder);
    expect_refusal(path, MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_ERR_AMODE, "MPI_MODE_CREATE");
    expect_refusal(path, world_rank ? SCRATCH : 0, MPI_ERR_AMODE, "exactly one");
    if (world_size > 1)
        expect_refusal(path, world_rank ? SCRATCH : MPI_MODE_RDWR, MPI_ERR_NOT_SAME, "amode");
    expect_error(MPI_File_delete(path, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, path);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_File file = open_with("", SCRATCH | MPI_MODE_EXCL, NULL), stale = file;
    expect_refusal(path, SCRATCH | MPI_MODE_EXCL, MPI_ERR_FILE_EXISTS, path);
    OK(MPI_File_close(&file));
    EXPECT_CLASS(MPI_File_sync(stale), MPI_ERR_FILE);
    EXPECT_CLASS(MPI_File_close(&file), MPI_ERR_FILE);
}

static void test_arguments(void)
{
    MPI_File file = open_with("", SCRATCH, NULL), reader = open_with("", MPI_MODE_RDONLY, NULL);
    MPI_Status status;
    expect_error(MPI_File_write(reader, data, 1, MPI_LONG, &status), MPI_ERR_READ_ONLY, path);
    expect_error(MPI_File_set_size(reader, 0), MPI_ERR_READ_ONLY, path);
    OK(MPI_File_close(&reader));

    EXPECT_CLASS(MPI_File_write_at_all(file, world_rank - 1, data, 1, MPI_LONG, &status),
                 world_rank ? MPI_SUCCESS : MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_read_at(file, INT64_MAX, data, 1, MPI_LONG, &status), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_seek(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_seek_shared(file, 0, 7), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_set_view(file, -1, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                 MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL),
                 MPI_ERR_TYPE);
    expect_error(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "morse", MPI_INFO_NULL),
                 MPI_ERR_UNSUPPORTED_DATAREP, "morse");
    for (int second = -1; second <= 0; second++) {
        MPI_Datatype falling;
        MPI_Type_create_indexed_block(2, 1, (int[]){2, second}, MPI_INT, &falling);
        MPI_Type_commit(&falling);
        expect_error(MPI_File_set_view(file, 0, MPI_INT, falling, "native", MPI_INFO_NULL),
                     MPI_ERR_IO, second ? "negative" : "decrease");
        MPI_Type_free(&falling);
    }
    interleave(file, MPI_INT, 1, "native");
    EXPECT_CLASS(MPI_File_read(file, data, 3, MPI_CHAR, &status), MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_File_read_all_end(file, data, &status), MPI_ERR_IO);
    OK(MPI_File_read_all_begin(file, found, 1, MPI_INT));
    EXPECT_CLASS(MPI_File_read_all_begin(file, data, 1, MPI_INT), MPI_ERR_IO);
    EXPECT_CLASS(MPI_File_write_all_end(file, found, &status), MPI_ERR_IO);
    OK(MPI_File_read_all_end(file, found, &status));
    OK(MPI_File_close(&file));
}

static MPI_File blamed;
static int blamed_class, blames;

static void note_error(MPI_File *file, int *code, ...)
{
    blamed = *file;
    blamed_class = class_of(*code);
    blames++;
    if (blamed_class == MPI_ERR_ACCESS) /* a handler chooses what the call returns */
        *code = MPI_SUCCESS;
}

static void expect_blame(MPI_File file, int error_class)
{
    EXPECT(blamed == file && blamed_class == error_class && blames == 1);
    blames = 0;
}

static void test_handlers(void)
{
    MPI_Errhandler handler;
    MPI_File_create_errhandler(note_error, &handler);
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    MPI_Errhandler_free(&handler);
    MPI_File_delete("no/such", MPI_INFO_NULL);
    expect_blame(MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE);

    MPI_File file = open_with("", MPI_MODE_WRONLY | MPI_MODE_CREATE, NULL), closed = file;
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    OK(MPI_File_read(file, found, 1, MPI_LONG, MPI_STATUS_IGNORE));
    expect_blame(file, MPI_ERR_ACCESS);
    OK(MPI_File_call_errhandler(file, MPI_ERR_IO));
    expect_blame(file, MPI_ERR_IO);

    MPI_Request request;
    disk_ends_at = 1;
    OK(MPI_File_iwrite(file, data, 1, MPI_LONG, &request));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_blame(file, MPI_ERR_NO_SPACE);
    disk_ends_at = INT64_MAX;

    flush_failure = world_rank == world_size - 1 ? EDQUOT : 0;
    if (getenv("DCMF_SYNC_ON_CLOSE")) {
        OK(MPI_File_close(&file));
    } else {
        expect_error(MPI_File_close(&file), MPI_ERR_QUOTA, path);
        expect_blame(closed, MPI_ERR_QUOTA);
    }
    EXPECT_CLASS(MPI_File_sync(closed), MPI_ERR_FILE);
    EXPECT(world_rank || unlink(path) == 0);
}

int main(void)
{
    start_files(MPI_THREAD_SINGLE);
    test_short_transfers(COUNT);
    test_short_transfers(1);
    test_short_transfers(2);
    test_full_disk(false);
    test_full_disk(true);
    test_opening();
    test_arguments();
    test_handlers();
    return end_files();
}

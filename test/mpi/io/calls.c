/* calls.c - pointers, modes, hints, and the order and progress of calls. */
// ranks: 1 3
#include "files.h"

#include <sys/stat.h>

static MPI_Offset ask(int (*query)(MPI_File, MPI_Offset *), MPI_File file)
{
    MPI_Offset answer = -1;
    OK(query(file, &answer));
    return answer;
}

static void test_pointers_and_sizes(void)
{
    MPI_File file = open_with("", SCRATCH, NULL);
#ifndef MPI_ABI_VERSION
    EXPECT(MPI_File_f2c(MPI_File_c2f(file)) == file);
#endif
    EXPECT(MPI_File_fromint(MPI_File_toint(file)) == file);
    OK(MPI_File_preallocate(file, 100));
    OK(MPI_File_preallocate(file, 10));
    EXPECT_EQ(ask(MPI_File_get_size, file), 100);
    OK(MPI_File_set_size(file, 8 * world_size + 9));

    /* One turn each, then two ints of rank 0 and a byte of the next. */
    interleave(file, MPI_INT, 2, "native");
    OK(MPI_File_seek(file, -1, MPI_SEEK_END));
    OK(MPI_File_seek(file, 2, MPI_SEEK_CUR));
    EXPECT_EQ(ask(MPI_File_get_position, file),
              3 + 2 * (world_rank == 0) + (world_rank == 1 % world_size));

    MPI_Offset disp;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Aint extent;
    OK(MPI_File_get_view(file, &disp, &etype, &filetype, datarep));
    OK(MPI_File_get_type_extent(file, filetype, &extent));
    EXPECT(disp == 0 && etype == MPI_INT && extent == 8L * world_size &&
           !strcmp(datarep, "native"));
    MPI_Type_free(&filetype);

    MPI_File appended = open_with("", MPI_MODE_WRONLY | MPI_MODE_APPEND, NULL);
    EXPECT_EQ(ask(MPI_File_get_position, appended), 8 * world_size + 9);
    EXPECT_EQ(ask(MPI_File_get_position_shared, appended), 8 * world_size + 9);
    int amode, size;
    MPI_Group group;
    OK(MPI_File_get_amode(appended, &amode));
    OK(MPI_File_get_group(appended, &group));
    MPI_Group_size(group, &size);
    MPI_Group_free(&group);
    EXPECT(amode == (MPI_MODE_WRONLY | MPI_MODE_APPEND) && size == world_size);
    OK(MPI_File_close(&appended));
    OK(MPI_File_close(&file));
    EXPECT(file == MPI_FILE_NULL && access(path, F_OK) != 0);
}

static void test_ordered_and_sequential(void)
{
    MPI_File file = open_with("", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_SEQUENTIAL, NULL);
    int mine[] = {world_rank, world_rank, world_rank}, total = world_size * (world_size - 1) / 2;
    MPI_Status status;
    EXPECT_CLASS(MPI_File_write(file, "x", 1, MPI_CHAR, &status), MPI_ERR_UNSUPPORTED_OPERATION);
    OK(MPI_File_write_shared(file, "head", 4, MPI_CHAR, &status));
    OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                         MPI_INFO_NULL));
    OK(MPI_File_write_ordered(file, mine, world_rank, MPI_INT, &status));
    OK(MPI_File_write_ordered_begin(file, mine, 1, MPI_INT));
    OK(MPI_File_write_ordered_end(file, mine, &status));
    OK(MPI_File_close(&file));

    int found[32], *next = found + world_size;
    EXPECT_EQ(peek(found, sizeof found), (2 * world_size + total) * sizeof(int));
    for (int rank = 0; rank < world_size; rank++) {
        for (int i = 0; i < rank; i++)
            EXPECT_EQ(*next++, rank);
        EXPECT(memcmp(&found[rank], "head", 4) == 0 && found[world_size + total + rank] == rank);
    }

    file = open_with("", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, NULL);
    OK(MPI_File_seek_shared(file, -4L * world_size, MPI_SEEK_END));
    OK(MPI_File_read_ordered(file, found, 1, MPI_INT, &status));
    EXPECT_EQ(found[0], world_rank);
    OK(MPI_File_seek_shared(file, -8, MPI_SEEK_CUR));
    OK(MPI_File_read_ordered_begin(file, found, 3, MPI_INT));
    OK(MPI_File_read_ordered_end(file, found, &status));
    EXPECT_EQ(count_of(&status, MPI_INT), world_rank ? 0 : 2);
    OK(MPI_File_close(&file));
}

/* Rank 0 keeps the pointer, and stays out of MPI until the others have written. */
static void test_shared_pointer_progress(void)
{
    MPI_File file = open_with("", SCRATCH, NULL);
    MPI_Request request;
    char letter = (char)('a' + world_rank), found[8] = "";
    struct stat about = {0};
    while (world_rank == 0 && about.st_size < world_size - 1) {
        usleep(1000);
        EXPECT(stat(path, &about) == 0);
    }
    OK(MPI_File_iwrite_shared(file, &letter, 1, MPI_CHAR, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT_EQ(peek(found, sizeof found), world_size);
    EXPECT(found[world_size - 1] == 'a' && strchr(found, letter));

    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    OK(MPI_File_iread_shared(file, &letter, 1, MPI_CHAR, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    int seen = 1 << (letter - 'a');
    MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    EXPECT_EQ(seen, (1 << world_size) - 1);
    OK(MPI_File_close(&file));
}

/* Each rank starts its collectives only after the one before has returned from all of them. They
 * are long enough for the file's thread, and closing waits for a freed request. */
static void test_collectives_do_not_block(void)
{
    enum {
        PARTS = 3,
        COUNT = 100000
    };
    MPI_File file = open_with("", MPI_MODE_RDWR | MPI_MODE_CREATE, NULL);
    interleave(file, MPI_INT, 1, "native");
    int *data = zeroed((size_t)PARTS * COUNT * world_size, sizeof(int));
    for (int i = 0; i < PARTS * COUNT; i++)
        data[i] = i * world_size + world_rank;
    if (world_rank)
        MPI_Recv(NULL, 0, MPI_INT, world_rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request requests[PARTS];
    for (long part = 0; part < PARTS; part++)
        OK(MPI_File_iwrite_all(file, data + part * COUNT, COUNT, MPI_INT, &requests[part]));
    if (world_rank + 1 < world_size)
        MPI_Ssend(NULL, 0, MPI_INT, world_rank + 1, 0, MPI_COMM_WORLD);
    MPI_Request_free(&requests[2]);
    OK(MPI_Wait(&requests[world_rank % 2], MPI_STATUS_IGNORE));
    OK(MPI_Wait(&requests[1 - world_rank % 2], MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));

    size_t total = (size_t)PARTS * COUNT * world_size;
    EXPECT_EQ(peek(data, total * sizeof(int)), total * sizeof(int));
    for (size_t i = 0; i < total; i++)
        EXPECT_EQ(data[i], i);
    if (world_rank == 0)
        OK(MPI_File_delete(path, MPI_INFO_NULL));
    free(data);
}

/* Odd ranks read each int twice. Two ranks' ints lie a long way apart. */
static void test_overlapping_and_sparse_views(void)
{
    const char *hints[] = {"romio_cb_read", "enable", "romio_cb_write", "enable", NULL};
    MPI_File file = open_with("", SCRATCH, hints), reader = open_with("", MPI_MODE_RDONLY, hints);
    MPI_Datatype far, twice;
    MPI_Type_create_resized(MPI_INT, 0, (MPI_Aint)1 << 30, &far);
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, 0}, far, &twice);
    MPI_Type_commit(&far);
    MPI_Type_commit(&twice);
    int written[] = {world_rank + 10, world_rank + 20}, found[4] = {0}, odd = world_rank % 2;
    MPI_Offset disp = (MPI_Offset)world_rank << 33;
    OK(MPI_File_set_view(file, disp, MPI_INT, far, "native", MPI_INFO_NULL));
    OK(MPI_File_write_all(file, written, 2, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT_CLASS(MPI_File_set_view(file, disp, MPI_INT, twice, "native", MPI_INFO_NULL),
                 MPI_ERR_IO);
    OK(MPI_File_set_view(reader, disp, MPI_INT, odd ? twice : far, "native", MPI_INFO_NULL));
    OK(MPI_File_read_all(reader, found, 2 << odd, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < 2 << odd; i++)
        EXPECT_EQ(found[i], written[i >> odd]);
    MPI_Type_free(&far);
    MPI_Type_free(&twice);
    OK(MPI_File_close(&reader));
    OK(MPI_File_close(&file));
}

static void expect_hint(MPI_File file, const char *key, const char *expected)
{
    MPI_Info info;
    char value[MPI_MAX_INFO_VAL] = "";
    OK(MPI_File_get_info(file, &info));
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    MPI_Info_free(&info);
    if (strcmp(value, expected) != 0)
        FAIL("%s is '%s', expected '%s'", key, value, expected);
}

static void test_hints(void)
{
    MPI_File file =
        open_with("gpfs:", SCRATCH,
                  (const char *[]){"cb_buffer_size", world_rank ? "1" : "8192", "file_perm", "0600",
                                   "romio_cb_read", "maybe", "ours", "no", NULL});
    struct stat about;
    EXPECT(stat(path, &about) == 0 && (about.st_mode & 0777) == 0600);
    expect_hint(file, "filename", path);
    expect_hint(file, "romio_cb_read", "automatic");
    expect_hint(file, "ours", "");
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "collective_buffering", "false");
    MPI_Info_set(info, "cb_buffer_size", "-5");
    OK(MPI_File_set_info(file, info));
    MPI_Info_free(&info);
    expect_hint(file, "romio_cb_write", "disable");
    expect_hint(file, "cb_buffer_size", "8192");
    OK(MPI_File_close(&file));
}

int main(void)
{
    start_files(MPI_THREAD_SINGLE);
    test_pointers_and_sizes();
    test_ordered_and_sequential();
    test_shared_pointer_progress();
    test_collectives_do_not_block();
    test_overlapping_and_sparse_views();
    test_hints();
    return end_files();
}

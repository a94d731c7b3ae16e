/* files.c - writes and reads of one file in TMPDIR, which stays in the page cache. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SHARE = 4 << 20 /* each rank's bytes */
};

/* It lasts as long as the job and has no name. The ranks take turns at blocks of the batch's size.
 */
static MPI_File file_of(Batch batch)
{
    static MPI_File file;
    static int block;
    if (!block) {
        char path[4096];
        const char *folder = getenv("TMPDIR");
        snprintf(path, sizeof path, "%s/bench-XXXXXX", folder ? folder : "/tmp");
        if (rank == 0 && close(mkstemp(path)))
            give_up("cannot create", path);
        MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
        if (MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_RDWR, MPI_INFO_NULL, &file))
            give_up("cannot open", path);
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            unlink(path);
    }
    if (batch.bytes < 1)
        give_up("needs a size of block, not", batch.argument);
    if (block != batch.bytes) {
        block = batch.bytes;
        MPI_Datatype blocks;
        MPI_Type_vector((SHARE - 1) / block + 1, block, block * ranks, MPI_BYTE, &blocks);
        MPI_Type_commit(&blocks);
        MPI_File_set_view(file, (MPI_Offset)rank * block, MPI_BYTE, blocks, "native",
                          MPI_INFO_NULL);
        MPI_Type_free(&blocks);
    }
    return file;
}

static void write_share(MPI_File file, uint64_t serial)
{
    char *data = send_buffer(SHARE);
    fill(data, SHARE, stamp_of(serial, rank));
    MPI_File_write_at_all(file, 0, data, SHARE, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void read_share(MPI_File file, uint64_t serial)
{
    char *data = receive_buffer(SHARE);
    data[0] ^= 1;
    MPI_File_read_at_all(file, 0, data, SHARE, MPI_BYTE, MPI_STATUS_IGNORE);
    check(data, SHARE, stamp_of(serial, rank));
}

static int write_all(Batch batch)
{
    pause_clock();
    MPI_File file = file_of(batch);
    resume_clock();
    FOR_EACH_REPEAT (serial, batch)
        write_share(file, serial);
    pause_clock();
    MPI_Barrier(MPI_COMM_WORLD);
    read_share(file, batch.serial + batch.repeats - 1);
    resume_clock();
    return 1;
}

static int read_all(Batch batch)
{
    pause_clock();
    MPI_File file = file_of(batch);
    write_share(file, batch.serial);
    resume_clock();
    FOR_EACH_REPEAT (serial, batch)
        read_share(file, batch.serial);
    return 1;
}

/* Each rank by itself, in a share of one piece. */
static int write_at(Batch batch)
{
    pause_clock();
    MPI_File file = file_of((Batch){.bytes = SHARE});
    char *data = send_buffer(batch.bytes), *found = receive_buffer(batch.bytes);
    MPI_Offset offset = 0;
    resume_clock();
    FOR_EACH_REPEAT (serial, batch) {
        offset = (MPI_Offset)(serial % (SHARE / batch.bytes)) * batch.bytes;
        fill(data, batch.bytes, stamp_of(serial, rank));
        MPI_File_write_at(file, offset, data, batch.bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    pause_clock();
    MPI_File_read_at(file, offset, found, batch.bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    check(found, batch.bytes, stamp_of(batch.serial + batch.repeats - 1, rank));
    resume_clock();
    return 1;
}

const Case file_cases[] = {
    {"write-all", write_all}, {"read-all", read_all}, {"write-at", write_at}, {NULL, NULL}};

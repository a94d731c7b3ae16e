/* files.h - a folder for the job's files, and ways to look at them past MPI. */
#pragma once

#include "../expect.h"

#include <fcntl.h>
#include <limits.h>

#define OK(call) EXPECT_CLASS(call, MPI_SUCCESS)

enum {
    SCRATCH = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE
};

static char folder[] = "io-test-XXXXXX", path[64];

static inline void start_files(int thread_level)
{
    start_mpi(thread_level);
    EXPECT(world_rank || mkdtemp(folder));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "%s/a:file", folder);
}

/* Fails if any file is left, hidden or not. */
static inline int end_files(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(world_rank || rmdir(folder) == 0);
    return MPI_Finalize();
}

/* `hints` has keys and values by turns, then NULL. */
static inline MPI_File open_with(const char *prefix, int amode, const char *const hints[])
{
    char name[96];
    snprintf(name, sizeof name, "%s%s", prefix, path);
    MPI_Info info;
    MPI_Info_create(&info);
    for (; hints && *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    MPI_File file;
    OK(MPI_File_open(MPI_COMM_WORLD, name, amode, info, &file));
    MPI_Info_free(&info);
    return file;
}

/* Collective: reads the start of the file while no rank writes. Gives the bytes read. */
static inline size_t peek(void *data, size_t bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *stream = fopen(path, "re");
    EXPECT(stream);
    size_t got = fread(data, 1, bytes, stream);
    fclose(stream);
    MPI_Barrier(MPI_COMM_WORLD);
    return got;
}

static inline MPI_Count count_of(const MPI_Status *status, MPI_Datatype type)
{
    MPI_Count count;
    MPI_Get_elements_c(status, type, &count);
    return count;
}

/* The ranks take turns at `block` items of `type`. */
static inline void interleave(MPI_File file, MPI_Datatype type, int block, const char *datarep)
{
    MPI_Datatype share;
    MPI_Type_create_subarray(1, &(int){block * world_size}, &block, &(int){block * world_rank},
                             MPI_ORDER_C, type, &share);
    MPI_Type_commit(&share);
    OK(MPI_File_set_view(file, 0, type, share, datarep, MPI_INFO_NULL));
    MPI_Type_free(&share);
}

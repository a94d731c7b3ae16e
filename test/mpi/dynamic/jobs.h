/* jobs.h - what the tests of dynamic processes share. A program is its own child: the first
 * argument of a spawned one names its role. */
#pragma once

#include "../expect.h"

static char *self_path;

static inline MPI_Comm spawn_role(char *role, int processes, MPI_Info info, MPI_Comm comm)
{
    MPI_Comm children;
    EXPECT_CLASS(MPI_Comm_spawn(self_path, (char *[]){role, NULL}, processes, info, 0, comm,
                                &children, MPI_ERRCODES_IGNORE),
                 MPI_SUCCESS);
    return children;
}

static inline MPI_Comm parent_comm(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    return parent;
}

static inline MPI_Info info_of(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static inline void expect_message(int code, int error_class, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    if (class_of(code) != error_class || !strstr(text, part))
        FAIL("expected class %d and \"%s\", but got class %d: %s", error_class, part,
             class_of(code), text);
}

/* Every member swaps a message of so many ints with every remote one. */
static inline void swap_with_all(MPI_Comm inter, int count)
{
    int rank, remote_size;
    MPI_Comm_rank(inter, &rank);
    MPI_Comm_remote_size(inter, &remote_size);
    int *out = zeroed(count, sizeof *out), *in = zeroed(count, sizeof *in);
    MPI_Request *sends = zeroed(remote_size, sizeof *sends);
    for (int i = 0; i < count; i++)
        out[i] = i * 7 + rank;
    for (int other = 0; other < remote_size; other++)
        MPI_Isend(out, count, MPI_INT, other, count, inter, &sends[other]);
    for (int other = 0; other < remote_size; other++) {
        MPI_Recv(in, count, MPI_INT, other, count, inter, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            EXPECT_EQ(in[i], i * 7 + other);
    }
    for (int other = 0; other < remote_size; other++)
        MPI_Wait(&sends[other], MPI_STATUS_IGNORE);
    free(sends);
    free(in);
    free(out);
}

static inline int count_lines_with(const char *path, const char *part)
{
    FILE *file = fopen(path, "r");
    EXPECT(file);
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, file);)
        count += strstr(line, part) != NULL;
    fclose(file);
    return count;
}

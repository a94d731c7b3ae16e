/* hints.c - a file's hints, by the standard's and MPICH's names. A bad value is ignored. */
#include "coll/coll.h"
#include "coll/layout.h"
#include "mpir/io/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    AGGREGATORS_PER_NODE = 8,
    LARGEST = 1 << 30
};

static const char *const keys[IO_HINTS] = {
    [IO_BUFFERING] = "romio_cb_read",        [IO_BUFFERING_WRITES] = "romio_cb_write",
    [IO_SIEVING] = "romio_ds_read",          [IO_SIEVING_WRITES] = "romio_ds_write",
    [IO_SIEVE_BYTES] = "ind_rd_buffer_size", [IO_SIEVE_BYTES_WRITES] = "ind_wr_buffer_size",
    [IO_WINDOW_BYTES] = "cb_buffer_size",    [IO_AGGREGATORS] = "cb_nodes",
    [IO_STRIPE_BYTES] = "striping_unit"};

static const char *const switches[] = {"automatic", "enable", "disable"};

/* A local file is in memory, so its buffers should stay in the caches. A remote one wants few and
 * long calls. */
void io_hints_default(Io_file *file, int64_t block_bytes)
{
    const Coll_layout *layout = coll_layout_of(file->comm->group);
    bool local = file->system == IO_LOCAL;
    int64_t *hints = file->hints;
    hints[IO_SIEVE_BYTES] = hints[IO_SIEVE_BYTES_WRITES] = local ? 256 << 10 : 4 << 20;
    hints[IO_WINDOW_BYTES] = local ? 512 << 10 : 16 << 20;
    hints[IO_AGGREGATORS] =
        MPIU_MIN(file->comm->size, (int64_t)AGGREGATORS_PER_NODE * (layout ? layout->nodes : 1));
    hints[IO_STRIPE_BYTES] = MPIU_MIN(MPIU_MAX(block_bytes, 1), LARGEST);
}

static void read_hint(Io_hint hint, const char *text, int64_t *value)
{
    if (hint < IO_SIEVE_BYTES) {
        for (size_t i = 0; i < MPIU_LENGTH(switches); i++)
            if (strcasecmp(text, switches[i]) == 0)
                *value = (int64_t)i;
        return;
    }
    char *end;
    long long number = strtoll(text, &end, 10);
    if (number > 0 && !end[strspn(end, " ")])
        *value = MPIU_MIN(number, LARGEST);
}

int io_hints_set(Io_file *file, const MPIR_Info *info)
{
    int64_t *hints = file->hints;
    const char *buffering = MPIR_Info_value(info, "collective_buffering");
    if (buffering && strcasecmp(buffering, "false") == 0)
        hints[IO_BUFFERING] = hints[IO_BUFFERING_WRITES] = IO_DISABLE;
    else if (buffering && strcasecmp(buffering, "true") == 0)
        hints[IO_BUFFERING] = hints[IO_BUFFERING_WRITES] = IO_AUTOMATIC;
    for (Io_hint hint = 0; hint < IO_HINTS; hint++) {
        const char *text = MPIR_Info_value(info, keys[hint]);
        if (text)
            read_hint(hint, text, &hints[hint]);
    }
    hints[IO_AGGREGATORS] = MPIU_MIN(hints[IO_AGGREGATORS], file->comm->size);
    return MPIR_Bcast_to_all(hints, sizeof file->hints, file->comm, false);
}

int MPIR_File_set_info(MPIR_File *fh, const MPIR_Info *info)
{
    MPIR_TRY(io_agree(fh->open, MPI_SUCCESS, "", 0));
    return io_hints_set(fh->open, info);
}

static int describe(const Io_file *file, MPIR_Info *used)
{
    for (Io_hint hint = 0; hint < IO_HINTS; hint++) {
        char number[24];
        snprintf(number, sizeof number, "%lld", (long long)file->hints[hint]);
        MPIR_TRY(MPIR_Info_set(used, keys[hint],
                               hint < IO_SIEVE_BYTES ? switches[file->hints[hint]] : number));
    }
    bool buffering =
        file->hints[IO_BUFFERING] != IO_DISABLE || file->hints[IO_BUFFERING_WRITES] != IO_DISABLE;
    MPIR_TRY(MPIR_Info_set(used, "collective_buffering", buffering ? "true" : "false"));
    if (strlen(file->path) < MPI_MAX_INFO_VAL)
        MPIR_TRY(MPIR_Info_set(used, "filename", file->path));

    static const char kinds_key[] = "mpi_memory_alloc_kinds";
    MPIR_Info *of_comm;
    MPIR_TRY(MPIR_Comm_get_info(file->comm, &of_comm));
    int err = MPIR_Info_set(used, kinds_key, MPIR_Info_value(of_comm, kinds_key));
    MPIR_Info_release(of_comm);
    return err;
}

int MPIR_File_get_info(MPIR_File *fh, MPIR_Info **out)
{
    MPIR_Info *used;
    MPIR_TRY(MPIR_Info_create(&used));
    return MPIR_Info_finish(used, describe(fh->open, used), out);
}

/* posix.c - one process's reads and writes: short transfers, and the sieve, which moves many small
 * runs with one call. Nothing here holds or needs the library's lock. */
#include "mpir/io/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* So many bytes cost as much to copy as a call does. */
enum {
    LOCAL_CALL_BYTES = 4 << 10,
    REMOTE_CALL_BYTES = 256 << 10
};

int io_measure(Io_file *file, MPI_Offset *size)
{
    Io_mover mover = {.file = file};
    bool locks = io_needs_lock(&mover);
    if (locks && !io_lock(&mover, 0, SIZE_MAX))
        return mover.failure;
    struct stat about;
    if (fstat(file->descriptor, &about))
        mover.failure = errno;
    else
        *size = about.st_size;
    if (locks)
        io_unlock(&mover);
    return mover.failure;
}

/* ---- Moving */

static size_t move_run(Io_mover *mover, bool writing, char *memory, size_t bytes, size_t offset)
{
    int descriptor = mover->file->descriptor;
    size_t done = 0;
    while (done < bytes) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writing ? pwrite(descriptor, memory + done, bytes - done, at)
                                : pread(descriptor, memory + done, bytes - done, at);
        if (moved > 0) {
            done += moved;
        } else if (moved == 0 || errno != EINTR) {
            mover->failure = moved ? errno : writing ? ENOSPC : 0;
            break;
        }
    }
    return done;
}

static size_t move_runs(Io_mover *mover, const MPIR_Stride strides[], size_t count, char *packed)
{
    size_t done = 0;
    for (const MPIR_Stride *stride = strides; stride < strides + count; stride++) {
        for (size_t i = 0; i < stride->count; i++) {
            size_t moved = move_run(mover, mover->writing, packed + done, stride->length,
                                    MPIR_stride_run(stride, i));
            done += moved;
            if (moved < stride->length)
                return done;
        }
    }
    return done;
}

/* What lies between the runs is written back as it was read. Past the file's end that is zeros. */
static size_t sieve(Io_mover *mover, const MPIR_Stride strides[], size_t count, size_t span,
                    char *packed)
{
    size_t first = strides->offset, got = move_run(mover, false, mover->sieve, span, first);
    if (mover->writing && mover->failure)
        return 0;

    MPIR_Strided state;
    size_t bytes = MPIR_strides_before(strides, count, first + (mover->writing ? span : got));
    MPIU_Buffer runs = MPIR_strided_buffer(&state, strides, bytes, mover->sieve, first);
    if (!mover->writing) {
        MPIU_buffer_read(&runs, 0, bytes, packed);
        return bytes;
    }
    memset(mover->sieve + got, 0, span - got);
    MPIU_buffer_write(&runs, 0, bytes, packed);
    size_t put = move_run(mover, true, mover->sieve, span, first);
    return MPIR_strides_before(strides, count, first + put);
}

static bool may_sieve(const Io_mover *mover)
{
    const Io_file *file = mover->file;
    return file->hints[IO_SIEVING + mover->writing] != IO_DISABLE && file->can_read &&
           (!mover->writing || io_may_write_holes(mover));
}

static bool prepare_sieve(Io_mover *mover, const MPIR_Stride strides[], size_t count, size_t span)
{
    size_t runs = 0;
    for (size_t i = 0; i < count; i++)
        runs += strides[i].count;
    size_t call_bytes = mover->file->system == IO_LOCAL ? LOCAL_CALL_BYTES : REMOTE_CALL_BYTES;
    if (runs <= 1 || span / runs > call_bytes || !may_sieve(mover))
        return false;
    if (span > mover->sieve_bytes) {
        free(mover->sieve);
        mover->sieve = malloc(span);
        mover->sieve_bytes = mover->sieve ? span : 0;
    }
    return mover->sieve != NULL;
}

size_t io_move(Io_mover *mover, const MPIR_Stride strides[], size_t count, char *packed)
{
    size_t span = MPIR_stride_end(&strides[count - 1]) - strides->offset;
    bool locks = !mover->locked && io_needs_lock(mover);
    if (locks && !io_lock(mover, strides->offset, strides->offset + span))
        return 0;
    bool sieves = prepare_sieve(mover, strides, count, span);
    size_t done = sieves ? sieve(mover, strides, count, span, packed)
                         : move_runs(mover, strides, count, packed);
    if (locks)
        io_unlock(mover);
    return done;
}

/* ---- An access, batch by batch. A batch fits the sieve, and the stage for scattered memory. */

/* Gives the batch's size, which is more than it adds to `done` if the access ends there. */
static size_t transfer_batch(Io_mover *mover, Io_access *access, bool ascends, size_t most,
                             char *stage)
{
    const Io_view *view = &access->file->view;
    size_t position = access->position + access->done;
    size_t end = position + MPIU_MIN(access->memory.bytes - access->done, most);
    if (ascends && view->stream.layout)
        end = io_view_position(view, io_view_offset(view, position) + most, position, end);

    MPIR_Stride strides[IO_STRIDES];
    size_t count = IO_STRIDES;
    size_t bytes = MPIR_buffer_strides(&view->stream, position, end - position, strides, &count);
    char *packed = stage ? stage : access->memory.base + access->done;
    if (stage && access->writing)
        MPIU_buffer_read(&access->memory, access->done, bytes, stage);
    size_t moved = (ascends ? io_move : move_runs)(mover, strides, count, packed);
    if (stage && !access->writing)
        MPIU_buffer_write(&access->memory, access->done, moved, stage);
    access->done += moved;
    return bytes;
}

static void transfer_batches(Io_mover *mover, Io_access *access, bool ascends)
{
    const Io_file *file = access->file;
    size_t bytes = access->memory.bytes, most = file->hints[IO_SIEVE_BYTES + access->writing];
    if (!access->memory.layout && !file->view.stream.layout) {
        MPIR_Stride all = {io_view_offset(&file->view, access->position), bytes, .count = 1};
        access->done = io_move(mover, &all, 1, access->memory.base);
        return;
    }
    char *stage = access->memory.layout ? malloc(MPIU_MIN(bytes, most)) : NULL;
    if (access->memory.layout && !stage) {
        mover->failure = ENOMEM;
        return;
    }
    for (size_t tried = 0; tried < bytes && tried == access->done;)
        tried += transfer_batch(mover, access, ascends, most, stage);
    free(stage);
}

void io_transfer(Io_access *access)
{
    const Io_view *view = &access->file->view;
    size_t bytes = access->memory.bytes;
    if (!bytes)
        return;
    bool ascends = io_view_ascends(view, access->position, bytes);
    Io_mover mover = {access->file, .writing = access->writing};
    mover.locked = access->file->atomic || (!ascends && io_needs_lock(&mover));

    size_t first = 0, end = SIZE_MAX;
    if (mover.locked && ascends) {
        first = io_view_offset(view, access->position);
        end = io_view_offset(view, access->position + bytes - 1) + 1;
    }
    if (!mover.locked || io_lock(&mover, first, end)) {
        transfer_batches(&mover, access, ascends);
        if (mover.locked)
            io_unlock(&mover);
    }
    free(mover.sieve);
    access->failure = mover.failure;
}

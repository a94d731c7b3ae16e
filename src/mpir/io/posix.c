/* posix.c - one process's reads and writes: short transfers, locks, and the sieve, which moves many
 * small runs with one call. Nothing here holds or needs the library's lock. */
#include "mpir/io/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* So many bytes cost as much to copy as a call does. */
enum {
    LOCAL_CALL_BYTES = 4 << 10,
    REMOTE_CALL_BYTES = 256 << 10
};

/* ---- Locks */

static int set_lock(const Io_file *file, short type, size_t first, size_t bytes)
{
    struct flock lock = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)first, .l_len = (off_t)bytes};
    while (fcntl(file->descriptor, F_OFD_SETLKW, &lock))
        if (errno != EINTR)
            return errno;
    return 0;
}

/* No bytes means all from `first` on. */
static bool lock(Io_mover *mover, size_t first, size_t bytes)
{
    Io_file *file = mover->file;
    pthread_mutex_lock(&file->locking);
    mover->failure =
        set_lock(file, mover->writing || !file->can_read ? F_WRLCK : F_RDLCK, first, bytes);
    if (mover->failure)
        pthread_mutex_unlock(&file->locking);
    return !mover->failure;
}

static void unlock(Io_mover *mover)
{
    set_lock(mover->file, F_UNLCK, 0, 0);
    pthread_mutex_unlock(&mover->file->locking);
}

/* A local file's writes lock whatever the hints, since another opening of it may have others. */
static bool needs_lock(const Io_mover *mover)
{
    const Io_file *file = mover->file;
    if (file->system == IO_NFS)
        return true;
    return mover->writing &&
           (file->system == IO_LOCAL || file->hints[IO_SIEVING_WRITES] == IO_ENABLE);
}

int io_measure(Io_file *file, MPI_Offset *size)
{
    Io_mover mover = {.file = file};
    bool locks = needs_lock(&mover);
    if (locks && !lock(&mover, 0, 0))
        return mover.failure;
    struct stat about;
    if (fstat(file->descriptor, &about))
        mover.failure = errno;
    else
        *size = about.st_size;
    if (locks)
        unlock(&mover);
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
           (!mover->writing || needs_lock(mover));
}

static bool prepare_sieve(Io_mover *mover, const MPIR_Stride strides[], size_t count, size_t span)
{
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        runs += strides[i].count;
    }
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
    bool sieves = prepare_sieve(mover, strides, count, span);
    bool locks = !mover->locked && needs_lock(mover);
    if (locks && !lock(mover, strides->offset, span))
        return 0;
    size_t done = sieves ? sieve(mover, strides, count, span, packed)
                         : move_runs(mover, strides, count, packed);
    if (locks)
        unlock(mover);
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
    char *stage = access->memory.layout ? malloc(MPIU_MIN(bytes, most)) : NULL;
    if (access->memory.layout && !stage) {
        mover->failure = ENOMEM;
        return;
    }
    if (!stage && !file->view.stream.layout)
        most = bytes;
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
    mover.locked = access->file->atomic || (!ascends && needs_lock(&mover));

    size_t first = 0, end = 0;
    if (mover.locked && ascends) {
        first = io_view_offset(view, access->position);
        end = io_view_offset(view, access->position + bytes - 1) + 1;
    }
    if (!mover.locked || lock(&mover, first, end - first)) {
        transfer_batches(&mover, access, ascends);
        if (mover.locked)
            unlock(&mover);
    }
    free(mover.sieve);
    access->failure = mover.failure;
}

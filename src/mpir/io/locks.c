/* locks.c - the fcntl locks of one opening of a file. Nothing here needs the library's lock.
 *
 * A sieve writes holes back, so any other write to them must lock too, even that of another opening
 * with other hints. Locking triples the cost of a small local write, though. So an opening that has
 * no use for the sieve goes bare after a few writes: it locks no more, and nobody sieves meanwhile.
 *
 * Each side holds a read lock on a mark, a byte beyond all data, and only then looks at the other's
 * mark. So at least one of them gives way.
 */
#include "mpir/io/internal.h"

#include <errno.h>
#include <fcntl.h>

static constexpr size_t SIEVING_MARK = INT64_MAX - 2;
static constexpr size_t BARE_MARK = SIEVING_MARK + 1;
static constexpr int WRITES_BEFORE_BARE = 8;

static struct flock range(short type, size_t first, size_t end)
{
    return (struct flock){type, SEEK_SET, .l_start = (off_t)first, .l_len = (off_t)(end - first)};
}

/* Gives an errno. */
static int control(const Io_file *file, int command, struct flock lock)
{
    while (fcntl(file->descriptor, command, &lock))
        if (errno != EINTR)
            return errno;
    return 0;
}

static bool take_mark(const Io_file *file, size_t mark)
{
    return !control(file, F_OFD_SETLK, range(F_RDLCK, mark, mark + 1));
}

/* By any other opening. */
static bool may_be_taken(const Io_file *file, size_t mark)
{
    struct flock lock = range(F_WRLCK, mark, mark + 1);
    return fcntl(file->descriptor, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

static void consider_going_bare(Io_file *file)
{
    if (file->system != IO_LOCAL || file->view.shortest_run != INT64_MAX || file->atomic ||
        ++file->locked_writes < WRITES_BEFORE_BARE)
        return;
    file->locked_writes = 0;
    file->has_bare_mark |= take_mark(file, BARE_MARK);
    file->is_bare = file->has_bare_mark && !may_be_taken(file, SIEVING_MARK);
}

void io_end_bare(Io_file *file)
{
    if (file->has_bare_mark)
        control(file, F_OFD_SETLK, range(F_UNLCK, BARE_MARK, BARE_MARK + 1));
    file->is_bare = file->has_bare_mark = false;
    file->locked_writes = 0;
}

bool io_needs_lock(const Io_mover *mover)
{
    const Io_file *file = mover->file;
    if (file->system == IO_LOCAL)
        return mover->writing && !file->is_bare;
    return file->system == IO_NFS ||
           (mover->writing && file->hints[IO_SIEVING_WRITES] == IO_ENABLE);
}

bool io_lock(Io_mover *mover, size_t first, size_t end)
{
    Io_file *file = mover->file;
    short type = mover->writing || !file->can_read ? F_WRLCK : F_RDLCK;
    pthread_mutex_lock(&file->locking);
    mover->failure =
        control(file, F_OFD_SETLKW,
                range(type, MPIU_MIN(first, SIEVING_MARK - 1), MPIU_MIN(end, SIEVING_MARK)));
    if (mover->failure)
        pthread_mutex_unlock(&file->locking);
    return !mover->failure;
}

bool io_may_write_holes(const Io_mover *mover)
{
    const Io_file *file = mover->file;
    if (file->system != IO_LOCAL)
        return io_needs_lock(mover);
    return !file->has_bare_mark && take_mark(file, SIEVING_MARK) && !may_be_taken(file, BARE_MARK);
}

void io_unlock(Io_mover *mover)
{
    Io_file *file = mover->file;
    control(file, F_OFD_SETLK, range(F_UNLCK, 0, BARE_MARK));
    if (mover->writing)
        consider_going_bare(file);
    pthread_mutex_unlock(&file->locking);
}

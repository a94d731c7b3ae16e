/* spread.c - broadcast, allgather and alltoall: data is written once, however many read it. */
#include "coll/lockbox/lockbox.h"

enum {
    BCAST_FAN = 16 /* readers of one post */
};

static const Coll_protocol tree = {.name = "lockbox-tree"};
static const Coll_protocol direct = {.name = "lockbox-direct"};

/* Fills this rank's post from `at` on. */
MPIU_INLINE void fill(char *to, const MPIU_Buffer *from, size_t at, size_t bytes)
{
    if (unlikely(from->layout) && bytes > MPIU_MEDIUM_COPY)
        MPIU_buffer_read_staged(from, at, bytes, to);
    else
        MPIU_buffer_read(from, at, bytes, to);
}

/* Places in the tree count from the root. */
void lockbox_pass_down(Coll_lockbox *lockbox, const MPIU_Buffer *data, int root)
{
    MPID_Lockbox *box = lockbox->box;
    int place = box->seat - root + (box->seat < root ? box->size : 0);
    int parent = root + (place - 1) / BCAST_FAN;
    parent -= parent < box->size ? 0 : box->size;
    bool has_children = place * BCAST_FAN + 1 < box->size;

    for (size_t at = 0; at == 0 || at < data->bytes; at += MPID_SLAB_BYTES) {
        size_t bytes = MPIU_MIN(MPID_SLAB_BYTES, data->bytes - at);
        if (place) {
            lockbox_await(lockbox, parent, data->bytes, false);
            MPIU_buffer_write(data, at, bytes, MPID_lockbox_data(box, parent, bytes));
        }
        if (has_children) {
            fill(MPID_lockbox_claim(box, bytes), data, at, bytes);
            MPID_lockbox_post(box, data->bytes);
        }
        MPID_lockbox_finish(box, true);
    }
}

int lockbox_bcast(Coll_lockbox *lockbox, const MPIU_Buffer *data, int root)
{
    /* With one reader and one slab to fill, a ring is faster. */
    if (lockbox->box->size == 2 && data->bytes > MPID_NOTE_BYTES && data->bytes <= MPID_SLAB_BYTES)
        return LOCKBOX_DECLINED;
    lockbox_pass_down(lockbox, data, root);
    return lockbox_end(lockbox, &tree);
}

/* Where in a stream a rank has the block that it posts, and the one that it keeps. */
typedef struct {
    const MPIU_Buffer *stream;
    size_t posted, kept;
} Source;

static MPIU_NOINLINE void copy_scattered(const MPIU_Buffer *to, size_t to_at,
                                         const MPIU_Buffer *from, size_t from_at, size_t bytes,
                                         char *stage)
{
    MPIU_buffer_read(from, from_at, bytes, stage);
    MPIU_buffer_write(to, to_at, bytes, stage);
}

/* Part of the block that stays with this rank, of at most a slab. */
MPIU_INLINE void keep(Coll_lockbox *lockbox, const MPIU_Buffer *output, size_t to,
                      const MPIU_Buffer *input, size_t from, size_t bytes)
{
    if (input == output)
        return;
    if (unlikely(input->layout))
        copy_scattered(output, to, input, from, bytes, lockbox->scratch);
    else
        MPIU_buffer_write(output, to, bytes, input->base + from);
}

/* Each rank posts one block for all others. */
static int gather(Coll_lockbox *lockbox, size_t bytes, const Source *source,
                  const MPIU_Buffer *output)
{
    MPID_Lockbox *box = lockbox->box;
    for (size_t at = 0; at < bytes; at += MPID_SLAB_BYTES) {
        size_t piece = MPIU_MIN(MPID_SLAB_BYTES, bytes - at);
        fill(MPID_lockbox_claim(box, piece), source->stream, source->posted + at, piece);
        MPID_lockbox_post(box, bytes);
        keep(lockbox, output, box->seat * bytes + at, source->stream, source->kept + at, piece);
        lockbox_meet(lockbox, bytes);
        for (int seat = 0; seat < box->size; seat++)
            if (seat != box->seat)
                MPIU_buffer_write(output, seat * bytes + at, piece,
                                  MPID_lockbox_data(box, seat, piece));
        MPID_lockbox_finish(box, true);
    }
    return lockbox_end(lockbox, &direct);
}

int lockbox_allgather(Coll_lockbox *lockbox, size_t bytes, const MPIU_Buffer *input,
                      const MPIU_Buffer *output)
{
    size_t at = input == output ? lockbox->box->seat * bytes : 0;
    return gather(lockbox, bytes, &(Source){input, at, at}, output);
}

/* A post holds all of a rank's blocks. */
static MPIU_NOINLINE int transpose(Coll_lockbox *lockbox, size_t bytes, const MPIU_Buffer *input,
                                   const MPIU_Buffer *output)
{
    MPID_Lockbox *box = lockbox->box;
    size_t row = bytes * box->size, own = box->seat * bytes;
    fill(MPID_lockbox_claim(box, row), input, 0, row);
    MPID_lockbox_post(box, bytes);
    keep(lockbox, output, own, input, own, bytes);
    lockbox_meet(lockbox, bytes);
    for (int seat = 0; seat < box->size; seat++)
        if (seat != box->seat)
            MPIU_buffer_write(output, seat * bytes, bytes, MPID_lockbox_data(box, seat, row) + own);
    MPID_lockbox_finish(box, true);
    return lockbox_end(lockbox, &direct);
}

/* Each block has one reader, so among several ranks long ones do as well in the rings. */
int lockbox_alltoall(Coll_lockbox *lockbox, size_t bytes, const MPIU_Buffer *input,
                     const MPIU_Buffer *output)
{
    const MPID_Lockbox *box = lockbox->box;
    if (box->size == 2)
        return gather(lockbox, bytes, &(Source){input, !box->seat * bytes, box->seat * bytes},
                      output);
    return bytes * box->size <= MPID_SLAB_BYTES ? transpose(lockbox, bytes, input, output)
                                                : LOCKBOX_DECLINED;
}

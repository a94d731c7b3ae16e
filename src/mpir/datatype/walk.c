/* walk.c - the one walker of dataloops. It packs, unpacks, or lists the memory of any part of a
 * stream.
 *
 * It keeps nothing between calls: each level finds its place by a division or a binary search.
 * Only the two ragged ends go further down, and the whole items between go to the loop's mover.
 */
#include "mpir/datatype/dataloop.h"

#include "mpir/datatype/strides.h"

#include <assert.h>

typedef struct {
    bool listing, unpacking;
    char *packed;
    struct iovec *pieces; /* when listing, this or the next */
    MPIR_Stride *strides;
    size_t count, room, covered;
} Walk;

/* Each step of a walk returns false once the list is full. */
static bool list_run(Walk *walk, uintptr_t address, size_t bytes)
{
    assert(walk->pieces);
    struct iovec *last = walk->count ? &walk->pieces[walk->count - 1] : NULL;
    if (last && (uintptr_t)last->iov_base + last->iov_len == address)
        last->iov_len += bytes;
    else if (walk->count < walk->room)
        walk->pieces[walk->count++] = (struct iovec){(void *)address, bytes};
    else
        return false;
    walk->covered += bytes;
    return true;
}

/* Makes `next` a part of `last` if it can be. */
static bool join_strides(MPIR_Stride *last, MPIR_Stride next)
{
    if (last->count == 1 && next.count == 1 && next.offset == last->offset + last->length) {
        last->length += next.length;
        return true;
    }
    ptrdiff_t step = (ptrdiff_t)(next.offset - MPIR_stride_run(last, last->count - 1));
    if (next.length != last->length || (last->count > 1 && last->step != step) ||
        (next.count > 1 && next.step != step))
        return false;
    last->step = step;
    last->count += next.count;
    return true;
}

static bool list_stride(Walk *walk, MPIR_Stride next)
{
    if (!walk->count || !join_strides(&walk->strides[walk->count - 1], next)) {
        if (walk->count == walk->room)
            return false;
        walk->strides[walk->count++] = next;
    }
    walk->covered += next.count * next.length;
    return true;
}

MPIU_INLINE bool walk_run(Walk *walk, uintptr_t address, size_t bytes)
{
    if (walk->listing)
        return walk->strides ? list_stride(walk, (MPIR_Stride){address, bytes, .count = 1})
                             : list_run(walk, address, bytes);
    if (walk->unpacking)
        MPIU_copy((void *)address, walk->packed, bytes);
    else
        MPIU_copy(walk->packed, (void *)address, bytes);
    walk->packed += bytes;
    return true;
}

static bool walk_items(Walk *walk, const MPIR_Loop *loop, uintptr_t origin, size_t first,
                       size_t end)
{
    if (loop->mover && !walk->listing) {
        loop->mover(loop, origin, first, end - first, walk->packed, walk->unpacking);
        walk->packed += MPIR_item_start(loop, end) - MPIR_item_start(loop, first);
        return true;
    }
    if (walk->strides && MPIR_loop_is_flat(loop) && !loop->offsets && !loop->starts)
        return list_stride(walk, (MPIR_Stride){origin + MPIR_item_offset(loop, first),
                                               loop->item_size, end - first, loop->stride});
    for (size_t i = first; i < end; i++) {
        const MPIR_Loop *child = MPIR_item_loop(loop, i);
        uintptr_t address = origin + MPIR_item_offset(loop, i);
        if (!(child ? walk_items(walk, child, address, 0, child->count)
                    : walk_run(walk, address, MPIR_item_size(loop, i))))
            return false;
    }
    return true;
}

/* The item that holds a byte of the stream; the count if that is the stream's end. */
static size_t item_at(const MPIR_Loop *loop, size_t offset)
{
    if (offset == 0)
        return 0;
    if (loop->starts)
        return MPIR_search_starts(loop->starts, loop->count + 1, offset);
    return offset / loop->item_size;
}

static bool walk_range(Walk *walk, const MPIR_Loop *loop, uintptr_t origin, size_t from, size_t to);

/* Walks what item `i` has of the range. */
static bool walk_part(Walk *walk, const MPIR_Loop *loop, uintptr_t origin, size_t i, size_t from,
                      size_t to)
{
    size_t start = MPIR_item_start(loop, i);
    return walk_range(walk, MPIR_item_loop(loop, i), origin + MPIR_item_offset(loop, i),
                      MPIU_MAX(from, start) - start, MPIU_MIN(to - start, MPIR_item_size(loop, i)));
}

static bool walk_range(Walk *walk, const MPIR_Loop *loop, uintptr_t origin, size_t from, size_t to)
{
    if (from == to)
        return true;
    if (!loop)
        return walk_run(walk, origin + from, to - from);

    size_t first = item_at(loop, from), end = item_at(loop, to);
    if (first == end)
        return walk_part(walk, loop, origin, first, from, to);
    if (MPIR_item_start(loop, first) < from && !walk_part(walk, loop, origin, first++, from, to))
        return false;
    if (first < end && !walk_items(walk, loop, origin, first, end))
        return false;
    return MPIR_item_start(loop, end) == to || walk_part(walk, loop, origin, end, from, to);
}

static const MPIR_Loop *stream_of(const MPIU_Layout *layout)
{
    return layout ? MPIR_Datatype_of_layout(layout)->dataloop->stream : NULL;
}

static void pack(const MPIU_Layout *layout, const void *base, size_t offset, size_t bytes,
                 void *packed)
{
    Walk walk = {.packed = packed};
    walk_range(&walk, stream_of(layout), (uintptr_t)base, offset, offset + bytes);
}

static void unpack(const MPIU_Layout *layout, void *base, size_t offset, size_t bytes,
                   const void *packed)
{
    Walk walk = {.unpacking = true, .packed = (char *)packed};
    walk_range(&walk, stream_of(layout), (uintptr_t)base, offset, offset + bytes);
}

const MPIU_Layout MPIR_dataloop_layout = {pack, unpack};

size_t MPIR_buffer_iovec(const MPIU_Buffer *buffer, size_t offset, size_t bytes,
                         struct iovec pieces[], size_t *count)
{
    Walk walk = {.listing = true, .pieces = pieces, .room = *count};
    walk_range(&walk, stream_of(buffer->layout), (uintptr_t)buffer->base, offset, offset + bytes);
    *count = walk.count;
    return walk.covered;
}

size_t MPIR_buffer_strides(const MPIU_Buffer *buffer, size_t offset, size_t bytes,
                           MPIR_Stride strides[], size_t *count)
{
    Walk walk = {.listing = true, .strides = strides, .room = *count};
    walk_range(&walk, stream_of(buffer->layout), (uintptr_t)buffer->base, offset, offset + bytes);
    *count = walk.count;
    return walk.covered;
}

void MPIR_loop_move(const MPIR_Loop *loop, uintptr_t origin, size_t offset, size_t bytes,
                    char *packed, bool unpacking)
{
    Walk walk = {.unpacking = unpacking, .packed = packed};
    walk_range(&walk, loop, origin, offset, offset + bytes);
}

size_t MPIR_loop_runs(const MPIR_Loop *loop, size_t bytes, struct iovec runs[], size_t room)
{
    Walk walk = {.listing = true, .pieces = runs, .room = room};
    walk_range(&walk, loop, 0, 0, bytes);
    return walk.count;
}

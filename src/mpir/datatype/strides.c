/* strides.c - moves data by a list of strides, and finds how a type's runs lie. */
#include "mpir/datatype/strides.h"

#include "mpir/datatype/dataloop.h"

size_t MPIR_strides_before(const MPIR_Stride strides[], size_t count, size_t limit)
{
    size_t bytes = 0;
    for (const MPIR_Stride *next = strides; next < strides + count && next->offset < limit;
         next++) {
        size_t last = next->count - 1;
        if (MPIR_stride_run(next, last) > limit)
            last = (limit - next->offset) / (size_t)next->step;
        bytes += last * next->length + MPIU_MIN(next->length, limit - MPIR_stride_run(next, last));
    }
    return bytes;
}

static void move(const MPIU_Layout *layout, uintptr_t base, size_t offset, size_t bytes,
                 char *packed, bool unpacking)
{
    MPIR_Strided *state = MPIU_CONTAINER(layout, MPIR_Strided, layout);
    if (offset < state->start)
        state->index = state->start = 0;
    while (bytes) {
        const MPIR_Stride *stride = &state->strides[state->index];
        size_t size = stride->count * stride->length, from = offset - state->start;
        if (from >= size) {
            state->start += size;
            state->index++;
            continue;
        }
        size_t part = MPIU_MIN(bytes, size - from);
        MPIR_Loop loop;
        if (stride->count > 1) {
            loop = (MPIR_Loop){stride->count, size, .stride = stride->step,
                               .item_size = stride->length};
            loop.mover = MPIR_mover_for(&loop);
        }
        MPIR_loop_move(stride->count > 1 ? &loop : NULL, base + stride->offset, from, part, packed,
                       unpacking);
        offset += part;
        packed += part;
        bytes -= part;
    }
}

static void pack(const MPIU_Layout *layout, const void *base, size_t offset, size_t bytes,
                 void *packed)
{
    move(layout, (uintptr_t)base, offset, bytes, packed, false);
}

static void unpack(const MPIU_Layout *layout, void *base, size_t offset, size_t bytes,
                   const void *packed)
{
    move(layout, (uintptr_t)base, offset, bytes, (char *)packed, true);
}

MPIU_Buffer MPIR_strided_buffer(MPIR_Strided *state, const MPIR_Stride strides[], size_t bytes,
                                char *memory, size_t first)
{
    if (bytes <= strides->length)
        return MPIU_contiguous((char *)((uintptr_t)memory + (bytes ? strides->offset - first : 0)),
                               bytes);
    *state = (MPIR_Strided){{pack, unpack}, .strides = strides};
    return (MPIU_Buffer){(char *)((uintptr_t)memory - first), bytes, &state->layout};
}

/* From the start of a loop, or of a run of `size`, to its end. 0 if it does not ascend. */
static ptrdiff_t reach(const MPIR_Loop *loop, size_t size, size_t *bits)
{
    *bits |= size;
    if (!loop)
        return (ptrdiff_t)size;

    /* Of like items at a stride, the first two speak for all. */
    bool regular = !loop->offsets && !loop->starts && !loop->children;
    ptrdiff_t end = 0, item = 0;
    for (size_t i = 0; i < (regular ? MPIU_MIN(loop->count, 2) : loop->count); i++) {
        const MPIR_Loop *child = MPIR_item_loop(loop, i);
        if (!i || !child || child != MPIR_item_loop(loop, i - 1))
            item = reach(child, MPIR_item_size(loop, i), bits);
        ptrdiff_t offset = (ptrdiff_t)MPIR_item_offset(loop, i);
        if (!item || offset < end)
            return 0;
        *bits |= (size_t)offset;
        end = offset + item;
    }
    return (ptrdiff_t)MPIR_item_offset(loop, loop->count - 1) + item;
}

MPIR_Spread MPIR_Datatype_spread(const MPIR_Datatype *type)
{
    const MPIR_Loop *loop = type->dataloop ? type->dataloop->item.loop : NULL;
    MPIR_Spread spread = {.runs = loop ? loop->runs : 1};
    spread.ascends = reach(loop, type->size, &spread.bits) > 0;
    return spread;
}

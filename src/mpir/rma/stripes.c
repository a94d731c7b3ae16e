/* stripes.c - scattered memory as a list of evenly spaced runs, which needs no datatype to read. */
#include "mpir/rma/internal.h"

/* False if the run would need a stripe of its own, and there is no room for one. */
static bool add_run(Stripe stripes[], size_t *count, size_t room, struct iovec run)
{
    uint64_t offset = (uintptr_t)run.iov_base;
    Stripe *last = *count ? &stripes[*count - 1] : NULL;
    if (last && last->length == run.iov_len) {
        if (last->count == 1)
            last->stride = offset - last->offset;
        if (offset == last->offset + last->count * last->stride) {
            last->count++;
            return true;
        }
    }
    if (*count == room)
        return false;
    stripes[(*count)++] = (Stripe){offset, 0, run.iov_len, 1};
    return true;
}

size_t stripes_describe(const MPIU_Buffer *buffer, size_t offset, size_t bytes, Stripe stripes[],
                        size_t *count)
{
    size_t room = *count, covered = 0;
    *count = 0;
    while (covered < bytes) {
        struct iovec runs[128];
        size_t run_count = MPIU_LENGTH(runs);
        MPIR_buffer_iovec(buffer, offset + covered, bytes - covered, runs, &run_count);
        for (size_t i = 0; i < run_count; covered += runs[i++].iov_len)
            if (!add_run(stripes, count, room, runs[i]))
                return covered;
    }
    return covered;
}

MPIU_INLINE void move(const MPIU_Layout *layout, uintptr_t base, size_t offset, size_t bytes,
                      char *packed, bool unpacking)
{
    for (const Stripe *next = MPIU_CONTAINER(layout, Striped, layout)->stripes; bytes; next++) {
        Stripe stripe = *next;
        if (offset >= stripe.length * stripe.count) {
            offset -= stripe.length * stripe.count;
            continue;
        }
        size_t run = offset ? offset / stripe.length : 0;
        for (offset -= run * stripe.length; bytes && run < stripe.count; run++, offset = 0) {
            char *place = (char *)(uintptr_t)(base + stripe.offset + run * stripe.stride + offset);
            size_t length = MPIU_MIN(stripe.length - offset, bytes);
            MPIU_copy(unpacking ? place : packed, unpacking ? packed : place, length);
            packed += length;
            bytes -= length;
        }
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

MPIU_Buffer stripes_buffer(Striped *striped, const Stripe stripes[], void *base, size_t bytes)
{
    if (bytes <= stripes->length)
        return MPIU_contiguous((void *)(uintptr_t)((uintptr_t)base + stripes->offset), bytes);
    *striped = (Striped){{pack, unpack}, stripes};
    return (MPIU_Buffer){base, bytes, &striped->layout};
}

bool stripe_bounds(int64_t offset, int64_t stride, int64_t length, int64_t count, size_t *start,
                   size_t *end)
{
    int64_t reach, last;
    return count > 0 && length > 0 && !__builtin_mul_overflow(count - 1, stride, &reach) &&
           !__builtin_add_overflow(offset, reach, &last) &&
           !__builtin_add_overflow(MPIU_MIN(offset, last), 0, start) &&
           !__builtin_add_overflow(MPIU_MAX(offset, last), length, end);
}

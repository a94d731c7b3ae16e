/* strides.h - a part of a stream as evenly spaced runs: a form that can be sent to another process,
 * and whose length does not grow with a regular type's. */
#pragma once

#include "mpir/datatype.h"

/* `count` runs of `length` bytes. The step of a single run means nothing. */
typedef struct {
    size_t offset, length, count;
    ptrdiff_t step;
} MPIR_Stride;

MPIU_INLINE size_t MPIR_stride_run(const MPIR_Stride *stride, size_t i)
{
    return stride->offset + i * (size_t)stride->step;
}

MPIU_INLINE size_t MPIR_stride_end(const MPIR_Stride *stride)
{
    return MPIR_stride_run(stride, stride->count - 1) + stride->length;
}

/* As MPIR_buffer_iovec. */
size_t MPIR_buffer_strides(const MPIU_Buffer *buffer, size_t offset, size_t bytes,
                           MPIR_Stride strides[], size_t *count);

/* The bytes that ascending strides have before an offset. */
size_t MPIR_strides_before(const MPIR_Stride strides[], size_t count, size_t limit);

/* A layout for a list of strides. It is quickest when used from start to end, by one thread. */
typedef struct {
    MPIU_Layout layout;
    const MPIR_Stride *strides;
    size_t index, start; /* the stride that was used last, and where it is in the stream */
} MPIR_Strided;

/* The first `bytes` that the strides pick from `memory`, which has the offsets from `first` on. */
MPIU_Buffer MPIR_strided_buffer(MPIR_Strided *state, const MPIR_Stride strides[], size_t bytes,
                                char *memory, size_t first);

/* How one item of a committed type lies. */
typedef struct {
    bool ascends; /* each run starts at or after the end of the one before */
    size_t runs;  /* at most */
    size_t bits;  /* if it ascends: the runs' lengths and distances from the first, ORed together */
} MPIR_Spread;

MPIR_Spread MPIR_Datatype_spread(const MPIR_Datatype *type);

#include "util/buffer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    STAGE_BYTES = 8192
};

typedef char Vector __attribute__((vector_size(MPIU_SHORT_COPY), aligned(1), may_alias));

MPIU_CLONED("avx2") static void copy_vectors(char *to, const char *from, size_t bytes)
{
    size_t last = bytes - sizeof(Vector);
#pragma GCC unroll 2
    for (size_t at = 0; at < last; at += sizeof(Vector))
        *(Vector *)(to + at) = *(const Vector *)(from + at);
    *(Vector *)(to + last) = *(const Vector *)(from + last);
}

void MPIU_copy_medium(void *to, const void *from, size_t bytes)
{
    copy_vectors(to, from, bytes);
}

#ifdef __SSE2__
void MPIU_copy_uncached(void *to_start, const void *from_start, size_t bytes)
{
    char *to = to_start;
    const char *from = from_start;
    size_t at = MPIU_MIN(-(uintptr_t)to % MPIU_CACHE_LINE, bytes);
    memcpy(to, from, at);
    for (; at + MPIU_CACHE_LINE <= bytes; at += MPIU_CACHE_LINE) {
        __builtin_prefetch(from + at + 1024);
#pragma GCC unroll 4
        for (size_t part = at; part < at + MPIU_CACHE_LINE; part += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + part),
                             _mm_loadu_si128((const __m128i *)(from + part)));
    }
    memcpy(to + at, from + at, bytes - at);
    _mm_sfence();
}
#else
void MPIU_copy_uncached(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}
#endif

static void copy_staged(const MPIU_Buffer *to, const MPIU_Buffer *from, size_t from_offset,
                        size_t bytes)
{
    alignas(MPIU_CACHE_LINE) char staged[STAGE_BYTES];
    for (size_t offset = 0; offset < bytes; offset += sizeof staged) {
        size_t piece = MPIU_MIN(sizeof staged, bytes - offset);
        MPIU_buffer_read(from, from_offset + offset, piece, staged);
        MPIU_buffer_write(to, offset, piece, staged);
    }
}

void MPIU_buffer_read_staged(const MPIU_Buffer *buffer, size_t offset, size_t bytes, void *to)
{
    MPIU_Buffer whole = MPIU_contiguous(to, bytes);
    copy_staged(&whole, buffer, offset, bytes);
}

void MPIU_buffer_copy(const MPIU_Buffer *to, const MPIU_Buffer *from, size_t bytes)
{
    if (!to->layout) {
        MPIU_buffer_read(from, 0, bytes, to->base);
    } else if (!from->layout) {
        MPIU_buffer_write(to, 0, bytes, from->base);
    } else {
        copy_staged(to, from, 0, bytes);
    }
}

static void pack_slice(const MPIU_Layout *layout, [[maybe_unused]] const void *base, size_t offset,
                       size_t bytes, void *packed)
{
    const MPIU_Slice *slice = MPIU_CONTAINER(layout, MPIU_Slice, layout);
    MPIU_buffer_read(&slice->whole, slice->offset + offset, bytes, packed);
}

static void unpack_slice(const MPIU_Layout *layout, [[maybe_unused]] void *base, size_t offset,
                         size_t bytes, const void *packed)
{
    const MPIU_Slice *slice = MPIU_CONTAINER(layout, MPIU_Slice, layout);
    MPIU_buffer_write(&slice->whole, slice->offset + offset, bytes, packed);
}

MPIU_Buffer MPIU_buffer_slice(MPIU_Slice *slice, const MPIU_Buffer *whole, size_t offset,
                              size_t bytes)
{
    *slice = (MPIU_Slice){{pack_slice, unpack_slice}, *whole, offset};
    return whole->layout ? (MPIU_Buffer){whole->base, bytes, &slice->layout}
                         : MPIU_contiguous((void *)((uintptr_t)whole->base + offset), bytes);
}

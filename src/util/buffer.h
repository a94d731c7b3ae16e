/* buffer.h - user memory seen as a stream of bytes, so that the device needs no datatypes. */
#pragma once

#include "util/compiler.h"

#include <string.h>

/* How a stream is scattered in memory: one pattern, repeated for as long as the stream lasts.
 * Both functions move `bytes` of the stream from `offset` on, and take any offset and length. */
typedef struct MPIU_Layout MPIU_Layout;
struct MPIU_Layout {
    void (*pack)(const MPIU_Layout *layout, const void *base, size_t offset, size_t bytes,
                 void *packed);
    void (*unpack)(const MPIU_Layout *layout, void *base, size_t offset, size_t bytes,
                   const void *packed);
};

typedef struct {
    char *base;
    size_t bytes;              /* of the stream */
    const MPIU_Layout *layout; /* NULL if the stream lies at `base` in one piece */
} MPIU_Buffer;

MPIU_INLINE MPIU_Buffer MPIU_contiguous(const void *base, size_t bytes)
{
    return (MPIU_Buffer){.base = (char *)base, .bytes = bytes};
}

enum {
    MPIU_SHORT_COPY = 32,
    MPIU_MEDIUM_COPY = 4096,
    MPIU_BEYOND_CACHES = 16 << 20
};

/* memcpy for at most MPIU_SHORT_COPY bytes, without the call. */
MPIU_INLINE void MPIU_copy_short(void *to_start, const void *from_start, size_t bytes)
{
    char *to = to_start;
    const char *from = from_start;
    if (__builtin_expect(bytes >= 8, 1)) {
        if (__builtin_expect(bytes > 16, 0)) {
            memcpy(to, from, 16);
            memcpy(to + bytes - 16, from + bytes - 16, 16);
        } else {
            memcpy(to, from, 8);
            memcpy(to + bytes - 8, from + bytes - 8, 8);
        }
    } else if (bytes >= 4) {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

/* memcpy for more than MPIU_SHORT_COPY bytes, in plain vector moves from first to last. Up to
 * MPIU_MEDIUM_COPY that beats the C library on lines that another processor has written or read. */
void MPIU_copy_medium(void *to, const void *from, size_t bytes);

MPIU_INLINE void MPIU_copy(void *to, const void *from, size_t bytes)
{
    if (bytes <= MPIU_SHORT_COPY)
        MPIU_copy_short(to, from, bytes);
    else if (bytes <= MPIU_MEDIUM_COPY)
        MPIU_copy_medium(to, from, bytes);
    else
        memcpy(to, from, bytes);
}

/* memcpy for a piece of something too large to stay in the caches: it does not fetch what it
 * overwrites. */
void MPIU_copy_uncached(void *to, const void *from, size_t bytes);

MPIU_INLINE void MPIU_buffer_read(const MPIU_Buffer *buffer, size_t offset, size_t bytes, void *to)
{
    if (unlikely(buffer->layout))
        buffer->layout->pack(buffer->layout, buffer->base, offset, bytes, to);
    else
        MPIU_copy(to, buffer->base + offset, bytes);
}

MPIU_INLINE void MPIU_buffer_write(const MPIU_Buffer *buffer, size_t offset, size_t bytes,
                                   const void *from)
{
    if (unlikely(buffer->layout))
        buffer->layout->unpack(buffer->layout, buffer->base, offset, bytes, from);
    else
        MPIU_copy(buffer->base + offset, from, bytes);
}

/* As MPIU_buffer_read, into memory that another processor has read. Packs through a buffer of its
 * own, since a bulk copy overwrites lines without first fetching them, and small stores do not. */
void MPIU_buffer_read_staged(const MPIU_Buffer *buffer, size_t offset, size_t bytes, void *to);

/* Part of a stream, as a stream of its own. */
typedef struct {
    MPIU_Layout layout;
    MPIU_Buffer whole;
    size_t offset;
} MPIU_Slice;

/* The slice must last as long as the result is used. */
MPIU_Buffer MPIU_buffer_slice(MPIU_Slice *slice, const MPIU_Buffer *whole, size_t offset,
                              size_t bytes);

/* Copies the first `bytes` of one stream to another. */
void MPIU_buffer_copy(const MPIU_Buffer *to, const MPIU_Buffer *from, size_t bytes);

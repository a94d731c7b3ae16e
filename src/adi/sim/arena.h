/* arena.h - the memory that all ranks of a simulation share. Only the rank that runs may use it.
 *
 * Processes map it at different addresses, so blocks are named by number.
 */
#pragma once

#include "util/compiler.h"

typedef uint32_t Ref; /* 0 is no block */

MPIU_EXTERN char *arena_base;

/* Rank 0 offers it, with a first block of `root_bytes` that are 0. */
int arena_offer(size_t root_bytes);
int arena_attach(void);

/* Once all have attached. Gives the first block. */
void *arena_root(void);

MPIU_INLINE void *arena_at(Ref block)
{
    return arena_base + (size_t)block * MPIU_CACHE_LINE;
}

MPIU_INLINE Ref arena_ref(const void *block)
{
    return (Ref)(((const char *)block - arena_base) / MPIU_CACHE_LINE);
}

/* Ends the job if there is no room. */
void *arena_take(size_t bytes);
void arena_give(void *block, size_t bytes);

/* A growing list of blocks. Starts zeroed. */
typedef struct {
    Ref storage;
    uint32_t count, room;
} Refs;

MPIU_INLINE Ref *refs_items(const Refs *refs)
{
    return arena_at(refs->storage);
}

void refs_append(Refs *refs, const void *block);

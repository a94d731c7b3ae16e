/* memory.h - the collectives' working memory. A bounded amount is kept for later calls.
 *
 * Allreduce, reduce and the all-to-all calls each have a store whose bound is a setting. All other
 * kinds share one.
 */
#pragma once

#include "coll/problem.h"

/* Aligned to a cache line. NULL if there is none. */
void *coll_memory_take(Coll_kind kind, size_t bytes);

/* `kind` and `bytes` are what it was taken with. Accepts NULL. */
void coll_memory_give(Coll_kind kind, void *memory, size_t bytes);

size_t coll_memory_kept(Coll_kind kind);

MPIU_COLD int coll_out_of_memory(void);

void coll_memory_clear(void);

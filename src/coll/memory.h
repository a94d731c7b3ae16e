/* memory.h - the collectives' working memory. A bounded amount is kept for later calls. */
#pragma once

#include "util/compiler.h"

/* Aligned to a cache line. NULL if there is none. */
void *coll_memory_take(size_t bytes);

/* `bytes` is what it was taken with. Accepts NULL. */
void coll_memory_give(void *memory, size_t bytes);

MPIU_COLD int coll_out_of_memory(void);

void coll_memory_clear(void);

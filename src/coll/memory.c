/* memory.c - a free list for each power of two. Reuse spares large calls their page faults. */
#include "coll/memory.h"

#include "util/error.h"
#include "util/pool.h"

#include <stdlib.h>

enum {
    SMALLEST = 1 << 9,
    LARGEST_ORDER = 22,
    MOST_KEPT = 2 << LARGEST_ORDER
};

typedef struct Spare {
    struct Spare *next;
} Spare;

static Spare *spares[LARGEST_ORDER + 1];
static size_t kept;

static int order_of(size_t bytes)
{
    return 64 - __builtin_clzll(MPIU_MAX(bytes, SMALLEST) - 1);
}

void *coll_memory_take(size_t bytes)
{
    int order = order_of(bytes);
    if (order > LARGEST_ORDER)
        return aligned_alloc(MPIU_CACHE_LINE, MPIU_ROUND_UP(bytes, MPIU_CACHE_LINE));
    Spare *spare = spares[order];
    if (!spare)
        return aligned_alloc(MPIU_CACHE_LINE, (size_t)1 << order);
    ASAN_UNPOISON_MEMORY_REGION(spare, bytes);
    spares[order] = spare->next;
    kept -= (size_t)1 << order;
    return spare;
}

void coll_memory_give(void *memory, size_t bytes)
{
    int order = order_of(bytes);
    if (!memory || order > LARGEST_ORDER || kept + ((size_t)1 << order) > MOST_KEPT) {
        free(memory);
        return;
    }
    Spare *spare = memory;
    spare->next = spares[order];
    spares[order] = spare;
    kept += (size_t)1 << order;
    ASAN_POISON_MEMORY_REGION(spare + 1, ((size_t)1 << order) - sizeof *spare);
}

int coll_out_of_memory(void)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no working memory for a collective");
}

void coll_memory_clear(void)
{
    for (int order = 0; order <= LARGEST_ORDER; order++)
        while (spares[order])
            free(coll_memory_take((size_t)1 << order));
}

/* memory.c - a free list for each power of two. Reuse spares large calls their page faults. */
#include "coll/memory.h"

#include "util/error.h"
#include "util/pool.h"
#include "util/settings.h"

#include <stdlib.h>

enum {
    SMALLEST = 1 << 9,
    ORDERS = 65,
    MOST_KEPT = 8 << 20 /* where no setting says */
};

typedef struct Spare {
    struct Spare *next;
} Spare;

typedef struct {
    size_t kept;
    Spare *spares[ORDERS];
} Store;

enum {
    SHARED,
    ALLREDUCE,
    REDUCE,
    ALLTOALL,
    STORES
};

static Store stores[STORES];

static const uint8_t store_of[COLL_KINDS] = {[COLL_ALLREDUCE] = ALLREDUCE,
                                             [COLL_REDUCE] = REDUCE,
                                             [COLL_ALLTOALL] = ALLTOALL,
                                             [COLL_ALLTOALLV] = ALLTOALL,
                                             [COLL_ALLTOALLW] = ALLTOALL};

static size_t most_kept(Coll_kind kind)
{
    switch (store_of[kind]) {
    case ALLREDUCE:
        return MPIR_cvar.allreduce_reuse ? MPIR_cvar.allreduce_reuse_limit : 0;
    case REDUCE:
        return MPIR_cvar.reduce_reuse ? MPIR_cvar.reduce_reuse_limit : 0;
    case ALLTOALL:
        return MPIR_cvar.alltoall_premalloc ? MOST_KEPT : 0;
    default:
        return MOST_KEPT;
    }
}

static int order_of(size_t bytes)
{
    return 64 - __builtin_clzll(MPIU_MAX(bytes, SMALLEST) - 1);
}

/* What could never be kept is not rounded up. */
static size_t size_for(Coll_kind kind, size_t bytes)
{
    if (bytes > most_kept(kind))
        return MPIU_ROUND_UP(bytes, MPIU_CACHE_LINE);
    return (size_t)1 << order_of(bytes);
}

static void *take_spare(Store *store, int order)
{
    Spare *spare = store->spares[order];
    store->spares[order] = spare->next;
    store->kept -= (size_t)1 << order;
    return spare;
}

void *coll_memory_take(Coll_kind kind, size_t bytes)
{
    Store *store = &stores[store_of[kind]];
    int order = order_of(bytes);
    if (!store->spares[order])
        return aligned_alloc(MPIU_CACHE_LINE, size_for(kind, bytes));
    ASAN_UNPOISON_MEMORY_REGION(store->spares[order], bytes);
    return take_spare(store, order);
}

void coll_memory_give(Coll_kind kind, void *memory, size_t bytes)
{
    Store *store = &stores[store_of[kind]];
    int order = order_of(bytes);
    if (!memory || store->kept + ((size_t)1 << order) > most_kept(kind)) {
        free(memory);
        return;
    }
    Spare *spare = memory;
    spare->next = store->spares[order];
    store->spares[order] = spare;
    store->kept += (size_t)1 << order;
    ASAN_POISON_MEMORY_REGION(spare + 1, ((size_t)1 << order) - sizeof *spare);
}

size_t coll_memory_kept(Coll_kind kind)
{
    return stores[store_of[kind]].kept;
}

int coll_out_of_memory(void)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no working memory for a collective");
}

void coll_memory_clear(void)
{
    for (Store *store = stores; store < stores + STORES; store++)
        for (int order = 0; order < ORDERS; order++)
            while (store->spares[order])
                free(take_spare(store, order));
}

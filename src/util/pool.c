#include "util/pool.h"

#include "util/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    OBJECTS_PER_BLOCK = 64
};

/* Stands in reserved slots that hold nothing. No handle with a reserved index equals its key. */
static MPIU_Object nobody = {.key = -1};

/* Makes sure that the reserved slots exist, and that `more` can follow the used ones. */
static bool make_room(MPIU_Pool *pool, unsigned more)
{
    size_t needed = MPIU_MAX(pool->used, pool->reserved) + more;
    if (needed <= pool->capacity)
        return true;
    if (needed > MPIU_HANDLE_INDEX_MASK)
        return false;

    MPIU_Object **slots = reallocarray(pool->slots, 2 * (size_t)needed, sizeof(MPIU_Object *));
    if (!slots)
        return false;
    pool->slots = slots;
    pool->capacity = 2 * needed;
    while (pool->used < pool->reserved)
        slots[pool->used++] = &nobody;
    return true;
}

int MPIU_pool_install(MPIU_Pool *pool, MPIU_Object *object)
{
    if (!make_room(pool, 0))
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the predefined objects");
    pool->slots[object->handle & MPIU_HANDLE_INDEX_MASK] = object;
    return MPI_SUCCESS;
}

bool MPIU_pool_grow(MPIU_Pool *pool)
{
    if (!make_room(pool, OBJECTS_PER_BLOCK))
        return false;
    char *block = aligned_alloc(MPIU_CACHE_LINE, OBJECTS_PER_BLOCK * pool->object_bytes);
    if (!block)
        return false;

    for (unsigned i = OBJECTS_PER_BLOCK; i-- > 0;) {
        MPIU_Object *object = (MPIU_Object *)(block + i * pool->object_bytes);
        *object = (MPIU_Object){.handle = (int)(pool->handle_base | (pool->used + i))};
        pool->slots[pool->used + i] = object;
        MPIU_pool_put(pool, object);
    }
    pool->used += OBJECTS_PER_BLOCK;
    return true;
}

void *MPIU_pool_take_zeroed(MPIU_Pool *pool)
{
    MPIU_Object *object = MPIU_pool_take(pool);
    if (object)
        memset(object + 1, 0, pool->object_bytes - sizeof *object);
    return object;
}

/* pool.h - objects that users name by integer handles.
 *
 * Invariants:
 *  - A handle's low 26 bits index its pool, as in the MPICH ABI.
 *  - Objects never move, and their memory stays with the pool, so a stale handle is safe to test.
 *  - A handle is valid only while the user holds it, even if the library keeps the object longer.
 */
#pragma once

#include "util/compiler.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

enum {
    MPIU_HANDLE_INDEX_MASK = (1 << 26) - 1
};

/* The first member, named `object`, of everything that has a handle. */
typedef struct MPIU_Object {
    int handle;
    int key; /* the handle while it is valid, else its complement */
    union {
        struct {
            int refs;      /* all owners, the user included */
            int user_refs; /* how often the user was given the handle and has not freed it */
        };
        struct MPIU_Object *next_free;
    };
    bool predefined;
} MPIU_Object;

#define MPIU_PREDEFINED(value) \
    {.handle = (value), .key = (value), .refs = 1, .user_refs = 1, .predefined = true}

typedef struct MPIU_Pool {
    MPIU_Object **slots;
    size_t used;
    MPIU_Object *free;
    size_t object_bytes;
    unsigned handle_base;
    unsigned reserved; /* the first slots, kept for predefined objects */
    unsigned capacity;
} MPIU_Pool;

/* Handles of allocated objects differ from the kind's null handle in the top bit and the index. */
#define MPIU_POOL(type, null_handle, reserved_slots) \
    {.object_bytes = sizeof(type), \
     .handle_base = 0x80000000u | (unsigned)(null_handle), \
     .reserved = (reserved_slots)}

/* Makes a predefined object findable. Its handle's index is below the pool's `reserved`. */
int MPIU_pool_install(MPIU_Pool *pool, MPIU_Object *object);

/* Adds free objects. False when memory or handles have run out. */
bool MPIU_pool_grow(MPIU_Pool *pool);

/* The object behind a valid handle, else NULL. */
MPIU_INLINE void *MPIU_pool_find(const MPIU_Pool *pool, int handle)
{
    size_t index = handle & MPIU_HANDLE_INDEX_MASK;
    if (unlikely(index >= pool->used))
        return NULL;
    MPIU_Object *object = pool->slots[index];
    return likely(object->key == handle) ? object : NULL;
}

/* An object with one reference and nothing set beyond its header, or NULL. */
MPIU_INLINE void *MPIU_pool_take(MPIU_Pool *pool)
{
    if (unlikely(!pool->free) && !MPIU_pool_grow(pool))
        return NULL;
    MPIU_Object *object = pool->free;
    ASAN_UNPOISON_MEMORY_REGION(object, pool->object_bytes);
    pool->free = object->next_free;
    object->refs = 1;
    object->user_refs = 0;
    return object;
}

/* As MPIU_pool_take, with the rest of the object zeroed. */
void *MPIU_pool_take_zeroed(MPIU_Pool *pool);

MPIU_INLINE void MPIU_pool_put(MPIU_Pool *pool, MPIU_Object *object)
{
    object->key = ~object->handle;
    object->next_free = pool->free;
    pool->free = object;
    ASAN_POISON_MEMORY_REGION(object + 1, pool->object_bytes - sizeof *object);
}

/* Turns one of the caller's references into the user's, and gives the handle. */
MPIU_INLINE int MPIU_handle_give(MPIU_Object *object)
{
    if (likely(!object->predefined)) {
        object->user_refs++;
        object->key = object->handle;
    }
    return object->handle;
}

/* Turns one of the user's references into the caller's. */
MPIU_INLINE void MPIU_handle_take(MPIU_Object *object)
{
    if (!object->predefined && --object->user_refs == 0)
        object->key = ~object->handle;
}

MPIU_INLINE void MPIU_object_hold(MPIU_Object *object)
{
    if (!object->predefined)
        object->refs++;
}

/* True if that was the last reference: the caller then destroys the object. */
MPIU_INLINE bool MPIU_object_drop(MPIU_Object *object)
{
    return !object->predefined && unlikely(--object->refs == 0);
}

/* memory.h - allocation for the device, which acts for no call that could return an error. */
#pragma once

#include "util/error.h"

#include <stdlib.h>

static inline void *MPID_require(void *memory, size_t bytes, const char *purpose)
{
    if (unlikely(!memory))
        MPIR_fatal("out of memory: cannot get %zu bytes for %s", bytes, purpose);
    return memory;
}

static inline void *MPID_allocate(size_t bytes, const char *purpose)
{
    return MPID_require(malloc(bytes), bytes, purpose);
}

static inline void *MPID_allocate_zeroed(size_t bytes, const char *purpose)
{
    return MPID_require(calloc(1, bytes), bytes, purpose);
}

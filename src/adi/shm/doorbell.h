/* doorbell.h - a word in shared memory on which the threads of one process sleep.
 *
 * The word is odd while someone means to sleep. A sleeper arms it, looks for work once more, and
 * sleeps. A sender publishes its work, then rings. It runs no fence in between, so it can miss a
 * sleeper who arms at that very moment: the sleeper's first sleep must be a short one.
 */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>

typedef _Atomic uint32_t Doorbell;

MPIU_COLD void doorbell_wake(Doorbell *doorbell);

MPIU_INLINE void doorbell_ring(Doorbell *doorbell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(atomic_load_explicit(doorbell, memory_order_relaxed) & 1))
        doorbell_wake(doorbell);
}

/* Gives the value to sleep on, which is never 0. */
static inline uint32_t doorbell_arm(Doorbell *doorbell)
{
    return atomic_fetch_or(doorbell, 1) | 1;
}

/* True if the doorbell has rung since it was armed. */
bool doorbell_sleep(Doorbell *doorbell, uint32_t armed, int64_t nanoseconds);

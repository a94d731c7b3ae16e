/* lock.h - the one lock that guards the whole library, biased to the first thread that takes it.
 *
 * That thread locks and unlocks with plain loads and stores. Any other takes a mutex and revokes
 * the bias, paying with membarrier for the fence that the first thread left out.
 */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>

typedef struct {
    void *_Atomic owner; /* the thread that has the bias, if any */
    atomic_bool inside;  /* written by the first thread alone */
    bool by_mutex;       /* how the present holder got in */
} MPID_Bias;

MPIU_EXTERN MPID_Bias MPID_bias;

void MPID_lock_mutex(void);
void MPID_unlock_mutex(void);

/* False if the lock must be taken by its mutex. */
MPIU_INLINE bool MPID_lock_by_bias(void)
{
    void *self = __builtin_thread_pointer();
    if (likely(atomic_load_explicit(&MPID_bias.owner, memory_order_relaxed) == self)) {
        atomic_store_explicit(&MPID_bias.inside, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (likely(atomic_load_explicit(&MPID_bias.owner, memory_order_acquire) == self))
            return true;
        atomic_store_explicit(&MPID_bias.inside, false, memory_order_release);
    }
    return false;
}

MPIU_INLINE void MPID_lock(void)
{
    if (!MPID_lock_by_bias())
        MPID_lock_mutex();
}

MPIU_INLINE void MPID_unlock(void)
{
    if (unlikely(MPID_bias.by_mutex))
        MPID_unlock_mutex();
    else
        atomic_store_explicit(&MPID_bias.inside, false, memory_order_release);
}

/* For the helper thread. Borrowing fails if the first thread is inside, and otherwise takes its
 * bias only until it next enters. */
bool MPID_lock_borrow(void);
void MPID_lock_give_back(void);

/* Call before starting a thread: while there is only one, preparing for revocation is cheap. */
void MPID_lock_expect_thread(void);

/* For the holder, who loses the lock for a moment: no thread will have the bias again. */
void MPID_lock_end_bias(void);

/* For the holder: whether other threads have used the library lately. */
bool MPID_lock_is_contended(void);

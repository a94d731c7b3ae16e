/* helper.h - a thread that makes progress for a process that is computing or asleep.
 *
 * It blocks all signals, runs no task and no user callback, and never spins. While the process
 * polls by itself the helper only looks in now and then, and leaves the fabric's descriptor alone
 * unless it expects calls from other nodes. Callers on its node can wake it (summons.h).
 */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>

typedef struct {
    size_t start_at;   /* a receive this large calls for the helper; SIZE_MAX once it is settled */
    atomic_uint polls; /* by the user's threads */
    atomic_bool was_called; /* from another node */
} MPID_Helper;

MPIU_EXTERN MPID_Helper MPID_helper;

MPIU_INLINE void MPID_helper_note_poll(void)
{
    unsigned polls = atomic_load_explicit(&MPID_helper.polls, memory_order_relaxed);
    atomic_store_explicit(&MPID_helper.polls, polls + 1, memory_order_relaxed);
}

/* With a fabric it starts at once. On one node it starts at the first transfer that needs it. */
void MPID_helper_allow(void);
MPIU_COLD void MPID_helper_start(void);

/* The process has opened the fabric, after joining without. */
void MPID_helper_watch_fabric(void);

bool MPID_helper_is_running(void);
void MPID_helper_stop(void);

/* Packets are waiting to leave: look in soon. */
void MPID_helper_hurry(void);

/* Counts the windows that other nodes can reach. While there is one the helper watches the fabric.
 */
void MPID_helper_expose(int change);

/* Brackets a thread's sleep, during which the helper watches the fabric for it. */
void MPID_helper_stand_in(bool begins);

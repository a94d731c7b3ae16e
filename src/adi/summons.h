/* summons.h - waking the helper of a process on this node that is slow to act on a call.
 *
 * A helper also sleeps on the fabric's descriptor, so its bell is a socket and no futex. A caller
 * rings only after it has waited longer than a polling process would take, and only the first
 * caller rings in each of the helper's naps. A summons may be lost: the helper also has its timer.
 */
#pragma once

#include "adi/list.h"

/* The peers of this node that owe this process an answer. */
MPIU_EXTERN MPID_Link MPID_awaited;

void summons_consider(void);

/* For a thread that has polled in vain. */
MPIU_INLINE void summon_laggards(void)
{
    if (unlikely(!list_is_empty(&MPID_awaited)))
        summons_consider();
}

/* Before the helper starts, and after it has ended. */
void summons_open(void);
void summons_close(void);

/* For the helper, before a nap: gives the descriptor that a summons makes readable, or -1. */
int summons_listen(void);
void summons_take(void);

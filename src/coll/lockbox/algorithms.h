/* algorithms.h - collectives within a node, as schedules of posts to a lockbox and reads from it.
 *
 * Such a schedule is the twin of one with messages, which serves until there is a lockbox.
 *
 * Invariants:
 *  - Whether a schedule has a twin follows only from what all ranks know alike.
 *  - A twin brackets the terms of a reduction exactly as its schedule does.
 *  - All members of a lockbox finish the same number of rounds in a call.
 */
#pragma once

#include "adi/adi.h"
#include "coll/selector.h"

enum {
    LOCKBOX_SCRATCH = 3 * MPID_SLAB_BYTES /* a slice of a result, and its partial sums */
};

extern const Coll_protocol lockbox_protocols[];
extern const Coll_protocol lockbox_gi; /* the global interrupt, with a lockbox in each node */

/* What a lockbox would run in place of `choice`. Has no protocol if it would not serve. */
Coll_choice lockbox_twin(const Coll_problem *problem, const Coll_choice *choice);

/* A member's post of the present round is an area. Short posts lie in notes, others in slabs. */
static inline Span lockbox_post_of(int seat, size_t bytes)
{
    return (Span){COLL_FIRST_BLOCK + 2 * seat + (bytes > MPID_NOTE_BYTES), 0, bytes};
}

MPIU_INLINE int lockbox_poster(const Span *post)
{
    return (post->area - COLL_FIRST_BLOCK) >> 1;
}

MPIU_INLINE bool lockbox_is_in_slab(const Span *post)
{
    return (post->area - COLL_FIRST_BLOCK) & 1;
}

MPIU_INLINE bool lockbox_has_kind(Coll_kind kind)
{
    return kind == COLL_BARRIER || kind == COLL_BCAST || kind == COLL_REDUCE ||
           kind == COLL_ALLREDUCE || kind == COLL_ALLGATHER || kind == COLL_ALLTOALL;
}

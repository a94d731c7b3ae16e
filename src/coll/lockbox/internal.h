/* internal.h - what the lockbox's algorithms share. */
#pragma once

#include "coll/generic/levels.h"
#include "coll/run.h"
#include "coll/selector.h"

enum {
    LOCKBOX_SCRATCH = 3 * MPID_SLAB_BYTES, /* a slice of a result, and its partial sums */
    LOCKBOX_PLAN_BITS = 4,
    LOCKBOX_RADIX = 8,     /* members that read one line, where no order is prescribed */
    LOCKBOX_MOST_FLAT = 64 /* members that all read one another, in a crowd or for long data */
};

/* Levels for one radix. Some ranks have fewer than `depth`. */
typedef struct {
    int radix, depth;
    Levels levels;
} Lockbox_tree;

/* How a recent reduction goes. */
typedef struct {
    Coll_kind kind;
    size_t bytes, unit, items;
    const Coll_protocol *protocol; /* NULL if it is declined */
    int radix;
} Lockbox_plan;

typedef struct Coll_lockbox {
    MPID_Lockbox *box;
    MPIR_Comm *comm;
    const Coll_protocol **last; /* the communicator's */
    unsigned kinds;             /* that the settings leave to it */
    int error;                  /* the first of the present call */
    Lockbox_tree barrier;
    Coll_schedule *wire; /* the step between nodes, if the barrier is the global interrupt */
    Lockbox_tree sums;   /* of the last reduction */
    Lockbox_plan plans[1 << LOCKBOX_PLAN_BITS];

    _Alignas(MPIU_CACHE_LINE) char scratch[LOCKBOX_SCRATCH];
} Coll_lockbox;

void lockbox_tree_init(Lockbox_tree *tree, const MPID_Lockbox *box, int radix);

/* A pipeline down a tree from a seat. With no data it only releases the others. */
void lockbox_pass_down(Coll_lockbox *lockbox, const MPIU_Buffer *data, int root);

/* Ends a call, and gives its error. */
MPIU_INLINE int lockbox_end(Coll_lockbox *lockbox, const Coll_protocol *protocol)
{
    *lockbox->last = protocol;
    int error = lockbox->error;
    lockbox->error = MPI_SUCCESS;
    return error;
}

/* Each post is labelled with the size that its rank gave the call. */
MPIU_INLINE void lockbox_check(Coll_lockbox *lockbox, int seat, uint64_t label, size_t bytes)
{
    if (unlikely(label != bytes) && !lockbox->error)
        lockbox->error = coll_message_differs(lockbox->comm, seat, label, bytes);
}

MPIU_INLINE void lockbox_await(Coll_lockbox *lockbox, int seat, size_t bytes, bool all_post)
{
    lockbox_check(lockbox, seat, MPID_lockbox_await(lockbox->box, seat, all_post), bytes);
}

/* Having posted, waits for the posts of all others. */
MPIU_INLINE void lockbox_meet(Coll_lockbox *lockbox, size_t bytes)
{
    MPID_Lockbox *box = lockbox->box;
    if (box->size > 2)
        for (int seat = 0; seat < box->size; seat++)
            MPID_lockbox_expect(box, seat);
    for (int seat = 0; seat < box->size; seat++)
        if (seat != box->seat)
            lockbox_await(lockbox, seat, bytes, true);
    MPID_lockbox_met(box, box->round);
}

/* lockbox.h - runs the twins of a busy communicator or persistent request, in shared memory.
 *
 * Invariants:
 *  - All ranks give a lockbox the same calls in the same order, and it ends them in that order. So
 *    all count the same rounds. Persistent requests start in any order, so each has its own.
 *  - A lockbox serves blocking calls or requests, never both.
 *  - Its task is queued exactly while its queue holds a call.
 */
#pragma once

#include "coll/lockbox/algorithms.h"
#include "coll/run.h"

enum {
    LOCKBOX_FIRST_TRY = 32 /* calls, or starts of a request, before the one that asks for it */
};

/* A call's place in its twin. */
typedef struct Lockbox_run {
    Coll_run *messages; /* has the call, and runs the steps between nodes */
    const Coll_schedule *twin;
    /* `served` is false if the ranks got no lockbox. Then nothing has been done. */
    void (*end)(struct Lockbox_run *run, bool served);

    /* The driver's own. */
    const Coll_step *next;
    size_t shift; /* of the present piece, in the input and output */
    uint64_t label, first_round;
    struct Lockbox_run *behind;
} Lockbox_run;

typedef struct Coll_lockbox {
    MPID_Lockbox *box; /* NULL if this rank had no drawer */
    struct Coll_lockbox **owner;
    MPIR_Comm *comm;
    unsigned pair_kinds;     /* those that pair.h serves */
    uint8_t roots;           /* the sum of all calls' */
    MPIR_Request *agreement; /* NULL once all ranks are known to have a drawer */

    Lockbox_run *queue, *last;
    Lockbox_run *unposted; /* the first that may have yet to make its first post */
    MPID_Task task;

    alignas(MPIU_CACHE_LINE) char scratch[LOCKBOX_SCRATCH];
} Coll_lockbox;

/* Each post carries a label, so that ranks whose calls differ get an error. Two that both take
 * themselves for the root read nothing, so the sum of the roots tells them later. */
enum {
    LOCKBOX_KIND_SHIFT = 8,
    LOCKBOX_BYTES_SHIFT = 12
};

MPIU_INLINE uint64_t lockbox_next_label(Coll_lockbox *lockbox, const Coll_problem *problem)
{
    if (problem->root)
        lockbox->roots += (uint8_t)problem->root;
    return problem->bytes << LOCKBOX_BYTES_SHIFT | problem->kind << LOCKBOX_KIND_SHIFT |
           lockbox->roots;
}

MPIU_COLD int lockbox_labels_differ(const MPIR_Comm *comm, int seat, uint64_t theirs, uint64_t own);

/* Whether a call takes its schedule's twin, given a lockbox. Two kinds of request do better with
 * messages: a word between two ranks, and long data that can move while the ranks compute. */
MPIU_INLINE bool lockbox_suits(const Coll_schedule *schedule, const Coll_call *call, MPIR_Form form)
{
    const Coll_problem *problem = &schedule->problem;
    if (form.request && problem->shape.size == 2 && problem->bytes <= sizeof(uint64_t))
        return false;
    return schedule->twin &&
           (call->op ? call->kernel != NULL : !form.request || problem->bytes <= MPID_SLAB_BYTES);
}

/* Collective, as the first part of the call with that tag and number, but does not wait. Sets
 * `*owner`, which becomes NULL again if some rank has no drawer. The call must then be queued, or
 * use lockbox_conclude. */
int lockbox_open(Coll_lockbox **owner, MPIR_Comm *comm, int tag, uint64_t number, MPIR_Form form);

/* Waits for the agreement. False if the lockbox is gone. */
bool lockbox_conclude(Coll_lockbox *lockbox);

/* Waits for nobody. Accepts NULL. */
void lockbox_close(Coll_lockbox *lockbox);

/* Blocks. The lockbox is concluded, and has no queue. Gives the call's error. */
int lockbox_run(Coll_lockbox *lockbox, Coll_call *call, const Coll_schedule *twin, int tag);

/* May end the run at once. */
void lockbox_enqueue(Coll_lockbox *lockbox, Lockbox_run *run);

/* lockbox.h - blocking collectives of a busy communicator, through its node's shared memory.
 *
 * Invariants:
 *  - Whether a call goes this way follows only from what all ranks know alike.
 *  - Only blocking calls do. Those never overlap, so all ranks count the same rounds.
 *  - A reduction brackets its terms exactly as the schedule that it replaces.
 */
#pragma once

#include "coll/lockbox/pair.h"
#include "coll/report.h"

enum {
    LOCKBOX_FIRST_TRY = 32, /* a communicator's calls before it asks for one */
    LOCKBOX_DECLINED = -1   /* in place of an error code: the call needs its schedule */
};

typedef struct {
    const char *input;
    char *output;
    size_t bytes, unit;
    MPIR_Kernel *kernel;
} Lockbox_vector;

/* Collective. Sets the communicator's `lockbox` if all ranks get one, and its `lockbox_due`. */
void lockbox_open(MPIR_Comm *comm);
void lockbox_close(Coll_lockbox *lockbox);

int lockbox_barrier(Coll_lockbox *lockbox);
int lockbox_bcast(Coll_lockbox *lockbox, const MPIU_Buffer *data, int root);
int lockbox_reduce(Coll_lockbox *lockbox, Coll_kind kind, int root, const Lockbox_vector *vector);

/* Blocks have `bytes`. In place, `input` is `output`. */
int lockbox_allgather(Coll_lockbox *lockbox, size_t bytes, const MPIU_Buffer *input,
                      const MPIU_Buffer *output);
int lockbox_alltoall(Coll_lockbox *lockbox, size_t bytes, const MPIU_Buffer *input,
                     const MPIU_Buffer *output);

/* Tells DCMF_VERBOSE and DCMF_STATISTICS of the call that has just ended. */
MPIU_COLD void lockbox_report(const Coll_lockbox *lockbox, Coll_kind kind, size_t bytes,
                              int64_t began);

MPIU_INLINE bool lockbox_has_kind(Coll_kind kind)
{
    return kind == COLL_BARRIER || kind == COLL_BCAST || kind == COLL_REDUCE ||
           kind == COLL_ALLREDUCE || kind == COLL_ALLGATHER || kind == COLL_ALLTOALL;
}

MPIU_INLINE int lockbox_dispatch(Coll_lockbox *lockbox, Coll_problem problem, MPIU_Buffer input,
                                 MPIU_Buffer output, MPIR_Kernel *kernel)
{
    Coll_kind kind = problem.kind;
    bool reduces = kind == COLL_REDUCE || kind == COLL_ALLREDUCE;
    if (!(lockbox->kinds >> kind & 1) || (kind != COLL_BARRIER && !problem.bytes) ||
        (reduces && !kernel))
        return LOCKBOX_DECLINED;
    if (problem.in_place)
        input = output;
    if (pair_serves(lockbox, kind, problem.bytes))
        return pair_run(lockbox, problem, input, output, kernel);
    if (kind == COLL_BARRIER)
        return lockbox_barrier(lockbox);
    if (reduces)
        return lockbox_reduce(
            lockbox, kind, problem.root,
            &(Lockbox_vector){input.base, output.base, problem.bytes, problem.unit, kernel});

    /* Copies, so that the calls above need not keep the buffers in memory. */
    MPIU_Buffer from = input, to = output;
    if (kind == COLL_BCAST)
        return lockbox_bcast(lockbox, &to, problem.root);
    return (kind == COLL_ALLGATHER ? lockbox_allgather : lockbox_alltoall)(
        lockbox, problem.bytes, problem.in_place ? &to : &from, &to);
}

/* Gives the call's error, or LOCKBOX_DECLINED. */
MPIU_INLINE int lockbox_run(Coll_lockbox *lockbox, Coll_problem problem, MPIU_Buffer input,
                            MPIU_Buffer output, MPIR_Kernel *kernel)
{
    int64_t began = unlikely(coll_is_counted | MPIR_cvar.verbose) ? MPIU_now() : 0;
    int error = lockbox_dispatch(lockbox, problem, input, output, kernel);
    if (unlikely(began) && error != LOCKBOX_DECLINED)
        lockbox_report(lockbox, problem.kind, MPIU_MAX(input.bytes, output.bytes), began);
    return error;
}

/* call.h - the way from any collective's arguments to its driver. */
#pragma once

#include "coll/cache.h"
#include "coll/lockbox/pair.h"
#include "coll/memory.h"
#include "coll/run.h"

/* What all ranks of an intracommunicator must give alike. */
typedef struct {
    Coll_kind kind;
    int root;
    size_t bytes;
} Coll_arguments;

/* Blocking calls and requests are numbered apart, and share no lockbox. The standard wants one
 * order of both on all ranks, but other libraries do not, and programs have come to rely on that.
 */
typedef struct MPIR_Coll_state {
    Coll_shape shape;
    const Coll_layout *layout;        /* the group's */
    uint64_t calls;                   /* blocking ones */
    const struct Coll_protocol *last; /* of the latest call; NULL before the first */
    Coll_lockbox *lockbox;            /* NULL until it is busy */
    uint64_t lockbox_due;             /* it asks for one after so many calls */
    Coll_arguments latest;            /* of the latest blocking call, for reports */

    uint64_t requests;              /* starting a persistent one does not count */
    Coll_lockbox *requests_lockbox; /* for the nonblocking ones */
    bool requests_have_asked; /* only once, since ranks learn of a refusal at different times */
} MPIR_Coll_state;

/* Whether the communicator has a lockbox, or it is time to ask for one. */
MPIU_INLINE bool coll_is_busy(const MPIR_Coll_state *state, uint64_t number)
{
    return state->lockbox || number >= state->lockbox_due;
}

/* coll_run_blocking, by the twin if there is a lockbox. */
int coll_run_busy(Coll_call *call, Coll_schedule *schedule, uint64_t number);

/* Completes the problem with the communicator's shape, and solves it. */
int coll_solve(Coll_problem *problem, Coll_call *call, MPIR_Form form);

MPIU_INLINE int coll_drive(Coll_call *call, Coll_schedule *schedule, MPIR_Form form)
{
    if (form.request)
        return coll_run_request(call, schedule, call->comm->coll->requests++, form);
    uint64_t number = call->comm->coll->calls++;
    if (lockbox_suits(schedule, call, form) && coll_is_busy(call->comm->coll, number))
        return coll_run_busy(call, schedule, number);
    return coll_run_blocking(call, schedule, coll_tag(schedule, MPIR_BLOCKING, number));
}

/* coll_solve for a call with no block areas. All is passed by value, so that a short blocking call
 * whose schedule is cached keeps nothing in memory. */
MPIU_INLINE int coll_launch(Coll_problem problem, Coll_call call, MPIU_Buffer input,
                            MPIU_Buffer output, MPIR_Form form)
{
    MPIR_Coll_state *state = call.comm->coll;
    if (!form.request && likely(state))
        state->latest = (Coll_arguments){problem.kind, problem.root, problem.bytes};
    if (lockbox_has_kind(problem.kind) && problem.kind != COLL_REDUCE && !form.request &&
        likely(state) && pair_serves(state->lockbox, problem, call)) {
        state->calls++;
        state->last = &lockbox_pair;
        return pair_run(state->lockbox, problem, call, input, output);
    }

    Coll_schedule *schedule = likely(state) ? coll_cache_find(&state->shape, &problem) : NULL;
    if (likely(schedule)) {
        schedule->refs++;
        state->last = schedule->protocol;
        if (likely(!form.request && schedule->is_short && !input.layout && !output.layout &&
                   (!call.op || call.kernel) &&
                   !(lockbox_has_kind(problem.kind) && schedule->twin &&
                     coll_is_busy(state, state->calls))))
            return coll_run_short(call.comm, schedule,
                                  coll_tag(schedule, MPIR_BLOCKING, state->calls++), input.base,
                                  output.base, call.kernel);
    }

    MPIU_Buffer areas[COLL_FIRST_BLOCK];
    areas[COLL_INPUT] = input;
    areas[COLL_OUTPUT] = output;
    Coll_call stored_call = call;
    stored_call.areas = areas;
    if (likely(schedule))
        return coll_drive(&stored_call, schedule, form);
    Coll_problem stored_problem = problem;
    return coll_solve(&stored_problem, &stored_call, form);
}

/* The stream of a buffer, or an empty one where the binding has found it not significant. */
MPIU_INLINE MPIU_Buffer coll_area(const void *buf, MPI_Count count, const MPIR_Datatype *type)
{
    return type ? MPIR_buffer(buf, count, type) : MPIU_contiguous(NULL, 0);
}

/* Checks a rank's lone block on `side` against its place among all blocks. After an error the rank
 * still plays its part, without touching that block. */
MPIU_INLINE int coll_check_own_block(MPIU_Buffer *own, int side, size_t bytes)
{
    size_t own_bytes = own->bytes;
    if (likely(own_bytes == bytes))
        return MPI_SUCCESS;
    *own = (MPIU_Buffer){.bytes = bytes, .layout = &coll_nowhere};
    return side == COLL_INPUT ? coll_own_block_differs(own_bytes, bytes)
                              : coll_own_block_differs(bytes, own_bytes);
}

MPIU_INLINE bool coll_comm_is_root(const MPIR_Comm *comm, int root)
{
    return root == (comm->is_inter ? MPI_ROOT : comm->rank);
}

/* ---- Buffers whose blocks have areas of their own */

/* A buffer as its arguments describe it. */
typedef struct {
    const void *buf;
    int blocks;                  /* 0 if it is one stream of `count` items */
    MPI_Count count;             /* of each block, unless there are `counts` */
    MPIR_Counts counts, displs;  /* without them, the blocks follow one another */
    const MPIR_Datatype *type;   /* NULL if the buffer is not significant, or has `types` */
    MPIR_Datatype *const *types; /* with these, `displs` are in bytes */
} Coll_side;

/* Solves a problem whose blocks may have any size. If `sized`, it knows those of the output. */
int coll_launch_blocks(Coll_problem problem, bool sized, const Coll_side *input,
                       const Coll_side *output, MPIR_Comm *comm, MPIR_Form form);

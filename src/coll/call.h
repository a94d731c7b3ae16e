/* call.h - the way from any collective's arguments to its driver. */
#pragma once

#include "coll/cache.h"
#include "coll/memory.h"
#include "coll/run.h"

typedef struct MPIR_Coll_state {
    Coll_shape shape;
    uint64_t calls; /* of any form; starting a persistent one does not count */
} MPIR_Coll_state;

/* NULL if memory has run out. */
MPIR_Coll_state *coll_state_create(MPIR_Comm *comm);

/* Completes the problem with the communicator's shape, and solves it. */
MPIU_INLINE int coll_launch(Coll_problem problem, Coll_call *call, MPIR_Form form)
{
    MPIR_Coll_state *state = call->comm->coll;
    if (unlikely(!state) && !(state = coll_state_create(call->comm)))
        return coll_out_of_memory();
    problem.shape = state->shape;
    uint64_t number = state->calls++;

    Coll_schedule *schedule = coll_schedule_for(&problem);
    if (unlikely(!schedule))
        return coll_out_of_memory();
    if (form.request)
        return coll_run_request(call, schedule, number, form);
    return coll_run_blocking(call, schedule, coll_tag(&problem, form, number));
}

/* The stream of a buffer, or an empty one where the binding has found it not significant. */
MPIU_INLINE MPIU_Buffer coll_area(const void *buf, MPI_Count count, const MPIR_Datatype *type)
{
    return type ? MPIR_buffer(buf, count, type) : MPIU_contiguous(NULL, 0);
}

/* Checks a rank's lone block against its place among all blocks. After an error the rank still
 * plays its part, without touching that block. */
MPIU_INLINE void coll_check_own_block(Coll_call *call, int side, size_t bytes)
{
    MPIU_Buffer *own = &call->areas[side];
    if (likely(own->bytes == bytes))
        return;
    if (side == COLL_INPUT)
        coll_own_block_differs(call, own->bytes, bytes);
    else
        coll_own_block_differs(call, bytes, own->bytes);
    *own = (MPIU_Buffer){.bytes = bytes, .layout = &coll_nowhere};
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

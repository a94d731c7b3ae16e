/* run.h - a schedule bound to one call's memory, and the drivers that take it to its end. */
#pragma once

#include "coll/coll.h"
#include "coll/schedule.h"
#include "mpir/op.h"

/* What a call binds. */
typedef struct {
    MPIR_Comm *comm;
    MPIU_Buffer *areas; /* the driver sets the scratch area */
    MPIR_Op *op;        /* these three in reductions only */
    MPIR_Datatype *type;
    MPIR_Kernel *kernel; /* NULL unless it can work on the areas' streams as they lie */
    Coll_kind kind;      /* set by the driver */
    int error;           /* the first. A run goes on after one, since other ranks wait for it. */
} Coll_call;

typedef struct Coll_run Coll_run;

typedef struct {
    MPID_Request request;
    Coll_run *run;
    const Coll_step *step;
    MPIU_Layout slice; /* the part of a scattered area that the step moves */
} Coll_transfer;

struct Coll_run {
    Coll_call *call;
    const Coll_step *next;
    Coll_transfer *transfers; /* one for each slot */
    Coll_slots busy;
    int tag;
    bool reduced_on_arrival; /* the next reduction is done already */
    int epoch;               /* added to each envelope's source */

    /* If not 0, the run stands still, and `resume` is deferred once these are done. It is 0 while
     * steps run, so no thread can enter a run that a user's operation has left unlocked. */
    Coll_slots awaited;
    MPID_Task *resume;
};

MPIU_INLINE int coll_tag(const Coll_schedule *schedule, MPIR_Form form, uint64_t number)
{
    unsigned form_code = !form.request ? 0 : form.persistent ? 2 : 1;
    uint64_t tag = number << COLL_TAG_NUMBER_SHIFT | form_code << COLL_TAG_FORM_SHIFT;
    return (int)(tag & INT32_MAX) | schedule->tag;
}

/* The drivers take over the reference to the schedule. */
int coll_run_blocking(Coll_call *call, Coll_schedule *schedule, int tag);
int coll_run_request(const Coll_call *call, Coll_schedule *schedule, uint64_t number,
                     MPIR_Form form);

/* Starts an internal request ahead of the call with that tag and number, as a part of it. */
int coll_run_prelude(const Coll_call *call, Coll_schedule *schedule, int tag, uint64_t number,
                     MPIR_Request **request);

/* coll_run_blocking for a short schedule whose two streams are each in one piece. */
int coll_run_short(MPIR_Comm *comm, Coll_schedule *schedule, int tag, char *input, char *output,
                   MPIR_Kernel *kernel);

/* For DCMF_STATISTICS, at the end of a run. */
MPIU_COLD void coll_count_run(const Coll_call *call, const Coll_schedule *schedule, int64_t began);

/* Blocks. The call has its scratch area already. */
void coll_run_to_end(Coll_call *call, const Coll_step *step, int tag);

/* Runs steps until one must wait. True at the end. */
bool coll_advance(Coll_run *run);

/* A STEP_REDUCE with no kernel. May release the lock. */
void coll_reduce_typed(Coll_call *call, const Coll_step *step);

/* Stands in for a buffer of the wrong size: gives zeros, and keeps nothing. */
MPIU_EXTERN const MPIU_Layout coll_nowhere;

MPIU_INLINE void coll_fail(Coll_call *call, int error)
{
    if (!call->error)
        call->error = error;
}

MPIU_COLD int coll_message_differs(const MPIR_Comm *comm, int peer, size_t given, size_t expected);

/* The error of a rank that sends itself `given` bytes. */
MPIU_COLD int coll_own_block_differs(size_t given, size_t expected);

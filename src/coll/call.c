/* call.c - finding a call's schedule and driver, and what is kept between calls. */
#include "coll/call.h"

#include "coll/report.h"

#include <stdlib.h>

static MPIR_Coll_state *state_create(const MPIR_Comm *comm)
{
    const Coll_layout *layout = NULL;
    if (!comm->is_inter && !(layout = coll_layout_of(comm->group)))
        return NULL;
    Coll_shape shape = {comm->rank, comm->size, comm->is_inter ? comm->remote_size : 0,
                        MPID_job_is_crowded(), layout ? layout->id : 0};
    MPIR_Coll_state *state = malloc(sizeof *state);
    if (state)
        *state =
            (MPIR_Coll_state){.shape = shape, .layout = layout, .lockbox_due = LOCKBOX_FIRST_TRY};
    return state;
}

int coll_solve(Coll_problem *problem, Coll_call *call, MPIR_Form form)
{
    MPIR_Comm *comm = call->comm;
    if (unlikely(!comm->coll))
        comm->coll = state_create(comm);
    if (unlikely(!comm->coll))
        return coll_out_of_memory();
    problem->shape = comm->coll->shape;
    problem->layout = comm->coll->layout;
    uint64_t number = comm->coll->calls++;

    Coll_schedule *schedule = coll_schedule_for(problem);
    if (unlikely(!schedule))
        return coll_out_of_memory();
    comm->coll->last = schedule->protocol;
    return coll_drive(call, schedule, number, form);
}

int MPIR_Get_coll_protocol(MPIR_Comm *comm, char *name, int length)
{
    const Coll_protocol *last = comm->coll ? comm->coll->last : NULL;
    snprintf(name, (size_t)length, "%s", last ? last->name : "");
    return MPI_SUCCESS;
}

void MPIR_Coll_state_free(MPIR_Comm *comm)
{
    if (comm->coll)
        lockbox_close(comm->coll->lockbox);
    free(comm->coll);
    comm->coll = NULL;
}

void MPIR_coll_init(void)
{
    coll_report_begin();
}

void MPIR_coll_finalize(void)
{
    coll_report_finish();
    coll_cache_clear();
    coll_memory_clear();
}

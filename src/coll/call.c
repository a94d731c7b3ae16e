/* call.c - finding a call's schedule and driver, and what is kept between calls. */
#include "coll/call.h"

#include <stdlib.h>

static MPIR_Coll_state *state_create(const MPIR_Comm *comm)
{
    MPIR_Coll_state *state = malloc(sizeof *state);
    int remote_size = comm->is_inter ? comm->remote_size : 0;
    if (state)
        *state = (MPIR_Coll_state){{comm->rank, comm->size, remote_size, MPID_job_is_crowded()}, 0};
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
    uint64_t number = comm->coll->calls++;

    Coll_schedule *schedule = coll_schedule_for(problem);
    if (unlikely(!schedule))
        return coll_out_of_memory();
    return coll_drive(call, schedule, number, form);
}

void MPIR_Coll_state_free(MPIR_Comm *comm)
{
    free(comm->coll);
    comm->coll = NULL;
}

void MPIR_coll_finalize(void)
{
    coll_cache_clear();
    coll_memory_clear();
}

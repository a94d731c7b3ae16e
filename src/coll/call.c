/* call.c - finding a call's schedule and driver, and what is kept between calls. */
#include "coll/call.h"

#include "coll/report.h"
#include "coll/table.h"

#include <stdlib.h>

enum {
    CALLS_BETWEEN_TRIES = 1024
};

static MPIR_Coll_state *state_create(const MPIR_Comm *comm)
{
    const Coll_layout *layout = NULL;
    if (!comm->is_inter && !(layout = coll_layout_of(comm->group)))
        return NULL;
    Coll_shape shape = {comm->rank, comm->size, comm->is_inter ? comm->remote_size : 0,
                        !MPIR_Comm_spans_jobs(comm) && MPID_job_is_crowded(),
                        layout ? layout->id : 0};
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
    if (!form.request)
        comm->coll->latest = (Coll_arguments){problem->kind, problem->root, problem->bytes};

    Coll_schedule *schedule = coll_schedule_for(problem);
    if (unlikely(!schedule))
        return coll_out_of_memory();
    comm->coll->last = schedule->protocol;
    return coll_drive(call, schedule, form);
}

int coll_run_busy(Coll_call *call, Coll_schedule *schedule, uint64_t number)
{
    MPIR_Coll_state *state = call->comm->coll;
    int tag = coll_tag(schedule, MPIR_BLOCKING, number);
    if (unlikely(!state->lockbox)) {
        state->lockbox_due = number + CALLS_BETWEEN_TRIES;
        coll_fail(call, lockbox_open(&state->lockbox, call->comm, tag, number, MPIR_BLOCKING));
        bool has_lockbox = state->lockbox && lockbox_conclude(state->lockbox);
        state->last = schedule->protocol;
        if (!has_lockbox)
            return coll_run_blocking(call, schedule, tag);
    }

    const Coll_schedule *twin = schedule->twin;
    int64_t began = coll_report_start(twin);
    state->last = twin->protocol;
    call->areas[COLL_SCRATCH] = MPIU_contiguous(NULL, 0);
    lockbox_run(state->lockbox, call, twin, tag);
    if (unlikely(began))
        coll_count_run(call, twin, began);
    coll_schedule_release(schedule);
    return call->error;
}

int MPIR_Get_coll_protocol(MPIR_Comm *comm, char *name, int length)
{
    const Coll_protocol *last = comm->coll ? comm->coll->last : NULL;
    snprintf(name, (size_t)length, "%s", last ? last->name : "");
    return MPI_SUCCESS;
}

void MPIR_Coll_state_free(MPIR_Comm *comm)
{
    if (comm->coll) {
        lockbox_close(comm->coll->lockbox);
        lockbox_close(comm->coll->requests_lockbox);
    }
    free(comm->coll);
    comm->coll = NULL;
}

int MPIR_coll_init(void)
{
    static bool has_table; /* the one that the ranks have compared lasts as long as the process */
    const char *path = MPIR_cvar_string(MPIR_cvar.tuning);
    if (*path && !has_table)
        MPIR_TRY(coll_table_load(path));
    has_table = true;
    coll_report_begin();
    return MPI_SUCCESS;
}

void MPIR_coll_finalize(void)
{
    coll_report_finish();
    coll_cache_clear();
    coll_memory_clear();
}

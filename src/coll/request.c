/* request.c - the driver for nonblocking and persistent calls: a run that a request owns. */
#include "coll/call.h"
#include "coll/report.h"

/* One allocation: the transfers are followed by the areas and the scratch memory. */
typedef struct {
    Coll_run run;
    Coll_call call;
    MPID_Task task;
    Lockbox_run boxed;     /* has no twin if a lockbox would not suit the call */
    Coll_lockbox *lockbox; /* a persistent request's own */
    uint64_t number, starts;
    Coll_schedule *schedule;
    MPIR_Request *request;
    size_t bytes;
    int64_t began;        /* 0 without DCMF_STATISTICS */
    int areas_to_release; /* up to the last that holds a datatype */
    Coll_transfer transfers[];
} Pending;

static void complete(Pending *pending, const Coll_schedule *schedule)
{
    if (unlikely(pending->began))
        coll_count_run(&pending->call, schedule, pending->began);
    MPIR_Request_complete(pending->request, pending->call.error);
}

static void advance(MPID_Task *task)
{
    Pending *pending = MPIU_CONTAINER(task, Pending, task);
    if (coll_advance(&pending->run))
        complete(pending, pending->schedule);
}

static void begin_messages(Pending *pending)
{
    pending->call.comm->coll->last = pending->schedule->protocol;
    pending->began = coll_report_start(pending->schedule);
    pending->run.next = pending->schedule->steps;
    pending->run.resume = &pending->task;
    advance(&pending->task);
}

static void leave_lockbox(Lockbox_run *run, bool served)
{
    Pending *pending = MPIU_CONTAINER(run, Pending, boxed);
    if (served)
        complete(pending, run->twin);
    else
        begin_messages(pending);
}

static void begin(Pending *pending, Coll_lockbox *lockbox)
{
    const Coll_schedule *twin = pending->boxed.twin;
    if (!twin || !lockbox) {
        begin_messages(pending);
        return;
    }
    pending->call.comm->coll->last = twin->protocol;
    pending->began = coll_report_start(twin);
    lockbox_enqueue(lockbox, &pending->boxed);
}

static int restart(MPIR_Request *request)
{
    Pending *pending = request->state;
    pending->call.error = MPI_SUCCESS;
    if (unlikely(pending->starts++ == LOCKBOX_FIRST_TRY) && pending->boxed.twin)
        MPIR_TRY(lockbox_open(&pending->lockbox, pending->call.comm, pending->run.tag,
                              pending->number, (MPIR_Form){.persistent = true}));
    begin(pending, pending->lockbox);
    return MPI_SUCCESS;
}

static MPIR_Datatype *type_behind(const MPIU_Buffer *area)
{
    bool typed = unlikely(area->layout) && area->layout != &coll_nowhere;
    return typed ? MPIR_Datatype_of_layout(area->layout) : NULL;
}

static void pending_destroy(Pending *pending)
{
    const Coll_call *call = &pending->call;
    for (int i = COLL_INPUT; i < pending->areas_to_release; i++)
        if (type_behind(&call->areas[i]))
            MPIR_Datatype_release(type_behind(&call->areas[i]));
    if (call->op) {
        MPIR_Op_release(call->op);
        MPIR_Datatype_release(call->type);
    }
    if (pending->lockbox)
        lockbox_close(pending->lockbox);
    coll_schedule_release(pending->schedule);
    coll_memory_give(call->kind, pending, pending->bytes);
}

static int destroy(MPIR_Request *request)
{
    pending_destroy(request->state);
    return MPI_SUCCESS;
}

static const MPIR_Request_ops nonblocking_ops = {.destroy = destroy};
static const MPIR_Request_ops persistent_ops = {.start = restart, .destroy = destroy};

/* A persistent request keeps its number for life, and a tag has too few bits for that never to come
 * round again. The rest of the number goes into the bits of the source that no rank needs. */
static int epoch_of(const Coll_shape *shape, uint64_t number)
{
    int rank_bits = 32 - __builtin_clz((unsigned)shape->size + (unsigned)shape->remote_size);
    return (int)(number >> COLL_TAG_NUMBER_BITS << rank_bits & INT32_MAX);
}

static Pending *pending_create(const Coll_call *call, Coll_schedule *schedule)
{
    const Coll_problem *problem = &schedule->problem;
    int area_count = COLL_FIRST_BLOCK + problem->input_blocks + problem->output_blocks;
    int slots = MPIU_MAX(schedule->slots, schedule->twin ? schedule->twin->slots : 0);
    size_t areas_at = sizeof(Pending) + slots * sizeof(Coll_transfer);
    size_t scratch_at = MPIU_ROUND_UP(areas_at + area_count * sizeof(MPIU_Buffer), MPIU_CACHE_LINE);
    size_t bytes = scratch_at + schedule->scratch_bytes;
    Pending *pending = coll_memory_take(problem->kind, bytes);
    if (!pending)
        return NULL;

    pending->run = (Coll_run){.call = &pending->call, .transfers = pending->transfers};
    pending->call = *call;
    pending->call.kind = problem->kind;
    pending->task = (MPID_Task){.run = advance};
    pending->lockbox = NULL;
    pending->starts = 0;
    pending->schedule = schedule;
    pending->bytes = bytes;
    pending->areas_to_release = 0;

    MPIU_Buffer *areas = pending->call.areas = (MPIU_Buffer *)((char *)pending + areas_at);
    areas[COLL_SCRATCH] = MPIU_contiguous((char *)pending + scratch_at, 0);

    /* The user may free the operation and the datatypes while the request lives. */
    for (int i = COLL_INPUT; i < area_count; i++) {
        areas[i] = call->areas[i];
        if (type_behind(&call->areas[i])) {
            MPIR_Datatype_hold(type_behind(&call->areas[i]));
            pending->areas_to_release = i + 1;
        }
    }
    if (call->op) {
        MPIR_Op_hold(call->op);
        MPIR_Datatype_hold(call->type);
    }
    return pending;
}

/* Ready to begin. Takes over the reference to the schedule. */
MPIU_INLINE int request_create(const Coll_call *call, Coll_schedule *schedule, int tag,
                               uint64_t number, MPIR_Form form)
{
    Pending *pending = pending_create(call, schedule);
    if (!pending) {
        coll_schedule_release(schedule);
        return coll_out_of_memory();
    }
    pending->number = number;
    pending->run.tag = tag;
    pending->run.epoch = epoch_of(&schedule->problem.shape, number);
    pending->boxed.messages = &pending->run;
    pending->boxed.twin = lockbox_suits(schedule, call, form) ? schedule->twin : NULL;
    pending->boxed.end = leave_lockbox;

    const MPIR_Request_ops *ops = form.persistent ? &persistent_ops : &nonblocking_ops;
    int err = form.persistent ? call->error : MPI_SUCCESS;
    if (!err)
        err = MPIR_Request_create(call->comm, ops, pending, &pending->request);
    if (err)
        pending_destroy(pending);
    else
        *form.request = pending->request;
    return err;
}

int coll_run_prelude(const Coll_call *call, Coll_schedule *schedule, int tag, uint64_t number,
                     MPIR_Request **request)
{
    MPIR_TRY(request_create(call, schedule, tag, number, MPIR_NONBLOCKING(request)));
    begin_messages((*request)->state);
    return MPI_SUCCESS;
}

int coll_run_request(const Coll_call *call, Coll_schedule *schedule, uint64_t number,
                     MPIR_Form form)
{
    int tag = coll_tag(schedule, form, number);
    MPIR_TRY(request_create(call, schedule, tag, number, form));
    if (form.persistent)
        return MPI_SUCCESS;
    Pending *pending = (*form.request)->state;
    MPIR_Coll_state *state = call->comm->coll;
    if (pending->boxed.twin &&
        unlikely(!state->requests_have_asked && number >= LOCKBOX_FIRST_TRY)) {
        state->requests_have_asked = true;
        coll_fail(&pending->call,
                  lockbox_open(&state->requests_lockbox, call->comm, tag, number, form));
    }
    begin(pending, state->requests_lockbox);
    return MPI_SUCCESS;
}

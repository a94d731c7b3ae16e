/* request.c - the driver for nonblocking and persistent calls: a run that a request owns. */
#include "coll/call.h"
#include "coll/report.h"

/* One allocation: the transfers are followed by the areas and the scratch memory. */
typedef struct {
    Coll_run run;
    Coll_call call;
    MPID_Task task;
    Coll_schedule *schedule;
    MPIR_Request *request;
    size_t bytes;
    int64_t began;        /* 0 without DCMF_STATISTICS */
    int areas_to_release; /* up to the last that holds a datatype */
    Coll_transfer transfers[];
} Pending;

static void advance(Pending *pending)
{
    if (!coll_advance(&pending->run))
        return;
    if (unlikely(pending->began))
        coll_count_run(&pending->call, pending->schedule, pending->began);
    MPIR_Request_complete(pending->request, pending->call.error);
}

static void begin(Pending *pending)
{
    pending->began = unlikely(coll_is_counted) ? MPIU_now() : 0;
    advance(pending);
}

static void resume(MPID_Task *task)
{
    advance(MPIU_CONTAINER(task, Pending, task));
}

static int restart(MPIR_Request *request)
{
    Pending *pending = request->state;
    pending->call.error = MPI_SUCCESS;
    pending->run.next = pending->schedule->steps;
    pending->call.comm->coll->last = pending->schedule->protocol;
    begin(pending);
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
    size_t areas_at = sizeof(Pending) + schedule->slots * sizeof(Coll_transfer);
    size_t scratch_at = MPIU_ROUND_UP(areas_at + area_count * sizeof(MPIU_Buffer), MPIU_CACHE_LINE);
    size_t bytes = scratch_at + schedule->scratch_bytes;
    Pending *pending = coll_memory_take(problem->kind, bytes);
    if (!pending)
        return NULL;

    pending->run = (Coll_run){.call = &pending->call,
                              .next = schedule->steps,
                              .transfers = pending->transfers,
                              .resume = &pending->task};
    pending->call = *call;
    pending->call.kind = problem->kind;
    pending->task = (MPID_Task){.run = resume};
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

int coll_run_request(const Coll_call *call, Coll_schedule *schedule, uint64_t number,
                     MPIR_Form form)
{
    Pending *pending = pending_create(call, schedule);
    if (!pending) {
        coll_schedule_release(schedule);
        return coll_out_of_memory();
    }
    pending->run.tag = coll_tag(schedule, form, number);
    pending->run.epoch = epoch_of(&schedule->problem.shape, number);

    const MPIR_Request_ops *ops = form.persistent ? &persistent_ops : &nonblocking_ops;
    int err = form.persistent ? call->error : MPI_SUCCESS;
    if (!err)
        err = MPIR_Request_create(call->comm, ops, pending, &pending->request);
    if (err) {
        pending_destroy(pending);
        return err;
    }
    *form.request = pending->request;
    if (!form.persistent)
        begin(pending);
    return MPI_SUCCESS;
}

/* run.c - runs a schedule's steps, and drives blocking calls. */
#include "coll/run.h"

#include "coll/memory.h"
#include "coll/report.h"

enum {
    STAGED_BYTES = 8192
};

/* ---- Errors */

static int mismatch_class(size_t given, size_t expected)
{
    return given > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT;
}

int coll_own_block_differs(size_t given, size_t expected)
{
    return MPIR_Error(mismatch_class(given, expected),
                      "this rank sends itself %zu bytes, but expects %zu", given, expected);
}

int coll_message_differs(const MPIR_Comm *comm, int peer, size_t given, size_t expected)
{
    bool remote = peer >= comm->size;
    return MPIR_Error(mismatch_class(given, expected),
                      "%srank %d sent %zu bytes where %zu were expected: the ranks' counts and "
                      "datatypes do not match",
                      remote ? "remote " : "", remote ? peer - comm->size : peer, given, expected);
}

static void pack_zeros(const MPIU_Layout *layout [[maybe_unused]],
                       const void *base [[maybe_unused]], size_t offset [[maybe_unused]],
                       size_t bytes, void *packed)
{
    memset(packed, 0, bytes);
}

static void unpack_nothing(const MPIU_Layout *layout [[maybe_unused]], void *base [[maybe_unused]],
                           size_t offset [[maybe_unused]], size_t bytes [[maybe_unused]],
                           const void *packed [[maybe_unused]])
{
}

const MPIU_Layout coll_nowhere = {pack_zeros, unpack_nothing};

/* ---- Transfers */

MPIU_INLINE char *address(const MPIU_Buffer *areas, const Span *span)
{
    return (char *)((uintptr_t)areas[span->area].base + span->offset);
}

MPIU_INLINE int device_peer(const MPIR_Comm *comm, int peer)
{
    if (likely(!comm->is_inter))
        return MPIR_Comm_peer(comm, peer);
    return peer < comm->size ? MPIR_Rank_map_peer(&comm->group->peers, peer)
                             : MPIR_Comm_peer(comm, peer - comm->size);
}

MPIU_INLINE MPID_Envelope envelope_of(const Coll_run *run, const MPIR_Comm *comm,
                                      const Coll_step *step)
{
    return (MPID_Envelope){comm->context + MPIR_CONTEXT_COLLECTIVE, step->source + run->epoch,
                           run->tag};
}

static void pack_slice(const MPIU_Layout *slice, const void *base [[maybe_unused]], size_t offset,
                       size_t bytes, void *packed)
{
    const Coll_transfer *transfer = MPIU_CONTAINER(slice, Coll_transfer, slice);
    const Span *span = &transfer->step->data;
    MPIU_buffer_read(&transfer->run->call->areas[span->area], span->offset + offset, bytes, packed);
}

static void unpack_slice(const MPIU_Layout *slice, void *base [[maybe_unused]], size_t offset,
                         size_t bytes, const void *packed)
{
    const Coll_transfer *transfer = MPIU_CONTAINER(slice, Coll_transfer, slice);
    const Span *span = &transfer->step->data;
    MPIU_buffer_write(&transfer->run->call->areas[span->area], span->offset + offset, bytes,
                      packed);
}

static void reduce_items(const Coll_transfer *transfer, size_t offset, const void *term,
                         size_t items)
{
    const Coll_call *call = transfer->run->call;
    const Coll_step *step = transfer->step + 1;
    bool on_left = span_is(step->left, transfer->step->data);
    const char *other = address(call->areas, on_left ? &step->right : &step->left) + offset;
    call->kernel(address(call->areas, &step->data) + offset, on_left ? term : other,
                 on_left ? other : term, items);
}

/* Reduces straight from the device's memory, which saves a copy. Pieces come in order; an item that
 * two of them share is put together where the message would have gone. */
static void reduce_slice(const MPIU_Layout *slice, void *landing, size_t offset, size_t bytes,
                         const void *packed)
{
    const Coll_transfer *transfer = MPIU_CONTAINER(slice, Coll_transfer, slice);
    size_t unit = transfer->run->call->type->size;
    size_t head = MPIU_MIN((unit - offset % unit) % unit, bytes);
    size_t items = (bytes - head) / unit, tail_at = head + items * unit;
    char *staged = (char *)landing + offset;

    memcpy(staged, packed, head);
    if (head && (offset + head) % unit == 0)
        reduce_items(transfer, offset + head - unit, staged + head - unit, 1);
    reduce_items(transfer, offset + head, (const char *)packed + head, items);
    memcpy(staged + tail_at, (const char *)packed + tail_at, bytes - tail_at);
}

/* Not from another node, whose long messages need no copy to arrive. */
static bool can_reduce_on_arrival(const Coll_run *run, const Coll_step *step)
{
    const MPIR_Comm *comm = run->call->comm;
    return run->call->kernel && !(step[1].needs & run->busy) &&
           MPID_peer_node(device_peer(comm, step->peer)) ==
               MPID_peer_node(device_peer(comm, comm->rank));
}

static void transfer_done(MPID_Request *request)
{
    const Coll_transfer *transfer = MPIU_CONTAINER(request, Coll_transfer, request);
    Coll_run *run = transfer->run;
    run->busy &= ~((Coll_slots)1 << transfer->step->slot);
    if (run->awaited && !(run->awaited & run->busy)) {
        run->awaited = 0;
        MPID_defer(run->resume);
    }
}

/* A block of any size may get less than it holds, as in a plain receive. */
static void receive_done(MPID_Request *request)
{
    const Coll_transfer *transfer = MPIU_CONTAINER(request, Coll_transfer, request);
    const Coll_step *step = transfer->step;
    Coll_call *call = transfer->run->call;
    size_t given = MPID_status(request).bytes;
    bool any_size = step->action == STEP_POST_WHOLE;
    size_t expected = any_size ? call->areas[step->data.area].bytes : step->data.bytes;
    if (unlikely(given != expected) && (given > expected || !any_size))
        coll_fail(call, coll_message_differs(call->comm, step->peer, given, expected));
    transfer_done(request);
}

/* Takes the step's slot, and describes its data to the device. */
MPIU_INLINE MPID_Request *occupy(Coll_run *run, const Coll_step *step, MPIU_Buffer *buffer)
{
    Coll_transfer *transfer = &run->transfers[step->slot];
    transfer->run = run;
    transfer->step = step;
    run->busy |= (Coll_slots)1 << step->slot;

    *buffer = run->call->areas[step->data.area];
    if (step->data.bytes == COLL_WHOLE)
        return &transfer->request;
    buffer->bytes = step->data.bytes;
    if (likely(!buffer->layout)) {
        buffer->base += step->data.offset;
    } else if (step->data.offset) {
        transfer->slice = (MPIU_Layout){pack_slice, unpack_slice};
        buffer->layout = &transfer->slice;
    }
    return &transfer->request;
}

static MPIU_NOINLINE void start_send(Coll_run *run, const Coll_step *step)
{
    const MPIR_Comm *comm = run->call->comm;
    MPIU_Buffer buffer;
    MPID_Request *request = occupy(run, step, &buffer);
    request->on_done = transfer_done;
    int peer = device_peer(comm, step->peer);
    if (unlikely(MPID_simulated))
        MPID_simulated_send(request, peer, envelope_of(run, comm, step), &buffer, MODEL_ISEND,
                            step->way);
    else
        MPID_send_start(request, peer, envelope_of(run, comm, step), &buffer, false);
}

static MPIU_NOINLINE void start_receive(Coll_run *run, const Coll_step *step)
{
    MPIU_Buffer buffer;
    run->reduced_on_arrival = unlikely(step->feeds_next) && can_reduce_on_arrival(run, step);
    MPID_Request *request = occupy(run, step, &buffer);
    if (run->reduced_on_arrival) {
        run->transfers[step->slot].slice = (MPIU_Layout){.unpack = reduce_slice};
        buffer.layout = &run->transfers[step->slot].slice;
    }
    request->on_done = receive_done;
    MPID_recv_start(request, envelope_of(run, run->call->comm, step), buffer);
}

static MPIU_NOINLINE void send_whole_area(Coll_run *run, const Coll_step *step)
{
    const MPIR_Comm *comm = run->call->comm;
    const MPIU_Buffer *area = &run->call->areas[step->data.area];
    if (area->bytes &&
        !MPID_send_now(device_peer(comm, step->peer), envelope_of(run, comm, step), *area))
        start_send(run, step);
}

static MPIU_NOINLINE void receive_whole_area(Coll_run *run, const Coll_step *step)
{
    const MPIR_Comm *comm = run->call->comm;
    const MPIU_Buffer *area = &run->call->areas[step->data.area];
    size_t given =
        MPID_recv(device_peer(comm, step->peer), envelope_of(run, comm, step), *area).bytes;
    if (unlikely(given > area->bytes))
        coll_fail(run->call, coll_message_differs(comm, step->peer, given, area->bytes));
}

static MPIU_NOINLINE void wait_for(const Coll_run *run, Coll_slots slots)
{
    for (MPID_Waiter waiter = {0}; run->busy & slots;)
        MPID_wait_turn(&waiter);
}

/* ---- Local steps */

static MPIU_NOINLINE void copy_scattered(const MPIU_Buffer *areas, const Coll_step *step)
{
    const MPIU_Buffer *to = &areas[step->data.area], *from = &areas[step->left.area];
    size_t bytes = step->data.bytes;
    if (!to->layout) {
        MPIU_buffer_read(from, step->left.offset, bytes, to->base + step->data.offset);
    } else if (!from->layout) {
        MPIU_buffer_write(to, step->data.offset, bytes, from->base + step->left.offset);
    } else {
        char staged[STAGED_BYTES];
        for (size_t done = 0; done < bytes; done += sizeof staged) {
            size_t piece = MPIU_MIN(sizeof staged, bytes - done);
            MPIU_buffer_read(from, step->left.offset + done, piece, staged);
            MPIU_buffer_write(to, step->data.offset + done, piece, staged);
        }
    }
}

static MPIU_NOINLINE void copy_whole_area(Coll_call *call, const Coll_step *step)
{
    const MPIU_Buffer *to = &call->areas[step->data.area], *from = &call->areas[step->left.area];
    if (from->bytes > to->bytes)
        coll_fail(call, coll_own_block_differs(from->bytes, to->bytes));
    else if (from->bytes)
        MPIU_buffer_copy(to, from, from->bytes);
}

static MPIU_NOINLINE void clear_or_merge(const MPIU_Buffer *areas, const Coll_step *step)
{
    MPIR_Kernel *merge = MPIR_Op_kernel(MPIR_Op_builtin(MPI_BOR), MPIR_Datatype_builtin(MPI_BYTE));
    char *data = address(areas, &step->data);
    if (step->action == STEP_CLEAR)
        memset(data, 0, step->data.bytes);
    else
        merge(data, address(areas, &step->left), address(areas, &step->right), step->data.bytes);
}

/* ---- The loop */

MPIU_INLINE bool is_scattered(const MPIU_Buffer *areas, const Span *span)
{
    return unlikely(areas[span->area].layout);
}

MPIU_INLINE void run_step(Coll_run *run, Coll_call *call, const Coll_step *step, bool blocking)
{
    const MPIR_Comm *comm = call->comm;
    const MPIU_Buffer *areas = call->areas;
    const Span *data = &step->data;

    if (step->action == STEP_SEND) {
        if (is_scattered(areas, data) ||
            !MPID_send_now(device_peer(comm, step->peer), envelope_of(run, comm, step),
                           MPIU_contiguous(address(areas, data), data->bytes)))
            start_send(run, step);
    } else if (blocking && step->action == STEP_RECV && !is_scattered(areas, data) &&
               !step->feeds_next) {
        MPID_Status status = MPID_recv(device_peer(comm, step->peer), envelope_of(run, comm, step),
                                       MPIU_contiguous(address(areas, data), data->bytes));
        if (unlikely(status.bytes != data->bytes))
            coll_fail(call, coll_message_differs(comm, step->peer, status.bytes, data->bytes));
    } else if (step->action == STEP_REDUCE) {
        if (run->reduced_on_arrival)
            run->reduced_on_arrival = false;
        else if (likely(call->kernel))
            call->kernel(address(areas, data), address(areas, &step->left),
                         address(areas, &step->right), step->items);
        else
            coll_reduce_typed(call, step);
    } else if (step->action == STEP_COPY) {
        if (is_scattered(areas, data) || is_scattered(areas, &step->left))
            copy_scattered(areas, step);
        else
            MPIU_copy(address(areas, data), address(areas, &step->left), data->bytes);
    } else if (step->action == STEP_SEND_WHOLE) {
        send_whole_area(run, step);
    } else if (step->action == STEP_COPY_WHOLE) {
        copy_whole_area(call, step);
    } else if (step->action == STEP_CLEAR || step->action == STEP_MERGE) {
        clear_or_merge(areas, step);
    } else if (step->action != STEP_POST_WHOLE) {
        start_receive(run, step);
    } else if (areas[data->area].bytes) {
        /* With nothing left to start, waiting at once is quicker. */
        (blocking && step[1].action == STEP_END ? receive_whole_area : start_receive)(run, step);
    }
}

MPIU_INLINE bool run_steps(Coll_run *run, Coll_call *call, const Coll_step *step, bool blocking)
{
    for (;; step++) {
        if (unlikely(step->needs & run->busy)) {
            if (!blocking) {
                run->next = step;
                run->awaited = step->needs;
                return false;
            }
            wait_for(run, step->needs);
        }
        if (step->action == STEP_END)
            return true;
        run_step(run, call, step, blocking);
    }
}

bool coll_advance(Coll_run *run)
{
    return run_steps(run, run->call, run->next, false);
}

/* Blocking calls on a communicator never overlap, so they need no epoch. */
void coll_run_to_end(Coll_call *call, const Coll_step *step, int tag)
{
    Coll_transfer transfers[COLL_WINDOW];
    Coll_run run = {.call = call, .transfers = transfers, .tag = tag};
    run_steps(&run, call, step, true);
}

/* A call's bytes are those of the larger of its two buffers. */
void coll_count_run(const Coll_call *call, const Coll_schedule *schedule, int64_t began)
{
    const Coll_problem *problem = &schedule->problem;
    const MPIU_Buffer *block = &call->areas[COLL_FIRST_BLOCK];
    size_t input = call->areas[COLL_INPUT].bytes, output = call->areas[COLL_OUTPUT].bytes;
    for (int i = 0; i < problem->input_blocks; i++)
        input += block++->bytes;
    for (int i = 0; i < problem->output_blocks; i++)
        output += block++->bytes;
    coll_count_call(problem, schedule->protocol, MPIU_MAX(input, output), began);
}

int coll_run_blocking(Coll_call *call, Coll_schedule *schedule, int tag)
{
    int64_t began = coll_report_start(schedule);
    call->kind = schedule->problem.kind;
    size_t bytes = schedule->scratch_bytes;
    char *scratch = bytes ? coll_memory_take(call->kind, bytes) : nullptr;
    call->areas[COLL_SCRATCH] = MPIU_contiguous(scratch, 0);
    if (scratch || !bytes)
        coll_run_to_end(call, schedule->steps, tag);
    else
        coll_fail(call, coll_out_of_memory());
    if (scratch)
        coll_memory_give(call->kind, scratch, bytes);
    if (unlikely(began))
        coll_count_run(call, schedule, began);
    coll_schedule_release(schedule);
    return call->error;
}

/* ---- The shortcut: while every send leaves at once, nothing is in flight or needs a slot. */

static MPIU_NOINLINE int leave_shortcut(Coll_call call, char *const bases[], const Coll_step *step,
                                        int tag)
{
    MPIU_Buffer areas[COLL_FIRST_BLOCK];
    for (int area = 0; area < COLL_FIRST_BLOCK; area++)
        areas[area] = MPIU_contiguous(bases[area], 0);
    call.areas = areas;
    coll_run_to_end(&call, step, tag);
    return call.error;
}

MPIU_INLINE char *place(char *const bases[], const Span *span)
{
    return (char *)((uintptr_t)bases[span->area] + span->offset);
}

int coll_run_short(MPIR_Comm *comm, Coll_schedule *schedule, int tag, char *input, char *output,
                   MPIR_Kernel *kernel)
{
    char scratch[COLL_SHORT_SCRATCH];
    char *const bases[] = {scratch, input, output};
    int error = MPI_SUCCESS;

    for (const Coll_step *step = schedule->steps; step->action != STEP_END; step++) {
        MPIU_Buffer data = MPIU_contiguous(place(bases, &step->data), step->data.bytes);
        MPID_Envelope envelope = {comm->context + MPIR_CONTEXT_COLLECTIVE, step->source, tag};
        if (step->action == STEP_SEND) {
            if (likely(MPID_send_now(MPIR_Comm_peer(comm, step->peer), envelope, data)))
                continue;
            Coll_call call = {.comm = comm, .kernel = kernel, .error = error};
            error = leave_shortcut(call, bases, step, tag);
            break;
        }
        if (step->action == STEP_RECV) {
            size_t given = MPID_recv(MPIR_Comm_peer(comm, step->peer), envelope, data).bytes;
            if (unlikely(given != step->data.bytes) && !error)
                error = coll_message_differs(comm, step->peer, given, step->data.bytes);
        } else if (step->action == STEP_REDUCE) {
            kernel(data.base, place(bases, &step->left), place(bases, &step->right), step->items);
        } else {
            MPIU_copy(data.base, place(bases, &step->left), data.bytes);
        }
    }
    coll_schedule_release(schedule);
    return error;
}

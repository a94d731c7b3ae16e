/* origin.c - accesses as calls to their target, and waiting for the answers.
 *
 * An access is cut into calls that each stand alone. A target serves an origin's calls in order, so
 * one receipt acknowledges all earlier updates. Only long puts are acknowledged one by one.
 *
 * Making a call may release the lock. A transfer is always listed before its call is made, so that
 * another thread's flush cannot overlook it.
 */
#include "adi/memory.h"
#include "mpir/rma/internal.h"
#include "util/settings.h"

#include <utlist.h>

enum {
    LONG_PUT = 256 << 10 /* from here on a handshake costs less than copying does */
};

/* A request's state. */
typedef struct {
    int unfinished, error;
} Parts;

/* An answer that is due, or the data of a long put. */
typedef struct Rma_transfer {
    MPID_Request device;
    struct Rma_transfer *prev, *next;
    MPIR_Win *win;
    MPIR_Request *request; /* that it is a part of, or NULL */
    uint64_t serial;
    int rank;
    MPIU_Slice slice; /* holds the datatype of a layout */
} Transfer;

static int transfers_in_flight;

/* ---- Transfers */

static int refusal(int rank)
{
    return MPIR_Error(MPI_ERR_RMA_RANGE,
                      "an access to rank %d lay outside the memory attached to its window", rank);
}

static int free_parts(MPIR_Request *request)
{
    free(request->state);
    return MPI_SUCCESS;
}

static void finish_part(MPIR_Request *request)
{
    Parts *parts = request->state;
    if (--parts->unfinished == 0)
        MPIR_Request_complete(request, parts->error);
}

static void finish_transfer(MPID_Request *device)
{
    Transfer *transfer = MPIU_CONTAINER(device, Transfer, device);
    bool refused = device->bytes != device->buffer.bytes;
    if (refused && transfer->request)
        ((Parts *)transfer->request->state)->error = refusal(transfer->rank);
    else if (refused)
        transfer->win->refused_by = 1 + transfer->rank;
    if (transfer->request)
        finish_part(transfer->request);
    if (transfer->slice.whole.layout)
        MPIR_Datatype_release(MPIR_Datatype_of_layout(transfer->slice.whole.layout));
    DL_DELETE(transfer->win->transfers, transfer);
    transfers_in_flight--;
    MPID_expect_answer(MPIR_Comm_peer(transfer->win->comm, transfer->rank), -1);
    free(transfer);
}

/* `buffer` comes in as a whole stream, and goes out as the part that the transfer moves. */
static Transfer *new_transfer(MPIR_Win *win, int rank, MPIR_Request *request, MPIU_Buffer *buffer,
                              size_t offset, size_t bytes)
{
    Transfer *transfer = MPID_allocate(sizeof *transfer, "a one-sided operation");
    transfer->device.on_done = finish_transfer;
    transfer->win = win;
    transfer->request = request;
    transfer->serial = ++win->serial;
    transfer->rank = rank;
    if (buffer->layout)
        MPIR_Datatype_hold(MPIR_Datatype_of_layout(buffer->layout));
    *buffer = MPIU_buffer_slice(&transfer->slice, buffer, offset, bytes);
    if (request)
        ((Parts *)request->state)->unfinished++;
    DL_APPEND(win->transfers, transfer);
    transfers_in_flight++;
    MPID_expect_answer(MPIR_Comm_peer(win->comm, rank), +1);
    return transfer;
}

static uint32_t tag_of(uint64_t serial)
{
    return (uint32_t)(serial * 2 & INT32_MAX);
}

/* Gives the answer's tag. */
static uint32_t expect(MPIR_Win *win, int rank, MPIR_Request *request, MPIU_Buffer into,
                       size_t offset, size_t bytes)
{
    Transfer *transfer = new_transfer(win, rank, request, &into, offset, bytes);
    uint32_t tag = tag_of(transfer->serial);
    MPID_recv_start(&transfer->device, (MPID_Envelope){win->comm->context, rank, (int)tag}, into);
    return tag;
}

static uint32_t expect_receipt(MPIR_Win *win, int rank)
{
    return expect(win, rank, NULL, (MPIU_Buffer){0}, 0, 0);
}

static void await_room(void)
{
    for (MPID_Waiter waiter = {0}; transfers_in_flight >= MPIR_cvar.rma_pending;)
        MPID_wait_turn(&waiter);
}

static bool is_awaited(const MPIR_Win *win, int rank, bool only_buffers, uint64_t last_serial)
{
    for (const Transfer *each = win->transfers; each && each->serial <= last_serial;
         each = each->next)
        if ((rank == RMA_EVERYONE || each->rank == rank) &&
            (!only_buffers || each->slice.whole.bytes))
            return true;
    return false;
}

void origin_await(MPIR_Win *win, int rank, bool only_buffers)
{
    uint64_t last_serial = win->serial;
    for (MPID_Waiter waiter = {0}; is_awaited(win, rank, only_buffers, last_serial);)
        MPID_wait_turn(&waiter);
}

int origin_take_error(MPIR_Win *win)
{
    int rank = win->refused_by - 1;
    win->refused_by = 0;
    return rank < 0 ? MPI_SUCCESS : refusal(rank);
}

/* ---- Calls without data */

static MPID_Call call_of(const MPIR_Win *win, Rma_order order, uint64_t amount, uint32_t tag)
{
    return (MPID_Call){{win->comm->context, win->comm->rank, order.word}, amount, {tag}};
}

static void call_bare(MPIR_Win *win, int rank, Rma_verb verb, uint64_t amount, uint32_t tag)
{
    Rma_order order = {.word = 0};
    order.verb = verb;
    MPID_call(MPIR_Comm_peer(win->comm, rank), call_of(win, order, amount, tag), &(MPIU_Buffer){0},
              false);
}

void origin_notify(MPIR_Win *win, int rank, Rma_verb verb)
{
    call_bare(win, rank, verb, 0, 0);
}

void origin_wait_for_lock(const MPIR_Win *win, int rank, MPID_Waiter *waiter)
{
    MPID_Envelope lock = {win->comm->context, rank, 0};
    waiter->subject = &lock;
    waiter->subject_kind = MPID_SUBJECT_LOCK;
    MPID_wait_turn(waiter);
    waiter->subject = nullptr;
}

bool origin_try_lock(MPIR_Win *win, int rank, uint64_t claim)
{
    MPID_Request answer = {0};
    uint32_t tag = tag_of(++win->serial);
    MPID_recv_start(&answer, (MPID_Envelope){win->comm->context, rank, (int)tag}, (MPIU_Buffer){0});
    call_bare(win, rank, RMA_TRY_LOCK, claim, tag);
    for (MPID_Waiter waiter = {0}; !answer.done;)
        origin_wait_for_lock(win, rank, &waiter);
    return answer.bytes == 0;
}

void origin_request_receipt(MPIR_Win *win, int rank, Rma_verb verb, uint64_t amount)
{
    win->states[rank] &= ~MPIR_WIN_DIRTY;
    call_bare(win, rank, verb, amount, expect_receipt(win, rank));
}

void ranks_add(MPIR_Win_ranks *list, int rank)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        size_t bytes = list->capacity * sizeof rank;
        list->ranks = MPID_require(realloc(list->ranks, bytes), bytes, "the targets of an epoch");
    }
    list->ranks[list->count++] = rank;
}

static void clean(MPIR_Win *win, int rank)
{
    if (win->states[rank] & MPIR_WIN_DIRTY)
        origin_request_receipt(win, rank, RMA_FLUSH, 0);
}

void origin_flush(MPIR_Win *win, int rank)
{
    if (rank != RMA_EVERYONE)
        clean(win, rank);
    while (rank == RMA_EVERYONE && win->dirty.count) {
        int listed = win->dirty.ranks[--win->dirty.count];
        win->states[listed] &= ~MPIR_WIN_LISTED;
        clean(win, listed);
    }
    if (win->transfers)
        origin_await(win, rank, false);
}

/* ---- Accesses */

typedef struct {
    MPIR_Win *win;
    const Rma_access *access;
    MPIR_Request *request;
    int peer;
    size_t room;  /* for a call's data */
    char *staged; /* as much, if the calls have strides */
} Errand;

static unsigned slot_of(const MPIR_Datatype *type)
{
    return (unsigned)(type->unit - MPIR_named_datatypes);
}

static Rma_order order_of(const Rma_access *access)
{
    Rma_order order = {.word = 0};
    order.verb = access->verb;
    if (!access->op)
        return order;
    order.op = access->op->slot;
    if (access->unit->format) {
        order.unit = slot_of(access->unit);
    } else {
        MPIR_Pair pair = MPIR_Datatype_pair(access->unit);
        order.unit = slot_of(pair.value);
        order.index = slot_of(pair.index);
    }
    return order;
}

static void put_long(const Errand *errand)
{
    MPIR_Win *win = errand->win;
    const Rma_access *access = errand->access;
    MPIU_Buffer data = access->origin;
    MPIR_Stride whole = {(uintptr_t)access->target.base, data.bytes, 1, 0};
    Rma_order order = {.word = 0};
    order.verb = RMA_LONG_PUT;

    await_room();
    uint32_t tag = expect_receipt(win, access->rank);
    MPID_Call call = call_of(win, order, data.bytes, tag);
    call.numbers[RMA_STRIDE_COUNT] = 1;
    MPID_call(errand->peer, call, &(MPIU_Buffer){(char *)&whole, sizeof whole, NULL}, true);
    Transfer *transfer = new_transfer(win, access->rank, errand->request, &data, 0, data.bytes);
    MPID_send_start(&transfer->device, errand->peer,
                    (MPID_Envelope){win->comm->context, win->comm->rank, (int)tag + 1}, &data,
                    false);
}

static size_t whole_units(const Rma_access *access, size_t bytes)
{
    return access->unit ? bytes - bytes % (size_t)access->unit->size : bytes;
}

/* These two prepare the call for the access from `done` on, and give how much that covers. */

static size_t prepare_plain(const Errand *errand, size_t done, MPIU_Slice *slice, MPID_Call *call,
                            MPIU_Buffer *data)
{
    const Rma_access *access = errand->access;
    size_t left = access->target.bytes - done;
    size_t bytes = left <= errand->room ? left : whole_units(access, errand->room);
    call->amount = (uintptr_t)access->target.base + done;
    *data = MPIU_buffer_slice(slice, &access->origin, done, bytes);
    return bytes;
}

static size_t prepare_strided(const Errand *errand, size_t done, MPID_Call *call, MPIU_Buffer *data)
{
    const Rma_access *access = errand->access;
    size_t half = errand->room / 2, count = half / sizeof(MPIR_Stride);
    size_t bytes = access->target.bytes - done;
    if (access->verb != RMA_GET)
        bytes = MPIU_MIN(bytes, half);
    bytes = whole_units(access, MPIR_buffer_strides(&access->target, done, bytes,
                                                    (MPIR_Stride *)errand->staged, &count));

    size_t used = count * sizeof(MPIR_Stride);
    if (done < access->origin.bytes) {
        size_t given = MPIU_MIN(bytes, access->origin.bytes - done);
        MPIU_buffer_read(&access->origin, done, given, errand->staged + used);
        used += given;
    }
    if (access->compare) {
        memcpy(errand->staged + used, access->compare, bytes);
        used += bytes;
    }
    call->amount = bytes;
    call->numbers[RMA_STRIDE_COUNT] = (uint32_t)count;
    *data = MPIU_contiguous(errand->staged, used);
    return bytes;
}

static void call_in_pieces(const Errand *errand)
{
    MPIR_Win *win = errand->win;
    const Rma_access *access = errand->access;
    for (size_t done = 0, bytes; done < access->target.bytes; done += bytes) {
        MPID_Call call = call_of(win, order_of(access), 0, 0);
        MPIU_Buffer data;
        MPIU_Slice slice;
        bytes = errand->staged ? prepare_strided(errand, done, &call, &data)
                               : prepare_plain(errand, done, &slice, &call, &data);
        if (access->result.bytes) {
            await_room();
            call.numbers[RMA_ANSWER_TAG] =
                expect(win, access->rank, errand->request, access->result, done, bytes);
        }
        MPID_call(errand->peer, call, &data, true);
    }
    if (access->result.bytes)
        return;
    if (!(win->states[access->rank] & MPIR_WIN_LISTED))
        ranks_add(&win->dirty, access->rank);
    win->states[access->rank] |= MPIR_WIN_DIRTY | MPIR_WIN_LISTED;
}

static void call_strided(Errand errand)
{
    /* Enough for any access to one piece that carries no more than an item. */
    alignas(MPIR_Stride) char few[256];
    const Rma_access *access = errand.access;
    bool is_small = !access->target.layout &&
                    (access->verb == RMA_GET || access->target.bytes <= sizeof few / 4);
    if (is_small)
        errand.room = sizeof few;
    errand.staged = is_small ? few : MPID_allocate(errand.room, "a one-sided operation");
    call_in_pieces(&errand);
    if (!is_small)
        free(errand.staged);
}

static int new_request(MPIR_Win *win, MPIR_Request **request)
{
    static const MPIR_Request_ops ops = {.destroy = free_parts};
    Parts *parts = MPID_allocate(sizeof *parts, "a request");
    *parts = (Parts){.unfinished = 1};
    int err = MPIR_Request_create(win->comm, &ops, parts, request);
    if (err)
        free(parts);
    return err;
}

int origin_start(MPIR_Win *win, const Rma_access *access, MPIR_Request **request)
{
    int peer = MPIR_Comm_peer(win->comm, access->rank);
    Errand errand = {win, access, .peer = peer, .room = MPID_call_room(peer)};
    const MPIU_Buffer *target = &access->target;
    bool is_long_put = access->verb == RMA_PUT && !target->layout && target->bytes >= LONG_PUT;
    if (request && (is_long_put || access->result.bytes)) {
        MPIR_TRY(new_request(win, request));
        errand.request = *request;
    }

    if (is_long_put)
        put_long(&errand);
    else if (!target->layout && access->origin.bytes == target->bytes && !access->compare)
        call_in_pieces(&errand);
    else
        call_strided(errand);
    if (errand.request)
        finish_part(errand.request);
    return MPI_SUCCESS;
}

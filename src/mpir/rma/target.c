/* target.c - serves the calls of origins. It runs inside the device, perhaps on the helper thread.
 *
 * Nothing in a call is trusted: one that names memory outside the window, or makes no sense, is
 * refused and touches nothing.
 */
#include "adi/memory.h"
#include "mpir/rma/atomic.h"

#include <utlist.h>

enum {
    MOST_FETCHED = 1 << 20 /* by one call; more than any transport's packet holds */
};

typedef struct {
    MPIR_Win *win;
    int peer, source, tag;
} Caller;

/* A message to a caller, or the data of its long put, with what that needs to stay alive. */
typedef struct Rma_chore {
    MPID_Request device;
    Caller caller;
    struct Rma_chore *next; /* among the parked */
    bool refused;
    MPIR_Strided strided;
    alignas(max_align_t) char kept[];
} Chore;

static void free_chore(MPID_Request *device)
{
    free(MPIU_CONTAINER(device, Chore, device));
}

static Chore *new_chore(Caller caller, size_t kept_bytes)
{
    Chore *chore = MPID_allocate(sizeof *chore + kept_bytes, "serving a one-sided operation");
    chore->device.on_done = free_chore;
    chore->caller = caller;
    return chore;
}

static void answer(Chore *chore, MPIU_Buffer data)
{
    Caller caller = chore->caller;
    const MPIR_Comm *comm = caller.win->comm;
    MPID_answer(&chore->device, caller.peer, (MPID_Envelope){comm->context, comm->rank, caller.tag},
                &data);
}

/* A receipt is empty, and so is the refusal of data. */
static void answer_briefly(Caller caller, bool empty)
{
    answer(new_chore(caller, 0), MPIU_contiguous("", !empty));
}

static void send_receipt(Caller caller)
{
    uint16_t *state = &caller.win->states[caller.source];
    bool has_strayed = *state & MPIR_WIN_STRAYED;
    *state &= ~MPIR_WIN_STRAYED;
    answer_briefly(caller, !has_strayed);
}

/* ---- Reading an access */

static bool is_in_window(const MPIR_Win *win, MPIR_Stride stride, size_t *start, size_t *end)
{
    if (!rma_bounds((int64_t)stride.offset, stride.step, (int64_t)stride.length,
                    (int64_t)stride.count, start, end))
        return false;
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return *end <= (size_t)win->own_size;
    if (attached_covers(win, *start, *end))
        return true;
    for (; stride.count; stride.count--, stride.offset += (size_t)stride.step)
        if (!attached_covers(win, stride.offset, stride.offset + stride.length))
            return false;
    return true;
}

/* Whether the strides lie in the window and cover the access. Notes their bounds. */
static bool check_strides(const MPIR_Win *win, const MPIR_Stride strides[], size_t count,
                          Rma_access *access)
{
    size_t covered = 0, start, end, bytes;
    access->start = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (ckd_mul(&bytes, strides[i].length, strides[i].count) ||
            ckd_add(&covered, covered, bytes) || !is_in_window(win, strides[i], &start, &end))
            return false;
        access->start = MPIU_MIN(access->start, start);
        access->end = MPIU_MAX(access->end, end);
    }
    return access->target.bytes && access->target.bytes <= covered;
}

static MPIR_Datatype *named_type(unsigned slot)
{
    return slot < MPIR_DATATYPE_SLOTS && MPIR_named_datatypes[slot].size
               ? &MPIR_named_datatypes[slot]
               : NULL;
}

static bool read_update(Rma_order order, Rma_access *access)
{
    MPIR_Datatype *unit = named_type(order.unit), *index = named_type(order.index);
    if (!unit || (index && (MPIR_Type_get_value_index(unit, index, &unit) || !unit)))
        return false;
    const MPIR_Op *op = &MPIR_predefined_ops[order.op];
    MPIU_Buffer *origin = &access->origin;
    size_t bytes = access->target.bytes, size = (size_t)unit->size;
    access->op = op;
    access->unit = unit;
    if (access->verb == RMA_SWAP) {
        if (bytes != size || origin->bytes != 2 * size || access->target.layout)
            return false;
        origin->bytes = size;
        access->compare = origin->base + size;
    }
    return op->slot && (!op->families || op->families >> unit->family & 1) &&
           bytes <= MOST_FETCHED && bytes % size == 0 && origin->bytes % size == 0 &&
           origin->bytes <= bytes;
}

/* ---- Serving it */

static void long_put_has_arrived(MPID_Request *device)
{
    Chore *chore = MPIU_CONTAINER(device, Chore, device);
    answer_briefly(chore->caller, !chore->refused);
    free(chore);
}

/* The data of a refused one goes into an empty buffer. */
static void receive_long_put(Caller caller, MPIU_Buffer place)
{
    Chore *chore = new_chore(caller, 0);
    chore->device.on_done = long_put_has_arrived;
    chore->refused = !place.bytes;
    MPID_recv_start(&chore->device,
                    (MPID_Envelope){caller.win->comm->context, caller.source, caller.tag | 1},
                    place);
}

static void refuse(Caller caller, Rma_verb verb)
{
    if (verb == RMA_PUT || verb == RMA_ACCUMULATE)
        caller.win->states[caller.source] |= MPIR_WIN_STRAYED;
    else if (verb == RMA_LONG_PUT)
        receive_long_put(caller, (MPIU_Buffer){0});
    else
        answer_briefly(caller, true);
}

static void serve_get(Caller caller, const MPIR_Stride strides[], size_t count, size_t bytes)
{
    Chore *chore = new_chore(caller, count * sizeof *strides);
    memcpy(chore->kept, strides, count * sizeof *strides);
    answer(chore, MPIR_strided_buffer(&chore->strided, (MPIR_Stride *)chore->kept, bytes,
                                      caller.win->base, 0));
}

static void serve_update(Caller caller, Rma_access *access)
{
    Chore *chore = access->verb == RMA_ACCUMULATE ? NULL : new_chore(caller, access->target.bytes);
    if (chore)
        access->result = MPIU_contiguous(chore->kept, access->target.bytes);
    atomic_update(caller.win, access);
    if (chore)
        answer(chore, access->result);
}

/* False if the access is to be refused. */
static bool serve_access(Caller caller, Rma_order order, const MPID_Call *call, MPIU_Buffer data)
{
    MPIR_Win *win = caller.win;
    MPIR_Stride whole = {(size_t)call->amount, data.bytes, 1, 0};
    size_t listed = call->numbers[RMA_STRIDE_COUNT], count = listed ? listed : 1;
    if (listed > data.bytes / sizeof(MPIR_Stride))
        return false;
    const MPIR_Stride *strides = listed ? (const MPIR_Stride *)data.base : &whole;
    size_t bytes = listed ? (size_t)call->amount : data.bytes,
           skipped = listed * sizeof(MPIR_Stride);
    Rma_access access = {order.verb, win->comm->rank, .target.bytes = bytes,
                         .origin = MPIU_contiguous(data.base + skipped, data.bytes - skipped)};
    if (!check_strides(win, strides, count, &access))
        return false;

    MPIR_Strided strided;
    access.target = MPIR_strided_buffer(&strided, strides, bytes, win->base, 0);
    if (access.verb == RMA_PUT && access.origin.bytes == bytes)
        MPIU_buffer_write(&access.target, 0, bytes, access.origin.base);
    else if (access.verb == RMA_LONG_PUT && !access.target.layout)
        receive_long_put(caller, access.target);
    else if (access.verb == RMA_GET)
        serve_get(caller, strides, count, bytes);
    else if (access.verb != RMA_PUT && access.verb != RMA_LONG_PUT && read_update(order, &access))
        serve_update(caller, &access);
    else
        return false;
    return true;
}

static void serve_lock(Caller caller, uint64_t claim)
{
    Rma_verdict verdict = lock_serve_try(caller.win->own_seat, claim);
    if (verdict == RMA_PARKED) {
        Chore *chore = new_chore(caller, 0);
        LL_PREPEND(caller.win->parked, chore);
    } else {
        answer_briefly(caller, verdict == RMA_GRANTED);
    }
}

static void serve_unlock(Caller caller, uint64_t claim)
{
    lock_serve_release(caller.win->own_seat, claim);
    send_receipt(caller);
    for (Chore *chore; (chore = caller.win->parked); free(chore)) {
        caller.win->parked = chore->next;
        answer_briefly(chore->caller, false);
    }
}

void target_hear(MPID_Listener *listener, int peer, const MPID_Call *call, MPIU_Buffer data)
{
    MPIR_Win *win = MPIU_CONTAINER(listener, MPIR_Win, listener);
    Rma_order order = {.word = call->envelope.tag};
    Caller caller = {win, peer, call->envelope.source,
                     (int)(call->numbers[RMA_ANSWER_TAG] & INT32_MAX)};
    if (!rma_is(win, caller.source, 0) || MPIR_Comm_peer(win->comm, caller.source) != peer)
        return;

    switch (order.verb) {
    case RMA_FLUSH:
        __sync_synchronize(); /* other origins may read shared memory without a call */
        send_receipt(caller);
        break;
    case RMA_TRY_LOCK:
        serve_lock(caller, call->amount);
        break;
    case RMA_UNLOCK:
        serve_unlock(caller, call->amount);
        break;
    case RMA_POST:
        win->states[caller.source] |= MPIR_WIN_POSTED;
        break;
    case RMA_COMPLETE:
        win->completions_due--;
        break;
    default:
        if (order.verb <= RMA_LONG_PUT && !serve_access(caller, order, call, data))
            refuse(caller, order.verb);
    }
}

/* operation.c - follows a call's buffers for as long as they are MPI's.
 *
 * A followed request gets a table of operations from here, which passes on to its own.
 */
#include "mpir/pt2pt/internal.h"
#include "mpir/topo.h"
#include "mpir/watch/internal.h"

#include <assert.h>

/* A message that a matching probe has reserved. */
typedef struct {
    MPI_Message handle;
    Watch_expectation *expectation;
    UT_hash_handle hh;
} Claim;

static Watch_operation *followed;
static Claim *claims;

Watch_block watch_block(const MPIR_Watched_buffer *buffer, int index)
{
    MPIR_Datatype *type = buffer->types ? buffer->types[index] : buffer->type;
    MPI_Count count = buffer->varies ? MPIR_counts_at(buffer->counts, index) : buffer->count;
    MPI_Count place = buffer->varies ? 0 : index * count;
    if (buffer->displs.values)
        place = MPIR_counts_at(buffer->displs, index);
    else if (buffer->varies)
        for (int i = 0; i < index; i++)
            place += MPIR_counts_at(buffer->counts, i);
    uintptr_t offset = (uintptr_t)place * (buffer->types ? 1 : (uintptr_t)type->extent);
    return (Watch_block){(const void *)((uintptr_t)buffer->base + offset), count, type};
}

/* ---- Making */

static int blocks_of(const MPIR_Watched_buffer *buffer)
{
    return buffer->unused ? 0 : buffer->per_peer ? buffer->blocks : 1;
}

static bool is_nobody(MPIR_Watched_peer peer)
{
    return peer.exists && peer.rank == MPI_PROC_NULL;
}

/* The rank that a block of a collective goes to, if it is meant for one. */
static MPIR_Watched_peer addressee(const MPIR_Watched *call, const MPIR_Watched_buffer *buffer,
                                   int index)
{
    if (!buffer->per_peer)
        return (MPIR_Watched_peer){call->has_root && call->root >= 0 && !call->op &&
                                       call->buffer_count == 2,
                                   call->root, 0};
    int rank = call->is_neighborly ? call->comm->topology->neighbors.destinations[index] : index;
    return (MPIR_Watched_peer){!call->op, rank, 0};
}

static void add_span(Watch_operation *operation, const MPIR_Watched *call,
                     const MPIR_Watched_buffer *buffer, int index)
{
    Watch_span span = {watch_block(buffer, index), buffer->written, buffer->to, buffer->from};
    bool is_untouched = is_nobody(span.from) && !span.to.exists;
    assert(call->comm || !(call->is_collective || call->is_neighborly || call->has_root));
    if (call->is_collective && !buffer->written)
        span.to = addressee(call, buffer, index);
    else if (call->is_neighborly)
        is_untouched = call->comm->topology->neighbors.sources[index] == MPI_PROC_NULL;
    else if (call->has_root && call->buffer_count == 1) /* a broadcast only reads at its root */
        span.written = call->root != (call->comm->is_inter ? MPI_ROOT : call->comm->rank);
    if (is_untouched || (is_nobody(span.to) && !span.from.exists))
        return;
    span.to.exists &= !is_nobody(span.to);
    span.from.exists &= !is_nobody(span.from);
    MPIR_Datatype_hold(span.block.type);
    operation->spans[operation->span_count++] = span;
}

static Watch_operation *operation_new(const MPIR_Watched *call)
{
    size_t spans = 0;
    for (int i = 0; i < call->buffer_count; i++)
        spans += blocks_of(&call->buffers[i]);
    Watch_operation *operation = watch_allocate(sizeof *operation + spans * sizeof(Watch_span));
    operation->name = call->name;
    operation->comm = call->win_comm ? call->win_comm : call->comm;
    operation->sends_messages = call->comm && !call->is_collective;
    for (int i = 0; i < call->buffer_count; i++) {
        const MPIR_Watched_buffer *buffer = &call->buffers[i];
        for (int index = 0; index < blocks_of(buffer); index++)
            add_span(operation, call, buffer, index);
    }
    return operation;
}

static void operation_free(Watch_operation *operation)
{
    for (int i = 0; i < operation->span_count; i++)
        MPIR_Datatype_release(operation->spans[i].block.type);
    free(operation);
}

/* ---- Starting and finishing */

static Watch_terms terms_of(const Watch_operation *operation)
{
    Watch_terms terms = {0};
    snprintf(terms.call, sizeof terms.call, "%s", operation->name);
    return terms;
}

static void launch(Watch_operation *operation)
{
    if (is_profiling())
        profile_traffic(operation);
    if (!MPIR_cvar.check)
        return;
    operation->active = true;
    regions_claim(operation);
    for (int i = 0; operation->sends_messages && i < operation->span_count; i++) {
        const Watch_span *span = &operation->spans[i];
        if (span->to.exists)
            note_send(operation->comm, MPIR_CONTEXT_PT2PT, span->to, span->block,
                      terms_of(operation));
        if (span->from.exists) {
            operation->expectation = note_expect(operation->comm, MPIR_CONTEXT_PT2PT, span->from);
            expectation_describe(operation->expectation, span->block, terms_of(operation));
        }
    }
}

static void withdraw_notes(const Watch_operation *operation)
{
    for (int i = 0; operation->active && operation->sends_messages && i < operation->span_count;
         i++)
        if (operation->spans[i].to.exists)
            note_withdraw(operation->comm, operation->spans[i].to);
}

static bool has_moved_data(int code)
{
    return !code || (code & MPIR_ERROR_CLASS_MASK) == MPI_ERR_TRUNCATE;
}

static void finish(Watch_operation *operation, int code, const MPI_Status *status, bool verify)
{
    if (!operation->active)
        return;
    if (!has_moved_data(code))
        withdraw_notes(operation);
    operation->active = false;
    regions_release(operation, verify);
    if (!operation->expectation)
        return;
    bool has_received = has_moved_data(code) && status && !MPIR_Status_is_cancelled(status);
    expectation_resolve(operation->expectation, operation->comm,
                        has_received ? status->MPI_SOURCE : MPI_PROC_NULL,
                        has_received ? status->MPI_TAG : 0);
    operation->expectation = NULL;
}

/* ---- Followed requests */

static Watch_operation *operation_of(const MPIR_Request *request)
{
    Watch_operation *operation;
    HASH_FIND_PTR(followed, &request, operation);
    return operation;
}

static int start(MPIR_Request *request)
{
    Watch_operation *operation = operation_of(request);
    launch(operation);
    int err = operation->ops->start(request);
    if (err)
        finish(operation, err, NULL, false);
    return err;
}

static int cancel(MPIR_Request *request)
{
    const Watch_operation *operation = operation_of(request);
    withdraw_notes(operation);
    return request_cancel(request, operation->ops);
}

static int report_and_finish(MPIR_Request *request, MPI_Status *status, bool verify)
{
    Watch_operation *operation = operation_of(request);
    MPI_Status spare;
    if (status == MPI_STATUS_IGNORE)
        status = &spare;
    int err = request_report_by(request, operation->ops, status);
    finish(operation, err, status, verify);
    return err;
}

static int report(MPIR_Request *request, MPI_Status *status)
{
    return report_and_finish(request, status, true);
}

static int destroy(MPIR_Request *request)
{
    Watch_operation *operation = operation_of(request);
    /* A program that frees an active request may learn by other means that it is done. */
    if (operation->active)
        report_and_finish(request, MPI_STATUS_IGNORE, false);
    const MPIR_Request_ops *ops = operation->ops;
    HASH_DEL(followed, operation);
    operation_free(operation);
    return ops && ops->destroy ? ops->destroy(request) : MPI_SUCCESS;
}

static void follow(Watch_operation *operation, MPIR_Request **request)
{
    static const MPIR_Request_ops once = {NULL, cancel, report, destroy},
                                  persistent = {start, cancel, report, destroy};
    if ((*request)->object.predefined) {
        MPIR_Request *own = MPIR_Request_plain(operation->comm, NULL, (*request)->is_receive);
        if (!own)
            watch_fail("%s: no memory for a request", operation->name);
        own->device = (*request)->device;
        *request = own;
    }
    operation->request = *request;
    operation->ops = (*request)->ops;
    (*request)->ops = (*request)->inactive ? &persistent : &once;
    HASH_ADD_PTR(followed, request, operation);
}

/* ---- Matching probes, which match a message before any receive describes it */

static void claim(const MPIR_Watched *call)
{
    const MPI_Status *status = *call->status;
    Claim *claim = watch_allocate(sizeof *claim);
    claim->handle = (*call->new_message)->object.handle;
    claim->expectation = note_expect(call->comm, MPIR_CONTEXT_PT2PT, (MPIR_Watched_peer){0});
    expectation_resolve(claim->expectation, call->comm, status->MPI_SOURCE, status->MPI_TAG);
    HASH_ADD_INT(claims, handle, claim);
}

static void redeem(const MPIR_Watched *call)
{
    Claim *claim;
    HASH_FIND_INT(claims, &call->message, claim);
    if (!claim)
        return;
    expectation_describe(claim->expectation, call->operation->spans[0].block,
                         terms_of(call->operation));
    HASH_DEL(claims, claim);
    free(claim);
}

/* ---- Calls */

/* A partitioned buffer changes hands piece by piece, and is not followed. Nor is
 * MPI_Reduce_local, which a user's operation may call on a collective's buffers. */
void operation_begin(MPIR_Watched *call)
{
    bool is_local = call->op && !call->comm && !call->win_comm;
    if (!call->buffer_count || call->is_partitioned || is_local ||
        call->message == MPI_MESSAGE_NO_PROC)
        return;
    call->operation = operation_new(call);
    redeem(call);
    if (!call->is_persistent)
        launch(call->operation);
}

void operation_end(MPIR_Watched *call, int code)
{
    if (MPIR_cvar.check && !code && call->new_message && *call->new_message &&
        !(*call->new_message)->object.predefined)
        claim(call);
    Watch_operation *operation = call->operation;
    if (!operation)
        return;
    /* A flush or the end of the epoch gives a one-sided call's buffers back before its request. */
    if (!code && call->new_request && !call->win_comm && (MPIR_cvar.check || call->is_persistent)) {
        follow(operation, call->new_request);
    } else {
        finish(operation, code, call->status ? *call->status : NULL, true);
        operation_free(operation);
    }
}

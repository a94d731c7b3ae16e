/* partitioned.c - persistent transfers whose parts leave as they become ready.
 *
 * The two ends match once, when they are made: the sender mints a context for the pair and offers
 * it with its partitioning. Each of the sender's partitions is then one message on that context,
 * tagged with its number.
 */
#include "mpir/pt2pt/internal.h"

#include <stdlib.h>

typedef struct Transfer Transfer;

typedef struct {
    uint64_t context;
    uint64_t parts, part_bytes;
} Terms;

/* Outlives its transfer if need be, so that later ones still pair up in order. */
typedef struct {
    MPID_Request message;
    Terms terms;
    Transfer *receiver;
} Offer;

typedef struct {
    MPID_Request message;
    MPIU_Layout slice; /* the transfer's layout, from `offset` on */
    size_t offset;
    Transfer *transfer;
    bool started;
} Part;

struct Transfer {
    MPIR_Request *request;
    MPIU_Buffer buffer;
    int partitions; /* as this end's user counts them */
    int rank, tag;  /* of the other end */
    Terms terms;
    Offer *awaited_offer;
    MPID_Task poster;
    Part *parts;
    size_t unfinished;
};

static void pack_slice(const MPIU_Layout *slice, const void *base [[maybe_unused]], size_t offset,
                       size_t bytes, void *packed)
{
    const Part *part = MPIU_CONTAINER(slice, Part, slice);
    MPIU_buffer_read(&part->transfer->buffer, part->offset + offset, bytes, packed);
}

static void unpack_slice(const MPIU_Layout *slice, void *base [[maybe_unused]], size_t offset,
                         size_t bytes, const void *packed)
{
    const Part *part = MPIU_CONTAINER(slice, Part, slice);
    MPIU_buffer_write(&part->transfer->buffer, part->offset + offset, bytes, packed);
}

static void finish_one(Transfer *transfer)
{
    if (--transfer->unfinished == 0)
        MPIR_Request_complete(transfer->request, MPI_SUCCESS);
}

static void part_is_done(MPID_Request *message)
{
    finish_one(MPIU_CONTAINER(message, Part, message)->transfer);
}

static void start_part(Transfer *transfer, size_t number)
{
    const MPIU_Buffer *whole = &transfer->buffer;
    size_t offset = (size_t)MPIU_MIN(number * transfer->terms.part_bytes, whole->bytes);
    size_t bytes = (size_t)MPIU_MIN(transfer->terms.part_bytes, whole->bytes - offset);
    Part *part = &transfer->parts[number];
    *part = (Part){{.on_done = part_is_done}, {pack_slice, unpack_slice}, offset, transfer, true};

    MPIU_Buffer buffer = whole->layout ? (MPIU_Buffer){NULL, bytes, &part->slice}
                                       : MPIU_contiguous(whole->base + offset, bytes);
    MPID_Envelope envelope = {transfer->terms.context, 0, (int)number};
    if (transfer->request->is_receive)
        MPID_recv_start(&part->message, envelope, buffer);
    else if (transfer->rank == MPI_PROC_NULL)
        MPID_complete(&part->message);
    else
        MPID_send_start(&part->message, MPIR_Comm_peer(transfer->request->comm, transfer->rank),
                        envelope, &buffer, false);
}

/* Begins a round, once the terms are known. */
static int start_round(Transfer *transfer)
{
    size_t parts = (size_t)transfer->terms.parts;
    if (!transfer->parts && !(transfer->parts = calloc(parts + 1, sizeof(Part))))
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for %zu partitions", parts);

    transfer->unfinished = parts + 1;
    for (size_t number = 0; number < parts; number++) {
        transfer->parts[number].started = false;
        if (transfer->request->is_receive)
            start_part(transfer, number);
    }
    finish_one(transfer);
    return MPI_SUCCESS;
}

static void start_late(MPID_Task *poster)
{
    Transfer *transfer = MPIU_CONTAINER(poster, Transfer, poster);
    int err = start_round(transfer);
    if (err)
        MPIR_Request_complete(transfer->request, err);
}

static void offer_is_done(MPID_Request *message)
{
    Offer *offer = MPIU_CONTAINER(message, Offer, message);
    Transfer *transfer = offer->receiver;
    if (transfer) {
        transfer->terms = offer->terms;
        transfer->awaited_offer = NULL;
        if (!transfer->request->inactive)
            MPID_defer(&transfer->poster);
    }
    free(offer);
}

static int start(MPIR_Request *request)
{
    Transfer *transfer = request->state;
    return transfer->awaited_offer ? MPI_SUCCESS : start_round(transfer);
}

static int report(MPIR_Request *request, MPI_Status *status)
{
    const Transfer *transfer = request->state;
    if (request->error || !request->is_receive) {
        MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        return request->error;
    }
    MPID_Status whole = {transfer->rank,
                         transfer->rank == MPI_PROC_NULL ? MPI_ANY_TAG : transfer->tag,
                         (size_t)(transfer->terms.parts * transfer->terms.part_bytes)};
    return MPIR_report_received(whole, transfer->buffer.bytes, status);
}

static int destroy(MPIR_Request *request)
{
    Transfer *transfer = request->state;
    if (transfer->awaited_offer)
        transfer->awaited_offer->receiver = NULL;
    free(transfer->parts);
    return request_free_state(request);
}

static const MPIR_Request_ops partitioned_ops = {start, NULL, report, destroy};

static int pair_up(Transfer *transfer, MPIR_Comm *comm)
{
    Offer *offer = malloc(sizeof *offer);
    if (!offer)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a partitioned request");
    *offer = (Offer){.message.on_done = offer_is_done, .terms = transfer->terms};

    MPIU_Buffer terms = MPIU_contiguous(&offer->terms, sizeof offer->terms);
    MPID_Envelope envelope = {comm->context + MPIR_CONTEXT_PARTITIONED, comm->rank, transfer->tag};
    if (transfer->request->is_receive) {
        offer->receiver = transfer;
        transfer->awaited_offer = offer;
        envelope.source = transfer->rank;
        MPID_recv_start(&offer->message, envelope, terms);
    } else {
        MPID_send_start(&offer->message, MPIR_Comm_peer(comm, transfer->rank), envelope, &terms,
                        false);
    }
    return MPI_SUCCESS;
}

static int create(MPIR_SEND_PARAMETERS, int partitions, bool is_receive, MPIR_Request **out)
{
    MPI_Count elements;
    ptrdiff_t bytes;
    if (ckd_mul(&elements, count, partitions) || ckd_mul(&bytes, elements, type->size))
        return MPIR_Error(MPI_ERR_COUNT, "count is %lld, too many for each of %d partitions", count,
                          partitions);

    MPIR_Request *request;
    MPIR_TRY(request_create_with_state(comm, &partitioned_ops, sizeof(Transfer), &request));
    request->is_receive = is_receive;
    request->type = type;
    MPIR_Datatype_hold(type);
    Transfer *transfer = request->state;
    *transfer = (Transfer){request, MPIR_buffer(buf, elements, type), partitions, dest,
                           tag,     .poster.run = start_late};
    if (!is_receive)
        transfer->terms = (Terms){MPID_context_mint(), partitions, count * type->size};

    int err = dest == MPI_PROC_NULL ? MPI_SUCCESS : pair_up(transfer, comm);
    if (err)
        request_destroy(request);
    else
        *out = request;
    return err;
}

int MPIR_Psend_init(const void *buf, int partitions, MPI_Count count, MPIR_Datatype *type, int dest,
                    int tag, MPIR_Comm *comm, MPIR_Info *info [[maybe_unused]],
                    MPIR_Request **request)
{
    return create(buf, count, type, dest, tag, comm, partitions, false, request);
}

int MPIR_Precv_init(void *buf, int partitions, MPI_Count count, MPIR_Datatype *type, int source,
                    int tag, MPIR_Comm *comm, MPIR_Info *info [[maybe_unused]],
                    MPIR_Request **request)
{
    return create(buf, count, type, source, tag, comm, partitions, true, request);
}

static int find_partition(MPI_Request handle, bool is_receive, int partition, Transfer **out)
{
    MPIR_Request *request;
    MPIR_TRY(request_find(handle, &request));
    if (request->ops != &partitioned_ops || request->is_receive != is_receive)
        return request_blame(request->comm,
                             MPIR_Error(MPI_ERR_REQUEST, "request %#x is not a partitioned %s",
                                        handle, is_receive ? "receive" : "send"));
    Transfer *transfer = request->state;
    if (partition < 0 || partition >= transfer->partitions)
        return request_blame(request->comm,
                             MPIR_Error(MPI_ERR_ARG, "partition is %d, but the request has %d",
                                        partition, transfer->partitions));
    *out = transfer;
    return MPI_SUCCESS;
}

int MPIR_Pready(int partition, MPI_Request handle)
{
    Transfer *transfer;
    MPIR_TRY(find_partition(handle, false, partition, &transfer));
    MPIR_Request *request = transfer->request;
    if (request->inactive || transfer->parts[partition].started)
        return request_blame(request->comm,
                             MPIR_Error(MPI_ERR_REQUEST, "partition %d of request %#x is %s",
                                        partition, handle,
                                        request->inactive ? "not started" : "ready already"));
    start_part(transfer, (size_t)partition);
    return MPI_SUCCESS;
}

int MPIR_Pready_range(int low, int high, MPI_Request handle)
{
    Transfer *transfer;
    MPIR_TRY(find_partition(handle, false, high, &transfer));
    if (low > high)
        return request_blame(
            transfer->request->comm,
            MPIR_Error(MPI_ERR_ARG, "partition_low is %d, above partition_high, %d", low, high));
    for (int partition = low; partition <= high; partition++)
        MPIR_TRY(MPIR_Pready(partition, handle));
    return MPI_SUCCESS;
}

int MPIR_Pready_list(int length, const int partitions[], MPI_Request handle)
{
    for (int i = 0; i < length; i++)
        MPIR_TRY(MPIR_Pready(partitions[i], handle));
    return MPI_SUCCESS;
}

/* Whether all the sender's parts that overlap one of the receiver's partitions are in. */
static bool has_arrived(const Transfer *transfer, int partition)
{
    if (transfer->request->device.done)
        return true;
    if (!transfer->parts || !transfer->terms.part_bytes)
        return false;
    uint64_t bytes = transfer->buffer.bytes / (size_t)transfer->partitions;
    uint64_t end = ((uint64_t)partition + 1) * bytes;
    for (uint64_t number = (end - bytes) / transfer->terms.part_bytes;
         number < transfer->terms.parts && number * transfer->terms.part_bytes < end; number++)
        if (!transfer->parts[number].message.done)
            return false;
    return true;
}

int MPIR_Parrived(MPI_Request handle, int partition, int *flag)
{
    if (handle == MPI_REQUEST_NULL) {
        *flag = true;
        return MPI_SUCCESS;
    }
    Transfer *transfer;
    MPIR_TRY(find_partition(handle, true, partition, &transfer));
    if (!has_arrived(transfer, partition) && !MPID_poll())
        MPID_poll_missed();
    *flag = has_arrived(transfer, partition);
    return MPI_SUCCESS;
}

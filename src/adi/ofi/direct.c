/* direct.c - large messages, from buffer to buffer as one tagged transfer.
 *
 * The receive is always posted before the sender is cleared: providers handle unexpected tagged
 * messages badly. The tag is the receive's ticket, with some bits of the job's key above it.
 */
#include "adi/memory.h"
#include "adi/ofi/endpoint.h"
#include "adi/ticket.h"

#include <rdma/fi_tagged.h>

enum {
    MOST_DIRECT_BYTES = 1 << 30 /* providers are seldom tested with more */
};

typedef struct {
    Ofi_operation operation;
    MPID_Request *request;
} Transfer;

bool ofi_fits_direct(const MPIU_Buffer *buffer)
{
    return !buffer->layout && buffer->bytes > ofi_most_data && buffer->bytes <= MOST_DIRECT_BYTES &&
           buffer->bytes <= ofi.info->ep_attr->max_msg_size;
}

static uint64_t tag_of(const MPID_Request *request)
{
    return (ofi.job_key & 0xfff) << 32 | request->recv_ticket;
}

static Transfer *transfer_new(MPID_Request *request, void (*finish)(Ofi_operation *, size_t, int))
{
    Transfer *transfer = MPID_allocate(sizeof *transfer, "a direct transfer");
    transfer->operation.finish = finish;
    transfer->request = request;
    endpoint_register(&transfer->operation, request->buffer.base, request->bytes);
    return transfer;
}

static void transfer_free(Transfer *transfer)
{
    endpoint_deregister(&transfer->operation);
    free(transfer);
}

static void has_finished(Ofi_operation *operation, size_t bytes MPIU_UNUSED, int failure)
{
    Transfer *transfer = MPIU_CONTAINER(operation, Transfer, operation);
    MPID_Request *request = transfer->request;
    transfer_free(transfer);
    if (failure)
        endpoint_lost(request->peer, failure);
    MPID_complete(request);
}

static void has_arrived(Ofi_operation *operation, size_t bytes, int failure)
{
    const MPID_Request *receive = MPIU_CONTAINER(operation, Transfer, operation)->request;
    ticket_redeem(receive->recv_ticket);
    has_finished(operation, bytes, failure || bytes == receive->bytes ? failure : FI_ETRUNC);
}

bool ofi_recv_direct(MPID_Request *receive)
{
    Transfer *transfer = transfer_new(receive, has_arrived);
    if (fi_trecv(ofi.ep, receive->buffer.base, receive->bytes, transfer->operation.descriptor,
                 FI_ADDR_UNSPEC, tag_of(receive), 0, &transfer->operation) == 0)
        return true;
    transfer_free(transfer);
    return false;
}

bool ofi_send_direct(MPID_Request *send)
{
    Transfer *transfer = transfer_new(send, has_finished);
    if (endpoint_took(send->peer, fi_tsend(ofi.ep, send->buffer.base, send->bytes,
                                           transfer->operation.descriptor, send->peer->ofi.address,
                                           tag_of(send), &transfer->operation)))
        return true;
    transfer_free(transfer);
    return false;
}

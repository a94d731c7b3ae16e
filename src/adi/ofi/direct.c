/* direct.c - large messages, from buffer to buffer as tagged transfers.
 *
 * The receives are always posted before the sender is cleared: providers handle unexpected tagged
 * messages badly. A tag holds the receive's ticket, the piece, and as much of the link's key as
 * fits.
 */
#include "adi/guest.h"
#include "adi/memory.h"
#include "adi/ofi/endpoint.h"
#include "adi/ticket.h"

#include <rdma/fi_tagged.h>

enum {
    MOST_DIRECT_BYTES = 1 << 30, /* providers are seldom tested with more */
    MOST_PIECES = 64,
    STREAM_PIECE = 256 << 10
};

typedef struct {
    Ofi_operation operation;
    MPID_Request *request;
    size_t bytes;
} Piece;

static size_t posted_receives, live_pieces;

bool ofi_has_direct_transfers(void)
{
    return live_pieces;
}

bool ofi_fits_direct(const MPIU_Buffer *buffer)
{
    return !buffer->layout && buffer->bytes > ofi_most_data && buffer->bytes <= MOST_DIRECT_BYTES &&
           buffer->bytes <= ofi.info->ep_attr->max_msg_size;
}

/* TCP moves several shorter writes faster than one long one. */
static size_t piece_bytes(const MPID_Request *request)
{
    const size_t page = 4096;
    size_t pieces = ofi.is_stream ? request->bytes / STREAM_PIECE : 1;
    pieces = MPIU_MIN(MPIU_MAX(pieces, 1), MOST_PIECES);
    return MPIU_ROUND_UP(request->bytes / pieces + 1, page);
}

static uint64_t next_tag(const MPID_Request *request)
{
    uint64_t piece = request->moved / piece_bytes(request);
    uint64_t tag = (endpoint_key(request->peer) * MOST_PIECES + piece) << 32 | request->recv_ticket;
    /* The format's leading zeros are the bits that the provider keeps for itself. */
    uint64_t format = ofi.info->ep_attr->mem_tag_format;
    return format ? tag & UINT64_MAX >> __builtin_clzll(format) : tag;
}

static Piece *next_piece(MPID_Request *request, uint64_t access,
                         void (*finish)(Ofi_operation *, size_t, int))
{
    Piece *piece = MPID_allocate(sizeof *piece, "a direct transfer");
    piece->operation.finish = finish;
    piece->request = request;
    request->peer->ofi.pieces++;
    piece->bytes = MPIU_MIN(piece_bytes(request), request->bytes - request->moved);
    endpoint_register(&piece->operation, request->buffer.base + request->moved, piece->bytes,
                      access);
    live_pieces++;
    return piece;
}

static void piece_free(Piece *piece)
{
    Ofi_link *link = &piece->request->peer->ofi;
    if (--link->pieces == 0 && link->is_parting)
        guests_review();
    endpoint_deregister(&piece->operation);
    free(piece);
    live_pieces--;
}

static void has_finished(Ofi_operation *operation, size_t bytes [[maybe_unused]], int failure)
{
    Piece *piece = MPIU_CONTAINER(operation, Piece, operation);
    MPID_Request *request = piece->request;
    if (failure)
        endpoint_lost(request->peer, failure);
    request->unfinished -= piece->bytes;
    piece_free(piece);
    if (!request->unfinished)
        MPID_complete(request);
}

static void has_arrived(Ofi_operation *operation, size_t bytes, int failure)
{
    const Piece *piece = MPIU_CONTAINER(operation, Piece, operation);
    posted_receives--;
    if (piece->request->unfinished == piece->bytes)
        ticket_redeem(piece->request->recv_ticket);
    has_finished(operation, bytes, failure || bytes == piece->bytes ? failure : FI_ETRUNC);
}

bool ofi_recv_direct(MPID_Request *receive)
{
    size_t pieces = receive->bytes / piece_bytes(receive) + 1;
    if (posted_receives + pieces + OFI_RECEIVING_FRAMES > ofi.info->rx_attr->size)
        return false;

    receive->unfinished = receive->bytes;
    for (receive->moved = 0; receive->moved < receive->bytes; posted_receives++) {
        Piece *piece = next_piece(receive, FI_RECV, has_arrived);
        ssize_t result = fi_trecv(ofi.ep, receive->buffer.base + receive->moved, piece->bytes,
                                  piece->operation.descriptor, FI_ADDR_UNSPEC, next_tag(receive), 0,
                                  &piece->operation);
        if (result && receive->moved)
            MPIR_fatal("the fabric refuses a receive: %s", ofi_library.strerror((int)-result));
        if (result) {
            piece_free(piece);
            return false;
        }
        receive->moved += piece->bytes;
    }
    return true;
}

bool ofi_send_direct(MPID_Request *send)
{
    if (!send->moved)
        send->unfinished = send->bytes;
    while (send->moved < send->bytes) {
        Piece *piece = next_piece(send, FI_SEND, has_finished);
        ssize_t result = fi_tsend(ofi.ep, send->buffer.base + send->moved, piece->bytes,
                                  piece->operation.descriptor, send->peer->ofi.address,
                                  next_tag(send), &piece->operation);
        if (!endpoint_took(send->peer, result)) {
            piece_free(piece);
            return false;
        }
        send->moved += piece->bytes;
    }
    return true;
}

/* recv.c - bringing messages and receives together, and storing the data that follows. */
#include "adi/recv.h"

#include "adi/adi.h"
#include "adi/guest.h"
#include "adi/haul.h"
#include "adi/memory.h"
#include "adi/sim/simulation.h"
#include "adi/ticket.h"
#include "pmi/pmi.h"

/* Records of two sizes are kept for reuse. A burst of short messages outruns malloc's own cache,
 * and the memory of long ones it would give back to the kernel and fault in again each time. */
typedef struct {
    size_t data_bytes;
    int room; /* for more */
    MPID_Link *first;
} Spares;

static Spares short_spares = {MPIU_SHORT_COPY, 4096, NULL}, long_spares = {256 << 10, 16, NULL};

MPIU_INLINE Spares *spares_for(size_t data_bytes)
{
    if (data_bytes <= short_spares.data_bytes)
        return &short_spares;
    bool is_long = data_bytes >= long_spares.data_bytes / 4 && data_bytes <= long_spares.data_bytes;
    return is_long ? &long_spares : NULL;
}

static MPID_Message *message_new(size_t data_bytes)
{
    Spares *spares = spares_for(data_bytes);
    if (!spares || !spares->first)
        return MPID_allocate(sizeof(MPID_Message) + (spares ? spares->data_bytes : data_bytes),
                             "an unexpected message");
    MPID_Link *link = spares->first;
    spares->first = link->next;
    spares->room++;
    return MPIU_CONTAINER(link, MPID_Message, link);
}

MPIU_INLINE void message_free(MPID_Message *message)
{
    if (message->is_eager)
        recv_owe_credit(message->peer, message->bytes);
    Spares *spares = spares_for(message->is_eager ? message->bytes : 0);
    if (!spares || !spares->room) {
        free(message);
        return;
    }
    message->link.next = spares->first;
    spares->first = &message->link;
    spares->room--;
}

void recv_repay(MPID_Peer *peer)
{
    send_control(peer, (MPID_Control){MPID_PACKET_CREDIT, .bytes = (size_t)peer->owed});
    peer->owed = 0;
}

void recv_unexpected(MPID_Peer *peer, const MPID_Packet *packet, const char *data)
{
    bool is_short = packet->kind == MPID_PACKET_SHORT;
    bool is_eager = packet->kind != MPID_PACKET_REQUEST;
    size_t bytes = is_short ? packet->length : (size_t)packet->bytes;

    MPID_Message *message = message_new(is_eager ? bytes : 0);
    message->envelope = packet->envelope;
    message->peer = peer;
    message->bytes = bytes;
    message->send_ticket = is_short ? 0 : packet->send_ticket;
    message->is_eager = is_eager;
    message->direct = !is_eager && packet->direct;
    message->address = is_eager ? 0 : packet->address;
    MPIU_copy(message->data, data, packet->length);
    if (is_eager && packet->length < bytes) {
        peer->filling_message = message;
        peer->filled = packet->length;
    }
    match_add_message(message);
}

/* Stores the next part of the message that a peer is sending to a receive. */
MPIU_INLINE void fill_receive(MPID_Peer *peer, MPID_Request *receive, size_t offset, size_t length,
                              const char *data)
{
    receive->stage = MPID_STAGE_MOVING;
    if (unlikely(receive->bytes >= MPIU_BEYOND_CACHES) && !receive->buffer.layout &&
        receive->bytes <= receive->buffer.bytes)
        MPIU_copy_uncached(receive->buffer.base + offset, data, length);
    else
        recv_store(&receive->buffer, offset, length, data);
    if (offset + length == receive->bytes) {
        if (peer->filling_receive == receive)
            peer->filling_receive = NULL;
        MPID_complete(receive);
    } else {
        peer->filling_receive = receive;
        peer->filled = offset + length;
    }
}

static void take_more(MPID_Peer *peer, size_t length, const char *data)
{
    MPID_Message *message = peer->filling_message;
    if (!message) {
        fill_receive(peer, peer->filling_receive, peer->filled, length, data);
        return;
    }
    memcpy(message->data + peer->filled, data, length);
    peer->filled += length;
    if (peer->filled == message->bytes)
        peer->filling_message = NULL;
}

void recv_clear_sender(MPID_Request *receive, uint32_t send_ticket, bool may_be_direct)
{
    MPIU_Buffer used = {receive->buffer.base, receive->bytes, receive->buffer.layout};
    receive->recv_ticket = ticket_issue(receive);
    bool direct = may_be_direct && receive->bytes <= receive->buffer.bytes &&
                  ofi_fits_direct(&used) && ofi_recv_direct(receive);
    if (!direct)
        receive->stage = MPID_STAGE_CLEARED;
    send_control(receive->peer, (MPID_Control){MPID_PACKET_CLEAR, send_ticket, receive->recv_ticket,
                                               .direct = direct});
}

/* Starts a receive on the message that `head` describes, of which `arrived` bytes are at hand. */
MPIU_INLINE void accept(MPID_Request *receive, const MPID_Message *head, size_t arrived,
                        const char *data)
{
    MPID_Peer *peer = head->peer;
    receive->stage = MPID_STAGE_MOVING;
    receive->envelope = head->envelope;
    receive->bytes = head->bytes;
    receive->peer = peer;

    if (head->is_eager) {
        if (head->send_ticket)
            send_control(peer,
                         (MPID_Control){MPID_PACKET_MATCHED, .send_ticket = head->send_ticket});
        fill_receive(peer, receive, 0, arrived, data);
    } else if (unlikely(MPID_simulated)) {
        simulation_accept(receive, head->send_ticket);
    } else if (peer->index == MPIU_job.rank) {
        send_to_self(head->send_ticket, receive);
    } else if (!haul_begin(receive, head->send_ticket, head->address)) {
        recv_clear_sender(receive, head->send_ticket, head->direct);
    }
}

static void take_envelope(MPID_Peer *peer, const MPID_Packet *packet, const char *data)
{
    MPID_Request *receive = match_take_receive(packet->envelope);
    if (!receive) {
        recv_unexpected(peer, packet, data);
        return;
    }
    MPID_Message head = {.envelope = packet->envelope,
                         .peer = peer,
                         .bytes = (size_t)packet->bytes,
                         .address = packet->address,
                         .send_ticket = packet->send_ticket,
                         .is_eager = packet->kind == MPID_PACKET_EAGER,
                         .direct = packet->direct};
    accept(receive, &head, packet->length, data);
    if (head.is_eager)
        recv_owe_credit(peer, head.bytes);
}

/* Tells the sender of a message with a ticket that it will never be received. */
static void refuse(MPID_Message *message)
{
    match_remove_message(message);
    if (MPID_simulated)
        simulation_refuse(message->send_ticket);
    else
        send_control(message->peer,
                     (MPID_Control){MPID_PACKET_CANCELLED, .send_ticket = message->send_ticket});
    message_free(message);
}

void recv_forget(const MPID_Peer *peer, uint32_t send_ticket)
{
    MPID_Message *message = match_find_ticket(peer, send_ticket);
    if (message) {
        match_remove_message(message);
        message_free(message);
    }
}

void recv_packet(MPID_Peer *peer, const MPID_Packet *packet, const char *data)
{
    MPID_Message *message;
    switch (packet->kind) {
    case MPID_PACKET_EAGER:
    case MPID_PACKET_REQUEST:
        take_envelope(peer, packet, data);
        break;
    case MPID_PACKET_DATA:
        fill_receive(peer, ticket_redeem(packet->recv_ticket), 0, packet->length, data);
        break;
    case MPID_PACKET_MORE:
        take_more(peer, packet->length, data);
        break;
    case MPID_PACKET_CANCEL:
        message = match_find_ticket(peer, packet->send_ticket);
        if (message)
            refuse(message);
        break;
    case MPID_PACKET_HELP:
    case MPID_PACKET_HELPED:
        haul_take_packet(peer, packet);
        break;
    case MPID_PACKET_BYE:
        guest_take_bye(peer);
        break;
    case MPID_PACKET_CALL:
        recv_call(peer, packet, data);
        break;
    default:
        send_take_reply(peer, packet);
    }
}

MPIU_INLINE void take_message(MPID_Request *receive, MPID_Message *message)
{
    MPID_Peer *peer = message->peer;
    size_t arrived = message->bytes;
    if (unlikely(peer->filling_message == message)) {
        peer->filling_message = NULL;
        arrived = peer->filled;
    }
    accept(receive, message, arrived, message->data);
    message_free(message);
}

void recv_match_or_post(MPID_Request *receive)
{
    if (unlikely(receive->buffer.bytes >= MPID_helper.start_at)) {
        if (MPID_simulated)
            simulation_note_post(receive);
        else
            MPID_helper_start();
    }
    MPID_Message *message = match_find_message(receive->envelope, true);
    if (message)
        take_message(receive, message);
    else
        match_post(receive);
}

MPID_Message *MPID_probe(MPID_Envelope pattern, MPID_Status *status)
{
    MPID_Message *message = match_has_messages() ? match_find_message(pattern, false) : NULL;
    if (message)
        *status = (MPID_Status){message->envelope.source, message->envelope.tag, message->bytes};
    return message;
}

void MPID_claim(MPID_Message *message)
{
    if (unlikely(MPID_simulated))
        simulation_claim(message->send_ticket);
    match_remove_message(message);
}

void MPID_recv_claimed(MPID_Request *request, MPID_Message *message, const MPIU_Buffer *buffer)
{
    request->done = request->cancelled = false;
    request->buffer = *buffer;
    take_message(request, message);
}

void MPID_cancel(MPID_Request *request)
{
    if (!request->done)
        MPID_catch_up();
    if (request->done)
        return;
    if (request->stage == MPID_STAGE_POSTED || request->stage == MPID_STAGE_INDEXED) {
        match_unpost(request);
        request->cancelled = true;
        MPID_complete(request);
    } else if (request->stage == MPID_STAGE_UNSENT || request->stage == MPID_STAGE_AWAITING) {
        (MPID_simulated ? simulation_cancel : send_cancel)(request);
    }
    MPID_wake_threads();
}

void MPID_context_retire(uint64_t context)
{
    MPID_Envelope everything = {context, MPI_ANY_SOURCE, MPI_ANY_TAG};
    MPID_Message *message;
    while (match_has_messages() && (message = match_find_message(everything, false))) {
        if (message->send_ticket) {
            refuse(message);
        } else {
            /* Into an empty buffer, since part of the message may still be on its way. */
            match_remove_message(message);
            take_message(MPID_request_detached("dropping a message"), message);
        }
    }
}

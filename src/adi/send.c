/* send.c - choosing a protocol for each message, and feeding packets to the transport.
 *
 * Invariant: messages to a peer leave in the order of its backlog. Only control packets overtake.
 */
#include "adi/send.h"

#include "adi/adi.h"
#include "adi/memory.h"
#include "adi/ticket.h"

MPID_Link MPID_backlogged = MPID_EMPTY_LIST(MPID_backlogged);

/* Several packets let the receiver copy out while the sender copies in, but each has its cost. */
static uint32_t data_per_packet(size_t message_bytes)
{
    const size_t least = 16 << 10;
    size_t third = MPIU_ROUND_UP(message_bytes / 3, (size_t)4096);
    return (uint32_t)MPIU_MIN(MPIU_MAX(third, least), RING_MAX_DATA);
}

static bool is_one_packet(size_t bytes)
{
    return bytes <= data_per_packet(bytes);
}

static bool may_be_eager(const MPID_Peer *peer, size_t bytes)
{
    return bytes < MPID_flow.eager_limit && peer->credit >= MPID_credit_cost(bytes);
}

static void send_data(MPID_Peer *peer, const MPID_Room *room, MPID_Control header,
                      MPID_Envelope envelope, const MPIU_Buffer *buffer, size_t offset,
                      uint32_t length)
{
    /* Data first: the receiver is polling the packet's line, and would take it away meanwhile. */
    if (length)
        shm_fill(room, buffer, offset, length);
    MPID_Packet *packet = room->packet;
    packet->kind = header.kind;
    packet->length = length;
    packet->envelope = envelope;
    packet->bytes = header.bytes;
    packet->send_ticket = header.send_ticket;
    packet->recv_ticket = header.recv_ticket;
    shm_publish_data(&peer->shm, room, length);
}

static bool carries_data(MPID_Packet_kind kind)
{
    return kind == MPID_PACKET_EAGER || kind == MPID_PACKET_DATA || kind == MPID_PACKET_MORE;
}

static void backlog_append(MPID_Peer *peer, MPID_Request *request)
{
    if (list_is_empty(&peer->backlog))
        list_append(&MPID_backlogged, &peer->backlogged);
    list_append(&peer->backlog, &request->link);
}

static void backlog_remove(MPID_Peer *peer, MPID_Request *request)
{
    list_remove(&request->link);
    if (list_is_empty(&peer->backlog))
        list_remove(&peer->backlogged);
}

/* Sends the next packet of the backlog's first request. Gives the room it took, or 0. */
static size_t send_next_packet(MPID_Peer *peer)
{
    MPID_Request *request = request_of(peer->backlog.next);
    MPID_Control header = {request->next_packet, request->send_ticket, request->recv_ticket,
                           request->bytes};
    size_t left = carries_data(header.kind) ? request->bytes - request->moved : 0;
    uint32_t length = (uint32_t)MPIU_MIN(left, data_per_packet(request->bytes));
    bool is_short =
        header.kind == MPID_PACKET_EAGER && !header.send_ticket && length <= MPIU_SHORT_COPY;
    MPID_Room room;
    if (!shm_reserve(&peer->shm, is_short ? 0 : length, &room))
        return 0;
    if (is_short)
        send_short(peer, &room, request->envelope, &request->buffer);
    else
        send_data(peer, &room, header, request->envelope, &request->buffer, request->moved, length);

    bool needs_answer = request->stage == MPID_STAGE_UNSENT && request->send_ticket;
    request->stage = needs_answer ? MPID_STAGE_AWAITING : MPID_STAGE_MOVING;
    request->moved += length;
    request->next_packet = MPID_PACKET_MORE;
    if (length == left) {
        backlog_remove(peer, request);
        if (!needs_answer)
            MPID_complete(request);
    }
    return sizeof(MPID_Packet) + length;
}

/* Stops after a ring's worth even if the peer keeps up, so that other peers get their turn. */
static bool send_backlog(MPID_Peer *peer)
{
    size_t sent = 0, taken;
    while (sent < RING_DATA_BYTES && !list_is_empty(&peer->backlog) &&
           (taken = send_next_packet(peer)))
        sent += taken;
    return sent;
}

bool send_backlogs(void)
{
    bool sent = false;
    for (MPID_Link *link = MPID_backlogged.next, *next; link != &MPID_backlogged; link = next) {
        next = link->next;
        sent |= send_backlog(MPIU_CONTAINER(link, MPID_Peer, backlogged));
    }
    return sent;
}

MPIU_INLINE bool clear_backlog(MPID_Peer *peer)
{
    if (unlikely(!list_is_empty(&peer->backlog)) && send_backlog(peer))
        MPID_wake_threads();
    return list_is_empty(&peer->backlog);
}

bool send_whole(int peer_index, MPID_Envelope envelope, const MPIU_Buffer *buffer)
{
    MPID_Peer *peer = MPID_peer(peer_index);
    size_t bytes = buffer->bytes;
    bool is_short = bytes <= MPIU_SHORT_COPY;
    MPID_Room room;
    if (!is_one_packet(bytes) || !may_be_eager(peer, bytes) || !clear_backlog(peer) ||
        !shm_reserve(&peer->shm, is_short ? 0 : (uint32_t)bytes, &room))
        return false;

    peer->credit -= MPID_credit_cost(bytes);
    if (is_short)
        send_short(peer, &room, envelope, buffer);
    else
        send_data(peer, &room, (MPID_Control){MPID_PACKET_EAGER, .bytes = bytes}, envelope, buffer,
                  0, (uint32_t)bytes);
    return true;
}

void MPID_send_start(MPID_Request *request, int peer_index, MPID_Envelope envelope,
                     const MPIU_Buffer *buffer, bool synchronous)
{
    MPID_Peer *peer = MPID_peer(peer_index);
    size_t bytes = buffer->bytes;
    request->done = request->cancelled = false;
    request->stage = MPID_STAGE_UNSENT;
    request->send_ticket = request->recv_ticket = 0;
    request->envelope = envelope;
    request->buffer = *buffer;
    request->bytes = bytes;
    request->moved = 0;
    request->peer = peer;

    /* A process that only sends would never see the credit that has come back. */
    if (unlikely(bytes < MPID_flow.eager_limit && peer->credit < MPID_credit_cost(bytes)))
        MPID_take_packets();

    /* A message that wants an answer is always one packet, so the answer cannot overtake it. */
    bool eager = may_be_eager(peer, bytes) && (!synchronous || is_one_packet(bytes));
    request->next_packet = eager ? MPID_PACKET_EAGER : MPID_PACKET_REQUEST;
    if (eager)
        peer->credit -= MPID_credit_cost(bytes);
    if (synchronous || !eager)
        request->send_ticket = ticket_issue(request);

    bool was_idle = list_is_empty(&peer->backlog);
    backlog_append(peer, request);
    if (was_idle)
        send_backlog(peer);
}

void send_and_wait(int peer_index, MPID_Envelope envelope, const MPIU_Buffer *buffer,
                   bool synchronous)
{
    MPID_Request request;
    request.on_done = NULL;
    MPID_send_start(&request, peer_index, envelope, buffer, synchronous);
    MPID_wait(&request);
}

static void free_request(MPID_Request *request)
{
    free(request);
}

MPID_Request *MPID_request_detached(const char *purpose)
{
    MPID_Request *request = MPID_allocate_zeroed(sizeof *request, purpose);
    request->on_done = free_request;
    return request;
}

void send_control(MPID_Peer *peer, MPID_Control control)
{
    MPID_Room room;
    if (shm_reserve(&peer->shm, 0, &room)) {
        send_data(peer, &room, control, (MPID_Envelope){0}, NULL, 0, 0);
        return;
    }
    MPID_Request *request = MPID_request_detached("a reply to a peer");
    request->stage = MPID_STAGE_MOVING;
    request->next_packet = control.kind;
    request->send_ticket = control.send_ticket;
    request->recv_ticket = control.recv_ticket;
    request->bytes = control.bytes;
    backlog_append(peer, request);
}

static bool owes_answer(void)
{
    for (MPID_Link *each = MPID_backlogged.next; each != &MPID_backlogged; each = each->next) {
        MPID_Link *backlog = &MPIU_CONTAINER(each, MPID_Peer, backlogged)->backlog;
        for (MPID_Link *link = backlog->next; link != backlog; link = link->next)
            if (request_of(link)->next_packet == MPID_PACKET_MATCHED ||
                request_of(link)->next_packet == MPID_PACKET_CANCELLED)
                return true;
    }
    return false;
}

void MPID_send_answers(void)
{
    for (MPID_Waiter waiter = {0}; owes_answer();)
        MPID_wait_turn(&waiter);
}

void send_take_reply(MPID_Peer *peer, const MPID_Packet *packet)
{
    if (packet->kind == MPID_PACKET_CREDIT) {
        peer->credit += (int64_t)packet->bytes;
        return;
    }

    MPID_Request *request = ticket_redeem(packet->send_ticket, peer);
    request->stage = MPID_STAGE_MOVING;
    if (packet->kind == MPID_PACKET_CLEAR) {
        request->next_packet = MPID_PACKET_DATA;
        request->recv_ticket = packet->recv_ticket;
        backlog_append(peer, request);
    } else {
        request->cancelled = packet->kind == MPID_PACKET_CANCELLED;
        MPID_complete(request);
    }
}

void send_to_self(uint32_t send_ticket, MPID_Request *receive)
{
    MPID_Request *send = ticket_redeem(send_ticket, receive->peer);
    MPIU_buffer_copy(&receive->buffer, &send->buffer, MPIU_MIN(send->bytes, receive->buffer.bytes));
    MPID_complete(send);
    MPID_complete(receive);
    MPID_wake_threads();
}

void send_cancel(MPID_Request *request)
{
    MPID_Peer *peer = request->peer;
    if (request->stage == MPID_STAGE_AWAITING) {
        request->stage = MPID_STAGE_MOVING;
        send_control(peer, (MPID_Control){MPID_PACKET_CANCEL, .send_ticket = request->send_ticket});
        return;
    }

    backlog_remove(peer, request);
    if (request->next_packet == MPID_PACKET_EAGER)
        peer->credit += MPID_credit_cost(request->bytes);
    if (request->send_ticket)
        ticket_redeem(request->send_ticket, peer);
    request->cancelled = true;
    MPID_complete(request);
}

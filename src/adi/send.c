/* send.c - choosing a protocol for each message, and feeding packets to the transport.
 *
 * Invariant: messages to a peer leave in the order of its backlog. Only control packets overtake.
 */
#include "adi/send.h"

#include "adi/adi.h"
#include "adi/haul.h"
#include "adi/memory.h"
#include "adi/sim/simulation.h"
#include "adi/ticket.h"
#include "adi/transport.h"

MPID_Link MPID_backlogged = MPID_EMPTY_LIST(MPID_backlogged);

static bool is_one_packet(const MPID_Peer *peer, size_t bytes)
{
    return bytes <= transport_data_per_packet(peer, bytes);
}

static bool may_be_eager(const MPID_Peer *peer, size_t bytes)
{
    return bytes < MPID_flow.eager_limit && peer->credit >= MPID_credit_cost(bytes);
}

/* Sends one packet, with `length` bytes of the buffer from `offset` on. False if there is no room.
 */
MPIU_INLINE bool send_packet(MPID_Peer *peer, MPID_Control header, MPID_Envelope envelope,
                             const MPIU_Buffer *buffer, size_t offset, uint32_t length,
                             bool in_burst)
{
    bool is_short =
        header.kind == MPID_PACKET_EAGER && !header.send_ticket && length <= MPIU_SHORT_COPY;
    uint32_t data_bytes = is_short ? 0 : length;
    MPID_Room room;
    if (!transport_reserve(peer, data_bytes, &room))
        return false;

    if (is_short) {
        write_short(&room, envelope, buffer);
    } else {
        /* Data first: the receiver is polling the packet's line, and would take it meanwhile. */
        if (length)
            transport_fill(peer, &room, buffer, offset, length);
        MPID_Packet *packet = room.packet;
        packet->kind = header.kind;
        packet->length = length;
        packet->envelope = envelope;
        packet->bytes = header.bytes;
        packet->send_ticket = header.send_ticket;
        packet->recv_ticket = header.recv_ticket;
        packet->direct = header.direct;
        packet->address = header.address;
    }
    transport_publish(peer, &room, data_bytes, in_burst);
    return true;
}

static bool carries_data(MPID_Packet_kind kind)
{
    return kind == MPID_PACKET_EAGER || kind == MPID_PACKET_DATA || kind == MPID_PACKET_MORE;
}

void backlog_append(MPID_Peer *peer, MPID_Request *request)
{
    if (list_is_empty(&peer->backlog))
        list_append(&MPID_backlogged, &peer->backlogged);
    list_append(&peer->backlog, &request->link);
}

void backlog_remove(MPID_Peer *peer, MPID_Request *request)
{
    list_remove(&request->link);
    if (list_is_empty(&peer->backlog))
        list_remove(&peer->backlogged);
}

typedef struct {
    MPID_Request request;
    MPID_Call call;
} Waiting_call;

static bool send_call(MPID_Peer *peer, const MPID_Call *call, const MPIU_Buffer *data,
                      bool may_linger)
{
    MPID_Control header = {MPID_PACKET_CALL, call->numbers[0], call->numbers[1],
                           .bytes = call->amount};
    return send_packet(peer, header, call->envelope, data, 0, (uint32_t)data->bytes, may_linger);
}

static MPIU_NOINLINE size_t send_waiting_call(MPID_Peer *peer, MPID_Request *request)
{
    if (!send_call(peer, &MPIU_CONTAINER(request, Waiting_call, request)->call, &request->buffer,
                   false))
        return 0;
    backlog_remove(peer, request);
    MPID_complete(request);
    return sizeof(MPID_Packet) + request->buffer.bytes;
}

static bool is_lent(const MPID_Peer *peer, const MPIU_Buffer *buffer)
{
    return unlikely(peer->is_remote) && ofi_would_borrow(peer, buffer);
}

/* It may complete at once, so it leaves the backlog first. */
static size_t send_lent(MPID_Peer *peer, MPID_Request *request)
{
    MPID_Room room;
    size_t bytes = request->bytes;
    if (!ofi_reserve(peer, (uint32_t)bytes, &room))
        return 0;
    request->stage = MPID_STAGE_MOVING;
    backlog_remove(peer, request);
    ofi_publish_borrowed(request, &room);
    return sizeof(MPID_Packet) + bytes;
}

/* Sends the next packet of the backlog's first request. Gives the room it took, or 0. */
static size_t send_next_packet(MPID_Peer *peer)
{
    MPID_Request *request = request_of(peer->backlog.next);
    MPID_Control header = {request->next_packet, request->send_ticket, request->recv_ticket,
                           request->bytes, .direct = request->direct};
    if (header.kind == MPID_PACKET_REQUEST)
        header.address = haul_offer(peer, &request->buffer);
    if (header.kind == MPID_PACKET_HELP)
        return haul_step(request) ? RING_DATA_BYTES : 0;
    if (header.kind == MPID_PACKET_DATA && header.direct) {
        if (!ofi_send_direct(request))
            return 0;
        backlog_remove(peer, request);
        return sizeof(MPID_Packet);
    }

    if (unlikely(header.kind == MPID_PACKET_CALL))
        return send_waiting_call(peer, request);
    if (header.kind == MPID_PACKET_EAGER && !header.send_ticket && is_lent(peer, &request->buffer))
        return send_lent(peer, request);

    size_t left = carries_data(header.kind) ? request->bytes - request->moved : 0;
    uint32_t length = (uint32_t)MPIU_MIN(left, transport_data_per_packet(peer, request->bytes));
    bool in_burst = header.kind == MPID_PACKET_EAGER && transport_is_in_burst(peer, length);
    if (!send_packet(peer, header, request->envelope, &request->buffer, request->moved, length,
                     in_burst))
        return 0;

    bool needs_answer = request->stage == MPID_STAGE_UNSENT && request->send_ticket;
    request->stage = needs_answer ? MPID_STAGE_AWAITING : MPID_STAGE_MOVING;
    request->moved += length;
    request->next_packet = header.kind == MPID_PACKET_REQUEST ? MPID_PACKET_DATA : MPID_PACKET_MORE;
    if (length == left) {
        backlog_remove(peer, request);
        if (in_burst && !needs_answer)
            ofi_complete_with_burst(request);
        else if (!needs_answer)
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

void send_in_turn(MPID_Peer *peer, MPID_Request *request)
{
    bool was_idle = list_is_empty(&peer->backlog);
    backlog_append(peer, request);
    if (was_idle)
        send_backlog(peer);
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
    if (!is_one_packet(peer, bytes) || !may_be_eager(peer, bytes) || !clear_backlog(peer) ||
        transport_is_in_burst(peer, bytes) || is_lent(peer, buffer) ||
        !send_packet(peer, (MPID_Control){MPID_PACKET_EAGER, .bytes = bytes}, envelope, buffer, 0,
                     (uint32_t)bytes, false))
        return false;
    peer->credit -= MPID_credit_cost(bytes);
    return true;
}

size_t MPID_call_room(int peer_index)
{
    if (unlikely(MPID_simulated))
        return RING_MAX_DATA;
    return transport_data_per_packet(MPID_peer(peer_index), SIZE_MAX);
}

void MPID_call(int peer_index, MPID_Call call, const MPIU_Buffer *data, bool may_linger)
{
    if (unlikely(MPID_simulated)) {
        simulation_call(peer_index, call, data);
        return;
    }
    MPID_Peer *peer = MPID_peer(peer_index);
    if (clear_backlog(peer) && send_call(peer, &call, data, may_linger))
        return;
    Waiting_call waiting = {{.next_packet = MPID_PACKET_CALL, .buffer = *data}, call};
    backlog_append(peer, &waiting.request);
    MPID_expect_answer(peer_index, +1);
    MPID_wait(&waiting.request);
    MPID_expect_answer(peer_index, -1);
}

MPIU_INLINE void start_send(MPID_Request *request, MPID_Peer *peer, MPID_Envelope envelope,
                            const MPIU_Buffer *buffer, bool synchronous)
{
    size_t bytes = buffer->bytes;
    request->done = request->cancelled = false;
    request->stage = MPID_STAGE_UNSENT;
    request->send_ticket = request->recv_ticket = 0;
    request->envelope = envelope;
    request->buffer = *buffer;
    request->bytes = bytes;
    request->moved = 0;
    request->peer = peer;

    /* A message that wants an answer is always one packet, so the answer cannot overtake it. */
    bool eager = may_be_eager(peer, bytes) && (!synchronous || is_one_packet(peer, bytes));
    request->next_packet = eager ? MPID_PACKET_EAGER : MPID_PACKET_REQUEST;
    if (eager)
        peer->credit -= MPID_credit_cost(bytes);
    if (synchronous || !eager)
        request->send_ticket = ticket_issue(request);
    request->direct = !eager && peer->is_remote && ofi_fits_direct(buffer);

    send_in_turn(peer, request);
    if (unlikely(MPID_helper.start_at != SIZE_MAX) && (!eager || !list_is_empty(&peer->backlog)))
        MPID_helper_start();
}

void MPID_send_start(MPID_Request *request, int peer_index, MPID_Envelope envelope,
                     const MPIU_Buffer *buffer, bool synchronous)
{
    MPID_Peer *peer = MPID_peer(peer_index);
    size_t bytes = buffer->bytes;

    /* A process that only sends would never see the credit that has come back. */
    if (unlikely(peer->credit < MPID_credit_cost(bytes))) {
        if (MPID_simulated) {
            MPID_simulated_send(request, peer_index, envelope, buffer,
                                synchronous ? MODEL_ISSEND : MODEL_ISEND, MODEL_NETWORK);
            return;
        }
        if (bytes < MPID_flow.eager_limit)
            MPID_move_packets();
    }
    start_send(request, peer, envelope, buffer, synchronous);
}

void MPID_answer(MPID_Request *request, int peer_index, MPID_Envelope envelope,
                 const MPIU_Buffer *buffer)
{
    if (unlikely(MPID_simulated))
        MPID_simulated_send(request, peer_index, envelope, buffer, MODEL_ISEND, MODEL_NETWORK);
    else
        start_send(request, MPID_peer(peer_index), envelope, buffer, false);
}

void send_and_wait(int peer_index, MPID_Envelope envelope, const MPIU_Buffer *buffer,
                   bool synchronous)
{
    if (!synchronous && send_whole(peer_index, envelope, buffer))
        return;
    MPID_Request request;
    request.on_done = NULL;
    if (unlikely(MPID_simulated))
        MPID_simulated_send(&request, peer_index, envelope, buffer,
                            synchronous ? MODEL_SSEND : MODEL_SEND, MODEL_NETWORK);
    else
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
    const MPIU_Buffer nothing = {0};
    if (send_packet(peer, control, (MPID_Envelope){0}, &nothing, 0, 0, false))
        return;
    if (control.kind == MPID_PACKET_HELP) /* the receiver can do without */
        return;
    MPID_Request *request = MPID_request_detached("a reply to a peer");
    request->stage = MPID_STAGE_MOVING;
    request->next_packet = control.kind;
    request->send_ticket = control.send_ticket;
    request->recv_ticket = control.recv_ticket;
    request->bytes = control.bytes;
    request->direct = control.direct;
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

    MPID_Request *request = ticket_redeem(packet->send_ticket);
    peer->requests_in_row = 0;
    request->stage = MPID_STAGE_MOVING;
    if (packet->kind == MPID_PACKET_CLEAR) {
        request->direct = packet->direct;
        request->recv_ticket = packet->recv_ticket;
        backlog_append(peer, request);
    } else {
        request->cancelled = packet->kind == MPID_PACKET_CANCELLED;
        MPID_complete(request);
    }
}

void send_to_self(uint32_t send_ticket, MPID_Request *receive)
{
    MPID_Request *send = ticket_redeem(send_ticket);
    MPIU_buffer_copy(&receive->buffer, &send->buffer, MPIU_MIN(send->bytes, receive->buffer.bytes));
    MPID_complete(send);
    MPID_complete(receive);
    MPID_wake_threads();
}

void send_cancel(MPID_Request *request)
{
    MPID_Peer *peer = request->peer;
    if (request->stage == MPID_STAGE_AWAITING) {
        request->stage = MPID_STAGE_CANCELLING;
        send_control(peer, (MPID_Control){MPID_PACKET_CANCEL, .send_ticket = request->send_ticket});
        return;
    }

    backlog_remove(peer, request);
    if (request->next_packet == MPID_PACKET_EAGER)
        peer->credit += MPID_credit_cost(request->bytes);
    if (request->send_ticket)
        ticket_redeem(request->send_ticket);
    request->cancelled = true;
    MPID_complete(request);
}

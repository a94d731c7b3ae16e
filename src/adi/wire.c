#include "adi/wire.h"

#include "adi/recv.h"
#include "adi/ticket.h"

static bool is_filling(const MPID_Peer *peer)
{
    return peer->filling_receive || peer->filling_message;
}

static bool may_begin_message(const MPID_Peer *peer, const MPID_Packet *packet)
{
    return !is_filling(peer) && packet->envelope.source >= 0 && packet->envelope.tag >= 0;
}

static bool may_continue(const MPID_Peer *peer, size_t length)
{
    if (!is_filling(peer))
        return false;
    size_t total =
        peer->filling_receive ? peer->filling_receive->bytes : peer->filling_message->bytes;
    return length <= total - peer->filled;
}

static bool may_start_data(const MPID_Peer *peer, const MPID_Packet *packet)
{
    const MPID_Request *receive = ticket_holder(packet->recv_ticket, peer);
    return !is_filling(peer) && receive && receive->stage == MPID_STAGE_CLEARED &&
           packet->length <= receive->bytes;
}

static bool may_answer(const MPID_Peer *peer, const MPID_Packet *packet)
{
    const MPID_Request *send = ticket_holder(packet->send_ticket, peer);
    if (!send || (send->stage != MPID_STAGE_AWAITING && send->stage != MPID_STAGE_CANCELLING))
        return false;
    if (packet->kind == MPID_PACKET_CLEAR)
        return send->next_packet == MPID_PACKET_DATA && (!packet->direct || send->direct);
    return packet->kind == MPID_PACKET_CANCELLED || send->next_packet == MPID_PACKET_MORE;
}

/* A guest's credit depends on its job, and it may repay for a link that has been closed since. */
static bool may_repay(const MPID_Peer *peer, uint64_t bytes)
{
    const int64_t any_credit = INT64_C(1) << 48;
    int64_t most = peer->ofi.guest_key ? any_credit : MPID_flow.first_credit;
    return bytes <= (uint64_t)(most - peer->credit);
}

static bool is_allowed(const MPID_Peer *peer, const MPID_Packet *packet)
{
    switch (packet->kind) {
    case MPID_PACKET_SHORT:
        return may_begin_message(peer, packet) && packet->length <= MPIU_SHORT_COPY;
    case MPID_PACKET_EAGER:
        return may_begin_message(peer, packet) && packet->bytes < MPID_flow.job_eager_limit &&
               (packet->send_ticket ? packet->length == packet->bytes
                                    : packet->length <= packet->bytes);
    case MPID_PACKET_REQUEST:
        return may_begin_message(peer, packet) && !packet->length && packet->send_ticket &&
               packet->bytes <= PTRDIFF_MAX;
    case MPID_PACKET_DATA:
        return may_start_data(peer, packet);
    case MPID_PACKET_MORE:
        return may_continue(peer, packet->length);
    case MPID_PACKET_CLEAR:
    case MPID_PACKET_MATCHED:
    case MPID_PACKET_CANCELLED:
        return may_answer(peer, packet);
    case MPID_PACKET_CANCEL:
        return packet->send_ticket;
    case MPID_PACKET_CREDIT:
        return may_repay(peer, packet->bytes);
    case MPID_PACKET_BYE:
        return peer->ofi.guest_key;
    case MPID_PACKET_CALL:
        return true; /* its listener checks it */
    default:
        return false;
    }
}

bool wire_deliver(MPID_Peer *peer, const MPID_Packet *packets, size_t bytes)
{
    for (const MPID_Packet *packet = packets; bytes;) {
        if (bytes < sizeof *packet || packet->length > bytes)
            return false;
        bool is_short = packet->kind == MPID_PACKET_SHORT;
        size_t space = wire_space(is_short ? 0 : packet->length);
        if (space > bytes || !is_allowed(peer, packet))
            return false;

        if (is_short)
            recv_short(peer, packet);
        else
            recv_packet(peer, packet, (const char *)(packet + 1));
        packet += space / sizeof *packet;
        bytes -= space;
    }
    return true;
}

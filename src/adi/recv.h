/* recv.h - the receiver's half of the protocols in packet.h, for the rest of the device. */
#pragma once

#include "adi/send.h"

MPIU_COLD void recv_repay(MPID_Peer *peer);

/* Notes that an eager message no longer needs this process's memory. */
MPIU_INLINE void recv_owe_credit(MPID_Peer *peer, size_t bytes)
{
    peer->owed += MPID_credit_cost(bytes);
    if (unlikely(peer->owed >= MPID_flow.repay_at))
        recv_repay(peer);
}

/* Stores part of a message, dropping what does not fit the buffer. */
MPIU_INLINE void recv_store(const MPIU_Buffer *buffer, size_t offset, size_t bytes,
                            const void *data)
{
    if (likely(offset < buffer->bytes))
        MPIU_buffer_write(buffer, offset, MPIU_MIN(bytes, buffer->bytes - offset), data);
}

MPIU_INLINE void recv_store_short(const MPIU_Buffer *buffer, const MPID_Packet *packet)
{
    if (unlikely(buffer->layout) || unlikely(packet->length > buffer->bytes))
        recv_store(buffer, 0, packet->length, packet->payload);
    else
        MPIU_copy_short(buffer->base, packet->payload, packet->length);
}

/* Keeps the message that a packet begins, for which no receive is posted. */
void recv_unexpected(MPID_Peer *peer, const MPID_Packet *packet, const char *data);

MPIU_INLINE void recv_short(MPID_Peer *peer, const MPID_Packet *packet)
{
    MPID_Envelope envelope = packet->envelope;
    size_t bytes = packet->length;
    MPID_Request *receive = match_take_receive(envelope);
    if (unlikely(!receive)) {
        recv_unexpected(peer, packet, packet->payload);
        return;
    }
    receive->envelope = envelope;
    receive->bytes = bytes;
    recv_store_short(&receive->buffer, packet);
    MPID_complete(receive);
    recv_owe_credit(peer, bytes);
}

/* Acts on any packet of the protocols but SHORT. */
void recv_packet(MPID_Peer *peer, const MPID_Packet *packet, const char *data);

/* Asks for the data of a matched REQUEST. */
void recv_clear_sender(MPID_Request *receive, uint32_t send_ticket, bool may_be_direct);

/* Gives a CALL packet to its listener. */
void recv_call(const MPID_Peer *peer, const MPID_Packet *packet, const char *data);

/* Drops the unexpected message that came with a ticket, if there is one, and tells nobody. */
void recv_forget(const MPID_Peer *peer, uint32_t send_ticket);

/* Matches a new receive with an unexpected message, or posts it. */
void recv_match_or_post(MPID_Request *receive);

MPID_Status recv_and_wait(int peer_index, MPID_Envelope pattern, const MPIU_Buffer *buffer);

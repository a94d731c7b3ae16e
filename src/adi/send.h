/* send.h - the sender's half of the protocols in packet.h, for the rest of the device. */
#pragma once

#include "adi/match.h"
#include "adi/peer.h"

/* The peers whose backlog is not empty. */
MPIU_EXTERN MPID_Link MPID_backlogged;

/* MPID_poll without the tasks. */
bool MPID_move_packets(void);

/* A packet with no envelope and no data. It never waits for credit. */
typedef struct {
    MPID_Packet_kind kind;
    uint32_t send_ticket, recv_ticket;
    uint64_t bytes;
    bool direct;
    uint64_t address;
} MPID_Control;

void send_control(MPID_Peer *peer, MPID_Control control);

void backlog_append(MPID_Peer *peer, MPID_Request *request);
void backlog_remove(MPID_Peer *peer, MPID_Request *request);

/* Sends a request's next packets after all that wait for the peer. */
void send_in_turn(MPID_Peer *peer, MPID_Request *request);

/* Sends what now fits. True if anything did. */
bool send_backlogs(void);

/* Acts on a CLEAR, MATCHED, CANCELLED or CREDIT packet. */
void send_take_reply(MPID_Peer *peer, const MPID_Packet *packet);

/* Completes a rendezvous of this process with itself, in one copy. */
void send_to_self(uint32_t send_ticket, MPID_Request *receive);

void send_cancel(MPID_Request *request);

/* For requests that the device makes for itself and nobody waits on. */
MPID_Request *MPID_request_detached(const char *purpose);

MPIU_INLINE void write_short(const MPID_Room *room, MPID_Envelope envelope,
                             const MPIU_Buffer *buffer)
{
    MPID_Packet *packet = room->packet;
    packet->kind = MPID_PACKET_SHORT;
    packet->length = (uint32_t)buffer->bytes;
    packet->envelope = envelope;
    if (unlikely(buffer->layout))
        buffer->layout->pack(buffer->layout, buffer->base, 0, buffer->bytes, packet->payload);
    else
        MPIU_copy_short(packet->payload, buffer->base, buffer->bytes);
}

/* The general form of MPID_send_now: also through the queue, and for any eager message that one
 * packet holds. */
bool send_whole(int peer_index, MPID_Envelope envelope, const MPIU_Buffer *buffer);

void send_and_wait(int peer_index, MPID_Envelope envelope, const MPIU_Buffer *buffer,
                   bool synchronous);

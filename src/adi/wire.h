/* wire.h - packets from other nodes, which are checked before anything acts on them. */
#pragma once

#include "adi/packet.h"

/* The space that a packet takes with its data, which follows it. */
MPIU_INLINE size_t wire_space(uint32_t data_bytes)
{
    return sizeof(MPID_Packet) + MPIU_ROUND_UP((size_t)data_bytes, sizeof(MPID_Packet));
}

/* Delivers packets that lie back to back. Stops, and gives false, at one that is malformed or that
 * the protocol does not allow now. */
bool wire_deliver(MPID_Peer *peer, const MPID_Packet *packets, size_t bytes);

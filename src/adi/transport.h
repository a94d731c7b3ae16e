/* transport.h - the way to a peer, chosen by a branch. */
#pragma once

#include "adi/peer.h"

/* In shared memory, several packets let the receiver copy out while the sender copies in. */
MPIU_INLINE uint32_t transport_data_per_packet(const MPID_Peer *peer, size_t message_bytes)
{
    const size_t page = 4096;
    if (peer->is_remote)
        return ofi_most_data;
    if (message_bytes <= RING_MAX_DATA || message_bytes / 2 >= RING_MAX_DATA)
        return RING_MAX_DATA;
    return (uint32_t)MPIU_ROUND_UP(message_bytes / 3, page);
}

/* False if there is no room yet. */
MPIU_INLINE bool transport_reserve(MPID_Peer *peer, uint32_t data_bytes, MPID_Room *room)
{
    return unlikely(peer->is_remote) ? ofi_reserve(peer, data_bytes, room)
                                     : shm_reserve(&peer->shm, data_bytes, room);
}

MPIU_INLINE void transport_fill(const MPID_Peer *peer, const MPID_Room *room,
                                const MPIU_Buffer *buffer, size_t offset, uint32_t data_bytes)
{
    if (unlikely(peer->is_remote))
        MPIU_buffer_read(buffer, offset, data_bytes, room->data);
    else
        shm_fill(room, buffer, offset, data_bytes);
}

/* Whether a packet would do better to wait for the next poll, and share its way with others. */
MPIU_INLINE bool transport_is_in_burst(MPID_Peer *peer, size_t data_bytes)
{
    return unlikely(peer->is_remote) && ofi_is_in_burst(peer, data_bytes);
}

MPIU_INLINE void transport_publish(MPID_Peer *peer, const MPID_Room *room, uint32_t data_bytes,
                                   bool in_burst)
{
    if (unlikely(peer->is_remote))
        ofi_publish(peer, in_burst);
    else
        shm_publish_data(&peer->shm, room, data_bytes);
}

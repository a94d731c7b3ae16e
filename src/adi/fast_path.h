/* fast_path.h - the calls of adi.h that are inlined into the bindings. */
#pragma once

#include "adi/helper.h"
#include "adi/recv.h"

MPIU_INLINE bool MPID_send_now(int peer_index, MPID_Envelope envelope, MPIU_Buffer buffer)
{
    MPID_Peer *peer = MPID_peers[peer_index];
    MPID_Room room;
    if (likely(buffer.bytes < MPID_flow.short_limit && !buffer.layout && peer &&
               peer->credit >= MPID_credit_cost(buffer.bytes) && list_is_empty(&peer->backlog) &&
               shm_reserve_in_ring(&peer->shm, 0, &room))) {
        peer->credit -= MPID_credit_cost(buffer.bytes);
        write_short(&room, envelope, &buffer);
        shm_publish(&peer->shm, &room);
        return true;
    }
    /* A copy, so that the fast case need not keep the buffer in memory. */
    MPIU_Buffer stored = buffer;
    return send_whole(peer_index, envelope, &stored);
}

MPIU_INLINE void MPID_send(int peer, MPID_Envelope envelope, MPIU_Buffer buffer, bool synchronous)
{
    if (likely(!synchronous && MPID_send_now(peer, envelope, buffer)))
        return;
    MPIU_Buffer stored = buffer;
    send_and_wait(peer, envelope, &stored, synchronous);
}

MPIU_INLINE void MPID_recv_start(MPID_Request *request, MPID_Envelope pattern, MPIU_Buffer buffer)
{
    request->done = request->cancelled = false;
    request->envelope = pattern;
    request->buffer = buffer;
    if (unlikely(match_has_messages() || buffer.bytes >= MPID_helper.start_at))
        recv_match_or_post(request);
    else
        match_post(request);
}

MPIU_INLINE MPID_Status MPID_recv(int peer, MPID_Envelope pattern, MPIU_Buffer buffer)
{
    return recv_and_wait(peer, pattern, &buffer);
}

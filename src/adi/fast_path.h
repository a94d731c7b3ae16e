/* fast_path.h - the calls of adi.h that are inlined into the bindings. */
#pragma once

#include "adi/helper.h"
#include "adi/recv.h"

MPIU_INLINE bool MPID_send_short(int peer_index, MPID_Envelope envelope, MPIU_Buffer buffer)
{
    MPID_Peer *peer = MPID_peers[peer_index];
    if (unlikely(buffer.layout) || unlikely(buffer.bytes >= MPID_flow.short_limit) ||
        unlikely(!peer))
        return false;
    int64_t credit = peer->credit - MPID_credit_cost(buffer.bytes);
    Ring_end *writer = &peer->shm.writer;
    if (unlikely(credit < 0) || unlikely(!list_is_empty(&peer->backlog)) ||
        unlikely(!writer->ring) || unlikely(!ring_knows_of_room(writer, 0)))
        return false;
    MPID_Room room = ring_take_room(writer, 0);
    peer->credit = credit;
    write_short(&room, envelope, &buffer);
    shm_publish(&peer->shm, &room);
    return true;
}

/* These two copy the buffer, so that the short case need not keep it in memory. */

MPIU_INLINE bool MPID_send_now(int peer, MPID_Envelope envelope, MPIU_Buffer buffer)
{
    return likely(MPID_send_short(peer, envelope, buffer)) ||
           send_whole(peer, envelope, &(MPIU_Buffer){buffer.base, buffer.bytes, buffer.layout});
}

MPIU_INLINE void MPID_send(int peer, MPID_Envelope envelope, MPIU_Buffer buffer, bool synchronous)
{
    if (synchronous || unlikely(!MPID_send_short(peer, envelope, buffer)))
        send_and_wait(peer, envelope, &(MPIU_Buffer){buffer.base, buffer.bytes, buffer.layout},
                      synchronous);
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

/* shm.h - the shared-memory transport.
 *
 * Each process has an inbox: a queue that anyone may write, and a few private rings that its
 * busiest senders hold. So memory and the cost of an empty poll do not grow with the node.
 *
 * A sender says through the queue when it enters or leaves a ring. The receiver starts on the ring
 * only after the first notice and finishes it before the second, which keeps packets in order.
 */
#pragma once

#include "adi/shm/cells.h"
#include "adi/shm/doorbell.h"
#include "adi/shm/drawer.h"
#include "adi/shm/segment.h"
#include "adi/shm/sharing.h"

enum {
    SHM_MOST_RINGS = 64
};

/* A packet in the queue is `from` a rank of the job, or from this plus the tag of a guest. */
#define SHM_FROM_GUEST (UINT32_C(1) << 31)

/* The pieces of a haul that neither end has claimed. */
typedef struct {
    alignas(8) uint32_t haul;
    uint16_t front, back;
} Shm_claims;

typedef struct {
    alignas(2 * MPIU_CACHE_LINE) Doorbell doorbell;
    alignas(2 * MPIU_CACHE_LINE) _Atomic uint64_t rings_taken; /* a bit for each */
    atomic_bool helper_listens;                                /* adi/summons.h */
    MPID_Mailbox helper_bell;
    alignas(2 * MPIU_CACHE_LINE) struct {
        _Atomic Shm_claims claims;
        uint64_t signature_at;
        int32_t pid;
    } haul;
    MPID_Drawer drawers[MPID_DRAWERS];
    Ring queue;
    Ring rings[];
} Shm_inbox;

/* This process's connection with one peer. An end's `ring` is NULL while it uses the queue. */
typedef struct {
    Ring_end writer;
    Shm_inbox *inbox; /* the peer's */
    Ring_end reader;
    unsigned queue_sends;
    uint32_t from; /* what the peer calls this process */
    uint8_t rings; /* in the peer's inbox */
    bool is_muted;

    /* How busy the peer is as a sender, for sharing out the rings. */
    uint32_t counted_period, queued_in_period, slot_at_period;
} Shm_link;

typedef struct {
    Shm_inbox *inbox;
    Ring_end queue;
    int ring_count;
    Shm_link *rings[SHM_MOST_RINGS]; /* the links whose ring must be polled */
} Shm_receiver;

MPIU_EXTERN Shm_receiver shm_receiver;

/* Before and after the first barrier of joining. */
int shm_offer(void);
int shm_attach(void);

void shm_connect(Shm_link *link, int rank);

/* To a process of another job. Cells stay in their segment, so such a link uses none. */
void shm_connect_guest(Shm_link *link, const Segment *segment, int seat, uint32_t own_tag);

/* From now on, what is sent goes nowhere. */
void shm_mute(Shm_link *link);

/* Takes back the ring of a peer that has sent its last packet. */
void shm_disconnect(Shm_link *link);

/* ---- Sending */

bool shm_reserve_in_queue(Shm_link *link, uint32_t data_bytes, MPID_Room *room);

/* False if there is no room yet. */
MPIU_INLINE bool shm_reserve(Shm_link *link, uint32_t data_bytes, MPID_Room *room)
{
    uint32_t cell = data_bytes > RING_SMALL_DATA && link->from < SHM_FROM_GUEST ? cell_take() : 0;
    uint32_t in_ring = cell ? 0 : data_bytes;
    bool reserved = likely(link->writer.ring) ? ring_reserve(&link->writer, in_ring, room)
                                              : shm_reserve_in_queue(link, in_ring, room);
    if (cell && reserved) {
        room->cell = cell;
        room->data = cell_data(cell);
    } else if (cell) {
        cell_keep(cell);
    }
    return reserved;
}

MPIU_INLINE void shm_publish(const Shm_link *link, const MPID_Room *room)
{
    Doorbell *doorbell = &link->inbox->doorbell;
    ring_publish(room);
    doorbell_ring(doorbell);
}

MPIU_INLINE void shm_fill(const MPID_Room *room, const MPIU_Buffer *buffer, size_t offset,
                          uint32_t data_bytes)
{
    if (buffer->layout && data_bytes > RING_SMALL_DATA)
        MPIU_buffer_read_staged(buffer, offset, data_bytes, room->data);
    else
        MPIU_buffer_read(buffer, offset, data_bytes, room->data);
}

MPIU_INLINE void shm_publish_data(const Shm_link *link, const MPID_Room *room, uint32_t data_bytes)
{
    if (data_bytes)
        room->packet->cell = room->cell;
    shm_publish(link, room);
    if (link->writer.ring && !room->cell)
        ring_expect_data(&link->writer, data_bytes);
}

/* A short message that had to be waited for is often answered at once. The slot for that is in the
 * peer's cache, as it polls; fetching it can overlap the way back through the caller. */
MPIU_INLINE void shm_expect_reply(const Shm_link *link)
{
    if (link->writer.ring)
        MPIU_prefetch_to_write(ring_next(&link->writer).packet);
}

/* ---- Receiving */

MPIU_INLINE bool shm_peek(const Ring_end *reader, MPID_Room *room)
{
    *room = ring_next(reader);
    return ring_is_published(room);
}

/* Moves past a packet of `link`, and wakes its sender if that made room. True if it did. */
MPIU_INLINE bool shm_consume(const Shm_link *link, Ring_end *reader, uint32_t data_bytes)
{
    if (likely(!ring_consume(reader, data_bytes)))
        return false;
    doorbell_ring(&link->inbox->doorbell);
    return true;
}

/* These two are for any packet but a short one. */
MPIU_INLINE const char *shm_data(const MPID_Room *room)
{
    return room->packet->length && room->packet->cell ? cell_data(room->packet->cell) : room->data;
}

MPIU_INLINE bool shm_consume_data(const Shm_link *link, Ring_end *reader, const MPID_Packet *packet)
{
    if (!packet->length || !packet->cell)
        return shm_consume(link, reader, packet->length);
    cell_keep(packet->cell);
    return shm_consume(link, reader, 0);
}

/* Acts on a packet from the queue whose kind is the transport's. False if it must wait until the
 * sender's ring has been emptied. */
bool shm_take_notice(Shm_link *link, const MPID_Packet *packet);

/* Moves past the queue's first packet, whose sender is unknown. */
MPIU_COLD void shm_drop_queued(const MPID_Packet *packet);

/* Records any other packet from the queue, and perhaps frees a ring for its sender. */
void shm_count_queued(Shm_link *link);

/* Whether a packet is waiting anywhere but in this link's ring. */
MPIU_INLINE bool shm_has_other_packets(const Shm_link *link)
{
    MPID_Room room;
    for (int i = 0; i < shm_receiver.ring_count; i++)
        if (shm_receiver.rings[i] != link && shm_peek(&shm_receiver.rings[i]->reader, &room))
            return true;
    return shm_peek(&shm_receiver.queue, &room);
}

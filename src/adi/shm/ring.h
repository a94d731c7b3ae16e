/* ring.h - a one-way channel of packets between processes on a node.
 *
 * Packets lie in fixed slots and their data in a byte area beside them; both are used in order.
 * A private ring has one writer, who needs no atomic read-modify-write and no fence. A queue is
 * the same ring with many writers, who reserve room by compare-and-swap.
 *
 * Invariants:
 *  - A writer fills a slot and its data, then release-stores the slot's stamp, which is its
 *    position plus one; the reader acquire-loads the stamp before reading the rest.
 *  - The reader gives room back a quarter of the ring at a time. Full means "retry".
 *  - A packet's data is in one piece: at the end of the area it runs on into an overhang.
 */
#pragma once

#include "adi/packet.h"
#include "util/cpus.h"

enum {
    RING_SLOTS = 256,
    RING_DATA_BYTES = 256 << 10,
    RING_MAX_DATA = 32 << 10 /* of one packet */
};

/* Fetching a line from another processor is most of a small message's time, so both ends ask for
 * lines early. The gap after small data keeps the reader's hardware prefetch off the next lines. */
enum {
    RING_WRITE_AHEAD = 32, /* slots */
    RING_READ_AHEAD = 16,
    RING_SMALL_DATA = MPIU_MEDIUM_COPY,
    RING_GAP = 2048
};

/* Counts of slots and data bytes, which wrap around. */
typedef struct {
    alignas(8) uint32_t slot;
    uint32_t data;
} Ring_position;

typedef struct {
    MPID_Packet slots[RING_SLOTS];
    /* Two lines apart, since processors fetch lines in pairs. */
    alignas(2 * MPIU_CACHE_LINE) _Atomic Ring_position freed;
    alignas(2 * MPIU_CACHE_LINE) _Atomic Ring_position reserved; /* queues only */
    alignas(4096) char data[RING_DATA_BYTES + RING_MAX_DATA];
} Ring;

/* One end of a ring, in private memory. */
typedef struct {
    Ring *ring;
    Ring_position at;
    Ring_position freed; /* as last read by the writer, or last stored by the reader */
} Ring_end;

MPIU_INLINE Ring_end ring_open(Ring *ring)
{
    Ring_position start = atomic_load_explicit(&ring->freed, memory_order_acquire);
    return (Ring_end){ring, start, start};
}

MPIU_INLINE Ring_position ring_after(Ring_position at, uint32_t data_bytes)
{
    uint32_t gap = data_bytes && data_bytes <= RING_SMALL_DATA ? RING_GAP : 0;
    return (Ring_position){at.slot + 1, at.data + MPIU_ROUND_UP(data_bytes, MPIU_CACHE_LINE) + gap};
}

MPIU_INLINE MPID_Room ring_room_at(Ring *ring, Ring_position at)
{
    return (MPID_Room){&ring->slots[at.slot % RING_SLOTS], &ring->data[at.data % RING_DATA_BYTES],
                       at.slot + 1, 0};
}

MPIU_INLINE bool ring_fits(Ring_position end, Ring_position freed, uint32_t data_bytes)
{
    return end.slot - freed.slot <= RING_SLOTS &&
           (!data_bytes || end.data - freed.data <= RING_DATA_BYTES);
}

/* For a writer that knows of room. */
MPIU_INLINE MPID_Room ring_take_room(Ring_end *writer, uint32_t data_bytes)
{
    MPID_Room room = ring_room_at(writer->ring, writer->at);
    Ring_position end = ring_after(writer->at, data_bytes);
    writer->at.slot = end.slot;
    if (data_bytes)
        writer->at.data = end.data;
    MPIU_prefetch_to_write(&writer->ring->slots[(end.slot + RING_WRITE_AHEAD) % RING_SLOTS]);
    return room;
}

MPIU_INLINE bool ring_knows_of_room(const Ring_end *writer, uint32_t data_bytes)
{
    return ring_fits(ring_after(writer->at, data_bytes), writer->freed, data_bytes);
}

MPIU_INLINE bool ring_reserve(Ring_end *writer, uint32_t data_bytes, MPID_Room *room)
{
    if (!ring_knows_of_room(writer, data_bytes)) {
        writer->freed = atomic_load_explicit(&writer->ring->freed, memory_order_acquire);
        if (!ring_knows_of_room(writer, data_bytes))
            return false;
    }
    *room = ring_take_room(writer, data_bytes);
    return true;
}

/* Gets ready for another packet with as much data as the last. */
MPIU_INLINE void ring_expect_data(const Ring_end *writer, uint32_t data_bytes)
{
    const char *data = ring_room_at(writer->ring, writer->at).data;
    if (data_bytes <= RING_SMALL_DATA)
        for (uint32_t at = 0; at < data_bytes; at += MPIU_CACHE_LINE)
            MPIU_prefetch_to_write(data + at);
}

MPIU_INLINE bool ring_reserve_shared(Ring *queue, uint32_t data_bytes, MPID_Room *room)
{
    Ring_position at, end;
    do {
        /* In this order, so that `freed` cannot be ahead of `at`. */
        Ring_position freed = atomic_load_explicit(&queue->freed, memory_order_acquire);
        at = atomic_load_explicit(&queue->reserved, memory_order_relaxed);
        end = ring_after(at, data_bytes);
        if (!ring_fits(end, freed, data_bytes))
            return false;
    } while (!atomic_compare_exchange_weak(&queue->reserved, &at, end));
    *room = ring_room_at(queue, at);
    return true;
}

MPIU_INLINE void ring_publish(const MPID_Room *room)
{
    atomic_store_explicit(&room->packet->stamp, room->stamp, memory_order_release);
}

/* Where the next packet will be. It has arrived once ring_is_published says so. */
MPIU_INLINE MPID_Room ring_next(const Ring_end *reader)
{
    return ring_room_at(reader->ring, reader->at);
}

MPIU_INLINE bool ring_is_published(const MPID_Room *room)
{
    return atomic_load_explicit(&room->packet->stamp, memory_order_acquire) == room->stamp;
}

/* For a reader that is well behind the writer. */
MPIU_INLINE void ring_read_ahead(const Ring_end *reader)
{
    __builtin_prefetch(&reader->ring->slots[(reader->at.slot + RING_READ_AHEAD) % RING_SLOTS]);
}

MPIU_INLINE void ring_give_back(Ring_end *reader)
{
    reader->freed = reader->at;
    atomic_store_explicit(&reader->ring->freed, reader->at, memory_order_release);
}

/* Moves past a packet. True if that gave room back. */
MPIU_INLINE bool ring_consume(Ring_end *reader, uint32_t data_bytes)
{
    Ring_position end = ring_after(reader->at, data_bytes);
    reader->at.slot = end.slot;
    if (data_bytes)
        reader->at.data = end.data;
    if (likely(reader->at.slot - reader->freed.slot < RING_SLOTS / 4 &&
               (!data_bytes || reader->at.data - reader->freed.data < RING_DATA_BYTES / 4)))
        return false;
    ring_give_back(reader);
    return true;
}

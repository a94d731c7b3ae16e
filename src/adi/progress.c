/* progress.c - one pass over everything that can move, and the receive that skips that pass. */
#include "adi/adi.h"
#include "adi/guest.h"
#include "adi/node.h"
#include "adi/wait.h"

static MPID_Task *first_task, **end_of_tasks = &first_task;

void MPID_defer(MPID_Task *task)
{
    if (task->queued)
        return;
    task->queued = true;
    task->next = NULL;
    *end_of_tasks = task;
    end_of_tasks = &task->next;
}

static MPID_Task *retries;

void MPID_retry(MPID_Task *task)
{
    if (task->queued)
        return;
    task->queued = true;
    task->next = retries;
    retries = task;
}

/* True if one of them did something. */
static bool run_tasks(void)
{
    bool moved = false;
    while (first_task) {
        MPID_Task *task = first_task;
        first_task = task->next;
        if (!first_task)
            end_of_tasks = &first_task;
        task->queued = false;
        task->run(task);
        moved |= retries != task;
    }
    while (retries) {
        MPID_Task *task = retries;
        retries = task->next;
        task->queued = false;
        MPID_defer(task);
    }
    return moved;
}

/* True if the packet was a call. */
MPIU_INLINE bool deliver(MPID_Peer *peer, Ring_end *reader, const MPID_Room *room)
{
    if (likely(room->packet->kind == MPID_PACKET_SHORT)) {
        recv_short(peer, room->packet);
        shm_consume(&peer->shm, reader, 0);
        return false;
    }
    bool is_call = room->packet->kind == MPID_PACKET_CALL;
    recv_packet(peer, room->packet, shm_data(room));
    shm_consume_data(&peer->shm, reader, room->packet);
    return is_call;
}

/* Stops with the last posted receive: the caller is likely to post the one for the next packet,
 * which is cheaper than keeping it as unexpected. */
static MPIU_NOINLINE void drain_ring(MPID_Peer *peer)
{
    Ring_end *reader = &peer->shm.reader;
    MPID_Room room = ring_next(reader);
    for (int budget = RING_SLOTS;; ring_read_ahead(reader)) {
        bool was_call = deliver(peer, reader, &room);
        if (!(was_call || match_has_receives()) || !--budget || !shm_peek(reader, &room))
            return;
    }
}

static MPIU_NOINLINE void drain_queue(void)
{
    Ring_end *reader = &shm_receiver.queue;
    MPID_Room room;
    for (int budget = RING_SLOTS; budget && shm_peek(reader, &room); budget--) {
        uint32_t from = room.packet->from;
        MPID_Peer *peer = likely(from < SHM_FROM_GUEST) ? MPID_peer((int)from)
                                                        : guest_find_by_tag(from - SHM_FROM_GUEST);
        if (unlikely(!peer)) {
            shm_drop_queued(room.packet);
        } else if (room.packet->kind < MPID_PACKET_TRANSPORT) {
            deliver(peer, reader, &room);
            shm_count_queued(&peer->shm);
        } else if (shm_take_notice(&peer->shm, room.packet)) {
            shm_consume(&peer->shm, reader, 0);
        } else {
            break;
        }
    }
}

MPIU_INLINE bool take_packets(void)
{
    bool moved = false;
    MPID_Room room;
    if (shm_peek(&shm_receiver.queue, &room)) {
        drain_queue();
        moved = true;
    }
    for (int i = 0; i < shm_receiver.ring_count; i++) {
        Shm_link *link = shm_receiver.rings[i];
        if (shm_peek(&link->reader, &room)) {
            drain_ring(MPIU_CONTAINER(link, MPID_Peer, shm));
            moved = true;
        }
    }
    return moved;
}

/* Asking the fabric can cost a system call, which traffic within the node pays only now and then.
 */
static MPIU_NOINLINE bool use_fabric(bool node_was_busy)
{
    enum {
        BUSY_POLLS_PER_LOOK = 16
    };
    static unsigned busy_polls;
    bool moved = ofi_flush();
    if (!node_was_busy || ++busy_polls % BUSY_POLLS_PER_LOOK == 0)
        moved |= ofi_poll();
    return moved;
}

MPIU_INLINE bool move_packets(void)
{
    bool moved = take_packets();
    if (unlikely(MPID_placement.many_nodes))
        moved |= use_fabric(moved);
    if (unlikely(!list_is_empty(&MPID_backlogged)))
        moved |= send_backlogs();
    return moved;
}

bool MPID_move_packets(void)
{
    bool moved = move_packets();
    if (MPID_placement.many_nodes)
        moved |= ofi_flush();
    if (moved)
        MPID_wake_threads();
    return moved;
}

bool MPID_poll(void)
{
    MPID_helper_note_poll();
    bool moved = move_packets();
    if (unlikely(first_task))
        moved |= run_tasks();

    if (moved) {
        /* The backlog or a task may have begun a burst. */
        if (unlikely(MPID_placement.many_nodes))
            ofi_flush();
        MPID_waiting.missed_polls = 0;
        MPID_wake_threads();
    }
    return moved;
}

void MPID_wake_threads(void)
{
    doorbell_ring(&shm_receiver.inbox->doorbell);
}

MPIU_INLINE bool has_other_work(const MPID_Peer *peer)
{
    return first_task || !list_is_empty(&MPID_backlogged) || shm_has_other_packets(&peer->shm);
}

/* Watches one ring for a moment, as long as nothing else needs attention. So short a spin
 * does not pause: that was measured to cost a second transfer of the line. */
MPIU_INLINE bool await_packet(const MPID_Peer *peer, const MPID_Room *room)
{
    if (ring_is_published(room))
        return true;
    if (unlikely(MPID_bias.by_mutex) && MPID_lock_is_contended())
        return false;
    for (int spins = MPID_waiting.ring_spins; spins && !has_other_work(peer); spins--) {
        if (ring_is_published(room)) {
            if (room->packet->kind == MPID_PACKET_SHORT)
                shm_expect_reply(&peer->shm);
            return true;
        }
    }
    return false;
}

/* With no receive posted and no message kept, the ring's next packet is the one to match. */
MPIU_INLINE bool take_from_ring(MPID_Peer *peer, MPID_Envelope pattern, const MPIU_Buffer *buffer,
                                MPID_Status *status)
{
    if (!peer || !peer->shm.reader.ring || match_has_receives() || match_has_messages())
        return false;
    MPID_Room room = ring_next(&peer->shm.reader);
    if (!await_packet(peer, &room))
        return false;

    const MPID_Packet *packet = room.packet;
    uint32_t length = packet->length;
    bool is_short = packet->kind == MPID_PACKET_SHORT;
    bool is_whole = is_short || (packet->kind == MPID_PACKET_EAGER && packet->bytes == length &&
                                 !packet->send_ticket);
    if (!is_whole || !match_fits(pattern, packet->envelope))
        return false;

    *status = (MPID_Status){packet->envelope.source, packet->envelope.tag, length};
    bool made_room;
    if (likely(is_short)) {
        recv_store_short(buffer, packet);
        made_room = shm_consume(&peer->shm, &peer->shm.reader, 0);
    } else {
        recv_store(buffer, 0, length, shm_data(&room));
        made_room = shm_consume_data(&peer->shm, &peer->shm.reader, packet);
    }
    recv_owe_credit(peer, length);

    /* Now and then, so that a steady stream cannot starve the other peers. */
    if (unlikely(made_room)) {
        MPID_helper_note_poll();
        if (MPID_placement.many_nodes || has_other_work(peer))
            MPID_poll();
    }
    return true;
}

static MPIU_NOINLINE MPID_Status post_and_wait(MPID_Envelope pattern, const MPIU_Buffer *buffer)
{
    MPID_Request request;
    request.on_done = NULL;
    MPID_recv_start(&request, pattern, *buffer);
    MPID_wait(&request);
    return MPID_status(&request);
}

MPID_Status recv_and_wait(int peer_index, MPID_Envelope pattern, const MPIU_Buffer *buffer)
{
    MPID_Status status;
    if (peer_index != MPID_ANY_PEER &&
        take_from_ring(MPID_peers[peer_index], pattern, buffer, &status))
        return status;
    return post_and_wait(pattern, buffer);
}

/* shm.c - the inboxes of a node, and who holds their rings. */
#include "adi/shm/shm.h"

#include "adi/node.h"
#include "pmi/pmi.h"
#include "util/error.h"
#include "util/settings.h"

enum {
    NOTICE_ENTER = MPID_PACKET_TRANSPORT, /* the sender goes on in the ring that `bytes` names */
    NOTICE_LEAVE,                         /* the sender goes on in the queue */
    NOTICE_RECALL,                        /* please leave my ring */
    NOTICE_NOTHING
};

enum {
    GUEST_RINGS = 8,     /* beyond one for each rank of the node */
    SENDS_PER_CLAIM = 8, /* a sender tries for a ring this often */
    PERIOD = 1024        /* queued packets between looks at who deserves a ring */
};

/* The segment: this header, then each rank's inbox, then each rank's cells. */
typedef struct {
    alignas(4096) int rings; /* in each inbox */
} Node;

Shm_receiver shm_receiver;
Cell_holder cell_holder;

static Segment own;
static Node *node;
static uint32_t period, queued_in_period, most_from_one_sender;

static size_t inbox_bytes(int rings)
{
    return sizeof(Shm_inbox) + rings * sizeof(Ring);
}

static Shm_inbox *inbox_in(Node *header, int seat)
{
    return (Shm_inbox *)((char *)(header + 1) + seat * inbox_bytes(header->rings));
}

int shm_offer(void)
{
    if (MPIU_job.rank != MPID_placement.node_leader)
        return MPI_SUCCESS;
    int ranks = MPID_placement.node_size;
    int rings = (int)MPIU_MIN(MPIR_cvar.rings, ranks + GUEST_RINGS);
    MPIR_TRY(segment_offer(sizeof(Node) + ranks * (inbox_bytes(rings) + sizeof(Cell_home)), &own));
    node = own.base;
    node->rings = rings;
    return MPI_SUCCESS;
}

int shm_attach(void)
{
    MPIR_TRY(MPIU_job.rank == MPID_placement.node_leader ? segment_hand_out()
                                                         : segment_fetch(&own));
    node = own.base;
    cell_holder.homes = (Cell_home *)inbox_in(node, MPID_placement.node_size);
    cell_holder.own_seat = (uint32_t)node_seat_of(MPIU_job.rank);
    shm_receiver.inbox = inbox_in(node, (int)cell_holder.own_seat);
    shm_receiver.queue = ring_open(&shm_receiver.inbox->queue);
    return MPI_SUCCESS;
}

static Shm_link link_to(Node *header, int seat, uint32_t from)
{
    return (Shm_link){
        .inbox = inbox_in(header, seat), .from = from, .rings = (uint8_t)header->rings};
}

void shm_connect(Shm_link *link, int rank)
{
    *link = link_to(node, node_seat_of(rank), (uint32_t)MPIU_job.rank);
}

void shm_connect_guest(Shm_link *link, const Segment *segment, int seat, uint32_t own_tag)
{
    *link = link_to(segment->base, seat, SHM_FROM_GUEST | own_tag);
}

void shm_mute(Shm_link *link)
{
    link->is_muted = true;
    link->from = SHM_FROM_GUEST;
    link->rings = 0;
    link->writer.ring = NULL;
    if (!link->inbox)
        link->inbox = shm_receiver.inbox;
}

static bool reserve_queued(const Shm_link *link, uint32_t data_bytes, MPID_Room *room)
{
    static MPID_Packet nowhere[1 + RING_MAX_DATA / sizeof(MPID_Packet)];
    if (unlikely(link->is_muted))
        *room = (MPID_Room){nowhere, (char *)(nowhere + 1), 0, 0};
    else if (!ring_reserve_shared(&link->inbox->queue, data_bytes, room))
        return false;
    room->packet->from = link->from;
    return true;
}

/* Notices are never retried: whatever prompted one will prompt another. */
static bool notify(const Shm_link *link, uint32_t kind)
{
    MPID_Room room;
    if (!reserve_queued(link, 0, &room))
        return false;
    room.packet->kind = kind;
    shm_publish(link, &room);
    return true;
}

/* The lowest ring that nobody holds; the number of rings or more if there is none. */
static int first_free_ring(uint64_t taken)
{
    return ~taken ? __builtin_ctzll(~taken) : SHM_MOST_RINGS;
}

static void try_to_enter_ring(Shm_link *link)
{
    uint64_t taken = atomic_load(&link->inbox->rings_taken);
    int ring = first_free_ring(taken);
    MPID_Room notice;
    if (ring >= MPIU_MIN(link->rings, SHM_MOST_RINGS) || !reserve_queued(link, 0, &notice))
        return;

    notice.packet->kind = NOTICE_NOTHING;
    if (atomic_compare_exchange_strong(&link->inbox->rings_taken, &taken,
                                       taken | UINT64_C(1) << ring)) {
        notice.packet->kind = NOTICE_ENTER;
        notice.packet->bytes = (uint64_t)ring;
        link->writer = ring_open(&link->inbox->rings[ring]);
    }
    shm_publish(link, &notice);
}

bool shm_reserve_in_queue(Shm_link *link, uint32_t data_bytes, MPID_Room *room)
{
    if (++link->queue_sends % SENDS_PER_CLAIM == 0) {
        try_to_enter_ring(link);
        if (link->writer.ring)
            return ring_reserve(&link->writer, data_bytes, room);
    }
    return reserve_queued(link, data_bytes, room);
}

static void start_reading_ring(Shm_link *link, uint64_t ring)
{
    link->reader = ring_open(&shm_receiver.inbox->rings[ring]);
    /* A newcomer counts as busy until it has had a whole period. */
    link->slot_at_period = link->reader.at.slot - PERIOD;
    shm_receiver.rings[shm_receiver.ring_count++] = link;
}

static void stop_reading_ring(Shm_link *link)
{
    int at = 0;
    while (shm_receiver.rings[at] != link)
        at++;
    shm_receiver.rings[at] = shm_receiver.rings[--shm_receiver.ring_count];

    ring_give_back(&link->reader);
    ptrdiff_t ring = link->reader.ring - shm_receiver.inbox->rings;
    atomic_fetch_and(&shm_receiver.inbox->rings_taken, ~(UINT64_C(1) << ring));
    link->reader.ring = NULL;
}

void shm_disconnect(Shm_link *link)
{
    if (link->reader.ring)
        stop_reading_ring(link);
}

void shm_drop_queued(const MPID_Packet *packet)
{
    bool has_data = packet->kind != MPID_PACKET_SHORT && packet->kind < MPID_PACKET_TRANSPORT;
    ring_consume(&shm_receiver.queue, has_data ? packet->length : 0);
}

bool shm_take_notice(Shm_link *link, const MPID_Packet *packet)
{
    MPID_Room unread;
    switch (packet->kind) {
    case NOTICE_ENTER:
        start_reading_ring(link, packet->bytes);
        break;
    case NOTICE_LEAVE:
        if (shm_peek(&link->reader, &unread))
            return false;
        stop_reading_ring(link);
        break;
    case NOTICE_RECALL:
        if (link->writer.ring && notify(link, NOTICE_LEAVE))
            link->writer.ring = NULL;
        break;
    default:
        break;
    }
    return true;
}

/* Recalls the idlest ring, if a sender in the queue was at least twice as busy. */
static void share_out_rings(void)
{
    Shm_link *idlest = NULL;
    uint32_t least = most_from_one_sender / 2;
    for (int i = 0; i < shm_receiver.ring_count; i++) {
        Shm_link *link = shm_receiver.rings[i];
        uint32_t packets = link->reader.at.slot - link->slot_at_period;
        link->slot_at_period = link->reader.at.slot;
        if (packets < least) {
            least = packets;
            idlest = link;
        }
    }
    if (idlest && shm_receiver.ring_count == node->rings)
        notify(idlest, NOTICE_RECALL);
}

void shm_count_queued(Shm_link *link)
{
    if (link->counted_period != period) {
        link->counted_period = period;
        link->queued_in_period = 0;
    }
    link->queued_in_period++;
    most_from_one_sender = MPIU_MAX(most_from_one_sender, link->queued_in_period);
    if (++queued_in_period == PERIOD) {
        share_out_rings();
        period++;
        queued_in_period = most_from_one_sender = 0;
    }
}

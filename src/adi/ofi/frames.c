/* frames.c - packets, gathered into frames and taken out of them again.
 *
 * Invariants:
 *  - A peer's frames are delivered in the order of their numbers, whatever the provider does.
 *  - A frame without the key of an open link has no effect.
 */
#include "adi/ofi/frames.h"

#include "adi/guest.h"
#include "adi/helper.h"
#include "adi/memory.h"
#include "adi/ofi/endpoint.h"
#include "adi/ofi/provider.h"
#include "adi/wire.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/settings.h"

#include <stdio.h>
#include <utlist.h>

enum {
    STREAM_FRAME = 257 << 10, /* where a frame costs a system call: any eager message */
    EAGER_FRAME = 16 << 10,   /* elsewhere: what providers send without a handshake of their own */
    RECEIVING_FRAMES_PER_PEER = 2,
    MOST_FRAMES_PER_PEER = 8,
    MOST_SPARE_FRAMES = 32,
    MOST_OVERTAKEN = 1 << 16,
    LONE_PACKETS = 2, /* so many leave at once, between two polls; then a burst begins */
    MOST_BURST_DATA = 8 << 10,
    LEAST_BORROWED = 32 << 10,
    FRAME_PARTS = 3,
    FLUSHES_PER_CHECK = 1 << 12
};

struct Ofi_frame {
    Ofi_operation operation;
    Ofi_frame *next;
    MPID_Peer *peer;
    size_t used;                     /* of `packets` */
    MPID_Request *lender;            /* whose buffer stands in for the last packet's data */
    struct iovec parts[FRAME_PARTS]; /* which FI_ASYNC_IOV wants kept */
    /* What travels: the header, and the packets that follow it with no gap. */
    alignas(MPID_Packet) char padding[sizeof(MPID_Packet) - sizeof(Frame_header)];
    Frame_header header;
    MPID_Packet packets[];
};

uint32_t ofi_most_data;

static size_t capacity; /* of a frame's `packets` */
static Ofi_frame *receiving[OFI_RECEIVING_FRAMES], *unposted, *spare;
static int receiving_count, spare_count, unfinished;
static MPID_Link waiting_peers = MPID_EMPTY_LIST(waiting_peers);
static MPID_Link burst_sends = MPID_EMPTY_LIST(burst_sends);
static unsigned flushes;

static Ofi_frame *frame_allocate(size_t packet_bytes)
{
    size_t bytes = MPIU_ROUND_UP(sizeof(Ofi_frame) + packet_bytes, sizeof(MPID_Packet));
    return MPID_require(aligned_alloc(sizeof(MPID_Packet), bytes), bytes, "a frame");
}

static Ofi_frame *frame_new(void (*finish)(Ofi_operation *, size_t, int))
{
    Ofi_frame *frame = frame_allocate(capacity);
    frame->operation.finish = finish;
    endpoint_register(&frame->operation, &frame->header, sizeof(Frame_header) + capacity,
                      FI_SEND | FI_RECV);
    return frame;
}

/* ---- Receiving */

static void post_unposted(void)
{
    while (unposted) {
        Ofi_frame *frame = unposted;
        ssize_t result = fi_recv(ofi.ep, &frame->header, sizeof(Frame_header) + capacity,
                                 frame->operation.descriptor, FI_ADDR_UNSPEC, &frame->operation);
        if (result == -FI_EAGAIN)
            return;
        if (result)
            MPIR_fatal("the fabric refuses a receive: %s", ofi_library.strerror((int)-result));
        unposted = frame->next;
    }
}

static void frame_has_arrived(Ofi_operation *operation, size_t bytes, int failure);

/* A provider fills the frames in turn, so the fewer there are, the likelier each is in the cache.
 * Over TCP a sender simply waits for one, and they grow in number with the senders. */
static void add_receiving_frames(int count)
{
    for (; count > 0 && receiving_count < OFI_RECEIVING_FRAMES; count--) {
        Ofi_frame *frame = receiving[receiving_count++] = frame_new(frame_has_arrived);
        LL_PREPEND(unposted, frame);
    }
}

static void deliver(MPID_Peer *peer, const Ofi_frame *frame)
{
    static bool has_complained;
    if (unlikely(peer->ofi.frames_received++ == 0))
        add_receiving_frames(RECEIVING_FRAMES_PER_PEER);
    if (!wire_deliver(peer, frame->packets, frame->used) && !has_complained) {
        has_complained = true;
        fprintf(stderr, "Meridian MPI: rank %d dropped a malformed packet from rank %d\n",
                MPIU_job.rank, peer->index);
    }
}

static void deliver_in_order(MPID_Peer *peer, const Ofi_frame *frame)
{
    Ofi_link *link = &peer->ofi;
    uint32_t ahead = frame->header.number - link->frames_received;
    if (unlikely(ahead > MOST_OVERTAKEN))
        return;
    if (unlikely(ahead)) {
        Ofi_frame *copy = frame_allocate(frame->used), **place = &link->early;
        memcpy(copy, frame, sizeof *frame + frame->used);
        while (*place && (*place)->header.number - link->frames_received < ahead)
            place = &(*place)->next;
        LL_PREPEND(*place, copy);
        return;
    }

    deliver(peer, frame);
    for (Ofi_frame *next; (next = link->early) && next->header.number == link->frames_received;) {
        link->early = next->next;
        deliver(peer, next);
        free(next);
    }
}

static MPID_Peer *sender_of(const Frame_header *header)
{
    if (unlikely(header->key != MPID_placement.job_key))
        return guest_find((MPID_Process){header->key ^ MPID_placement.job_key, header->from});
    MPID_Peer *peer = header->from < (uint32_t)MPIU_job.size ? MPID_peer((int)header->from) : NULL;
    return peer && peer->is_remote ? peer : NULL;
}

static void frame_has_arrived(Ofi_operation *operation, size_t bytes, int failure)
{
    Ofi_frame *frame = MPIU_CONTAINER(operation, Ofi_frame, operation);
    const Frame_header *header = &frame->header;
    if (!failure && bytes >= sizeof *header && bytes - sizeof *header <= capacity) {
        MPID_Peer *peer = sender_of(header);
        frame->used = bytes - sizeof *header;
        if (peer)
            deliver_in_order(peer, frame);
    }
    LL_PREPEND(unposted, frame);
    post_unposted();
}

/* ---- Sending */

static void frame_has_left(Ofi_operation *operation, size_t bytes [[maybe_unused]], int failure)
{
    Ofi_frame *frame = MPIU_CONTAINER(operation, Ofi_frame, operation);
    Ofi_link *link = &frame->peer->ofi;
    if (unlikely(frame == link->knock)) {
        link->knock = nullptr;
        link->must_knock = failure;
        link->has_answered = !failure;
    } else if (unlikely(failure)) {
        endpoint_lost(frame->peer, failure);
    }
    link->unfinished--;
    unfinished--;
    MPID_Request *lender = frame->lender;
    if (unlikely(link->is_parting))
        guests_review();
    if (spare_count < MOST_SPARE_FRAMES) {
        LL_PREPEND(spare, frame);
        spare_count++;
    } else {
        endpoint_deregister(operation);
        free(frame);
    }
    if (lender)
        MPID_complete(lender);
}

/* A frame without packets is a probe, which stays unfinished until the peer has it. */
static ssize_t send_frame(Ofi_frame *frame, size_t bytes, fi_addr_t address)
{
    Ofi_operation *operation = &frame->operation;
    if (frame->lender)
        return fi_sendv(ofi.ep, frame->parts, nullptr, FRAME_PARTS, address, operation);
    if (likely(frame->used))
        return fi_send(ofi.ep, &frame->header, bytes, operation->descriptor, address, operation);
    frame->parts[0] = (struct iovec){&frame->header, bytes};
    struct fi_msg message = {frame->parts, &operation->descriptor, 1, address, operation, 0};
    return fi_sendmsg(ofi.ep, &message, FI_COMPLETION | FI_TRANSMIT_COMPLETE);
}

static Ofi_frame *take_frame(MPID_Peer *peer)
{
    Ofi_frame *frame = spare ? spare : frame_new(frame_has_left);
    if (spare) {
        spare = frame->next;
        spare_count--;
    }
    frame->peer = peer;
    frame->used = 0;
    frame->lender = nullptr;
    peer->ofi.unfinished++;
    unfinished++;
    return frame;
}

/* Once an earlier peer has gone, libfabric 1.17's net provider may drop a connection that both ends
 * have made at once, with what has been sent on it. So a guest's frames wait until a knock has got
 * through. That is too short for a frame, and is repeated if it fails. */
static MPIU_COLD void knock(MPID_Peer *peer)
{
    Ofi_link *link = &peer->ofi;
    if (link->knock || !endpoint_resolve(peer))
        return;
    Ofi_frame *frame = link->knock = take_frame(peer);
    frame->header = (Frame_header){0};
    if (!endpoint_took(peer, send_frame(frame, 1, link->address)))
        frame_has_left(&frame->operation, 0, FI_EAGAIN);
}

static bool send_queued(MPID_Peer *peer)
{
    Ofi_link *link = &peer->ofi;
    if (unlikely(link->must_knock) && link->queued && !link->is_lost) {
        knock(peer);
        return false;
    }
    bool sent = false;
    for (Ofi_frame *frame; (frame = link->queued) && endpoint_resolve(peer); sent = true) {
        size_t bytes = sizeof(Frame_header) + frame->used;
        /* The failure of an injection does not name its peer. */
        bool is_copied = bytes <= ofi.info->tx_attr->inject_size && frame->used && !frame->lender &&
                         !link->is_parting;
        if (unlikely(link->is_lost))
            is_copied = true;
        else if (!endpoint_took(peer, is_copied
                                          ? fi_inject(ofi.ep, &frame->header, bytes, link->address)
                                          : send_frame(frame, bytes, link->address)))
            break;
        link->queued = frame->next;
        if (is_copied)
            frame_has_left(&frame->operation, 0, 0);
    }
    return sent;
}

static bool send_everything(MPID_Peer *peer)
{
    Ofi_link *link = &peer->ofi;
    if (link->open) {
        LL_APPEND(link->queued, link->open);
        link->open = NULL;
    }
    return send_queued(peer);
}

static void leave_to_next_flush(Ofi_link *link)
{
    if (!link->waiting.next) {
        list_append(&waiting_peers, &link->waiting);
        MPID_helper_hurry();
    }
}

static void open_frame(MPID_Peer *peer)
{
    Ofi_frame *frame = take_frame(peer);
    frame->header =
        (Frame_header){endpoint_key(peer), (uint32_t)MPIU_job.rank, peer->ofi.frames_sent++};
    peer->ofi.open = frame;
}

bool ofi_reserve(MPID_Peer *peer, uint32_t data_bytes, MPID_Room *room)
{
    Ofi_link *link = &peer->ofi;
    size_t space = wire_space(data_bytes);
    if (link->open && link->open->used + space > capacity)
        send_everything(peer);
    if (!link->open) {
        if (link->unfinished >= MOST_FRAMES_PER_PEER)
            return false;
        open_frame(peer);
    }

    MPID_Packet *packet = &link->open->packets[link->open->used / sizeof *packet];
    link->open->used += space;
    /* So that no stale memory travels in the gaps. */
    memset(packet, 0, sizeof *packet);
    memset(&packet[space / sizeof *packet - 1], 0, sizeof *packet);
    *room = (MPID_Room){packet, (char *)(packet + 1), 0, 0};
    return true;
}

bool ofi_is_in_burst(MPID_Peer *peer, size_t data_bytes)
{
    Ofi_link *link = &peer->ofi;
    if (link->burst_poll != flushes) {
        link->burst_poll = flushes;
        link->burst = 0;
    }
    return link->burst >= LONE_PACKETS && data_bytes <= MOST_BURST_DATA;
}

void ofi_publish(MPID_Peer *peer, bool in_burst)
{
    peer->ofi.burst++;
    if (!in_burst)
        send_everything(peer);
    if (peer->ofi.open || peer->ofi.queued)
        leave_to_next_flush(&peer->ofi);
}

/* Not while connecting, when a copy lets the sender go on. */
bool ofi_would_borrow(const MPID_Peer *peer, const MPIU_Buffer *buffer)
{
    return buffer->bytes >= LEAST_BORROWED && buffer->bytes <= ofi_most_data && !buffer->layout &&
           peer->ofi.has_answered && ofi.info->tx_attr->iov_limit >= FRAME_PARTS &&
           !(ofi.info->domain_attr->mr_mode & FI_MR_LOCAL);
}

void ofi_publish_borrowed(MPID_Request *send, const MPID_Room *room)
{
    room->packet->kind = MPID_PACKET_EAGER;
    room->packet->envelope = send->envelope;
    room->packet->bytes = room->packet->length = (uint32_t)send->bytes;

    /* The padding may be empty, so it takes the last byte of the data too. */
    Ofi_frame *frame = send->peer->ofi.open;
    char *start = (char *)&frame->header, *end = (char *)frame->packets + frame->used;
    char *tail = room->data + send->bytes - 1;
    *tail = send->buffer.base[send->bytes - 1];
    frame->parts[0] = (struct iovec){start, room->data - start};
    frame->parts[1] = (struct iovec){send->buffer.base, send->bytes - 1};
    frame->parts[2] = (struct iovec){tail, end - tail};
    frame->lender = send;
    ofi_publish(send->peer, false);
}

void ofi_complete_with_burst(MPID_Request *send)
{
    list_append(&burst_sends, &send->link);
}

bool ofi_flush(void)
{
    bool sent = !list_is_empty(&burst_sends);
    if (unlikely(++flushes % FLUSHES_PER_CHECK == 0))
        ofi_check_links();
    for (MPID_Link *link = waiting_peers.next, *next; link != &waiting_peers; link = next) {
        MPID_Peer *peer = MPIU_CONTAINER(link, MPID_Peer, ofi.waiting);
        next = link->next;
        sent |= send_everything(peer);
        if (!peer->ofi.queued) {
            list_remove(link);
            link->next = NULL;
        }
    }
    while (!list_is_empty(&burst_sends)) {
        MPID_Request *send = request_of(burst_sends.next);
        list_remove(&send->link);
        MPID_complete(send);
    }
    post_unposted();
    return sent;
}

bool ofi_is_sending(void)
{
    return unfinished;
}

/* ---- Noticing losses
 *
 * Providers over TCP finish a send once the kernel has it. If the connection then breaks, they say
 * nothing and connect anew. So a link that has fallen quiet gets one probe: that fails with the
 * connection, or shows the peer a gap. A peer that is merely stopped makes it wait. */

static void check_link(MPID_Peer *peer)
{
    Ofi_link *link = &peer->ofi;
    if (link->early && link->had_gap && link->frames_received == link->received_at_check)
        endpoint_lost(peer, FI_ECONNRESET);
    if (link->frames_sent == link->sent_at_check && link->frames_sent != link->sent_at_probe &&
        !link->unfinished) {
        link->has_answered = false;
        link->first_attempt = MPIU_now();
        open_frame(peer);
        link->sent_at_probe = link->frames_sent;
        ofi_publish(peer, false);
    }
    link->sent_at_check = link->frames_sent;
    link->received_at_check = link->frames_received;
    link->had_gap = link->early;
}

void ofi_check_links(void)
{
    static int64_t last_check;
    int64_t now = MPIU_now();
    if (ofi.peers_may_be_gone || now - last_check < MPIR_cvar.connect_time * MPIU_SECOND / 2)
        return;
    last_check = now;
    for (int index = 0; index < peer_indices(); index++) {
        MPID_Peer *peer = MPID_peers[index];
        if (peer && peer->is_remote && !peer->ofi.is_parting)
            check_link(peer);
        else if (peer && peer->ofi.is_parting)
            guest_check_if_silent(peer);
    }
}

void ofi_disconnect(MPID_Peer *peer)
{
    Ofi_link *link = &peer->ofi;
    for (Ofi_frame *frame; (frame = link->early); free(frame))
        link->early = frame->next;
    if (link->waiting.next)
        list_remove(&link->waiting);
    if (link->has_address)
        fi_av_remove(ofi.av, &link->address, 1, 0);
    *link = (Ofi_link){0};
}

/* ---- Joining */

int ofi_offer(void)
{
    return provider_offer();
}

static int attach(const struct sockaddr *own_address)
{
    MPIR_TRY(endpoint_open(own_address));

    size_t frame_bytes = MPIU_MIN((size_t)(ofi.is_stream ? STREAM_FRAME : EAGER_FRAME),
                                  ofi.info->ep_attr->max_msg_size);
    capacity = (frame_bytes - sizeof(Frame_header)) / sizeof(MPID_Packet) * sizeof(MPID_Packet);
    ofi_most_data = (uint32_t)(capacity - sizeof(MPID_Packet));
    add_receiving_frames(ofi.is_stream ? RECEIVING_FRAMES_PER_PEER : OFI_RECEIVING_FRAMES);
    post_unposted();
    return MPI_SUCCESS;
}

int ofi_attach(void)
{
    return attach(NULL);
}

void ofi_begin(void)
{
    provider_forget();
}

int ofi_open_late(const struct sockaddr *own_address)
{
    MPIR_TRY(ofi_offer());
    int err = attach(own_address);
    ofi_begin();
    return err;
}

/* packets.c - frames from another node, meeting a process that has sends and receives in flight.
 *
 * The input is rows of 8 bytes, each of which becomes a packet: fields this small let the fuzzer
 * reach deep protocol states, and their top values stand for huge ones. The peer's replies go to an
 * inbox that nobody reads. */
#include "adi/adi.h"
#include "adi/ticket.h"
#include "adi/wire.h"
#include "fuzz.h"

enum {
    REQUESTS = 6,
    ROW = 8,
    FRAME_PACKETS = 8
};

static const MPID_Envelope anything = {0, MPI_ANY_SOURCE, MPI_ANY_TAG};

static uint64_t widen(uint8_t byte)
{
    return byte < 250 ? byte : UINT64_MAX >> (255 - byte) * 8;
}

static void deliver_row(MPID_Peer *peer, const uint8_t *row, const MPID_Request sends[],
                        const MPID_Request receives[])
{
    /* Exactly the frame's size, so that a read past it is caught. */
    size_t bytes = (size_t)(row[7] % FRAME_PACKETS + 1) * sizeof(MPID_Packet);
    MPID_Packet *frame = aligned_alloc(sizeof *frame, bytes);
    memset(frame, row[0], bytes);
    *frame = (MPID_Packet){.kind = row[0] % 12,
                           .length = (uint32_t)widen(row[1]),
                           .envelope = {row[2] >> 7, (int)widen(row[2]), (int)widen(row[3])}};
    frame->bytes = widen(row[4]);
    frame->send_ticket =
        row[5] < REQUESTS ? sends[row[5]].send_ticket : (uint32_t)row[5] - REQUESTS;
    frame->recv_ticket =
        row[6] < REQUESTS ? receives[row[6]].recv_ticket : (uint32_t)row[6] - REQUESTS;
    frame->direct = frame->kind == MPID_PACKET_CLEAR && row[7] >> 7; /* no fabric is open */
    wire_deliver(peer, frame, bytes - (row[7] == 127));
    free(frame);
}

/* Takes back all that refers to this input's requests. */
static void forget(MPID_Peer *peer)
{
    peer->filling_receive = NULL;
    while (match_has_messages()) {
        MPID_Message *message = MPIU_CONTAINER(MPID_queues.unexpected.next, MPID_Message, link);
        match_remove_message(message);
        free(message);
    }
    for (uint32_t ticket = 1; ticket < 256; ticket++)
        if (ticket_holder(ticket, peer))
            ticket_redeem(ticket);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Shm_inbox inbox;
    MPID_lock();
    setenv("DCMF_INTERRUPTS", "0", 1);
    setenv("DCMF_RINGS", "0", 1);
    setenv("DCMF_EAGER", "200", 1);
    REQUIRE(MPID_init() == MPI_SUCCESS);
    MPID_Peer *peer = MPID_peer(0);
    *peer = (MPID_Peer){.index = 1, .credit = MPID_flow.first_credit, .shm.inbox = &inbox};
    list_init(&peer->backlog);

    MPID_Request sends[REQUESTS] = {0}, receives[REQUESTS] = {0};
    for (size_t i = 0; i < REQUESTS; i++) {
        MPIU_Buffer out = MPIU_contiguous(calloc(80 * i + 1, 1), 80 * i);
        MPID_send_start(&sends[i], 0, (MPID_Envelope){0}, &out, true);
        MPID_recv_start(&receives[i], anything, MPIU_contiguous(malloc(40 * i + 1), 40 * i));
    }
    MPID_cancel(&sends[0]);

    for (size_t at = 0; at + ROW <= size; at += ROW) {
        inbox.queue.freed = inbox.queue.reserved;
        deliver_row(peer, data + at, sends, receives);
        send_backlogs();
        REQUIRE(list_is_empty(&peer->backlog) && peer->credit <= MPID_flow.first_credit);
    }

    inbox.queue.freed = inbox.queue.reserved;
    for (size_t i = 0; i < REQUESTS; i++) {
        MPID_cancel(&receives[i]);
        free(sends[i].buffer.base);
        free(receives[i].buffer.base);
    }
    forget(peer);
    MPID_unlock();
    return 0;
}

#include "adi/haul.h"

#include "adi/adi.h"
#include "adi/node.h"
#include "adi/ticket.h"
#include "pmi/pmi.h"
#include "util/hash.h"
#include "util/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SHORTEST_IN_STREAM = 256 << 10,
    STREAM_BEGINS = 3, /* requests in a row */
    LONGEST_PIECE = 1 << 20,
    MOST_PIECES = 1 << 15,
    PIECES_PER_HELP = 16 /* so that a sender soon looks after its other peers again */
};

static bool is_allowed;
static uint64_t signature;
static MPID_Request *claimant; /* the receive that this process's claims are about */

/* ---- Reaching another process */

static uint64_t signature_of(int rank)
{
    return MPIU_hash(MPID_placement.job_key, (uint64_t)rank);
}

void haul_init(void)
{
    /* Valgrind cannot see another process's writes, and would call the data undefined. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (!MPIR_cvar.kernel_copy || (preloaded && strstr(preloaded, "vgpreload")))
        return;
    is_allowed = true;
    signature = signature_of(MPIU_job.rank);
    shm_receiver.inbox->haul.pid = getpid();
    shm_receiver.inbox->haul.signature_at = (uintptr_t)&signature;
}

static bool copy(MPID_Peer *peer, bool writes, void *own, uint64_t theirs, size_t bytes)
{
    struct iovec here = {own, bytes}, there = {(void *)(uintptr_t)theirs, bytes};
    ssize_t done = (writes ? process_vm_writev : process_vm_readv)(peer->shm.inbox->haul.pid, &here,
                                                                   1, &there, 1, 0);
    if (done < 0 && errno != EFAULT)
        peer->reach = MPID_REACH_DENIED;
    return done == (ssize_t)bytes;
}

/* In another namespace, the peer's id would be some other process's. */
static bool can_reach(MPID_Peer *peer)
{
    if (peer->reach == MPID_REACH_UNKNOWN) {
        uint64_t found;
        bool is_peer =
            copy(peer, false, &found, peer->shm.inbox->haul.signature_at, sizeof found) &&
            found == signature_of(peer->index);
        peer->reach = is_peer ? MPID_REACH_PROVEN : MPID_REACH_DENIED;
    }
    return peer->reach == MPID_REACH_PROVEN;
}

static bool suits(const MPID_Peer *peer, const MPIU_Buffer *buffer)
{
    return is_allowed && !buffer->layout && !peer->is_remote && peer->index < MPIU_job.size;
}

/* Two copies are quicker while they stay in the caches, unless the sender has more to do. */
uint64_t haul_offer(MPID_Peer *peer, const MPIU_Buffer *buffer)
{
    bool is_stream = ++peer->requests_in_row >= STREAM_BEGINS;
    size_t shortest = is_stream ? SHORTEST_IN_STREAM : MPID_HAULED_BYTES;
    return buffer->bytes >= shortest && suits(peer, buffer) ? (uintptr_t)buffer->base : 0;
}

/* ---- Pieces */

static size_t piece_bytes(size_t bytes)
{
    size_t piece = MPIU_MAX(MPIU_MIN(bytes / 2, LONGEST_PIECE), bytes / MOST_PIECES);
    return MPIU_ROUND_UP(piece + 1, MPIU_CACHE_LINE);
}

static bool copy_piece(const MPID_Request *request, bool writes, uint64_t theirs, int piece)
{
    size_t length = piece_bytes(request->bytes), at = piece * length;
    return copy(request->peer, writes, request->buffer.base + at, theirs + at,
                MPIU_MIN(length, request->bytes - at));
}

/* Gives a piece of that haul, or -1. */
static int claim(_Atomic Shm_claims *claims, uint32_t haul, bool from_back)
{
    Shm_claims seen = atomic_load(claims), rest;
    do {
        if (seen.haul != haul || seen.front == seen.back)
            return -1;
        rest = (Shm_claims){haul, seen.front + !from_back, seen.back - from_back};
    } while (!atomic_compare_exchange_weak(claims, &seen, rest));
    return from_back ? rest.back : seen.front;
}

/* ---- The receiver */

static void ask_for_help(const MPID_Request *receive)
{
    send_control(receive->peer,
                 (MPID_Control){MPID_PACKET_HELP, receive->send_ticket, receive->recv_ticket,
                                atomic_load(&shm_receiver.inbox->haul.claims).haul,
                                .address = (uintptr_t)receive->buffer.base});
}

bool haul_begin(MPID_Request *receive, uint32_t send_ticket, uint64_t source)
{
    if (!source || receive->bytes > receive->buffer.bytes ||
        !suits(receive->peer, &receive->buffer) || !can_reach(receive->peer))
        return false;
    size_t length = piece_bytes(receive->bytes);
    receive->next_packet = MPID_PACKET_HELP;
    receive->send_ticket = send_ticket;
    receive->recv_ticket = ticket_issue(receive);
    receive->source = source;
    receive->unfinished = (receive->bytes + length - 1) / length;
    receive->direct = true;
    backlog_append(receive->peer, receive);
    return true;
}

static void end_if_all_are_copied(MPID_Request *receive)
{
    if (receive->unfinished)
        return;
    ticket_redeem(receive->recv_ticket);
    if (!receive->direct) {
        recv_clear_sender(receive, receive->send_ticket, false);
        return;
    }
    send_control(receive->peer,
                 (MPID_Control){MPID_PACKET_MATCHED, .send_ticket = receive->send_ticket});
    MPID_complete(receive);
}

bool haul_step(MPID_Request *receive)
{
    _Atomic Shm_claims *claims = &shm_receiver.inbox->haul.claims;
    if (!claimant) {
        claimant = receive;
        atomic_store(
            claims, ((Shm_claims){atomic_load(claims).haul + 1, 0, (uint16_t)receive->unfinished}));
        ask_for_help(receive);
    }
    if (claimant != receive)
        return false;

    int piece = claim(claims, atomic_load(claims).haul, false);
    if (piece >= 0) {
        receive->direct = receive->direct && copy_piece(receive, false, receive->source, piece);
        receive->unfinished--;
        return true;
    }
    claimant = nullptr;
    backlog_remove(receive->peer, receive);
    end_if_all_are_copied(receive);
    return true;
}

static void take_help(const MPID_Peer *peer, const MPID_Packet *packet)
{
    MPID_Request *receive = ticket_holder(packet->recv_ticket, peer);
    receive->unfinished -= packet->bytes;
    receive->direct = receive->direct && packet->direct;
    if (receive == claimant)
        ask_for_help(receive);
    else
        end_if_all_are_copied(receive);
}

/* ---- The sender */

/* One that has a backlog leaves the work to the receiver, which then has the data in its cache. */
static void help(MPID_Peer *peer, const MPID_Packet *packet)
{
    if (!list_is_empty(&MPID_backlogged) || !can_reach(peer))
        return;
    MPID_Control report = {MPID_PACKET_HELPED, .recv_ticket = packet->recv_ticket, .direct = true};
    for (int piece;
         report.direct && report.bytes < PIECES_PER_HELP &&
         (piece = claim(&peer->shm.inbox->haul.claims, (uint32_t)packet->bytes, true)) >= 0;
         report.bytes++)
        report.direct =
            copy_piece(ticket_holder(packet->send_ticket, peer), true, packet->address, piece);
    if (report.bytes)
        send_control(peer, report);
}

void haul_take_packet(MPID_Peer *peer, const MPID_Packet *packet)
{
    if (packet->kind == MPID_PACKET_HELP)
        help(peer, packet);
    else
        take_help(peer, packet);
}

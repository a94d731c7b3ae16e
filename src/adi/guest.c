#include "adi/memory.h"

#define uthash_malloc(bytes) MPID_allocate(bytes, "the table of guests")
#include "adi/guest.h"
#include "adi/node.h"
#include "adi/ticket.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/settings.h"

#include <pthread.h>
#include <utlist.h>

int MPID_guests, guests_on_machine;

static Guest *by_process, *by_tag; /* the second has the open links in shared memory */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER; /* `by_process`, for the door */
static Guest *parting;
static Party *parties;

static Guest *guest_at(int peer)
{
    return peer < MPIU_job.size ? NULL : guest_of(MPID_peers[peer]);
}

MPID_Process MPID_process_of(int peer)
{
    return peer < MPIU_job.size ? (MPID_Process){MPID_placement.job_key, peer}
                                : guest_at(peer)->process;
}

static Guest *find(MPID_Process process)
{
    Guest *guest;
    HASH_FIND(by_process, by_process, &process, sizeof process, guest);
    return guest;
}

MPID_Peer *guest_find(MPID_Process process)
{
    Guest *guest = find(process);
    return guest && guest->is_open && !guest->party->segment.base ? &guest->peer : NULL;
}

bool guest_has_link(MPID_Process process)
{
    pthread_mutex_lock(&changing);
    const Guest *guest = find(process);
    bool has_link = guest && guest->is_open;
    pthread_mutex_unlock(&changing);
    return has_link;
}

MPID_Peer *guest_find_by_tag(uint32_t tag)
{
    Guest *guest;
    HASH_FIND(by_tag, by_tag, &tag, sizeof tag, guest);
    return guest ? &guest->peer : NULL;
}

/* ---- Records */

/* A node that this job has no rank on gets a number that no other known node has. */
static int number_node(uint64_t identity)
{
    int node = node_with_identity(identity), unused = MPID_torus.nodes;
    for (const Party *party = parties; party && node < 0; party = party->next) {
        if (party->node_identity == identity)
            node = party->node;
        unused = MPIU_MAX(unused, party->node + 1);
    }
    return node < 0 ? unused : node;
}

static Party *join_party(const MPID_Card *card)
{
    Party *party = parties;
    while (party && (party->job != card->process.job || party->node_identity != card->node))
        party = party->next;
    if (!party) {
        party = MPID_allocate(sizeof *party, "a guest");
        *party = (Party){parties, card->process.job, card->node, .node = number_node(card->node)};
        parties = party;
    }
    party->guests++;
    return party;
}

static void leave_party(Party *party)
{
    if (--party->guests)
        return;
    segment_unmap(&party->segment);
    LL_DELETE(parties, party);
    free(party);
}

static void mute(MPID_Peer *peer)
{
    peer->is_remote = false;
    shm_mute(&peer->shm);
}

Guest *guest_hold(const MPID_Card *card)
{
    Guest *guest = find(card->process);
    if (!guest) {
        guest =
            MPID_require(aligned_alloc(alignof(Guest), sizeof *guest), sizeof *guest, "a guest");
        *guest = (Guest){.process = card->process,
                         .shares_machine = card->machine == node_machine(),
                         .party = join_party(card),
                         .lifeline = lifeline_hold(card->process.job)};
        peer_init(&guest->peer, peer_index_take(&guest->peer));
        mute(&guest->peer);
        pthread_mutex_lock(&changing);
        HASH_ADD(by_process, by_process, process, sizeof guest->process, guest);
        pthread_mutex_unlock(&changing);
        guests_on_machine += guest->shares_machine;
        MPID_guests++;
    }
    guest->holds++;
    return guest;
}

static void drop_unreceived(const MPID_Peer *peer)
{
    MPID_Link *all = &MPID_queues.unexpected;
    for (MPID_Link *link = all->next, *next; link != all; link = next) {
        MPID_Message *message = MPIU_CONTAINER(link, MPID_Message, link);
        next = link->next;
        if (message->peer == peer) {
            match_remove_message(message);
            free(message);
        }
    }
}

static void forget_if_unused(Guest *guest)
{
    if (guest->holds || guest->is_open)
        return;
    drop_unreceived(&guest->peer);
    pthread_mutex_lock(&changing);
    HASH_DELETE(by_process, by_process, guest);
    pthread_mutex_unlock(&changing);
    peer_index_give_back(guest->peer.index);
    leave_party(guest->party);
    lifeline_release(guest->lifeline);
    guests_on_machine -= guest->shares_machine;
    MPID_guests--;
    free(guest);
    node_adapt_to_load();
}

/* ---- Links */

void guest_open(Guest *guest, const MPID_Card *card)
{
    MPID_Peer *peer = &guest->peer;
    peer_init(peer, peer->index);
    peer->credit = peer_credit_share(card->job_size) + (int64_t)MPID_flow.eager_limit;
    MPID_flow.job_eager_limit = MPIU_MAX(MPID_flow.job_eager_limit, (size_t)card->eager_limit);
    peer->is_remote = !guest->party->segment.base;
    if (peer->is_remote) {
        guest->fabric = (MPID_Fabric_card){0};
        memcpy(guest->door, card->door, sizeof guest->door);
        peer->ofi.guest_key = card->process.job;
        peer->ofi.must_knock = true;
    } else {
        guest->tag = card->tag;
        HASH_ADD(by_tag, by_tag, tag, sizeof guest->tag, guest);
        shm_connect_guest(&peer->shm, &guest->party->segment, card->seat, lifelines_door()->tag);
    }
    guest->is_open = true;
    guest->has_said_bye = guest->has_heard_bye = false;
    MPID_expect_outside(+1);
}

/* As a communicator that ends refuses its messages, so does a link. */
static void cancel_unanswered(MPID_Peer *peer)
{
    for (uint32_t ticket = 0; (ticket = ticket_next(ticket, peer));) {
        MPID_Request *send = ticket_holder(ticket, peer);
        if (send->stage == MPID_STAGE_AWAITING || send->stage == MPID_STAGE_CANCELLING) {
            ticket_redeem(ticket);
            send->cancelled = true;
            MPID_complete(send);
        }
    }
}

static bool is_busy(const MPID_Peer *peer)
{
    return !list_is_empty(&peer->backlog) || peer->ofi.pieces || ticket_next(0, peer);
}

static void close_link(Guest *guest)
{
    if (guest->party->segment.base) {
        HASH_DELETE(by_tag, by_tag, guest);
        shm_disconnect(&guest->peer.shm);
    } else {
        ofi_disconnect(&guest->peer);
    }
    mute(&guest->peer);
    if (guest->is_parting)
        DL_DELETE(parting, guest);
    guest->is_open = guest->is_parting = false;
    MPID_expect_outside(-1);
    forget_if_unused(guest);
}

static void close_parted_links(MPID_Task *task [[maybe_unused]])
{
    for (Guest *guest = parting, *next; guest; guest = next) {
        MPID_Peer *peer = &guest->peer;
        next = guest->next;
        if (!guest->has_said_bye || !guest->has_heard_bye)
            continue;
        cancel_unanswered(peer);
        if (list_is_empty(&peer->backlog) && !peer->ofi.pieces && !peer->ofi.unfinished)
            close_link(guest);
    }
}

void guests_review(void)
{
    static MPID_Task task = {.run = close_parted_links};
    MPID_defer(&task);
}

static void bye_has_left(MPID_Request *bye)
{
    Guest *guest = MPIU_CONTAINER(bye, Guest, bye);
    guest->has_said_bye = true;
    mute(&guest->peer);
    guests_review();
}

static void say_bye(Guest *guest)
{
    if (guest->is_parting)
        return;
    guest->is_parting = guest->peer.ofi.is_parting = true;
    DL_APPEND(parting, guest);
    guest->bye = (MPID_Request){
        .on_done = bye_has_left, .stage = MPID_STAGE_MOVING, .next_packet = MPID_PACKET_BYE};
    send_in_turn(&guest->peer, &guest->bye);
}

void guest_take_bye(MPID_Peer *peer)
{
    guest_of(peer)->has_heard_bye = true;
    say_bye(guest_of(peer));
    guests_review();
}

/* ---- Links that the other side has closed in silence */

static void end_lost_links(MPID_Task *task [[maybe_unused]])
{
    for (Guest *guest = by_process; guest; guest = guest->by_process.next)
        if (guest->is_open && guest->peer.ofi.is_lost)
            guest_take_bye(&guest->peer);
}

/* The caller may be in the middle of a packet to this peer. */
static void lose(MPID_Peer *peer)
{
    static MPID_Task task = {.run = end_lost_links};
    peer->ofi.is_lost = true;
    MPID_defer(&task);
    MPID_wake_threads();
}

void guest_check_if_silent(MPID_Peer *peer)
{
    const Ofi_link *link = &peer->ofi;
    if (link->guest_key && link->frames_sent && !link->frames_received && !link->is_lost &&
        lifelines_link_is_gone(guest_of(peer)->door))
        lose(peer);
}

bool guest_may_be_lost(MPID_Peer *peer)
{
    if (peer->ofi.is_parting)
        lose(peer);
    guest_check_if_silent(peer);
    return peer->ofi.is_lost;
}

typedef struct {
    int64_t began, next_check;
} Vigil;

static Vigil begin_vigil(void)
{
    const int64_t usual_answer = 250 * MPIU_MILLISECOND;
    int64_t now = MPIU_now();
    return (Vigil){now, now + usual_answer};
}

/* For each turn of a wait for guests. Checks on them ever more seldom. */
static void keep_vigil(Vigil *vigil)
{
    if (MPIU_now() < vigil->next_check)
        return;
    for (Guest *guest = by_process; guest; guest = guest->by_process.next)
        if (guest->is_parting || is_busy(&guest->peer))
            guest_check_if_silent(&guest->peer);
    vigil->next_check = 2 * MPIU_now() - vigil->began;
}

/* ---- Parting */

/* Most pairs of two large jobs never talk, and need not connect just to say BYE. */
static void part(Guest *guest)
{
    const MPID_Peer *peer = &guest->peer;
    if (!guest->is_open)
        forget_if_unused(guest);
    else if (peer->is_remote && !peer->ofi.frames_sent && !peer->ofi.frames_received)
        close_link(guest);
    else
        say_bye(guest);
}

void MPID_peer_hold(int peer)
{
    if (guest_at(peer))
        guest_at(peer)->holds++;
}

void MPID_peer_release(int peer)
{
    if (guest_at(peer) && --guest_at(peer)->holds == 0)
        part(guest_at(peer));
}

void MPID_peer_count_connection(int peer, int change)
{
    if (guest_at(peer))
        lifeline_count_connection(guest_at(peer)->lifeline, change);
}

/* Waits without sleeping long, since no packet may come. False once the time is up. */
static bool wait_briefly(Vigil *vigil)
{
    MPID_patience(0).poll(NULL, 0, 1);
    keep_vigil(vigil);
    return MPIU_now() - vigil->began < MPIR_cvar.connect_time * MPIU_SECOND;
}

void guest_await_parting(Guest *guest)
{
    for (Vigil vigil = begin_vigil(); guest->is_parting;)
        if (!wait_briefly(&vigil) && guest->is_parting)
            guest_take_bye(&guest->peer);
}

/* ---- Leaving */

static bool any_is_awaited(void)
{
    for (const Guest *guest = by_process; guest; guest = guest->by_process.next)
        if (guest->is_open && !guest->has_heard_bye && !guest->is_parting && is_busy(&guest->peer))
            return true;
    return false;
}

/* Shared memory keeps what was written to it. Of the fabric only the answer proves as much. */
static bool any_bye_is_on_its_way(void)
{
    for (const Guest *guest = parting; guest; guest = guest->next)
        if (!guest->has_said_bye || !guest->party->segment.base)
            return true;
    return false;
}

void guests_leave(void)
{
    Vigil vigil = begin_vigil();
    for (MPID_Waiter waiter = {0}; any_is_awaited(); keep_vigil(&vigil))
        MPID_wait_turn(&waiter);
    for (Guest *guest = by_process, *next; guest; guest = next) {
        next = guest->by_process.next;
        part(guest);
    }
    for (vigil = begin_vigil(); any_bye_is_on_its_way() && wait_briefly(&vigil);)
        continue;
    lifelines_stop();
}

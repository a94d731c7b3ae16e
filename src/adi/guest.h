/* guest.h - what the device keeps of a process of another job, and how their link ends.
 *
 * A process that no longer holds a guest says BYE, after all else that it had to send. The other
 * answers at once with its own, since they can have no communicator in common any more. With both
 * said and heard the link is closed: both sides have forgotten its state, and a later meeting opens
 * it afresh. The record goes when the link is closed and nothing holds the guest.
 *
 * A link of the fabric that a process has seen no frame of closes with no BYE. If frames were on
 * their way all the same, their sender finds that out at the other's door.
 *
 * Invariant: after its BYE nothing leaves on a link. What is still sent there goes nowhere.
 */
#pragma once

#include "adi/adi.h"
#include "adi/lifeline.h"

#include <uthash.h>

/* The guests of one job on one node. */
typedef struct Party {
    struct Party *next;
    uint64_t job, node_identity;
    int node; /* as MPID_peer_node */
    int guests;
    Segment segment; /* mapped if the node is this process's */
} Party;

typedef struct Guest {
    alignas(MPIU_CACHE_LINE) MPID_Peer peer;
    MPID_Process process;
    uint32_t tag;
    int holds;
    bool shares_machine;
    Party *party;
    Lifeline *lifeline;
    MPID_Fabric_card fabric;
    char door[MPI_MAX_PORT_NAME];

    atomic_bool is_open;
    bool is_parting, has_said_bye, has_heard_bye;
    MPID_Request bye;
    struct Guest *prev, *next; /* among the parting */
    UT_hash_handle by_process, by_tag;
} Guest;

MPIU_EXTERN int guests_on_machine;

static inline Guest *guest_of(const MPID_Peer *peer)
{
    return MPIU_CONTAINER(peer, Guest, peer);
}

/* Finds or makes the record, and holds it. A new one's link is closed. */
Guest *guest_hold(const MPID_Card *card);

/* Opens a closed link. The party's segment must be mapped if it is on this node. */
void guest_open(Guest *guest, const MPID_Card *card);

/* Waits until a link that is closing has closed. */
void guest_await_parting(Guest *guest);

/* The senders of a frame and of a packet in the queue. NULL unless their link is open. */
MPID_Peer *guest_find(MPID_Process process);
MPID_Peer *guest_find_by_tag(uint32_t tag);

/* For the door's thread, which has not the library's lock. */
bool guest_has_link(MPID_Process process);

void guest_take_bye(MPID_Peer *peer);

/* For any peer that the fabric cannot reach. True if it is a guest whose link is ending anyway. */
bool guest_may_be_lost(MPID_Peer *peer);

/* Ends the link of a guest that has never answered, if that has closed its side. May block. */
void guest_check_if_silent(MPID_Peer *peer);

/* A parting link may have nothing in flight any more. */
void guests_review(void);

/* Parts with all, so that the process may exit. */
void guests_leave(void);

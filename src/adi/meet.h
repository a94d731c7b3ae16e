/* meet.h - guests: the processes of other jobs that this one knows. A part of adi.h.
 *
 * A guest's peer index is at least the job's size, and lasts while something holds the guest.
 *
 * Two groups become able to talk in a meeting. Each member takes three steps, and before each
 * learns what all members of the other group have got from the step before:
 *
 *     MPID_card_make    gives the member's card
 *     MPID_meet_greet   gives nothing but the news that it is done
 *     MPID_meet_attach  gives the member's address on the fabric
 *
 * MPID_meet_finish takes those addresses. Until then no message may go to a new guest.
 */
#pragma once

#include "util/door.h"

/* A process as every other knows it. Peer indices are local and never go on the wire. */
typedef struct {
    uint64_t job; /* its key */
    int64_t rank;
} MPID_Process;

MPID_Process MPID_process_of(int peer);

/* How many guests there are. */
MPIU_EXTERN int MPID_guests;

/* These do nothing for a peer of this job. */
void MPID_peer_hold(int peer);
void MPID_peer_release(int peer);

/* Counts the communicators that a held peer is in. While a job has a process in any, the failure
 * of that job ends this one. */
void MPID_peer_count_connection(int peer, int change);

/* Brackets a disconnect, during which such a failure may be of a job that is no longer connected.
 */
void MPID_count_disconnect(int change);

/* Tells the connected jobs that this one is ending with that status. Needs no lock. */
void MPID_abort_connected_jobs(int exit_status);

typedef struct {
    MPID_Process process;
    uint64_t machine, node;
    uint64_t settings; /* a digest of those that the ranks of a communicator must share */
    uint64_t eager_limit;
    int32_t job_size, seat, cpus;
    uint32_t tag;
    char door[MPI_MAX_PORT_NAME];
} MPID_Card;

typedef struct {
    alignas(8) char address[64];
    char provider[32];
    char host[72];
} MPID_Fabric_card;

typedef struct {
    int size, own_size;
    const MPID_Card *cards, *own_cards; /* of the other group, and of this process's */
    int own_rank;
    int *peers; /* for `cards`; MPID_meet_greet sets and holds them all, and cannot fail */
} MPID_Meeting;

/* Only a card `for_other_machines` lets those reach this process. */
int MPID_card_make(MPID_Card *card, bool for_other_machines);
void MPID_meet_greet(const MPID_Meeting *meeting);
int MPID_meet_attach(const MPID_Meeting *meeting, MPID_Fabric_card *own);
void MPID_meet_finish(int peer, const MPID_Fabric_card *card);

/* Patience that moves messages and releases the lock while it waits. */
MPIU_Patience MPID_patience(int64_t deadline);

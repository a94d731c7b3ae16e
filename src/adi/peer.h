/* peer.h - what this process keeps for each process that it has talked to. */
#pragma once

#include "adi/list.h"
#include "adi/ofi/ofi.h"
#include "adi/shm/shm.h"

struct MPID_Peer {
    /* Sending */
    int64_t credit;    /* bytes of the peer's memory that eager messages may still take */
    MPID_Link backlog; /* requests that wait for room in the transport, in order */
    Shm_link shm;
    MPID_Link backlogged; /* in the list of peers that have a backlog */

    /* Receiving */
    int64_t owed;                  /* credit to give back */
    MPID_Request *filling_receive; /* one of these two takes the peer's MORE packets */
    MPID_Message *filling_message;
    size_t filled;

    int index;
    bool is_remote; /* reached through `ofi`, not `shm` */
    enum : uint8_t {
        MPID_REACH_UNKNOWN,
        MPID_REACH_PROVEN,
        MPID_REACH_DENIED
    } reach;                  /* for hauls */
    unsigned requests_in_row; /* sent since its last answer */
    Ofi_link ofi;

    int answers_due;   /* see MPID_expect_answer */
    MPID_Link awaited; /* in the list of peers that have some */
};

/* By peer index. A rank of the job has NULL until first use; guests follow the job's ranks. */
MPIU_EXTERN MPID_Peer **MPID_peers;

void MPID_peers_init(int64_t job_eager_limit);
MPIU_COLD MPID_Peer *MPID_peer_connect(int index);

/* All indices are below this. */
int peer_indices(void);

/* With no credit and no transport yet. */
void peer_init(MPID_Peer *peer, int index);

/* For guests. The lowest free index is taken, so that a group's are likely to be consecutive. */
int peer_index_take(MPID_Peer *peer);
void peer_index_give_back(int index);

/* The credit that a process gives each sender, if its job has so many ranks. */
int64_t peer_credit_share(int job_size);

MPIU_INLINE MPID_Peer *MPID_peer(int index)
{
    MPID_Peer *peer = MPID_peers[index];
    return likely(peer) ? peer : MPID_peer_connect(index);
}

/* Flow control. An eager message costs its sender credit, which comes back once it is received. */
typedef struct {
    size_t short_limit; /* messages under this size are SHORT packets */
    size_t eager_limit;
    size_t job_eager_limit; /* rank 0's or a guest's, which no peer exceeds */
    int64_t first_credit;
    int64_t repay_at;
} MPID_Flow;

MPIU_EXTERN MPID_Flow MPID_flow;

MPIU_INLINE int64_t MPID_credit_cost(size_t bytes)
{
    const int64_t bookkeeping = 256; /* an unexpected message's record and its index entries */
    return (int64_t)bytes + bookkeeping;
}

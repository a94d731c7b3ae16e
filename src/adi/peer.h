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
    Ofi_link ofi;
};

/* By peer index; NULL until first use. */
MPIU_EXTERN MPID_Peer **MPID_peers;

void MPID_peers_init(int64_t job_eager_limit);
MPIU_COLD MPID_Peer *MPID_peer_connect(int index);

MPIU_INLINE MPID_Peer *MPID_peer(int index)
{
    MPID_Peer *peer = MPID_peers[index];
    return likely(peer) ? peer : MPID_peer_connect(index);
}

/* Flow control. An eager message costs its sender credit, which comes back once it is received. */
typedef struct {
    size_t short_limit; /* messages under this size are SHORT packets */
    size_t eager_limit;
    size_t job_eager_limit; /* rank 0's, which no rank exceeds */
    int64_t first_credit;
    int64_t repay_at;
} MPID_Flow;

MPIU_EXTERN MPID_Flow MPID_flow;

MPIU_INLINE int64_t MPID_credit_cost(size_t bytes)
{
    const int64_t bookkeeping = 256; /* an unexpected message's record and its index entries */
    return (int64_t)bytes + bookkeeping;
}

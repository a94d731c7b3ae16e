#include "adi/peer.h"

#include "adi/adi.h"
#include "adi/memory.h"
#include "pmi/pmi.h"
#include "util/settings.h"

MPID_Peer **MPID_peers;
MPID_Flow MPID_flow;

static int capacity, lowest_free; /* of MPID_peers; no index below the second is free */

int64_t peer_credit_share(int job_size)
{
    const int64_t budget = 32 << 20, least_share = 64 << 10;
    return MPIU_MAX(budget / MPIU_MAX(job_size, 2), least_share);
}

/* Credit is a share of one budget, so that small jobs can buffer deeply and large ones stay
 * bounded. What a receiver repays does not depend on DCMF_EAGER, which ranks may set apart. */
void MPID_peers_init(int64_t job_eager_limit)
{
    int64_t share = peer_credit_share(MPIU_job.size);
    int64_t most = MPIU_MAX(MPIU_MIN(job_eager_limit, (int64_t)PTRDIFF_MAX), 1);
    int64_t eager_limit = MPIU_MAX(MPIU_MIN(MPIR_cvar.eager_limit, most), 1);

    MPID_flow = (MPID_Flow){.short_limit = (size_t)MPIU_MIN(eager_limit, MPIU_SHORT_COPY + 1),
                            .eager_limit = (size_t)eager_limit,
                            .job_eager_limit = (size_t)most,
                            .first_credit = share + eager_limit,
                            .repay_at = share / 4};
    MPID_peers = MPID_allocate_zeroed(MPIU_job.size * sizeof(MPID_Peer *), "the table of peers");
    capacity = lowest_free = MPIU_job.size;
}

int peer_index_take(MPID_Peer *peer)
{
    while (lowest_free < capacity && MPID_peers[lowest_free])
        lowest_free++;
    if (lowest_free == capacity) {
        size_t half = (size_t)capacity * sizeof(MPID_Peer *);
        MPID_peers = MPID_require(realloc(MPID_peers, 2 * half), 2 * half, "the table of peers");
        memset(MPID_peers + capacity, 0, half);
        capacity *= 2;
    }
    MPID_peers[lowest_free] = peer;
    return lowest_free++;
}

void peer_index_give_back(int index)
{
    MPID_peers[index] = NULL;
    lowest_free = MPIU_MIN(lowest_free, index);
}

int peer_indices(void)
{
    return capacity;
}

void peer_init(MPID_Peer *peer, int index)
{
    *peer = (MPID_Peer){.index = index};
    list_init(&peer->backlog);
}

MPID_Peer *MPID_peer_connect(int index)
{
    size_t bytes = MPIU_ROUND_UP(sizeof(MPID_Peer), MPIU_CACHE_LINE);
    MPID_Peer *peer = MPID_require(aligned_alloc(MPIU_CACHE_LINE, bytes), bytes, "a peer");
    peer_init(peer, index);
    peer->credit = MPID_flow.first_credit;
    peer->is_remote = MPID_peer_node(index) != MPID_peer_node(MPIU_job.rank);
    if (!peer->is_remote)
        shm_connect(&peer->shm, index);
    return MPID_peers[index] = peer;
}

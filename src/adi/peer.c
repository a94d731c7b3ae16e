#include "adi/peer.h"

#include "adi/adi.h"
#include "adi/memory.h"
#include "pmi/pmi.h"
#include "util/settings.h"

MPID_Peer **MPID_peers;
MPID_Flow MPID_flow;

/* Credit is a share of one budget, so that small jobs can buffer deeply and large ones stay
 * bounded. What a receiver repays does not depend on DCMF_EAGER, which ranks may set apart. */
void MPID_peers_init(int64_t job_eager_limit)
{
    const int64_t budget = 32 << 20, least_share = 64 << 10;
    int64_t share = MPIU_MAX(budget / MPIU_MAX(MPIU_job.size, 2), least_share);
    int64_t most = MPIU_MAX(MPIU_MIN(job_eager_limit, (int64_t)PTRDIFF_MAX), 1);
    int64_t eager_limit = MPIU_MAX(MPIU_MIN(MPIR_cvar.eager_limit, most), 1);

    MPID_flow = (MPID_Flow){.short_limit = (size_t)MPIU_MIN(eager_limit, MPIU_SHORT_COPY + 1),
                            .eager_limit = (size_t)eager_limit,
                            .job_eager_limit = (size_t)most,
                            .first_credit = share + eager_limit,
                            .repay_at = share / 4};
    MPID_peers = MPID_allocate_zeroed(MPIU_job.size * sizeof(MPID_Peer *), "the table of peers");
}

MPID_Peer *MPID_peer_connect(int index)
{
    size_t bytes = MPIU_ROUND_UP(sizeof(MPID_Peer), MPIU_CACHE_LINE);
    MPID_Peer *peer = MPID_require(aligned_alloc(MPIU_CACHE_LINE, bytes), bytes, "a peer");
    *peer = (MPID_Peer){.index = index,
                        .credit = MPID_flow.first_credit,
                        .is_remote = MPID_peer_node(index) != MPID_peer_node(MPIU_job.rank)};
    list_init(&peer->backlog);
    if (!peer->is_remote)
        shm_connect(&peer->shm, index);
    return MPID_peers[index] = peer;
}

/* peer.c - joining the job, and meeting its processes at first use. */
#include "adi/adi.h"
#include "adi/memory.h"
#include "adi/wait.h"
#include "pmi/pmi.h"
#include "util/cpus.h"
#include "util/settings.h"

MPID_Peer **MPID_peers;
MPID_Flow MPID_flow;

static bool crowded;
static uint64_t contexts_minted;

/* Credit is a share of one budget, so that small jobs can buffer deeply and large ones stay
 * bounded. What a receiver repays does not depend on DCMF_EAGER, which ranks may set apart. */
static void set_flow_limits(void)
{
    const int64_t budget = 32 << 20, least_share = 64 << 10;
    int64_t share = MPIU_MAX(budget / MPIU_MAX(MPIU_job.size, 2), least_share);
    int64_t eager_limit = MPIU_MAX(MPIR_cvar.eager_limit, 1);

    MPID_flow.eager_limit = (size_t)MPIU_MIN((uint64_t)eager_limit, SIZE_MAX);
    MPID_flow.short_limit = (size_t)MPIU_MIN(eager_limit, MPIU_SHORT_COPY + 1);
    MPID_flow.first_credit = share + 2 * eager_limit;
    MPID_flow.repay_at = share / 4;
}

static int require_one_node(void)
{
    for (int rank = 0; rank < MPIU_job.size; rank++)
        if (MPID_peer_node(rank) != MPID_peer_node(0))
            return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION,
                              "ranks 0 and %d are on different hosts, and a job must fit one host",
                              rank);
    return MPI_SUCCESS;
}

int MPID_init(void)
{
    if (MPID_peers)
        return MPI_SUCCESS;

    MPIR_TRY(MPIU_pmi_init());
    MPIR_settings_load(MPIU_job.rank == 0 ? stderr : NULL);
    MPIR_TRY(require_one_node());
    int cpus;
    MPIR_TRY(shm_init(&cpus));

    crowded = MPIU_job.size > cpus;
    MPID_wait_configure(crowded, MPIU_job.size > MPIU_cpu_quota());
    set_flow_limits();
    MPID_peers = MPID_allocate_zeroed(MPIU_job.size * sizeof(MPID_Peer *), "the table of peers");
    return MPI_SUCCESS;
}

MPID_Peer *MPID_peer_connect(int index)
{
    size_t bytes = MPIU_ROUND_UP(sizeof(MPID_Peer), MPIU_CACHE_LINE);
    MPID_Peer *peer = MPID_require(aligned_alloc(MPIU_CACHE_LINE, bytes), bytes, "a peer");
    *peer = (MPID_Peer){.index = index, .credit = MPID_flow.first_credit};
    list_init(&peer->backlog);
    shm_connect(&peer->shm, index);
    return MPID_peers[index] = peer;
}

int MPID_peer_node(int peer)
{
    return MPIU_pmi_node_of(peer);
}

bool MPID_job_is_crowded(void)
{
    return crowded;
}

uint64_t MPID_context_mint(void)
{
    const int counter_bits = 40;
    return ((uint64_t)(MPIU_job.rank + 1) << counter_bits) +
           (contexts_minted++ << MPID_CONTEXT_FREE_BITS);
}

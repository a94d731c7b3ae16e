#include "adi/node.h"

#include "adi/guest.h"
#include "adi/memory.h"
#include "adi/sim/simulation.h"
#include "adi/wait.h"
#include "pmi/pmi.h"
#include "util/cpus.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/settings.h"

MPID_Placement MPID_placement;
MPIU_Torus MPID_torus;

static uint64_t machine;
static uint64_t *identities; /* by node; NULL until another job is met */

int MPID_peer_node(int peer)
{
    if (unlikely(peer >= MPIU_job.size))
        return guest_of(MPID_peers[peer])->party->node;
    return MPID_torus.sites[peer].node;
}

int node_init(FILE *complaints)
{
    MPIU_Torus_plan plan = {.ranks = MPIU_job.size,
                            .host_of = MPIU_pmi_node_of,
                            .ranks_per_node = (int)MPIR_cvar.ranks_per_node,
                            .mapping = MPIR_cvar_string(MPIR_cvar.mapping),
                            .complaints = complaints};
    for (int axis = 0; axis < MPIU_AXES; axis++)
        plan.extent[axis] = MPIR_cvar_extent(MPIR_cvar.torus, axis);
    MPIR_TRY(simulation_plan(&plan));
    MPIU_torus_destroy(&MPID_torus);
    MPIR_TRY(MPIU_torus_create(&plan, &MPID_torus));

    MPID_Placement found = {0};
    for (int rank = MPIU_job.size; rank-- > 0;) {
        if (MPIU_pmi_node_of(rank) == MPIU_pmi_node_of(MPIU_job.rank))
            found.host_leader = rank;
        else
            found.many_hosts = true;
        if (MPID_peer_node(rank) == MPID_peer_node(MPIU_job.rank)) {
            found.node_leader = rank;
            found.node_size++;
        }
    }
    found.many_nodes = found.node_size < MPIU_job.size && !MPID_simulated;
    MPID_placement = found;
    return MPI_SUCCESS;
}

int node_seat_of(int rank)
{
    int seat = 0;
    for (int lower = MPID_placement.node_leader; lower < rank; lower++)
        seat += MPID_peer_node(lower) == MPID_peer_node(rank);
    return seat;
}

int node_next_host_leader(void)
{
    unsigned own = (unsigned)MPIU_pmi_node_of(MPIU_job.rank), nearest = UINT32_MAX;
    int leader = MPID_placement.host_leader;
    for (int rank = 0; rank < MPIU_job.size; rank++) {
        unsigned distance = (unsigned)MPIU_pmi_node_of(rank) - own - 1; /* wraps around */
        if (distance < nearest) {
            nearest = distance;
            leader = rank;
        }
    }
    return leader;
}

void node_adapt_to_load(void)
{
    static double quota;
    if (quota <= 0)
        quota = MPIU_cpu_quota();
    int processes = MPID_placement.host_ranks + guests_on_machine;
    int cpus =
        MPIU_MAX(MPID_placement.host_cpus, guests_on_machine ? MPID_placement.guest_cpus : 0);
    MPID_wait_configure(processes, cpus, processes > quota);
}

/* ---- Nodes as all jobs know them */

int node_offer(void)
{
    if (!MPID_placement.many_hosts || MPIU_job.rank != MPID_placement.host_leader)
        return MPI_SUCCESS;
    machine = MPIU_machine();
    return MPIU_pmi_put("machine", &machine, sizeof machine);
}

static int index_of(uint64_t identity, const uint64_t among[], int count)
{
    for (int i = 0; i < count; i++)
        if (among[i] == identity)
            return i;
    return -1;
}

/* A node is its machine, unless it is virtual or the launcher took one machine for several hosts.
 */
static int identify_nodes(uint64_t found[])
{
    for (int rank = 0, nodes = 0, hosts = 0; rank < MPIU_job.size; rank++) {
        bool leads_host = MPIU_pmi_node_of(rank) == hosts;
        hosts += leads_host;
        if (MPID_peer_node(rank) < nodes)
            continue;
        uint64_t identity = machine;
        if (leads_host && MPID_placement.many_hosts)
            MPIR_TRY(MPIU_pmi_get(rank, "machine", &identity, sizeof identity));
        if (MPIR_cvar.ranks_per_node || !leads_host || index_of(identity, found, nodes) >= 0)
            identity = MPIU_hash(MPID_placement.job_key, (uint64_t)nodes);
        found[nodes++] = identity;
    }
    return MPI_SUCCESS;
}

int node_identify(void)
{
    if (identities)
        return MPI_SUCCESS;
    machine = MPIU_machine();
    uint64_t *found = MPID_allocate_zeroed(MPID_torus.nodes * sizeof *found, "the table of nodes");
    int err = identify_nodes(found);
    if (err)
        free(found);
    else
        identities = found;
    return err;
}

uint64_t node_machine(void)
{
    return machine;
}

uint64_t node_own_identity(void)
{
    return identities[MPID_peer_node(MPIU_job.rank)];
}

int node_with_identity(uint64_t identity)
{
    return index_of(identity, identities, MPID_torus.nodes);
}

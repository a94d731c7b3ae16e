#include "adi/node.h"

#include "adi/adi.h"
#include "adi/memory.h"
#include "pmi/pmi.h"
#include "util/settings.h"

MPID_Placement MPID_placement;

static int *virtual_nodes; /* by rank, if there are any */

int MPID_peer_node(int peer)
{
    return virtual_nodes ? virtual_nodes[peer] : MPIU_pmi_node_of(peer);
}

static void cut_hosts(int ranks_per_node)
{
    int hosts = 1, nodes = 0;
    for (int rank = 0; rank < MPIU_job.size; rank++)
        hosts = MPIU_MAX(hosts, MPIU_pmi_node_of(rank) + 1);
    struct {
        int ranks, node;
    } *filling = MPID_allocate_zeroed(hosts * sizeof *filling, "virtual nodes");

    virtual_nodes = MPID_allocate(MPIU_job.size * sizeof *virtual_nodes, "virtual nodes");
    for (int rank = 0; rank < MPIU_job.size; rank++) {
        int host = MPIU_pmi_node_of(rank);
        if (filling[host].ranks++ % ranks_per_node == 0)
            filling[host].node = nodes++;
        virtual_nodes[rank] = filling[host].node;
    }
    free(filling);
}

void node_init(void)
{
    if (MPIR_cvar.ranks_per_node && !virtual_nodes)
        cut_hosts((int)MPIR_cvar.ranks_per_node);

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
    found.many_nodes = found.node_size < MPIU_job.size;
    MPID_placement = found;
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

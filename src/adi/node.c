#include "adi/node.h"

#include "adi/adi.h"
#include "pmi/pmi.h"
#include "util/error.h"
#include "util/settings.h"

MPID_Placement MPID_placement;
MPIU_Torus MPID_torus;

int MPID_peer_node(int peer)
{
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
    found.many_nodes = found.node_size < MPIU_job.size;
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

/* topo.c - what the kinds of topology share. */
#include "mpir/topo/internal.h"

int topology_new(int kind, size_t ints, MPIR_Topology **out)
{
    MPIR_Topology *topology = malloc(sizeof *topology + ints * sizeof(int));
    if (!topology)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a topology of %zu entries", ints);
    *topology = (MPIR_Topology){.refs = 1, .kind = kind};
    *out = topology;
    return MPI_SUCCESS;
}

int topology_attach(MPIR_Comm *parent, MPIR_Group *group, MPIR_Topology *topology, MPIR_Comm **out)
{
    int err = MPIR_Comm_derive(parent, group, out);
    if (!err && *out)
        (*out)->topology = topology;
    else
        MPIR_Topology_release(topology);
    MPIR_Group_release(group);
    return err;
}

int topology_attach_to_first(MPIR_Comm *parent, int size, MPIR_Topology *topology, MPIR_Comm **out)
{
    MPIR_Group *group = &MPIR_group_empty;
    int err = MPI_SUCCESS;
    if (size == parent->size)
        group = MPIR_Group_hold(parent->group);
    else if (parent->rank < size)
        err = MPIR_Group_range_incl(parent->group, 1, (int[][3]){{0, size - 1, 1}}, &group);

    if (!err)
        return topology_attach(parent, group, topology, out);
    MPIR_Topology_release(topology);
    return err;
}

int topology_of(const MPIR_Comm *comm, int kind, const MPIR_Topology **out)
{
    static const char *const names[] = {
        [MPI_CART] = "Cartesian", [MPI_GRAPH] = "graph", [MPI_DIST_GRAPH] = "distributed-graph"};
    if (!comm->topology || comm->topology->kind != kind)
        return MPIR_Error(MPI_ERR_TOPOLOGY, "the communicator has no %s topology", names[kind]);
    *out = comm->topology;
    return MPI_SUCCESS;
}

int topology_check_ranks(const char *name, const int ranks[], int64_t count, int size,
                         bool null_allowed)
{
    if (count > 0 && !ranks)
        return MPIR_Error(MPI_ERR_ARG, "%s is NULL", name);
    for (int64_t i = 0; i < count; i++)
        if ((ranks[i] < 0 || ranks[i] >= size) && !(null_allowed && ranks[i] == MPI_PROC_NULL))
            return MPIR_Error(MPI_ERR_RANK, "%s[%lld] is %d, but the graph has %d nodes", name,
                              (long long)i, ranks[i], size);
    return MPI_SUCCESS;
}

void topology_copy(int to[], int room, const int from[], int count)
{
    for (int i = 0; i < MPIU_MIN(room, count); i++)
        to[i] = from[i];
}

int MPIR_Topo_test(const MPIR_Comm *comm, int *kind)
{
    *kind = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Topo_neighbors(MPIR_Comm *comm, MPIR_Neighbors *out)
{
    if (!comm->topology)
        return MPIR_Error(MPI_ERR_TOPOLOGY, "the communicator has no topology");
    *out = comm->topology->neighbors;
    return MPI_SUCCESS;
}

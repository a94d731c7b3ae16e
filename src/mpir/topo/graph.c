/* graph.c - graph topologies, of which every process holds the whole. */
#include "mpir/topo/internal.h"

/* `index` counts the edges up to and including each node's. */
static int edges_before(const int index[], int node)
{
    return node > 0 ? index[node - 1] : 0;
}

static int degree_of(const int index[], int node)
{
    return index[node] - edges_before(index, node);
}

static int check_graph(const MPIR_Comm *comm, int nnodes, const int index[], const int edges[])
{
    if (nnodes > comm->size)
        return MPIR_Error(MPI_ERR_ARG, "nnodes is %d, but the communicator has %d processes",
                          nnodes, comm->size);
    for (int node = 0; node < nnodes; node++)
        if (index[node] < edges_before(index, node))
            return MPIR_Error(MPI_ERR_ARG, "index[%d] is %d, but must be at least %d", node,
                              index[node], edges_before(index, node));
    return topology_check_ranks("edges", edges, edges_before(index, nnodes), nnodes, false);
}

int MPIR_Graph_map(const MPIR_Comm *comm, int nnodes, const int index[], const int edges[],
                   int *rank)
{
    MPIR_TRY(check_graph(comm, nnodes, index, edges));
    *rank = comm->rank < nnodes ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Graph_create(MPIR_Comm *comm, int nnodes, const int index[], const int edges[],
                      [[maybe_unused]] int reorder, MPIR_Comm **out)
{
    MPIR_TRY(check_graph(comm, nnodes, index, edges));
    MPIR_Topology *graph = NULL;
    if (comm->rank < nnodes) {
        int nedges = edges_before(index, nnodes);
        MPIR_TRY(topology_new(MPI_GRAPH, (size_t)nnodes + nedges, &graph));
        graph->graph.index = graph->storage;
        graph->graph.edges = graph->storage + nnodes;
        topology_copy(graph->graph.index, nnodes, index, nnodes);
        topology_copy(graph->graph.edges, nedges, edges, nedges);

        int degree = degree_of(index, comm->rank);
        const int *neighbors = graph->graph.edges + edges_before(index, comm->rank);
        graph->neighbors = (MPIR_Neighbors){degree, degree, neighbors, neighbors, false};
    }
    return topology_attach_to_first(comm, nnodes, graph, out);
}

int MPIR_Graphdims_get(const MPIR_Comm *comm, int *nnodes, int *nedges)
{
    const MPIR_Topology *graph;
    MPIR_TRY(topology_of(comm, MPI_GRAPH, &graph));
    *nnodes = comm->size;
    *nedges = edges_before(graph->graph.index, comm->size);
    return MPI_SUCCESS;
}

int MPIR_Graph_get(const MPIR_Comm *comm, int maxindex, int maxedges, int index[], int edges[])
{
    int nnodes, nedges;
    MPIR_TRY(MPIR_Graphdims_get(comm, &nnodes, &nedges));
    topology_copy(index, maxindex, comm->topology->graph.index, nnodes);
    topology_copy(edges, maxedges, comm->topology->graph.edges, nedges);
    return MPI_SUCCESS;
}

int MPIR_Graph_neighbors_count(const MPIR_Comm *comm, int rank, int *count)
{
    const MPIR_Topology *graph;
    MPIR_TRY(topology_of(comm, MPI_GRAPH, &graph));
    if (rank < 0 || rank >= comm->size)
        return MPIR_Error(MPI_ERR_RANK, "rank is %d, but the graph has %d nodes", rank, comm->size);
    *count = degree_of(graph->graph.index, rank);
    return MPI_SUCCESS;
}

int MPIR_Graph_neighbors(const MPIR_Comm *comm, int rank, int maxneighbors, int neighbors[])
{
    int count;
    MPIR_TRY(MPIR_Graph_neighbors_count(comm, rank, &count));
    const MPIR_Topology *graph = comm->topology;
    topology_copy(neighbors, maxneighbors,
                  graph->graph.edges + edges_before(graph->graph.index, rank), count);
    return MPI_SUCCESS;
}

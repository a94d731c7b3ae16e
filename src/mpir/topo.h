/* topo.h - Cartesian, graph and distributed-graph topologies.
 *
 * A topology never changes, so duplicates of a communicator share it. Only grids are reordered.
 */
#pragma once

#include "mpir/comm.h"

#include <stdlib.h>

/* This process's neighbours, in the order of the neighbourhood collectives. A Cartesian topology
 * lists each dimension's lower neighbour and then its upper one; either may be MPI_PROC_NULL. */
typedef struct {
    int indegree, outdegree;
    const int *sources, *destinations;
    bool cartesian;
} MPIR_Neighbors;

/* One allocation: every array lies in `storage`. */
typedef struct MPIR_Topology {
    int refs;
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    MPIR_Neighbors neighbors;
    union {
        struct {
            int ndims;
            int *dims, *periods;
        } cart;
        struct {
            int *index, *edges; /* there is a node for each rank */
        } graph;
        struct {
            bool weighted;
            int *source_weights, *destination_weights;
        } dist_graph;
    };
    int storage[];
} MPIR_Topology;

/* Hold and release accept NULL. */
MPIU_INLINE MPIR_Topology *MPIR_Topology_hold(MPIR_Topology *topology)
{
    if (topology)
        topology->refs++;
    return topology;
}

MPIU_INLINE void MPIR_Topology_release(MPIR_Topology *topology)
{
    if (topology && --topology->refs == 0)
        free(topology);
}

/* The arrays last as long as the communicator. MPI_ERR_TOPOLOGY if it has no topology. */
int MPIR_Topo_neighbors(MPIR_Comm *comm, MPIR_Neighbors *out);

int MPIR_Topo_test(const MPIR_Comm *comm, int *kind);

int MPIR_Dims_create(int nnodes, int ndims, int dims[]);
int MPIR_Cart_create(MPIR_Comm *comm, int ndims, const int dims[], const int periods[], int reorder,
                     MPIR_Comm **out);
int MPIR_Cart_map(const MPIR_Comm *comm, int ndims, const int dims[], const int periods[],
                  int *rank);
int MPIR_Cart_sub(MPIR_Comm *comm, const int remain_dims[], MPIR_Comm **out);
int MPIR_Cartdim_get(const MPIR_Comm *comm, int *ndims);
int MPIR_Cart_get(const MPIR_Comm *comm, int maxdims, int dims[], int periods[], int coords[]);
int MPIR_Cart_rank(const MPIR_Comm *comm, const int coords[], int *rank);
int MPIR_Cart_coords(const MPIR_Comm *comm, int rank, int maxdims, int coords[]);
int MPIR_Cart_shift(const MPIR_Comm *comm, int direction, int disp, int *source, int *destination);

int MPIR_Graph_create(MPIR_Comm *comm, int nnodes, const int index[], const int edges[],
                      int reorder, MPIR_Comm **out);
int MPIR_Graph_map(const MPIR_Comm *comm, int nnodes, const int index[], const int edges[],
                   int *rank);
int MPIR_Graphdims_get(const MPIR_Comm *comm, int *nnodes, int *nedges);
int MPIR_Graph_get(const MPIR_Comm *comm, int maxindex, int maxedges, int index[], int edges[]);
int MPIR_Graph_neighbors_count(const MPIR_Comm *comm, int rank, int *count);
int MPIR_Graph_neighbors(const MPIR_Comm *comm, int rank, int maxneighbors, int neighbors[]);

/* Weights may be MPI_UNWEIGHTED or MPI_WEIGHTS_EMPTY. */
int MPIR_Dist_graph_create(MPIR_Comm *comm, int n, const int sources[], const int degrees[],
                           const int destinations[], const int weights[],
                           const struct MPIR_Info *info, int reorder, MPIR_Comm **out);
int MPIR_Dist_graph_create_adjacent(MPIR_Comm *comm, int indegree, const int sources[],
                                    const int source_weights[], int outdegree,
                                    const int destinations[], const int destination_weights[],
                                    const struct MPIR_Info *info, int reorder, MPIR_Comm **out);
int MPIR_Dist_graph_neighbors_count(const MPIR_Comm *comm, int *indegree, int *outdegree,
                                    int *weighted);
int MPIR_Dist_graph_neighbors(const MPIR_Comm *comm, int maxindegree, int sources[],
                              int source_weights[], int maxoutdegree, int destinations[],
                              int destination_weights[]);

/* ---- Blue Gene/P's extensions. Where there is no answer, the last four give (unsigned)-1. */

int MPIR_Cart_comm_create(MPIR_Comm **out);
int MPIR_Pset_same_comm_create(MPIR_Comm **out);
int MPIR_Pset_diff_comm_create(MPIR_Comm **out);
unsigned MPIR_torus2rank(unsigned x, unsigned y, unsigned z, unsigned t);
unsigned MPIR_Comm_torus2rank(MPI_Comm handle, unsigned x, unsigned y, unsigned z, unsigned t);
void MPIR_rank2torus(unsigned rank, unsigned *x, unsigned *y, unsigned *z, unsigned *t);
void MPIR_Comm_rank2torus(MPI_Comm handle, unsigned rank, unsigned *x, unsigned *y, unsigned *z,
                          unsigned *t);

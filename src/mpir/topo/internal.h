/* internal.h - what the kinds of topology share. */
#pragma once

#include "mpir/topo.h"
#include "util/error.h"

/* A topology with room for `ints` in its storage, and nothing set beyond its kind. */
int topology_new(int kind, size_t ints, MPIR_Topology **out);

/* Collective: a communicator of `group` that carries the topology. Uses up both references. */
int topology_attach(MPIR_Comm *parent, MPIR_Group *group, MPIR_Topology *topology, MPIR_Comm **out);

/* As topology_attach, for the first `size` ranks of the parent. */
int topology_attach_to_first(MPIR_Comm *parent, int size, MPIR_Topology *topology, MPIR_Comm **out);

/* Collective: a grid whose point i is the parent's rank order[i]. */
int topology_grid_in_order(MPIR_Comm *parent, const int order[], int points, int ndims,
                           const int dims[], const int periods[], MPIR_Comm **out);

/* The communicator's topology, which must be of that kind. */
int topology_of(const MPIR_Comm *comm, int kind, const MPIR_Topology **out);

/* Checks that every entry is a rank below `size`, or if that is allowed MPI_PROC_NULL. */
int topology_check_ranks(const char *name, const int ranks[], int64_t count, int size,
                         bool null_allowed);

/* Copies as many of `count` values as there is room for. */
void topology_copy(int to[], int room, const int from[], int count);

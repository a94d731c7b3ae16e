/* layout.h - how a communicator's ranks lie on the nodes and the torus. Needs no running job.
 *
 * Invariants:
 *  - Every member has the same layout, and it never changes.
 *  - Nodes are numbered from 0 in the order of their leaders, and places in a node from 0 in the
 *    order of their ranks. So a node's leader is its lowest rank, and node 0 holds rank 0.
 *  - The nodes always fill the box `extent`, with coordinates from 0. Where they are no rectangle
 *    of the torus, that box is a line: {nodes, 1, 1}.
 *  - Every query takes constant time. A layout that strides can describe has no tables.
 */
#pragma once

#include "mpir/group.h"
#include "util/torus.h"

typedef struct Coll_layout {
    uint64_t id; /* a digest of the rest, so equal layouts have one id on every rank */
    int size, nodes;
    int places; /* ranks in the fullest node */
    int extent[MPIU_AXES];
    bool is_global;    /* has all ranks of the job */
    bool is_rectangle; /* its nodes fill a box of the torus; else it is irregular */
    bool is_even;      /* every node has `places` ranks */
    bool is_blocked;   /* each node's ranks are consecutive, so node order is rank order */

    /* Private. A cell is a node's position in the box, with X running fastest. */
    int place_stride, node_stride[MPIU_AXES];
    struct Coll_layout_tables {
        int *node_of, *place_of; /* by rank; all of these are NULL if the strides serve */
        int *members, *starts;   /* the ranks node by node, and where each node's start */
        int *cell_of, *node_in;
    } tables;
} Coll_layout;

typedef struct {
    int at[MPIU_AXES];
} Coll_point;

/* A whole job that fills an x by y by z torus, `places` consecutive ranks to a node. */
Coll_layout coll_layout_box(int x, int y, int z, int places);

/* Of any `size` ranks of any torus. To be freed with free(); NULL if memory has run out. */
Coll_layout *coll_layout_create(const MPIU_Torus *torus, const MPIR_Rank_map *ranks, int size);

/* In the running job. The group keeps it, so duplicates share it. NULL if memory has run out. */
const Coll_layout *coll_layout_of(MPIR_Group *group);

static inline int coll_node_of(const Coll_layout *layout, int rank)
{
    if (layout->tables.node_of)
        return layout->tables.node_of[rank];
    int stride = layout->place_stride;
    return rank / stride / layout->places * stride + rank % stride;
}

static inline int coll_place_of(const Coll_layout *layout, int rank)
{
    if (layout->tables.node_of)
        return layout->tables.place_of[rank];
    return rank / layout->place_stride % layout->places;
}

static inline int coll_rank_at(const Coll_layout *layout, int node, int place)
{
    if (layout->tables.node_of)
        return layout->tables.members[layout->tables.starts[node] + place];
    int stride = layout->place_stride;
    return (node / stride * layout->places + place) * stride + node % stride;
}

static inline int coll_leader(const Coll_layout *layout, int node)
{
    return coll_rank_at(layout, node, 0);
}

static inline int coll_node_size(const Coll_layout *layout, int node)
{
    if (layout->tables.node_of)
        return layout->tables.starts[node + 1] - layout->tables.starts[node];
    int room = (layout->size - 1 - coll_leader(layout, node)) / layout->place_stride + 1;
    return MPIU_MIN(layout->places, room);
}

Coll_point coll_point_of(const Coll_layout *layout, int node);
int coll_node_at(const Coll_layout *layout, Coll_point point);

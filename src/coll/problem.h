/* problem.h - all that an algorithm may know of a call: no addresses, datatypes or operation.
 *
 * Data is a stream of bytes, so calls whose types differ but have one signature pose one problem.
 */
#pragma once

#include "coll/layout.h"
#include "mpir/topo.h"

typedef enum {
    COLL_BARRIER,
    COLL_BCAST,
    COLL_BCAST_TO_ALL,
    COLL_GATHER,
    COLL_GATHERV,
    COLL_SCATTER,
    COLL_SCATTERV,
    COLL_ALLGATHER,
    COLL_ALLGATHERV,
    COLL_ALLTOALL,
    COLL_ALLTOALLV,
    COLL_ALLTOALLW,
    COLL_REDUCE,
    COLL_ALLREDUCE,
    COLL_REDUCE_SCATTER,
    COLL_REDUCE_SCATTER_BLOCK,
    COLL_SCAN,
    COLL_EXSCAN,
    COLL_NEIGHBOR_ALLGATHER,
    COLL_NEIGHBOR_ALLGATHERV,
    COLL_NEIGHBOR_ALLTOALL,
    COLL_NEIGHBOR_ALLTOALLV,
    COLL_NEIGHBOR_ALLTOALLW,
    COLL_KINDS
} Coll_kind;

/* The streams that a schedule names by number and a call binds to memory. A buffer whose blocks do
 * not form one stream has an area for each block instead: first the input's, then the output's. */
enum {
    COLL_SCRATCH,
    COLL_INPUT,
    COLL_OUTPUT,
    COLL_FIRST_BLOCK
};

/* As a size: whatever the area holds when the schedule runs. */
#define COLL_WHOLE SIZE_MAX

/* A communicator, as one member sees it. Those of one shape share their schedules. */
typedef struct {
    int rank, size;
    int remote_size; /* 0 in an intracommunicator */
    int crowded;     /* whether ranks take turns on the CPUs */
    uint64_t layout_id;
} Coll_shape;

typedef struct {
    Coll_shape shape;
    const Coll_layout *layout; /* while choosing and building; NULL in an intercommunicator */
    Coll_kind kind;
    int root;      /* 0 if the kind has none */
    bool in_place; /* in COLL_BCAST_TO_ALL: this group has the data */
    bool ordered;  /* its operation does not commute */
    size_t bytes;  /* of the vector, or of each block; COLL_WHOLE if blocks may have any size */
    size_t unit;   /* streams are cut only at multiples of this; 0 means anywhere */

    /* If not NULL, replaces `bytes`: block i has starts[i + 1] - starts[i]. */
    const size_t *starts;
    int input_blocks, output_blocks; /* how many have areas of their own */

    const MPIR_Neighbors *neighbors;
    uint64_t topology; /* never the same for different neighbours */
} Coll_problem;

/* Where block `index` starts in the stream of all blocks. */
MPIU_INLINE size_t coll_block_start(const Coll_problem *problem, int index)
{
    return problem->starts ? problem->starts[index] : (size_t)index * problem->bytes;
}

MPIU_INLINE size_t coll_total_bytes(const Coll_problem *problem)
{
    return coll_block_start(problem, problem->shape.size);
}

/* An intercommunicator counts as one node. */
MPIU_INLINE int coll_nodes(const Coll_problem *problem)
{
    return problem->layout ? problem->layout->nodes : 1;
}

/* How many ranks this one addresses: the remote group's, if there is one. */
MPIU_INLINE int coll_others(const Coll_shape *shape)
{
    return shape->remote_size ? shape->remote_size : shape->size;
}

MPIU_INLINE bool coll_is_root(const Coll_problem *problem)
{
    return problem->root == (problem->shape.remote_size ? MPI_ROOT : problem->shape.rank);
}

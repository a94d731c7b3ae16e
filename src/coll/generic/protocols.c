/* protocols.c - the generic backend's table: what each algorithm serves, and the work it takes.
 *
 * In each estimate `depth` is the number of levels at that radix.
 */
#include "coll/generic/generic.h"

enum {
    MOST_STAGED = 1 << 20, /* bytes, for algorithms that hold a whole result in scratch memory */
    MOST_SPOKES = 64,
    FEW_PEERS = 16 /* beyond these, peers contend for queues and links */
};

/* ---- Eligibility */

static bool several_ranks(const Coll_problem *problem)
{
    return problem->shape.size > 1;
}

static bool vector_is_short(const Coll_problem *problem)
{
    return problem->bytes <= MOST_STAGED / 2 || problem->shape.size == 1;
}

static bool blocks_are_short(const Coll_problem *problem)
{
    return coll_total_bytes(problem) <= MOST_STAGED;
}

static bool suits_a_hub(const Coll_problem *problem)
{
    const Coll_shape *shape = &problem->shape;
    return shape->crowded && shape->size > 1 && shape->size <= MOST_SPOKES &&
           coll_total_bytes(problem) <= MOST_STAGED / 2 / (size_t)shape->size;
}

static bool in_place(const Coll_problem *problem)
{
    return problem->in_place;
}

static bool not_in_place(const Coll_problem *problem)
{
    return !problem->in_place;
}

/* ---- Work */

/* The share of a vector that is not a rank's own. */
static double foreign(const Coll_problem *problem, size_t bytes)
{
    return (double)bytes * (problem->shape.size - 1) / problem->shape.size;
}

/* Each message has all of the vector. */
static Coll_work whole_vector(const Coll_problem *problem, int radix, int depth)
{
    double messages = depth * (radix - 1);
    return coll_work(COLL_BY_ALL, depth, messages, messages * (double)problem->bytes);
}

static Coll_work tree_of_vectors(const Coll_problem *problem, int radix, int depth)
{
    Coll_work work = whole_vector(problem, radix, depth);
    work.pattern = COLL_BY_PARENTS;
    if (problem->kind == COLL_REDUCE && coll_nodes(problem) > 1)
        work.messages *= coll_pieces(problem->bytes, COLL_FAR_SEGMENT);
    return work;
}

static Coll_work tree_of_blocks(const Coll_problem *problem, int radix, int depth)
{
    double bytes = foreign(problem, coll_total_bytes(problem));
    return coll_work(COLL_BY_PARENTS, depth, depth * (radix - 1), depth > 1 ? 2 * bytes : bytes);
}

/* Half as much again, since some ranks supply two where parts are unequal. */
static Coll_work butterfly_of_blocks(const Coll_problem *problem, int radix, int depth)
{
    double bytes = foreign(problem, coll_total_bytes(problem));
    return coll_work(COLL_BY_DOUBLING, depth, depth * (radix - 1), 1.5 * bytes);
}

static Coll_work scatter_and_gather(const Coll_problem *problem, int radix, int depth)
{
    return coll_work(COLL_BY_DOUBLING, 2 * depth, 2 * depth * (radix - 1),
                     2 * foreign(problem, problem->bytes));
}

static Coll_work halving(const Coll_problem *problem, int radix, int depth)
{
    double chunks = coll_pieces(problem->bytes, halving_chunk(problem));
    Coll_work work = scatter_and_gather(problem, radix, depth);
    return coll_work(COLL_BY_SLICES, chunks * work.rounds, chunks * work.messages, work.bytes);
}

/* With several chunks, few ranks own the blocks of each, and the rest wait while those collect. */
static Coll_work halving_of_blocks(const Coll_problem *problem, int radix, int depth)
{
    size_t total = coll_total_bytes(problem);
    double chunks = coll_pieces(total, halving_chunk(problem));
    return coll_work(COLL_BY_SLICES, chunks * (depth + 1), chunks * (depth * (radix - 1) + 1),
                     (double)total * (chunks > 1 ? 2 : 1));
}

/* In a crowd, a hop takes half a round on average, and a filling pipeline leaves the CPUs free. */
static Coll_work pipeline(const Coll_problem *problem, int radix [[maybe_unused]],
                          int depth [[maybe_unused]])
{
    double hops = problem->shape.size - 1,
           segments = coll_pieces(problem->bytes, coll_segment(problem));
    double rounds = problem->shape.crowded ? (hops + 1) / 2 : hops;
    double filling = problem->shape.crowded ? (hops - 1) / 4 : hops - 1;
    return coll_work(COLL_BY_CHAIN, rounds, filling + segments,
                     (double)problem->bytes * (filling + segments) / segments);
}

static Coll_work ring_of_blocks(const Coll_problem *problem, int radix [[maybe_unused]],
                                int depth [[maybe_unused]])
{
    size_t total = coll_total_bytes(problem);
    double hops = problem->shape.size - 1,
           laps = coll_pieces(total / problem->shape.size, coll_segment(problem));
    return coll_work(COLL_BY_CHAIN, hops, hops * laps, foreign(problem, total));
}

static Coll_work with_root(const Coll_problem *problem, int radix [[maybe_unused]],
                           int depth [[maybe_unused]])
{
    return coll_work(COLL_BY_PARENTS, 1, problem->shape.size - 1,
                     foreign(problem, coll_total_bytes(problem)));
}

Coll_work direct_work(const Coll_problem *problem, int radix, int depth)
{
    Coll_work work = with_root(problem, radix, depth);
    work.pattern = COLL_BY_ALL;
    work.rounds = coll_pieces(problem->shape.size - 1, GENERIC_BATCH);
    work.bytes *= work.messages > FEW_PEERS ? 1.25 : 1;
    return work;
}

/* Its turns all go one way, to neighbouring nodes. Among many, the torus's shuffled ones share the
 * links better. Where the sizes are not known, only that counts. */
static Coll_work direct_alltoall(const Coll_problem *problem, int radix, int depth)
{
    Coll_work work =
        problem->kind == COLL_ALLTOALL ? direct_work(problem, radix, depth) : (Coll_work){0};
    work.nanoseconds = coll_nodes(problem) > FEW_PEERS;
    return work;
}

/* Unlike the ring's, its long blocks leave the cache before they have gone to everyone. */
Coll_work direct_allgather_work(const Coll_problem *problem, int radix, int depth)
{
    Coll_work work = direct_work(problem, radix, depth);
    if (coll_nodes(problem) == 1 && work.messages > 1 && work.bytes > 4 * COLL_SEGMENT)
        work.bytes *= 1.5;
    return work;
}

/* Packing a block costs about as much as a tenth of a message. */
static Coll_work bruck(const Coll_problem *problem, int radix, int depth)
{
    double blocks = depth * (radix - 1.0) / radix * problem->shape.size;
    return coll_work(COLL_BY_ALL, depth, depth * (radix - 1) + (blocks + problem->shape.size) / 10,
                     2 * blocks * (double)problem->bytes);
}

/* The hub does all the work, but has its CPU nearly to itself. */
static Coll_work star(const Coll_problem *problem, int radix [[maybe_unused]],
                      int depth [[maybe_unused]])
{
    double size = problem->shape.size, messages = (size - 1) / 2;
    bool has_blocks = problem->kind == COLL_ALLGATHER || problem->kind == COLL_ALLTOALL;
    double transposing = problem->kind == COLL_ALLTOALL ? size * size / 200 : 0;
    return coll_work(COLL_BY_HUB, 1.125, messages + transposing,
                     messages * (double)problem->bytes * (has_blocks ? size : 1));
}

#define BCAST (COLL_SERVES(BCAST) | COLL_SERVES(BCAST_TO_ALL))
#define ALLGATHER (COLL_SERVES(ALLGATHER) | COLL_SERVES(ALLGATHERV))
#define ALLTOALL_VW (COLL_SERVES(ALLTOALLV) | COLL_SERVES(ALLTOALLW))
#define REDUCE_SCATTER (COLL_SERVES(REDUCE_SCATTER) | COLL_SERVES(REDUCE_SCATTER_BLOCK))
#define SCAN (COLL_SERVES(SCAN) | COLL_SERVES(EXSCAN))
#define NEIGHBOR \
    (COLL_SERVES(NEIGHBOR_ALLGATHER) | COLL_SERVES(NEIGHBOR_ALLGATHERV) | \
     COLL_SERVES(NEIGHBOR_ALLTOALL) | COLL_SERVES(NEIGHBOR_ALLTOALLV) | \
     COLL_SERVES(NEIGHBOR_ALLTOALLW))
#define ONLY COLL_SERVES

/* clang-format off */
const Coll_protocol generic_protocols[] = {
    /* name             kinds             inter  build                   work                 radix  eligible */
    {"mpich-butterfly", ONLY(BARRIER),    false, butterfly_allgather,    whole_vector,        true,  NULL},
    {"mpich-star",      ONLY(BARRIER),    false, star_allreduce,         star,                false, suits_a_hub},

    {"mpich-tree",      BCAST,            false, tree_bcast,             tree_of_vectors,     true,  NULL},
    {"mpich-butterfly", BCAST,            false, butterfly_bcast,        scatter_and_gather,  true,  several_ranks},
    {"mpich-ring",      BCAST,            false, ring_bcast,             pipeline,            false, several_ranks},

    {"mpich-direct",    ONLY(GATHER),     false, direct_gather,          with_root,           false, NULL},
    {"mpich-tree",      ONLY(GATHER),     false, tree_gather,            tree_of_blocks,      true,  blocks_are_short},
    {"mpich-direct",    ONLY(GATHERV),    false, direct_gather,          NULL,                false, NULL},
    {"mpich-direct",    ONLY(SCATTER),    false, direct_scatter,         with_root,           false, NULL},
    {"mpich-tree",      ONLY(SCATTER),    false, tree_scatter,           tree_of_blocks,      true,  blocks_are_short},
    {"mpich-direct",    ONLY(SCATTERV),   false, direct_scatter,         NULL,                false, NULL},

    {"mpich-direct",    ALLGATHER,        false, direct_exchange,        direct_allgather_work, false, NULL},
    {"mpich-butterfly", ALLGATHER,        false, butterfly_allgather,    butterfly_of_blocks, true,  blocks_are_short},
    {"mpich-ring",      ALLGATHER,        false, ring_allgather,         ring_of_blocks,      false, NULL},
    {"mpich-star",      ONLY(ALLGATHER),  false, star_allgather,         star,                false, suits_a_hub},

    {"mpich-direct",    ONLY(ALLTOALL),   false, direct_exchange,        direct_alltoall,     false, not_in_place},
    {"mpich-swap",      ONLY(ALLTOALL),   false, direct_swap,            direct_work,         false, in_place},
    {"mpich-bruck",     ONLY(ALLTOALL),   false, bruck_alltoall,         bruck,               true,  blocks_are_short},
    {"mpich-star",      ONLY(ALLTOALL),   false, star_alltoall,          star,                false, suits_a_hub},
    {"mpich-direct",    ALLTOALL_VW,      false, direct_exchange,        direct_alltoall,     false, not_in_place},
    {"mpich-swap",      ALLTOALL_VW,      false, direct_swap,            NULL,                false, in_place},

    {"mpich-tree",      ONLY(REDUCE),     false, tree_reduce,            tree_of_vectors,     true,  NULL},
    {"mpich-halving",   ONLY(REDUCE),     false, halving_reduce,         halving,             true,  several_ranks},
    {"mpich-butterfly", ONLY(ALLREDUCE),  false, butterfly_allreduce,    whole_vector,        true,  vector_is_short},
    {"mpich-halving",   ONLY(ALLREDUCE),  false, halving_allreduce,      halving,             true,  several_ranks},
    {"mpich-star",      ONLY(ALLREDUCE),  false, star_allreduce,         star,                false, suits_a_hub},
    {"mpich-direct",    REDUCE_SCATTER,   false, direct_reduce_scatter,  direct_work,         false, NULL},
    {"mpich-halving",   REDUCE_SCATTER,   false, halving_reduce_scatter, halving_of_blocks,   true,  several_ranks},
    {"mpich-butterfly", SCAN,             false, butterfly_scan,         whole_vector,        true,  NULL},
    {"mpich-ring",      SCAN,             false, ring_scan,              pipeline,            false, several_ranks},

    {"mpich-nodes",     BCAST,            false, nodes_bcast,            nodes_work,          false, nodes_eligible},
    {"mpich-nodes",     ONLY(ALLREDUCE),  false, nodes_allreduce,        nodes_work,          false, nodes_eligible},
    {"mpich-nodes",     ONLY(ALLGATHER),  false, nodes_allgather,        nodes_work,          false, nodes_eligible},

    {"mpich-direct",    NEIGHBOR,         false, direct_neighbors,       NULL,                false, NULL},

    {"mpich-bridge",    ONLY(BARRIER),    true,  inter_barrier,          whole_vector,        true,  NULL},
    {"mpich-bridge",    BCAST,            true,  inter_bcast,            whole_vector,        true,  NULL},
    {"mpich-bridge",    ONLY(ALLGATHER),  true,  inter_allgather,        whole_vector,        true,  NULL},
    {"mpich-bridge",    ONLY(REDUCE),     true,  inter_reduce,           whole_vector,        true,  NULL},
    {"mpich-bridge",    ONLY(ALLREDUCE),  true,  inter_allreduce,        whole_vector,        true,  NULL},
    {"mpich-bridge",    REDUCE_SCATTER,   true,  inter_reduce_scatter,   whole_vector,        true,  NULL},
    {"mpich-direct",    ONLY(GATHER) | ONLY(GATHERV),
                                          true,  direct_gather,          NULL,                false, NULL},
    {"mpich-direct",    ONLY(SCATTER) | ONLY(SCATTERV),
                                          true,  direct_scatter,         NULL,                false, NULL},
    {"mpich-direct",    ONLY(ALLGATHERV) | ONLY(ALLTOALL) | ALLTOALL_VW,
                                          true,  direct_exchange,        NULL,                false, NULL},
    {0}};
/* clang-format on */

/* cost.h - the time that an algorithm's work takes, within a node and over the fabric. */
#pragma once

#include "coll/problem.h"

/* Who does the work, which decides how much of it crosses the fabric. */
typedef enum {
    COLL_BY_ALL,      /* every rank does all of it */
    COLL_BY_SLICES,   /* the same, but messages shrink as partners get farther away */
    COLL_BY_DOUBLING, /* the same, but messages grow */
    COLL_BY_PARENTS,  /* a tree: most ranks do far less */
    COLL_BY_HUB,      /* one rank talks to all */
    COLL_BY_CHAIN     /* each rank talks to the next */
} Coll_pattern;

/* What lies on an algorithm's critical path. */
typedef struct {
    Coll_pattern pattern;
    double rounds;      /* messages that wait for one another */
    double messages;    /* that one rank sends or receives, or both at once */
    double bytes;       /* likewise */
    double nanoseconds; /* of parts that were priced by themselves */
} Coll_work;

static inline Coll_work coll_work(Coll_pattern pattern, double rounds, double messages,
                                  double bytes)
{
    return (Coll_work){pattern, rounds, messages, bytes, 0};
}

/* The number of levels that reach `size` ranks. */
static inline int coll_depth(int size, int radix)
{
    int depth = 0;
    for (int64_t reach = 1; reach < size; reach *= radix)
        depth++;
    return depth;
}

/* At least 1. */
static inline double coll_pieces(size_t bytes, size_t piece)
{
    size_t count = bytes / piece + (bytes % piece || !bytes);
    return (double)count;
}

/* Nanoseconds for work among ranks that share a node, and among one rank of each node. */
double coll_cost_in_node(const Coll_problem *problem, Coll_work work);
double coll_cost_between_nodes(const Coll_problem *problem, Coll_work work);

/* For an algorithm that is blind to nodes, and cuts the ranks into `radix` runs at each level. */
double coll_cost(const Coll_problem *problem, int radix, Coll_work work);

/* nest.h - one collective as a step of another. */
#pragma once

#include "coll/selector.h"

/* An inner collective on a vector or on equal blocks, with the outer one's ranks and operation. */
Coll_problem nest_problem(const Coll_problem *outer, Coll_kind kind, size_t bytes, int root);

/* Writes the steps of `inner`, whose buffers are the spans. If they are one, it is in place. With a
 * team, the inner problem is the team's, and other ranks do nothing. */
void nest_build(Sched *s, const Team *team, Coll_problem inner, void (*build)(Sched *), int radix,
                Span input, Span output);

/* The same with the best generic algorithm, within a node or among its deputies. */
void nest_in_node(Sched *s, const Team *node, Coll_problem inner, Span input, Span output);
void nest_between_nodes(Sched *s, const Team *deputies, Coll_problem inner, Span input,
                        Span output);

/* What those cost, in the fullest node. */
double nest_cost_in_node(Coll_problem inner);
double nest_cost_between_nodes(Coll_problem inner);

/* Whether combining within nodes first, and then by node, is a valid order for the operation. */
static inline bool coll_may_combine_by_node(const Coll_problem *problem)
{
    return !problem->ordered || problem->layout->is_blocked;
}

/* route.h - a spanning tree made of stages, each a tree within a team.
 *
 * Invariants:
 *  - A rank's route lists its stages from the inside out. It is the root of all but the last.
 *  - A stage combines its team's terms in the team's order.
 */
#pragma once

#include "coll/builder.h"
#include "coll/cost.h"

typedef enum {
    WIRED_IN_LEVELS, /* the generic tree: binomial at radix 2 */
    WIRED_BINARY,    /* at most two children, so long data flows at half a link's speed */
    WIRED_IN_CHAIN   /* neighbour to neighbour */
} Wiring;

typedef struct {
    Team team;
    int root; /* in the team */
    Wiring wiring;
    int radix; /* of levels */
} Stage;

typedef struct {
    int count;
    Stage at[1 + MPIU_AXES];
} Route;

/* Does nothing if this rank's route has ended. */
void route_add(Route *route, Stage stage);

/* The route of this rank's node alone, which ends at its deputy. */
Route route_in_node(const Sched *s, int root, bool by_last, Wiring wiring, int radix);

/* Says where the result is, at the root: in `out`, or still in `own`. */
Span route_combine(Sched *s, const Route *route, Span own, Span out);
void route_spread(Sched *s, const Route *route, Span data);

/* Whole collectives, in segments of about `segment` bytes. Those of a broadcast take the routes in
 * turn. Those of an allreduce start down once `lag` more have gone up; both its routes end at the
 * rank `top`. */
void route_bcast(Sched *s, const Route routes[], int count, size_t segment);
void route_reduce(Sched *s, const Route *route, size_t segment);
void route_allreduce(Sched *s, const Route *up, const Route *down, int top, size_t segment,
                     int lag);

void route_barrier(Sched *s, const Route *route);

static inline int route_passes(const Coll_problem *problem)
{
    return problem->kind == COLL_ALLREDUCE || problem->kind == COLL_BARRIER ? 2 : 1;
}

/* One pass of the problem's vector through a stage of `size` members. */
Coll_work route_stage_work(const Coll_problem *problem, Wiring wiring, int size, int radix,
                           size_t segment);

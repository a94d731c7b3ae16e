/* gi.c - the global interrupt: a barrier in each node, around one among the nodes' leaders. */
#include "coll/networks/networks.h"

static const Span nothing;

void gi_signal_wire(Sched *s)
{
    s->way = MODEL_GI;
    Team leaders = team_of_deputies(s->problem->layout, s->rank, -1, false);
    nest_between_nodes(s, &leaders, nest_problem(s->problem, COLL_BARRIER, 0, 0), nothing, nothing);
}

static void gi_barrier(Sched *s)
{
    Route local = route_in_node(s, -1, false, WIRED_IN_LEVELS, 2);
    route_combine(s, &local, nothing, nothing);
    gi_signal_wire(s);
    route_spread(s, &local, nothing);
}

static bool is_global(const Coll_problem *problem)
{
    return problem->layout->is_global;
}

static Coll_work gi_work(const Coll_problem *problem, int radix [[maybe_unused]],
                         int depth [[maybe_unused]])
{
    Coll_work local = route_stage_work(problem, WIRED_IN_LEVELS, problem->layout->places, 2, 1);
    return (Coll_work){.nanoseconds = 2 * coll_cost_in_node(problem, local) +
                                      nest_cost_between_nodes(*problem)};
}

const Coll_protocol gi_protocols[] = {
    {"gi-binom", COLL_SERVES(BARRIER), .build = gi_barrier, .work = gi_work, .eligible = is_global},
    {0}};

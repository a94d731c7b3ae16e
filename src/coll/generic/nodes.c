/* nodes.c - two-level collectives: the best algorithm within each node, and among their deputies.
 *
 * Only one rank of a node uses the fabric.
 */
#include "coll/generic/generic.h"
#include "coll/nest.h"

typedef struct {
    Team node, deputies;
    int deputy, root_node;
} Teams;

static Teams teams_of(const Sched *s)
{
    const Coll_layout *layout = s->problem->layout;
    int root = s->problem->root;
    return (Teams){team_of_node(layout, s->rank), team_of_deputies(layout, s->rank, root, false),
                   team_deputy_place(layout, s->rank, root, false), coll_node_of(layout, root)};
}

static void share(Sched *s, const Teams *teams, Span data)
{
    nest_in_node(s, &teams->node, nest_problem(s->problem, COLL_BCAST, data.bytes, teams->deputy),
                 data, data);
}

void nodes_bcast(Sched *s)
{
    Teams teams = teams_of(s);
    Span data = sched_vector(s, COLL_OUTPUT);
    nest_between_nodes(s, &teams.deputies,
                       nest_problem(s->problem, COLL_BCAST, data.bytes, teams.root_node), data,
                       data);
    share(s, &teams, data);
}

void nodes_allreduce(Sched *s)
{
    Teams teams = teams_of(s);
    Span out = sched_vector(s, COLL_OUTPUT);
    nest_in_node(s, &teams.node, nest_problem(s->problem, COLL_REDUCE, out.bytes, 0),
                 sched_vector(s, s->input), out);
    nest_between_nodes(s, &teams.deputies, nest_problem(s->problem, COLL_ALLREDUCE, out.bytes, 0),
                       out, out);
    share(s, &teams, out);
}

/* Each node's blocks must follow one another, and be equally many. */
void nodes_allgather(Sched *s)
{
    Teams teams = teams_of(s);
    Span all = sched_all_blocks(s, COLL_OUTPUT);
    Span of_node = blocks_of(s, all, 0, (Ranks){s->rank - teams.node.rank, teams.node.size});
    nest_in_node(s, &teams.node, nest_problem(s->problem, COLL_GATHER, s->problem->bytes, 0),
                 sched_own_block(s, COLL_INPUT), of_node);
    nest_between_nodes(s, &teams.deputies,
                       nest_problem(s->problem, COLL_ALLGATHER, of_node.bytes, 0), all, all);
    share(s, &teams, all);
}

/* Nothing overlaps from one level to the next, which a long allreduce needs. In a crowd the trees
 * win sooner, as they move the fewest bytes. */
bool nodes_eligible(const Coll_problem *problem)
{
    const Coll_layout *layout = problem->layout;
    size_t longest = problem->shape.crowded ? COLL_SEGMENT : COLL_FAR_SEGMENT;
    return coll_nodes(problem) > 1 && layout->places > 1 && coll_may_combine_by_node(problem) &&
           (problem->kind != COLL_ALLREDUCE || problem->bytes <= longest) &&
           (problem->kind != COLL_ALLGATHER || (layout->is_blocked && layout->is_even));
}

Coll_work nodes_work(const Coll_problem *problem, int radix [[maybe_unused]],
                     int depth [[maybe_unused]])
{
    Coll_kind kind = problem->kind;
    bool gathers = kind == COLL_ALLGATHER;
    size_t bytes = problem->bytes, of_node = gathers ? bytes * problem->layout->places : bytes;
    double cost = nest_cost_between_nodes(nest_problem(problem, kind, of_node, 0));
    if (kind != COLL_BCAST && kind != COLL_BCAST_TO_ALL)
        cost +=
            nest_cost_in_node(nest_problem(problem, gathers ? COLL_GATHER : COLL_REDUCE, bytes, 0));
    cost += nest_cost_in_node(
        nest_problem(problem, COLL_BCAST, gathers ? coll_total_bytes(problem) : bytes, 0));
    return (Coll_work){.nanoseconds = cost};
}

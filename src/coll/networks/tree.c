/* tree.c - the collective network: a tree of nodes that combines going up and spreads going down.
 *
 * Only deputies are on it. Its three protocols differ in the wiring and in what overlaps:
 *  - tree: a binary tree, through which segments stream up and down at once.
 *  - ccmi: the generic engine's tree of any radix, one whole chunk after another.
 *  - pipe: the binary tree, with segments passing from rank to rank in the node. The node's last
 *    rank feeds the tree and its first takes the result, so no rank does both.
 */
#include "coll/networks/networks.h"

typedef struct {
    Wiring in_node, between_nodes;
    size_t segment;
} Design;

static const Design plain = {WIRED_IN_LEVELS, WIRED_BINARY, COLL_FAR_SEGMENT};
static const Design ccmi = {WIRED_IN_LEVELS, WIRED_IN_LEVELS, (size_t)2 * COLL_FAR_SEGMENT};
static const Design piped = {WIRED_IN_CHAIN, WIRED_BINARY, COLL_FAR_SEGMENT / 2};

static Route tree_route(Sched *s, const Design *design, int root, bool by_last)
{
    s->way = MODEL_TREE;
    const Coll_layout *layout = s->problem->layout;
    Route route = route_in_node(s, root, by_last, design->in_node, s->radix);
    route_add(&route, (Stage){team_of_deputies(layout, s->rank, root, by_last),
                              coll_node_of(layout, root), design->between_nodes, s->radix});
    return route;
}

static void network_bcast(Sched *s)
{
    Route route = tree_route(s, &plain, s->problem->root, false);
    route_bcast(s, &route, 1, plain.segment);
}

static void reduce_by(Sched *s, const Design *design)
{
    Route route = tree_route(s, design, s->problem->root, false);
    route_reduce(s, &route, design->segment);
}

static void network_reduce(Sched *s)
{
    reduce_by(s, &plain);
}

static void ccmi_reduce(Sched *s)
{
    reduce_by(s, &ccmi);
}

/* With the middle node on top, the binary tree is balanced. */
static void stream_allreduce(Sched *s, const Design *design, bool by_last)
{
    const Coll_layout *layout = s->problem->layout;
    int node = layout->nodes / 2;
    int top = coll_rank_at(layout, node, by_last ? coll_node_size(layout, node) - 1 : 0);
    Route up = tree_route(s, design, top, by_last), down = tree_route(s, design, top, false);
    int height = coll_depth(layout->nodes, 2) + (by_last ? layout->places : 1);
    route_allreduce(s, &up, &down, top, design->segment, 2 * height);
}

static void network_allreduce(Sched *s)
{
    stream_allreduce(s, &plain, false);
}

static void pipe_allreduce(Sched *s)
{
    stream_allreduce(s, &piped, true);
}

static void ccmi_allreduce(Sched *s)
{
    Route route = tree_route(s, &ccmi, 0, false);
    route_allreduce(s, &route, &route, 0, ccmi.segment, 0);
}

static void ccmi_barrier(Sched *s)
{
    Route route = tree_route(s, &ccmi, 0, false);
    route_barrier(s, &route);
}

static Coll_work work_of(const Coll_problem *problem, const Design *design, int radix)
{
    const Coll_layout *layout = problem->layout;
    size_t segment = design->segment;
    Coll_work near = route_stage_work(problem, design->in_node, layout->places, radix, segment);
    Coll_work far = route_stage_work(problem, design->between_nodes, layout->nodes, radix, segment);
    double pass = coll_cost_in_node(problem, near) + coll_cost_between_nodes(problem, far);
    return (Coll_work){.nanoseconds = route_passes(problem) * pass};
}

static Coll_work plain_work(const Coll_problem *problem, int radix, int depth [[maybe_unused]])
{
    return work_of(problem, &plain, radix);
}

static Coll_work ccmi_work(const Coll_problem *problem, int radix, int depth [[maybe_unused]])
{
    return work_of(problem, &ccmi, radix);
}

static Coll_work pipe_work(const Coll_problem *problem, int radix, int depth [[maybe_unused]])
{
    return work_of(problem, &piped, radix);
}

/* clang-format off */
const Coll_protocol tree_protocols[] = {
    {"tree", COLL_SERVES_BCASTS,     false, network_bcast,     plain_work, true,  NULL},
    {"tree", COLL_SERVES(REDUCE),    false, network_reduce,    plain_work, true,  coll_may_combine_by_node},
    {"tree", COLL_SERVES(ALLREDUCE), false, network_allreduce, plain_work, true,  coll_may_combine_by_node},
    {0}};

const Coll_protocol ccmi_protocols[] = {
    {"ccmi", COLL_SERVES(BARRIER),   false, ccmi_barrier,      ccmi_work,  true,  NULL},
    {"ccmi", COLL_SERVES(REDUCE),    false, ccmi_reduce,       ccmi_work,  true,  coll_may_combine_by_node},
    {"ccmi", COLL_SERVES(ALLREDUCE), false, ccmi_allreduce,    ccmi_work,  true,  coll_may_combine_by_node},
    {0}};

const Coll_protocol pipe_protocols[] = {
    {"pipe", COLL_SERVES(ALLREDUCE), false, pipe_allreduce,    pipe_work,  false, coll_may_combine_by_node},
    {0}};
/* clang-format on */

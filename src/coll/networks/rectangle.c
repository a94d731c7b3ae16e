/* rectangle.c - collectives on a box of the torus, one axis after another.
 *
 * Every message stays in a node or on a line of the box. A line is a binomial tree, or a chain of
 * neighbours: in the ring protocols, and for a long broadcast. A broadcast has up to three colours,
 * which take the axes in different orders and so load different links at any time.
 */
#include "coll/networks/networks.h"

enum {
    LEAST_COLORED = 3 * COLL_SEGMENT /* below this, one colour's fewer messages win */
};

/* Those along which the box has several nodes. */
typedef struct {
    int count, at[MPIU_AXES];
} Axes;

static int step_along(const Coll_layout *layout, int axis)
{
    Coll_point point = {{0}};
    point.at[axis] = 1;
    return coll_node_at(layout, point);
}

/* First the one along which the nodes' numbers run fastest. */
static Axes axes_of(const Coll_layout *layout)
{
    Axes axes = {0};
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        if (layout->extent[axis] == 1)
            continue;
        int index = axes.count++;
        for (; index && step_along(layout, axes.at[index - 1]) > step_along(layout, axis); index--)
            axes.at[index] = axes.at[index - 1];
        axes.at[index] = axis;
    }
    return axes;
}

static bool is_rectangle(const Coll_problem *problem)
{
    return problem->layout->is_rectangle;
}

static bool axes_follow_nodes(const Coll_layout *layout)
{
    Axes axes = axes_of(layout);
    for (int node = 0; node < layout->nodes; node++) {
        Coll_point point = coll_point_of(layout, node);
        int number = 0;
        for (int index = axes.count - 1; index >= 0; index--)
            number = number * layout->extent[axes.at[index]] + point.at[axes.at[index]];
        if (number != node)
            return false;
    }
    return true;
}

static bool may_combine_by_axis(const Coll_problem *problem)
{
    return is_rectangle(problem) && coll_may_combine_by_node(problem) &&
           (!problem->ordered || axes_follow_nodes(problem->layout));
}

static Route rectangle_route(const Sched *s, Wiring wiring, int color)
{
    const Coll_layout *layout = s->problem->layout;
    int root = s->problem->root;
    Axes axes = axes_of(layout);
    Coll_point corner = coll_point_of(layout, coll_node_of(layout, root));
    Route route = route_in_node(s, root, false, WIRED_IN_LEVELS, 2);
    for (int index = 0; index < axes.count; index++) {
        int axis = axes.at[(index + color) % axes.count];
        route_add(&route,
                  (Stage){team_of_line(layout, s->rank, root, axis), corner.at[axis], wiring, 2});
    }
    return route;
}

static int colors_of(const Coll_problem *problem)
{
    if (MPIR_cvar.colors)
        return (int)MPIR_cvar.colors;
    int axes = axes_of(problem->layout).count;
    return problem->bytes < LEAST_COLORED ? 1 : MPIU_MAX(axes, 1);
}

/* Short enough for each colour to have some. */
static size_t colored_segment(const Coll_problem *problem)
{
    size_t unit = MPIU_MAX(problem->unit, 1), colors = colors_of(problem);
    size_t share = (problem->bytes / unit + colors - 1) / colors * unit;
    return MPIU_MIN(MPIU_MAX(share, unit), COLL_FAR_SEGMENT);
}

static void bcast_by(Sched *s, Wiring wiring)
{
    Route routes[MPIU_AXES];
    int colors = colors_of(s->problem);
    for (int color = 0; color < colors; color++)
        routes[color] = rectangle_route(s, wiring, color);
    route_bcast(s, routes, colors, colored_segment(s->problem));
}

static void reduce_by(Sched *s, Wiring wiring)
{
    const Coll_layout *layout = s->problem->layout;
    Route route = rectangle_route(s, wiring, 0);
    if (s->problem->kind == COLL_REDUCE) {
        route_reduce(s, &route, COLL_FAR_SEGMENT);
        return;
    }
    int height = 1;
    for (int axis = 0; axis < MPIU_AXES; axis++)
        height += wiring == WIRED_IN_CHAIN ? layout->extent[axis] - 1
                                           : coll_depth(layout->extent[axis], 2);
    route_allreduce(s, &route, &route, 0, COLL_FAR_SEGMENT, 2 * height);
}

static void bcast_by_trees(Sched *s)
{
    bcast_by(s, WIRED_IN_LEVELS);
}

static void bcast_by_chains(Sched *s)
{
    bcast_by(s, WIRED_IN_CHAIN);
}

static void reduce_by_trees(Sched *s)
{
    reduce_by(s, WIRED_IN_LEVELS);
}

static void reduce_by_chains(Sched *s)
{
    reduce_by(s, WIRED_IN_CHAIN);
}

static void barrier_by_trees(Sched *s)
{
    Route route = rectangle_route(s, WIRED_IN_LEVELS, 0);
    route_barrier(s, &route);
}

/* The root is on a line of every axis, so the lines' work adds up. */
static Coll_work work_of(const Coll_problem *problem, Wiring wiring)
{
    const Coll_layout *layout = problem->layout;
    bool reduces = problem->kind == COLL_REDUCE || problem->kind == COLL_ALLREDUCE;
    size_t segment = reduces ? COLL_FAR_SEGMENT : colored_segment(problem);
    Coll_work far = coll_work(COLL_BY_PARENTS, 0, 0, 0);
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        Coll_work line = route_stage_work(problem, wiring, layout->extent[axis], 2, segment);
        far.rounds += line.rounds;
        far.messages += line.messages;
        far.bytes += line.bytes;
    }
    Coll_work near = route_stage_work(problem, WIRED_IN_LEVELS, layout->places, 2, segment);
    double pass = coll_cost_in_node(problem, near) + coll_cost_between_nodes(problem, far);
    /* Whatever the root, it keeps to the same few connections, whose buffers stay in the caches
     * that a crowd shares. */
    if (problem->shape.crowded && problem->kind == COLL_REDUCE && problem->bytes > COLL_SEGMENT &&
        problem->bytes <= COLL_FAR_SEGMENT)
        pass *= 0.7;
    return (Coll_work){.nanoseconds = route_passes(problem) * pass};
}

static Coll_work trees(const Coll_problem *problem, int radix [[maybe_unused]],
                       int depth [[maybe_unused]])
{
    return work_of(problem, WIRED_IN_LEVELS);
}

static Coll_work chains(const Coll_problem *problem, int radix [[maybe_unused]],
                        int depth [[maybe_unused]])
{
    return work_of(problem, WIRED_IN_CHAIN);
}

#define REDUCTIONS (COLL_SERVES(REDUCE) | COLL_SERVES(ALLREDUCE))

/* clang-format off */
const Coll_protocol rect_protocols[] = {
    {"rect",     COLL_SERVES(BARRIER), false, barrier_by_trees, trees,  false, is_rectangle},
    {"rect",       COLL_SERVES_BCASTS, false, bcast_by_trees,   trees,  false, is_rectangle},
    {"rect-chain", COLL_SERVES_BCASTS, false, bcast_by_chains,  chains, false, is_rectangle},
    {"rect",       REDUCTIONS,         false, reduce_by_trees,  trees,  false, may_combine_by_axis},
    {0}};

const Coll_protocol ring_protocols[] = {
    {"ring",       REDUCTIONS,         false, reduce_by_chains, chains, false, may_combine_by_axis},
    {0}};
/* clang-format on */

/* links.c - the same links and routes as the simulator's, but as queues, which are quicker to cost.
 *
 * A link is the time at which it will have carried all that it was given.
 */
#include "tune/tune.h"

#include <math.h>

typedef struct {
    double out, in, both;
} Port;

typedef struct {
    Port port;
    double memory, tree;
} Node;

struct Tune_links {
    const Model_machine *machine;
    const MPIU_Torus *torus;
    bool folded;
    Node *nodes;
    double (*wires)[MPIU_AXES][2];
    double now, load, end; /* of the present message */
    Port ranks[];
};

Tune_links *tune_links_create(const Model_machine *machine, const MPIU_Torus *torus, bool folded)
{
    const int *extent = torus->extent;
    size_t points = machine->torus.is_wired ? (size_t)extent[0] * extent[1] * extent[2] : 0;
    Tune_links *links =
        tune_allocate(1, sizeof *links + torus->ranks * sizeof(Port) + torus->nodes * sizeof(Node) +
                             points * sizeof *links->wires);
    *links = (Tune_links){machine, torus, folded, .nodes = (Node *)&links->ranks[torus->ranks]};
    links->wires = (void *)&links->nodes[torus->nodes];
    return links;
}

static void cross(Tune_links *links, double *link, double bandwidth)
{
    if (bandwidth == INFINITY)
        return;
    *link = MPIU_MAX(*link, links->now) + links->load / bandwidth;
    links->end = MPIU_MAX(links->end, *link);
}

static void cross_ports(Tune_links *links, Port *from, Port *to, double one_way, double both_ways)
{
    cross(links, &from->out, one_way);
    cross(links, &to->in, one_way);
    cross(links, &from->both, both_ways);
    cross(links, &to->both, both_ways);
}

static void cross_torus(Tune_links *links, MPIU_Site here, const MPIU_Site *goal, double bandwidth)
{
    const int *extent = links->torus->extent;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        int steps = model_steps(here.at[axis], goal->at[axis], extent[axis]),
            step = steps < 0 ? -1 : 1;
        for (; steps; steps -= step) {
            size_t point = ((size_t)here.at[2] * extent[1] + here.at[1]) * extent[0] + here.at[0];
            cross(links, &links->wires[links->folded ? 0 : point][axis][step < 0], bandwidth);
            here.at[axis] = (here.at[axis] + step + extent[axis]) % extent[axis];
        }
    }
}

double tune_links_carry(Tune_links *links, Model_way way, int from, int to, double load, double now)
{
    const Model_machine *machine = links->machine;
    const Model_costs *costs = &machine->ways[way];
    const MPIU_Site *source = &links->torus->sites[from], *goal = &links->torus->sites[to];
    Node *node = &links->nodes[source->node],
         *other = &links->nodes[links->folded ? 0 : goal->node];
    links->now = links->end = now;
    links->load = load;
    if (way == MODEL_NODE) {
        cross_ports(links, &links->ranks[from], &links->ranks[to], costs->bandwidth,
                    costs->duplex_bandwidth);
        cross(links, &node->memory, machine->memory_bandwidth);
    } else if (way == MODEL_NETWORK) {
        double interface = machine->interface_bandwidth;
        if (machine->torus.is_wired)
            cross_torus(links, *source, goal, costs->bandwidth);
        else
            interface = MPIU_MIN(interface, costs->bandwidth);
        cross_ports(links, &node->port, &other->port, interface, costs->duplex_bandwidth);
    } else {
        cross(links, &other->tree, costs->bandwidth);
    }
    return links->end;
}

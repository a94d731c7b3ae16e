/* route.c - the links of the ranks come first, then those of the nodes, then the torus's wires. */
#include "model/route.h"

#include <math.h>

enum {
    PORT_OUT,
    PORT_IN,
    PORT_BOTH,
    LINKS_OF_RANK,
    NODE_MEMORY = LINKS_OF_RANK,
    NODE_TREE,
    LINKS_OF_NODE
};

typedef struct {
    const Model_network *network;
    Model_crossing *cross;
    void *traveller;
} Journey;

static size_t links_of_rank(int rank)
{
    return (size_t)rank * LINKS_OF_RANK;
}

static size_t links_of_node(const MPIU_Torus *torus, int node)
{
    return links_of_rank(torus->ranks) + (size_t)node * LINKS_OF_NODE;
}

size_t model_link_count(const Model_network *network)
{
    double wires = network->machine->torus.is_wired ? 2 * MPIU_AXES : 0;
    for (int axis = 0; axis < MPIU_AXES && !network->is_folded; axis++)
        wires *= network->torus->extent[axis];
    return links_of_node(network->torus, network->torus->nodes) +
           (size_t)MPIU_MIN(wires, 0x1p48); /* more than fits any memory, without overflow */
}

static void cross_link(const Journey *journey, size_t link, double bandwidth)
{
    if (bandwidth != INFINITY)
        journey->cross(journey->traveller, link, bandwidth);
}

static void cross_ports(const Journey *journey, size_t from, size_t to, double one_way,
                        double both_ways)
{
    cross_link(journey, from + PORT_OUT, one_way);
    cross_link(journey, to + PORT_IN, one_way);
    cross_link(journey, from + PORT_BOTH, both_ways);
    if (to != from || journey->network->is_folded)
        cross_link(journey, to + PORT_BOTH, both_ways);
}

/* The shorter way along X, then Y, then Z. */
static void cross_torus(const Journey *journey, MPIU_Site here, const MPIU_Site *goal,
                        double bandwidth)
{
    const MPIU_Torus *torus = journey->network->torus;
    const int *extent = torus->extent;
    size_t wires = links_of_node(torus, torus->nodes);
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        int step = model_steps(here.at[axis], goal->at[axis], extent[axis]) < 0 ? -1 : 1;
        while (here.at[axis] != goal->at[axis]) {
            size_t point = ((size_t)here.at[2] * extent[1] + here.at[1]) * extent[0] + here.at[0];
            if (journey->network->is_folded)
                point = 0;
            cross_link(journey, wires + (point * MPIU_AXES + axis) * 2 + (step < 0), bandwidth);
            here.at[axis] = (here.at[axis] + step + extent[axis]) % extent[axis];
        }
    }
}

void model_route(const Model_network *network, Model_way way, int from, int to,
                 Model_crossing *cross, void *traveller)
{
    const Journey journey = {network, cross, traveller};
    const Model_machine *machine = network->machine;
    const Model_costs *costs = &machine->ways[way];
    const MPIU_Site *source = &network->torus->sites[from], *goal = &network->torus->sites[to];
    size_t node = links_of_node(network->torus, source->node);
    size_t other = links_of_node(network->torus, network->is_folded ? 0 : goal->node);
    if (way == MODEL_NODE) {
        cross_ports(&journey, links_of_rank(from), links_of_rank(to), costs->bandwidth,
                    costs->duplex_bandwidth);
        cross_link(&journey, node + NODE_MEMORY, machine->memory_bandwidth);
    } else if (way == MODEL_NETWORK) {
        double interface = machine->interface_bandwidth;
        if (machine->torus.is_wired)
            cross_torus(&journey, *source, goal, costs->bandwidth);
        else
            interface = MPIU_MIN(interface, costs->bandwidth);
        cross_ports(&journey, node, other, interface, costs->duplex_bandwidth);
    } else {
        cross_link(&journey, other + NODE_TREE, costs->bandwidth);
    }
}

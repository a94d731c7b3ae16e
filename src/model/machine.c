/* machine.c - the cost of a message. The rules are those of SimGrid's SMPI. */
#include "model/machine.h"

#include <stdlib.h>

double model_curve_at(const Model_curve *curve, double bytes, double below_all)
{
    for (int i = curve->count; i-- > 0;)
        if (curve->segments[i].above < bytes)
            return curve->segments[i].fixed + curve->segments[i].per_byte * bytes;
    return below_all;
}

Model_way model_way(const Model_machine *machine, bool same_node, Model_way wanted)
{
    if (same_node)
        return MODEL_NODE;
    return machine->ways[wanted].exists ? wanted : MODEL_NETWORK;
}

int model_steps(int from, int to, int extent)
{
    int up = (to - from + extent) % extent;
    return 2 * up <= extent ? up : up - extent;
}

int model_hops(const Model_machine *machine, const int extent[], const int from[], const int to[])
{
    if (!machine->torus.is_wired)
        return 1;
    int hops = 0;
    for (int axis = 0; axis < MPIU_AXES; axis++)
        hops += abs(model_steps(from[axis], to[axis], extent[axis]));
    return hops;
}

static double narrowest(const Model_machine *machine, Model_way way)
{
    const Model_costs *costs = &machine->ways[way];
    double bandwidth = MPIU_MIN(costs->bandwidth, costs->duplex_bandwidth);
    if (way == MODEL_NETWORK)
        return MPIU_MIN(bandwidth, machine->interface_bandwidth);
    return way == MODEL_NODE ? MPIU_MIN(bandwidth, machine->memory_bandwidth) : bandwidth;
}

Model_message model_message(const Model_machine *machine, Model_way way, int hops, double bytes,
                            Model_call call)
{
    const Model_costs *costs = &machine->ways[way];
    double wire_bytes = bytes + MODEL_ENVELOPE_BYTES;
    bool is_standard = call == MODEL_SEND || call == MODEL_ISEND;
    Model_message message = {.latency = model_curve_at(&costs->latency_factor, wire_bytes, 1) *
                                        (costs->latency + hops * costs->hop_latency),
                             .load = wire_bytes /
                                     model_curve_at(&costs->bandwidth_factor, wire_bytes, 1),
                             .is_detached = is_standard && bytes < machine->detached_below,
                             .is_async = is_standard && bytes < machine->async_below};
    message.transfer = message.load / narrowest(machine, way);
    if (call == MODEL_ISEND || call == MODEL_ISSEND)
        message.send = model_curve_at(&costs->isend, bytes, 0);
    else if (call == MODEL_SSEND || message.is_detached)
        message.send = model_curve_at(&costs->send, bytes, 0);
    if (message.is_detached)
        message.recv = model_curve_at(&costs->recv, bytes, 0);
    return message;
}

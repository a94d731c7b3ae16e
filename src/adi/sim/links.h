/* links.h - the links and interfaces of the simulated machine, and the flows that share them. */
#pragma once

#include "adi/sim/engine.h"

/* The first member of a message. */
typedef struct {
    Event event;
    int from, to; /* ranks */
    Model_way way;
    Refs route;
    Ref next_queued;
    double left;         /* bytes, as of `since` */
    double rate, since;  /* the rate is 0 until the links have been shared */
    double share, limit; /* during a sharing; outside one, the share is the rate */
} Flow;

/* Of the links, which follow the ranks in the world. */
size_t links_bytes(void);

/* Schedules the flow's EVENT_ARRIVAL, and moves it whenever the flow's share changes. */
void flow_begin(Flow *flow);
void flow_end(Flow *flow);

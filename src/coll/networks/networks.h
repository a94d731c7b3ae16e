/* networks.h - the backends that emulate Blue Gene's networks, and those built on other calls. */
#pragma once

#include "coll/nest.h"
#include "coll/networks/route.h"

#define COLL_SERVES_BCASTS (COLL_SERVES(BCAST) | COLL_SERVES(BCAST_TO_ALL))

extern const Coll_protocol binomial_protocols[], gi_protocols[];
extern const Coll_protocol tree_protocols[], ccmi_protocols[], pipe_protocols[];
extern const Coll_protocol rect_protocols[], ring_protocols[];
extern const Coll_protocol torus_protocols[], by_alltoall_protocols[];
extern const Coll_protocol by_allreduce_protocols[], by_bcast_protocols[], by_reduce_protocols[];

/* The global interrupt's step among the leaders alone. */
void gi_signal_wire(Sched *s);

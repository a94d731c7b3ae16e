/* selector.h - chooses the cheapest protocol that can serve a problem.
 *
 * All ranks must choose alike. So eligibility and cost may depend only on what they all know: never
 * on the rank, on how blocks lie in memory, or on `in_place` where only the root can pass it.
 */
#pragma once

#include "coll/builder.h"

#define COLL_SERVES(kind) (1u << COLL_##kind)

/* What lies on an algorithm's critical path. */
typedef struct {
    double rounds;   /* messages that wait for one another */
    double messages; /* that one rank sends or receives, or both at once */
    double bytes;    /* likewise */
} Coll_work;

enum {
    COLL_MAX_RADIX = 16 /* so that one round's transfers always fit the window */
};

typedef struct Coll_protocol {
    const char *name; /* starts with its backend's keyword */
    unsigned kinds;
    bool inter; /* serves intercommunicators, and no others */
    void (*build)(Sched *s);
    /* NULL if it has neither a rival nor a radix. */
    Coll_work (*work)(const Coll_problem *problem, int radix, int depth);
    bool has_radix;
    bool (*eligible)(const Coll_problem *problem); /* NULL means always */
} Coll_protocol;

/* Each backend's table, which ends with a row that has no name. This list ends with NULL. */
extern const Coll_protocol *const coll_backends[];

typedef struct {
    const Coll_protocol *protocol;
    int radix;
} Coll_choice;

bool coll_can_serve(const Coll_protocol *protocol, const Coll_problem *problem);

/* Never fails: the generic backend serves every problem. */
Coll_choice coll_select(const Coll_problem *problem);

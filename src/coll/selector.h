/* selector.h - chooses the cheapest protocol that can serve a problem and that the settings allow.
 *
 * All ranks must choose alike. So eligibility and cost may depend only on what they all know: never
 * on the rank, on how blocks lie in memory, or on `in_place` where only the root can pass it.
 */
#pragma once

#include "coll/builder.h"
#include "coll/cost.h"
#include "util/settings.h"

#define COLL_SERVES(kind) (1u << COLL_##kind)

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

/* The protocols that one keyword of the settings stands for. */
typedef struct {
    const Coll_protocol *protocols; /* ends with a row that has no name; NULL if there are none */
    const char *needs;              /* what their eligibility asks for, as users read it */
    bool suits_one_node;            /* else it runs there only if it is forced */
} Coll_backend;

extern const Coll_backend coll_backends[MPIR_PROTOCOLS];

typedef struct {
    const Coll_protocol *protocol;
    int radix;
    double cost;
    MPIR_Protocol refused; /* was forced, but cannot serve; else AUTO */
    const char *reason;
    bool is_binding; /* the settings leave no room for a lockbox in its place */
} Coll_choice;

bool coll_can_serve(const Coll_protocol *protocol, const Coll_problem *problem);

/* Whether the settings leave a backend in the running for a kind of call. */
bool coll_settings_allow(Coll_kind kind, MPIR_Protocol backend);

/* At that radix, or with 0 at the cheapest. Has no protocol if it cannot serve. */
Coll_choice coll_bid(const Coll_protocol *protocol, const Coll_problem *problem, int radix);

/* Never fail: the generic backend serves every problem. The second takes no other. */
Coll_choice coll_select(const Coll_problem *problem);
Coll_choice coll_select_generic(const Coll_problem *problem);

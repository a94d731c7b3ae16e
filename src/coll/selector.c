/* selector.c - the rules of forcing, of the table and of falling back, and the bidding of what they
 * leave. */
#include "coll/selector.h"

#include "coll/generic/generic.h"
#include "coll/networks/networks.h"
#include "coll/table.h"

#include <float.h>

#define BY_NODE "an operation that commutes, or consecutive ranks in each node"
#define BY_AXIS "a rectangle, and an operation that commutes or ranks in the order of the axes"

const Coll_backend coll_backends[MPIR_PROTOCOLS] = {
    [MPIR_PROTOCOL_MPICH] = {generic_protocols, .suits_one_node = true},
    [MPIR_PROTOCOL_BINOM] = {.protocols = binomial_protocols},
    [MPIR_PROTOCOL_TREE] = {tree_protocols, .needs = BY_NODE},
    [MPIR_PROTOCOL_CCMI] = {ccmi_protocols, .needs = BY_NODE},
    [MPIR_PROTOCOL_PIPE] = {pipe_protocols, .needs = BY_NODE},
    [MPIR_PROTOCOL_RECT] = {rect_protocols, .needs = BY_AXIS},
    [MPIR_PROTOCOL_RING] = {ring_protocols, .needs = BY_AXIS},
    [MPIR_PROTOCOL_TORUS] = {torus_protocols, .needs = "a send buffer, not MPI_IN_PLACE"},
    [MPIR_PROTOCOL_GI] = {gi_protocols, .needs = "all ranks of the job"},
    [MPIR_PROTOCOL_ALLREDUCE] = {.protocols = by_allreduce_protocols},
    [MPIR_PROTOCOL_BCAST] = {by_bcast_protocols, .needs = "the blocking form"},
    [MPIR_PROTOCOL_ALLTOALL] = {.protocols = by_alltoall_protocols},
    [MPIR_PROTOCOL_REDUCE] = {.protocols = by_reduce_protocols},
};

static int64_t setting_for(Coll_kind kind)
{
    static const int64_t *const settings[COLL_KINDS] = {
        [COLL_BARRIER] = &MPIR_cvar.barrier,
        [COLL_BCAST] = &MPIR_cvar.bcast,
        [COLL_BCAST_TO_ALL] = &MPIR_cvar.bcast,
        [COLL_GATHER] = &MPIR_cvar.gather,
        [COLL_SCATTER] = &MPIR_cvar.scatter,
        [COLL_SCATTERV] = &MPIR_cvar.scatterv,
        [COLL_ALLGATHER] = &MPIR_cvar.allgather,
        [COLL_ALLGATHERV] = &MPIR_cvar.allgatherv,
        [COLL_ALLTOALL] = &MPIR_cvar.alltoall,
        [COLL_ALLTOALLV] = &MPIR_cvar.alltoallv,
        [COLL_ALLTOALLW] = &MPIR_cvar.alltoallw,
        [COLL_REDUCE] = &MPIR_cvar.reduce,
        [COLL_ALLREDUCE] = &MPIR_cvar.allreduce,
        [COLL_REDUCE_SCATTER] = &MPIR_cvar.reduce_scatter,
        [COLL_REDUCE_SCATTER_BLOCK] = &MPIR_cvar.reduce_scatter};
    return settings[kind] ? *settings[kind] : MPIR_PROTOCOL_AUTO;
}

bool coll_settings_allow(Coll_kind kind, MPIR_Protocol backend)
{
    return MPIR_cvar_allows(MPIR_cvar.collectives, backend) &&
           MPIR_cvar_allows(setting_for(kind), backend);
}

bool coll_can_serve(const Coll_protocol *protocol, const Coll_problem *problem)
{
    return protocol->kinds >> problem->kind & 1 &&
           protocol->inter == (problem->shape.remote_size > 0) &&
           (!protocol->eligible || protocol->eligible(problem));
}

Coll_choice coll_bid(const Coll_protocol *protocol, const Coll_problem *problem, int radix)
{
    Coll_choice best = {.cost = DBL_MAX};
    if (!coll_can_serve(protocol, problem))
        return best;
    int size = problem->shape.size, first = 2, last = 2;
    if (protocol->has_radix) {
        first = radix ? radix : 2;
        last = radix ? radix : MPIU_MAX(MPIU_MIN(size, COLL_MAX_RADIX), 2);
    }
    for (radix = first; radix <= last; radix++) {
        double cost = 0;
        if (protocol->work)
            cost = coll_cost(problem, protocol->has_radix ? radix : size,
                             protocol->work(problem, radix, coll_depth(size, radix)));
        if (cost < best.cost)
            best = (Coll_choice){protocol, radix, .cost = cost};
    }
    return best;
}

/* Replaces `best` with any cheaper offer of the protocols that the rule names. */
static void take_bids_for(const Coll_rule *rule, const Coll_problem *problem, Coll_choice *best)
{
    const Coll_protocol *protocol = coll_backends[rule->backend].protocols;
    for (; protocol && protocol->name; protocol++) {
        if (!(protocol->kinds >> problem->kind & 1) ||
            (rule->name && strcmp(rule->name, protocol->name) != 0))
            continue;
        Coll_choice bid = coll_bid(protocol, problem, rule->radix);
        if (bid.cost < best->cost)
            *best = bid;
    }
}

static void take_bids(MPIR_Protocol backend, const Coll_problem *problem, Coll_choice *best)
{
    take_bids_for(&(Coll_rule){.backend = backend}, problem, best);
}

Coll_choice coll_select_generic(const Coll_problem *problem)
{
    Coll_choice best = {.cost = DBL_MAX};
    take_bids(MPIR_PROTOCOL_MPICH, problem, &best);
    return best;
}

/* Forcing only removes rivals: what the forced backend cannot serve goes to the generic one. Only
 * the global interrupt gives way to the binomial barrier instead. */
static Coll_choice select_forced(const Coll_problem *problem, MPIR_Protocol forced)
{
    Coll_choice best = {.cost = DBL_MAX};
    bool exists = MPIR_cvar_allows(MPIR_cvar.collectives, forced);
    if (exists)
        take_bids(forced, problem, &best);
    if (best.protocol)
        return best;

    if (exists && forced == MPIR_PROTOCOL_GI)
        take_bids(MPIR_PROTOCOL_BINOM, problem, &best);
    if (!best.protocol)
        best = coll_select_generic(problem);
    best.refused = forced;
    best.reason = !exists                      ? "DCMF_COLLECTIVES to allow it"
                  : problem->shape.remote_size ? "an intracommunicator"
                                               : coll_backends[forced].needs;
    return best;
}

static Coll_choice select_by_settings(const Coll_problem *problem)
{
    int64_t setting = setting_for(problem->kind);
    if (setting > MPIR_PROTOCOL_MPICH)
        return select_forced(problem, (MPIR_Protocol)setting);

    Coll_choice best = {.cost = DBL_MAX};
    for (MPIR_Protocol backend = MPIR_PROTOCOL_MPICH; backend < MPIR_PROTOCOLS; backend++)
        if ((coll_backends[backend].suits_one_node || coll_nodes(problem) > 1) &&
            coll_settings_allow(problem->kind, backend))
            take_bids(backend, problem, &best);
    return best.protocol ? best : coll_select_generic(problem);
}

/* The first rule that matches, that the settings allow and that can serve. */
static Coll_choice select_by_table(const Coll_problem *problem)
{
    Coll_choice best = {.cost = DBL_MAX};
    const Coll_rule *rule = coll_table.rules, *end = rule + coll_table.count;
    for (; rule < end && !best.protocol; rule++) {
        if (!coll_rule_matches(rule, problem))
            continue;
        if (rule->backend == MPIR_PROTOCOL_AUTO)
            break;
        if (coll_settings_allow(problem->kind, rule->backend))
            take_bids_for(rule, problem, &best);
    }
    return best;
}

Coll_choice coll_select(const Coll_problem *problem)
{
    Coll_choice choice = select_by_table(problem);
    bool is_ruled = choice.protocol;
    if (!is_ruled)
        choice = select_by_settings(problem);
    choice.is_binding = is_ruled || !coll_settings_allow(problem->kind, MPIR_PROTOCOL_LOCKBOX);
    return choice;
}

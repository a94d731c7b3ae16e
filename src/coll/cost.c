/* cost.c - the prices, and how much of an algorithm's work leaves the node. */
#include "coll/cost.h"

#include "util/settings.h"

/* Nanoseconds for one of each. */
typedef struct {
    double round, message, byte;
} Prices;

/* When ranks take turns on the CPUs, a round lasts until all have had their turn, and a rank waits
 * for the work of those that share its CPU. */
static const Prices own_cpu_prices = {150, 60, 0.1}, crowded_prices = {5000, 250, 0.4};

/* Those of TCP, whose messages take CPU time at both ends. */
static const Prices fabric_prices = {2500, 3000, 0.15};
static const double crowded_fabric_round = 6000, most_ranks_to_a_cpu = 4;

static double priced(Prices prices, Coll_work work)
{
    return work.rounds * prices.round + work.messages * prices.message + work.bytes * prices.byte;
}

double coll_cost_in_node(const Coll_problem *problem, Coll_work work)
{
    return priced(problem->shape.crowded ? crowded_prices : own_cpu_prices, work);
}

/* `senders` ranks of each node do the work at once. */
static double over_fabric(const Coll_problem *problem, int senders, Coll_work work)
{
    if (work.messages == 0)
        return 0;
    if (work.bytes / work.messages >= (double)MPIR_cvar.eager_limit) {
        work.rounds *= 3; /* a rendezvous */
        work.messages *= 3;
    }
    Prices prices = fabric_prices;
    if (!problem->shape.crowded) {
        prices.byte *= senders; /* they share a link */
        return priced(prices, work);
    }

    /* The sum of all ranks' work counts, unless one rank's alone is more. In a tree or a chain,
     * all ranks but one receive the data once. */
    int ranks = senders * coll_nodes(problem);
    double sharing = MPIU_MIN(ranks / 2.0, most_ranks_to_a_cpu);
    if (work.pattern == COLL_BY_PARENTS)
        sharing *= MPIU_MIN((double)problem->bytes / MPIU_MAX(work.bytes, 1), 1);
    if (work.pattern == COLL_BY_PARENTS && !problem->bytes)
        sharing = MPIU_MIN(ranks / 2.0, most_ranks_to_a_cpu) / work.messages;
    if (work.pattern == COLL_BY_PARENTS || work.pattern == COLL_BY_CHAIN)
        sharing *= (ranks - 1.0) / ranks;
    sharing = MPIU_MAX(sharing, 0.5) * 2;
    return priced((Prices){crowded_fabric_round, prices.message * sharing, prices.byte * sharing},
                  work);
}

double coll_cost_between_nodes(const Coll_problem *problem, Coll_work work)
{
    return over_fabric(problem, 1, work);
}

/* The share of the levels at which some partner is on another node. */
static double far_levels(const Coll_layout *layout, int radix)
{
    int levels = coll_depth(layout->size, radix), near = 0;
    if (!layout->is_blocked || !layout->is_even)
        return 1;
    for (int run = layout->size; run > layout->places; run /= radix) {
        if (run % radix)
            return 1;
        near = layout->places % (run / radix) ? 0 : coll_depth(run / radix, radix);
    }
    return (double)(levels - near) / levels;
}

double coll_cost(const Coll_problem *problem, int radix, Coll_work work)
{
    if (coll_nodes(problem) == 1)
        return work.nanoseconds + coll_cost_in_node(problem, work);

    const Coll_layout *layout = problem->layout;
    double strangers = (layout->size - layout->places) / (layout->size - 1.0);
    double levels = far_levels(layout, radix), share = MPIU_MIN(levels, strangers);
    Coll_work far =
        coll_work(work.pattern, work.rounds * levels, work.messages * share, work.bytes * share);
    int senders = layout->places;
    if (work.pattern == COLL_BY_SLICES && levels < 1)
        far.bytes = work.bytes * (layout->nodes - 1) / (layout->size - 1);
    if (work.pattern == COLL_BY_PARENTS && levels < 1)
        senders = 1;
    if (work.pattern == COLL_BY_CHAIN) {
        far = work;
        senders = layout->is_blocked ? 1 : senders;
        far.rounds *= (double)senders / layout->places;
    }

    double near = layout->places > 1 ? coll_cost_in_node(problem, work) : 0;
    return work.nanoseconds + near + over_fabric(problem, senders, far);
}

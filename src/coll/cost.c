/* cost.c - the prices, and how much of an algorithm's work leaves the node. */
#include "coll/cost.h"

/* Nanoseconds for one of each. */
typedef struct {
    double round, message, byte;
} Prices;

/* When ranks take turns on the CPUs, a round lasts until all have had their turn, and a rank waits
 * for the work of those that share its CPU. */
static const Prices own_cpu_prices = {150, 60, 0.1}, crowded_prices = {5000, 250, 0.4};

/* Those of TCP, whose messages take CPU time at both ends. */
static const Prices fabric_prices = {2500, 3000, 0.15};

enum {
    LONG_MESSAGE = 64 << 10, /* takes several frames, or a rendezvous */
    FEW_RANKS = 8            /* a crowd of more is taken to have more CPUs too */
};

static double priced(Prices prices, Coll_work work)
{
    return work.rounds * prices.round + work.messages * prices.message + work.bytes * prices.byte;
}

double coll_cost_in_node(const Coll_problem *problem, Coll_work work)
{
    return priced(problem->shape.crowded ? crowded_prices : own_cpu_prices, work);
}

static bool has_one_root_of_blocks(const Coll_problem *problem)
{
    return problem->kind == COLL_GATHER || problem->kind == COLL_SCATTER;
}

/* The messages and bytes of all `ranks` together. */
static Coll_work in_total(const Coll_problem *problem, int ranks, Coll_work work)
{
    double messages = ranks, bytes = ranks;
    if (work.pattern == COLL_BY_HUB) {
        messages = bytes = 4; /* its estimate has half of one direction */
    } else if (work.pattern == COLL_BY_CHAIN) {
        messages = bytes = ranks - 1;
    } else if (work.pattern == COLL_BY_PARENTS) {
        /* All ranks but one move a vector once. The root moves most blocks itself. */
        bool has_vector = problem->bytes && !has_one_root_of_blocks(problem);
        messages = (ranks - 1) / (has_vector ? work.bytes / (double)problem->bytes : work.messages);
        bytes = has_vector ? messages : 1;
    }
    work.messages *= messages;
    work.bytes *= bytes;
    return work;
}

/* `senders` ranks of each node do the work at once. */
static double over_fabric(const Coll_problem *problem, int senders, Coll_work work)
{
    if (work.messages == 0)
        return 0;
    Prices prices = fabric_prices;
    if (work.bytes / work.messages >= LONG_MESSAGE) {
        prices.round *= 3;
        prices.message *= 2;
    }
    if (!problem->shape.crowded) {
        prices.byte *= has_one_root_of_blocks(problem) ? 1 : senders; /* they share a link */
        return priced(prices, work);
    }

    /* A rank waits for those that share its CPU, and nobody helps it with its own sums. */
    int ranks = senders * coll_nodes(problem);
    double share = MPIU_MIN(ranks, FEW_RANKS) / (double)ranks;
    double crowd = priced((Prices){2 * prices.round, share * prices.message, share * prices.byte},
                          in_total(problem, ranks, work));
    bool reduces = problem->kind >= COLL_REDUCE && problem->kind <= COLL_EXSCAN;
    return crowd + (reduces ? work.bytes * prices.byte / 2 : 0);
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

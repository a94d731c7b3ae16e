/* cost.c - how much of an algorithm's work leaves the node, and what its messages cost.
 *
 * All ranks must choose alike, so the selector prices on machines that are built in. mpitune turns
 * any other machine into a table.
 */
#include "coll/cost.h"

#include "model/machine.h"

#include <math.h>

enum {
    LONG_MESSAGE = 64 << 10, /* takes several frames, or a rendezvous */
    FEW_RANKS = 8            /* a crowd of more is taken to have more CPUs too */
};

/* clang-format off */
#define IN_NODE(round, overhead, rate) \
    {true, .isend = {1, {{-1, overhead, 0}}}, .recv = {1, {{-1, overhead, 0}}}, \
     .latency = (round), .bandwidth = (rate), .duplex_bandwidth = INFINITY}

/* That of TCP, whose messages take CPU time at both ends. */
#define FABRIC \
    {true, .isend = {2, {{-1, 1.5e-6, 0}, {LONG_MESSAGE - 1, 3e-6, 0}}}, \
     .recv = {2, {{-1, 1.5e-6, 0}, {LONG_MESSAGE - 1, 3e-6, 0}}}, \
     .latency_factor = {1, {{LONG_MESSAGE, 3, 0}}}, \
     .latency = 2.5e-6, .bandwidth = 6.7e9, .duplex_bandwidth = INFINITY}

#define MACHINE(...) \
    {{[MODEL_NETWORK] = FABRIC, [MODEL_NODE] = IN_NODE(__VA_ARGS__)}, \
     .interface_bandwidth = INFINITY, .memory_bandwidth = INFINITY, .detached_below = INFINITY}
/* clang-format on */

/* When ranks take turns on the CPUs, a round lasts until all have had their turn, and a rank waits
 * for the work of those that share its CPU. */
static const Model_machine roomy = MACHINE(150e-9, 30e-9, 10e9);
static const Model_machine crowded = MACHINE(5e-6, 125e-9, 2.5e9);

/* Nanoseconds for one of each. */
typedef struct {
    double round, message, byte;
} Prices;

/* Those of the work's mean message, rounded down to a power of two. A choice takes hundreds. */
static Prices prices_for(const Coll_problem *problem, Model_way way, Coll_work work)
{
    static Prices known[2][MODEL_WAYS][64];
    size_t mean = work.messages ? (size_t)(work.bytes / work.messages) : 0;
    int order = 63 - __builtin_clzll(mean | 1);
    Prices *prices = &known[problem->shape.crowded][way][order];
    if (unlikely(!prices->round)) {
        double bytes = ldexp(1, order);
        Model_message cost =
            model_message(problem->shape.crowded ? &crowded : &roomy, way, 1, bytes, MODEL_ISEND);
        *prices = (Prices){1e9 * cost.latency, 1e9 * (cost.send + cost.recv),
                           1e9 * cost.transfer / cost.load};
    }
    return *prices;
}

static double priced(Prices prices, Coll_work work)
{
    return work.rounds * prices.round + work.messages * prices.message + work.bytes * prices.byte;
}

double coll_cost_in_node(const Coll_problem *problem, Coll_work work)
{
    return priced(prices_for(problem, MODEL_NODE, work), work);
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
    Prices prices = prices_for(problem, MODEL_NETWORK, work);
    if (!problem->shape.crowded) {
        prices.byte *= has_one_root_of_blocks(problem) ? 1 : senders; /* they share a link */
        return priced(prices, work);
    }

    /* A rank waits for those that share its CPU, and nobody helps it with its sums or children. */
    int ranks = senders * coll_nodes(problem);
    double share = MPIU_MIN(ranks, FEW_RANKS) / (double)ranks;
    double crowd = priced((Prices){2 * prices.round, share * prices.message, share * prices.byte},
                          in_total(problem, ranks, work));
    bool reduces = problem->kind >= COLL_REDUCE && problem->kind <= COLL_EXSCAN;
    double alone = work.pattern == COLL_BY_PARENTS ? 1 : reduces ? 0.5 : 0;
    return crowd + alone * work.bytes * prices.byte;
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
    if (work.pattern == COLL_BY_DOUBLING)
        far.bytes = work.bytes * strangers;
    if (work.pattern == COLL_BY_PARENTS && levels < 1)
        senders = 1;
    if (work.pattern == COLL_BY_CHAIN) {
        far = work;
        senders = layout->is_blocked ? 1 : senders;
        far.rounds *= (double)senders / layout->places;
        if (!problem->shape.crowded)
            work.bytes = 0; /* the links within nodes keep up with those between them */
    }

    double near = layout->places > 1 ? coll_cost_in_node(problem, work) : 0;
    return work.nanoseconds + near + over_fabric(problem, senders, far);
}

/* selector.c - prices each eligible protocol's work, at each radix worth trying. */
#include "coll/selector.h"

#include "coll/generic/generic.h"

#include <float.h>

const Coll_protocol *const coll_backends[] = {generic_protocols, NULL};

/* Nanoseconds for one of each. When ranks take turns on the CPUs, a round lasts until all have had
 * their turn, and a rank waits for the work of those that share its CPU. */
static const Coll_work own_cpu_prices = {.rounds = 150, .messages = 60, .bytes = 0.1};
static const Coll_work crowded_prices = {.rounds = 5000, .messages = 250, .bytes = 0.4};

static double cost(const Coll_protocol *protocol, const Coll_problem *problem, int radix, int depth)
{
    if (!protocol->work)
        return 0;
    const Coll_work *price = problem->shape.crowded ? &crowded_prices : &own_cpu_prices;
    Coll_work work = protocol->work(problem, radix, depth);
    return work.rounds * price->rounds + work.messages * price->messages +
           work.bytes * price->bytes;
}

static int depth_of(int size, int radix)
{
    int depth = 0;
    for (int64_t reach = 1; reach < size; reach *= radix)
        depth++;
    return depth;
}

bool coll_can_serve(const Coll_protocol *protocol, const Coll_problem *problem)
{
    return protocol->kinds >> problem->kind & 1 &&
           protocol->inter == (problem->shape.remote_size > 0) &&
           (!protocol->eligible || protocol->eligible(problem));
}

Coll_choice coll_select(const Coll_problem *problem)
{
    Coll_choice best = {0};
    double best_cost = DBL_MAX;
    int size = problem->shape.size;

    for (const Coll_protocol *const *backend = coll_backends; *backend; backend++) {
        for (const Coll_protocol *protocol = *backend; protocol->name; protocol++) {
            if (!coll_can_serve(protocol, problem))
                continue;
            int last_radix = protocol->has_radix ? MPIU_MIN(size, COLL_MAX_RADIX) : 2;
            for (int radix = 2; radix <= MPIU_MAX(last_radix, 2); radix++) {
                double offer = cost(protocol, problem, radix, depth_of(size, radix));
                if (offer < best_cost) {
                    best = (Coll_choice){protocol, radix};
                    best_cost = offer;
                }
            }
        }
    }
    return best;
}

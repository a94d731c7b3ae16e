/* binomial.c - the binomial backend, which is blind to nodes.
 *
 * The first ranks fold into pairs until a power of two is left. A pair's deputy is the root if that
 * is in it, and else its first rank. The deputies take log2 rounds.
 */
#include "coll/generic/generic.h"
#include "coll/networks/networks.h"

static int pair_member(const Team *pair, int index)
{
    return pair->start + index;
}

/* The team's `start` is the number of pairs. */
static int deputy_member(const Team *deputies, int index)
{
    if (index >= deputies->start)
        return index + deputies->start;
    return deputies->root / 2 == index ? deputies->root : 2 * index;
}

static int power_within(int size)
{
    return 1 << (31 - __builtin_clz((unsigned)size));
}

static int folded(int rank, int pairs)
{
    return rank < 2 * pairs ? rank / 2 : rank - pairs;
}

static Team deputies_of(const Sched *s)
{
    int pairs = s->size - power_within(s->size), index = folded(s->rank, pairs);
    Team team = {index, s->size - pairs, deputy_member, .root = s->problem->root, .start = pairs};
    if (deputy_member(&team, index) != s->rank)
        team.rank = -1;
    return team;
}

static Route route_in_pair(const Sched *s, const Team *deputies)
{
    if (s->rank >= 2 * deputies->start)
        return (Route){0};
    Team pair = {s->rank % 2, 2, pair_member, .start = s->rank & ~1};
    return (Route){1, {{pair, deputy_member(deputies, s->rank / 2) % 2, WIRED_IN_LEVELS, 2}}};
}

static Route binomial_route(const Sched *s)
{
    Team deputies = deputies_of(s);
    Route route = route_in_pair(s, &deputies);
    int root = folded(s->problem->root, deputies.start);
    route_add(&route, (Stage){deputies, root, WIRED_IN_LEVELS, 2});
    return route;
}

static void binomial_bcast(Sched *s)
{
    Route route = binomial_route(s);
    route_spread(s, &route, sched_vector(s, COLL_OUTPUT));
}

static void binomial_reduce(Sched *s)
{
    Route route = binomial_route(s);
    route_reduce(s, &route, coll_segment(s->problem));
}

/* The deputies exchange in each round. With no data, this is the barrier. */
static void binomial_allreduce(Sched *s)
{
    Team deputies = deputies_of(s);
    Route pair = route_in_pair(s, &deputies);
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, coll_segment(s->problem), input.bytes);
    for (size_t at = 0; at == 0 || at < input.bytes; at += segment) {
        Span out = span_part(output, at, segment);
        Span own = route_combine(s, &pair, span_part(input, at, segment), out);
        nest_build(s, &deputies, nest_problem(s->problem, COLL_ALLREDUCE, out.bytes, 0),
                   butterfly_allreduce, 2, own, out);
        route_spread(s, &pair, out);
    }
}

static Coll_work tree_work(const Coll_problem *problem, int radix [[maybe_unused]],
                           int depth [[maybe_unused]])
{
    size_t segment = problem->kind == COLL_REDUCE ? coll_segment(problem) : SIZE_MAX;
    return route_stage_work(problem, WIRED_IN_LEVELS, problem->shape.size, 2, segment);
}

static Coll_work exchange_work(const Coll_problem *problem, int radix [[maybe_unused]], int depth)
{
    double rounds = depth + (power_within(problem->shape.size) != problem->shape.size);
    double turns = rounds * coll_pieces(problem->bytes, coll_segment(problem));
    return coll_work(COLL_BY_ALL, turns, turns, rounds * (double)problem->bytes);
}

const Coll_protocol binomial_protocols[] = {
    {"binom", COLL_SERVES_BCASTS, .build = binomial_bcast, .work = tree_work},
    {"binom", COLL_SERVES(REDUCE), .build = binomial_reduce, .work = tree_work},
    {"binom", COLL_SERVES(ALLREDUCE) | COLL_SERVES(BARRIER), .build = binomial_allreduce,
     .work = exchange_work},
    {0}};

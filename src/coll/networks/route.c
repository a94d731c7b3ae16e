/* route.c - data's way up and down a route. */
#include "coll/networks/route.h"

#include "coll/generic/generic.h"

void route_add(Route *route, Stage stage)
{
    const Stage *last = route->count ? &route->at[route->count - 1] : NULL;
    if (!last || last->team.rank == last->root)
        route->at[route->count++] = stage;
}

Route route_in_node(const Sched *s, int root, bool by_last, Wiring wiring, int radix)
{
    const Coll_layout *layout = s->problem->layout;
    int deputy = team_deputy_place(layout, s->rank, root, by_last);
    return (Route){1, {{team_of_node(layout, s->rank), deputy, wiring, radix}}};
}

/* ---- Trees in which lower ranks hang on the left, and higher ones on the right */

typedef struct {
    int parent, left, right; /* -1 if there is none */
} Links;

static int middle(int first, int end)
{
    return first < end ? first + (end - first) / 2 : -1;
}

static Links binary_links(int rank, int size, int root)
{
    int parent = -1, first = 0, end = size;
    for (int at = root; at != rank; at = middle(first, end)) {
        parent = at;
        if (rank < at)
            end = at;
        else
            first = at + 1;
    }
    return (Links){parent, middle(first, rank), middle(rank + 1, end)};
}

static Links links_up(const Sched *s, const Stage *stage)
{
    int rank = s->rank, root = stage->root;
    if (stage->wiring == WIRED_BINARY)
        return binary_links(rank, s->size, root);
    return (Links){rank == root ? -1 : rank + (rank < root ? 1 : -1), rank <= root ? rank - 1 : -1,
                   rank >= root && rank + 1 < s->size ? rank + 1 : -1};
}

/* Spreading keeps no order, so a chain goes once around, and no rank sends twice. */
static Links links_down(const Sched *s, const Stage *stage)
{
    if (stage->wiring == WIRED_BINARY)
        return links_up(s, stage);
    int next = (s->rank + 1) % s->size, previous = (s->rank ? s->rank : s->size) - 1;
    return (Links){s->rank == stage->root ? -1 : previous, -1, next == stage->root ? -1 : next};
}

static Span combine_by_links(Sched *s, Links links, Span own, Span out)
{
    if (links.left >= 0 || links.right >= 0) {
        Fold fold = fold_begin(s, out, 1 + (links.left >= 0) + (links.right >= 0));
        if (links.left >= 0)
            fold_recv(s, &fold, links.left);
        fold_add(s, &fold, own);
        if (links.right >= 0)
            fold_recv(s, &fold, links.right);
        own = out;
    }
    if (links.parent >= 0)
        sched_send(s, links.parent, own);
    return own;
}

static void spread_by_links(Sched *s, Links links, Span data)
{
    if (links.parent >= 0)
        sched_recv(s, links.parent, data);
    if (links.left >= 0)
        sched_send(s, links.left, data);
    if (links.right >= 0)
        sched_send(s, links.right, data);
}

/* ---- Routes */

Span route_combine(Sched *s, const Route *route, Span own, Span out)
{
    for (const Stage *stage = route->at; stage < route->at + route->count; stage++) {
        sched_among(s, &stage->team);
        if (stage->wiring == WIRED_IN_LEVELS) {
            Levels levels = levels_at_radix(s, stage->root, stage->radix);
            own = tree_combine(s, &levels, own, out);
        } else {
            own = combine_by_links(s, links_up(s, stage), own, out);
        }
    }
    sched_among(s, NULL);
    return own;
}

void route_spread(Sched *s, const Route *route, Span data)
{
    for (int index = route->count - 1; index >= 0; index--) {
        const Stage *stage = &route->at[index];
        sched_among(s, &stage->team);
        if (stage->wiring == WIRED_IN_LEVELS) {
            Levels levels = levels_at_radix(s, stage->root, stage->radix);
            tree_spread(s, &levels, data);
        } else {
            spread_by_links(s, links_down(s, stage), data);
        }
    }
    sched_among(s, NULL);
}

void route_bcast(Sched *s, const Route routes[], int count, size_t segment)
{
    Span data = sched_vector(s, COLL_OUTPUT);
    segment = sched_segment(s, segment, data.bytes);
    for (size_t at = 0; at < data.bytes; at += segment)
        route_spread(s, &routes[at / segment % count], span_part(data, at, segment));
}

void route_reduce(Sched *s, const Route *route, size_t segment)
{
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    bool is_root = coll_is_root(s->problem);
    segment = sched_segment(s, segment, input.bytes);
    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        Span own = span_part(input, at, segment);
        Span out = is_root ? span_part(output, at, segment) : sched_scratch(s, own.bytes);
        Span result = route_combine(s, route, own, out);
        if (is_root)
            sched_copy(s, out, result);
    }
}

void route_allreduce(Sched *s, const Route *up, const Route *down, int top, size_t segment, int lag)
{
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    segment = sched_segment(s, segment, input.bytes);
    size_t behind = MPIU_MIN((size_t)lag, input.bytes / segment) * segment;
    for (size_t at = 0; at < input.bytes + behind; at += segment) {
        Span out = span_part(output, at, segment);
        Span result = route_combine(s, up, span_part(input, at, segment), out);
        if (s->rank == top)
            sched_copy(s, out, result);
        if (at >= behind)
            route_spread(s, down, span_part(output, at - behind, segment));
    }
}

void route_barrier(Sched *s, const Route *route)
{
    route_combine(s, route, (Span){0}, (Span){0});
    route_spread(s, route, (Span){0});
}

Coll_work route_stage_work(const Coll_problem *problem, Wiring wiring, int size, int radix,
                           size_t segment)
{
    if (size == 1)
        return coll_work(COLL_BY_PARENTS, 0, 0, 0);
    double segments = coll_pieces(problem->bytes, segment), rounds = 0, messages = 0;
    if (wiring == WIRED_IN_LEVELS) {
        rounds = coll_depth(size, radix);
        messages = MPIU_MIN(rounds * (radix - 1), size - 1) * segments;
    } else if (wiring == WIRED_BINARY) {
        rounds = coll_depth(size, 2);
        messages = MPIU_MIN(size - 1, 2) * (segments + rounds - 1);
    } else {
        rounds = size - 1;
        messages = segments + rounds - 1;
    }
    return coll_work(COLL_BY_PARENTS, rounds, messages,
                     messages * (double)problem->bytes / segments);
}

/* ring.c - pipelines from each rank to the next. Slow to fill, but each rank moves the data once.
 */
#include "coll/generic/generic.h"

static int along(const Sched *s, int distance)
{
    return (int)(((int64_t)s->rank + s->size + distance) % s->size);
}

void ring_bcast(Sched *s)
{
    Span data = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, coll_segment(s->problem), data.bytes);
    for (size_t at = 0; at < data.bytes; at += segment) {
        if (s->rank != s->problem->root)
            sched_recv(s, along(s, -1), span_part(data, at, segment));
        if (along(s, 1) != s->problem->root)
            sched_send(s, along(s, 1), span_part(data, at, segment));
    }
}

static void scan_segment(Sched *s, Span own, Span out)
{
    bool inclusive = s->problem->kind == COLL_SCAN, is_last = s->rank == s->size - 1;
    Span below = inclusive || s->problem->in_place ? sched_scratch(s, own.bytes) : out;
    own = scan_take_term(s, own);
    Span sum = own;
    if (s->rank > 0) {
        sum = inclusive ? out : sched_scratch(s, own.bytes);
        sched_recv(s, s->rank - 1, below);
        if (inclusive || !is_last)
            sched_reduce(s, sum, below, own);
    }
    if (!is_last)
        sched_send(s, s->rank + 1, sum);
    if (inclusive || s->rank > 0)
        sched_copy(s, out, inclusive ? sum : below);
}

void ring_scan(Sched *s)
{
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, coll_segment(s->problem), input.bytes);
    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        scan_segment(s, span_part(input, at, segment), span_part(output, at, segment));
    }
}

/* One lap for each segment of the blocks, so a rank passes on what is still in its cache, and one
 * long block among short ones flows like a broadcast. */
void ring_allgather(Sched *s)
{
    size_t largest = sched_largest_block(s);
    size_t segment = sched_segment(s, coll_segment(s->problem), coll_total_bytes(s->problem));
    for (size_t at = 0; at < largest; at += segment) {
        Span own = span_part(sched_own_block(s, COLL_INPUT), at, segment), passing = own;
        for (int distance = 1; distance < s->size; distance++) {
            sched_send(s, along(s, 1), passing);
            passing = span_part(sched_block(s, COLL_OUTPUT, along(s, -distance)), at, segment);
            sched_recv(s, along(s, -1), passing);
        }
        sched_copy(s, span_part(sched_block(s, COLL_OUTPUT, s->rank), at, segment), own);
    }
}

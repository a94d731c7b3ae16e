/* inter.c - collectives between two groups: a tree within each, and rank 0 as its bridge.
 *
 * Each group chooses its own radix. Long data crosses in segments, which the trees pipeline.
 */
#include "coll/generic/generic.h"

static bool is_bridge(const Sched *s)
{
    return s->rank == 0;
}

/* Reduces `own` over this group, and sends the result to the remote rank `to`. */
static void reduce_across(Sched *s, const Levels *levels, Span own, int to)
{
    Span result = tree_combine(s, levels, own, sched_scratch(s, own.bytes));
    if (is_bridge(s))
        sched_send(s, sched_other(s, to), result);
}

/* Gives this whole group the `data` that the remote rank `from` sends. */
static void spread_from(Sched *s, const Levels *levels, Span data, int from)
{
    if (is_bridge(s))
        sched_recv(s, sched_other(s, from), data);
    tree_spread(s, levels, data);
}

void inter_barrier(Sched *s)
{
    Levels levels = levels_around(s, 0);
    Span nothing = sched_vector(s, COLL_OUTPUT);
    reduce_across(s, &levels, nothing, 0);
    spread_from(s, &levels, nothing, 0);
}

void inter_bcast(Sched *s)
{
    const Coll_problem *problem = s->problem;
    Levels levels = levels_around(s, 0);
    Span data = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, COLL_SEGMENT, data.bytes);
    for (size_t at = 0; at < data.bytes; at += segment) {
        Span piece = span_part(data, at, segment);
        if (problem->root == MPI_ROOT || (problem->in_place && is_bridge(s)))
            sched_send(s, sched_other(s, 0), piece);
        if (problem->in_place)
            tree_spread(s, &levels, piece);
        else if (problem->root >= 0)
            spread_from(s, &levels, piece, problem->root);
    }
}

/* The problem's size is that of the remote blocks; this group's may differ. */
void inter_allgather(Sched *s)
{
    Levels levels = levels_around(s, 0);
    int others = s->problem->shape.remote_size;
    sched_send(s, sched_other(s, 0), (Span){COLL_INPUT, 0, COLL_WHOLE});
    for (int rank = 0; is_bridge(s) && rank < others; rank++)
        sched_recv(s, sched_other(s, rank), sched_block(s, COLL_OUTPUT, rank));
    tree_spread(s, &levels, (Span){COLL_OUTPUT, 0, coll_block_start(s->problem, others)});
}

void inter_reduce(Sched *s)
{
    Levels levels = levels_around(s, 0);
    Span input = sched_vector(s, COLL_INPUT), output = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, COLL_SEGMENT, input.bytes);
    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        if (s->problem->root == MPI_ROOT)
            sched_recv(s, sched_other(s, 0), span_part(output, at, segment));
        else if (s->problem->root >= 0)
            reduce_across(s, &levels, span_part(input, at, segment), s->problem->root);
    }
}

void inter_allreduce(Sched *s)
{
    Levels levels = levels_around(s, 0);
    Span input = sched_vector(s, COLL_INPUT), output = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, COLL_SEGMENT, input.bytes);
    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        reduce_across(s, &levels, span_part(input, at, segment), 0);
        spread_from(s, &levels, span_part(output, at, segment), 0);
    }
}

/* Hands out `sums`, which the bridge has and which lies at `at` in the stream of all blocks. */
static void scatter_segment(Sched *s, Span sums, size_t at)
{
    for (int rank = 0; rank < s->size; rank++) {
        size_t start = coll_block_start(s->problem, rank), from = MPIU_MAX(start, at);
        size_t to = MPIU_MIN(coll_block_start(s->problem, rank + 1), at + sums.bytes);
        if (from >= to)
            continue;
        Span piece = span_part(sums, from - at, to - from);
        Span out = {COLL_OUTPUT, from - start, to - from};
        if (is_bridge(s) && rank == s->rank)
            sched_copy(s, out, piece);
        else if (is_bridge(s))
            sched_send(s, rank, piece);
        else if (rank == s->rank)
            sched_recv(s, 0, out);
    }
}

void inter_reduce_scatter(Sched *s)
{
    Levels levels = levels_around(s, 0);
    Span input = sched_all_blocks(s, COLL_INPUT);
    size_t segment = sched_segment(s, COLL_SEGMENT, input.bytes);
    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        Span own = span_part(input, at, segment), sums = sched_scratch(s, own.bytes);
        reduce_across(s, &levels, own, 0);
        if (is_bridge(s))
            sched_recv(s, sched_other(s, 0), sums);
        scatter_segment(s, sums, at);
    }
}

/* halving.c - long reductions: a reduce-scatter by recursive halving, then a gather of the slices.
 *
 * After a level, its m ranks hold one m-th of their sum each. The parts take turns in that order,
 * so a rank's new slice lies within its old one, or nearly so where the parts are unequal. Each
 * rank moves the vector about twice, however many ranks there are. A long vector goes chunk by
 * chunk, so that it passes through the cache once.
 */
#include "coll/generic/generic.h"

enum {
    SMALLEST_SLICE = 128 << 10, /* where the largest chunk allows */
    LARGEST_CHUNK = 1 << 20
};

/* Bytes [from, to) of a chunk. */
typedef struct {
    size_t from, to;
} Range;

typedef struct {
    Sched *s;
    Levels levels;
    Span work; /* has the chunk's size, and takes each result at its place in the chunk */
} Chunk;

size_t halving_chunk(const Coll_problem *problem)
{
    if (coll_nodes(problem) > 1)
        return LARGEST_CHUNK;
    return MPIU_MIN((size_t)problem->shape.size * SMALLEST_SLICE, LARGEST_CHUNK);
}

static Span span_in(Span chunk, Range range)
{
    return span_part(chunk, range.from, range.to - range.from);
}

static Range common(Range one, Range other)
{
    size_t from = MPIU_MAX(one.from, other.from), to = MPIU_MIN(one.to, other.to);
    return (Range){from, MPIU_MAX(from, to)};
}

static Range slice(const Chunk *c, int index, int slices)
{
    size_t unit = c->s->unit, items = c->work.bytes / unit;
    return (Range){items * index / slices * unit, items * (index + 1) / slices * unit};
}

/* The slice that holds the byte at `offset`. */
static int slice_at(const Chunk *c, size_t offset, int slices)
{
    size_t unit = c->s->unit;
    return (int)(((offset + unit) * slices - unit) / MPIU_MAX(c->work.bytes, unit));
}

static int slice_owner(const Chunk *c, Ranks ranks, int index)
{
    while (ranks.size > 1) {
        int parts = MPIU_MIN(c->s->radix, ranks.size);
        ranks = ranks_part(ranks, parts, index % parts);
        index /= parts;
    }
    return ranks.first;
}

/* What this rank holds after level `depth`. Below the lowest, it holds everything. */
static Range own_slice(const Chunk *c, int depth)
{
    int index = 0;
    for (int below = c->levels.count - 1; below >= depth; below--)
        index = index * c->levels.at[below].parts + c->levels.at[below].own;
    return slice(c, index, depth < c->levels.count ? c->levels.at[depth].ranks.size : 1);
}

/* Sends each other owner among `ranks` its piece of `range`, or receives it from them. `data` is
 * the span of that range. */
static void with_owners(const Chunk *c, void (*transfer)(Sched *, int, Span), Ranks ranks,
                        Range range, Span data)
{
    for (size_t at = range.from; at < range.to;) {
        int index = slice_at(c, at, ranks.size), owner = slice_owner(c, ranks, index);
        Range piece = common(slice(c, index, ranks.size), range);
        if (owner != c->s->rank)
            transfer(c->s, owner, span_part(data, at - range.from, piece.to - at));
        at = piece.to;
    }
}

/* Brings `wanted` together in `landing`, from the owners among `ranks`. This rank has `held` of
 * `own`. Says where it is, which is in `own` if no other rank has a piece. */
static Span collect(const Chunk *c, Ranks ranks, Range wanted, Span landing, Range held, Span own)
{
    Range kept = ranks_include(ranks, c->s->rank) ? common(held, wanted) : (Range){0};
    if (kept.from == wanted.from && kept.to == wanted.to)
        return span_in(own, wanted);
    if (kept.from < kept.to)
        sched_copy(c->s, span_part(landing, kept.from - wanted.from, kept.to - kept.from),
                   span_in(own, kept));
    with_owners(c, sched_recv, ranks, wanted, landing);
    return landing;
}

static void scatter_sums(const Chunk *c, Span input)
{
    Span own = input;
    for (int depth = c->levels.count - 1; depth >= 0; depth--) {
        const Level *level = &c->levels.at[depth];
        Range held = own_slice(c, depth + 1), wanted = own_slice(c, depth);
        with_owners(c, sched_send, level->ranks, held, span_in(own, held));

        Fold fold = fold_begin(c->s, span_in(c->work, wanted), level->parts);
        for (int part = 0; part < level->parts; part++)
            fold_add(c->s, &fold,
                     collect(c, level_part(level, part), wanted, fold_landing(&fold), held, own));
        own = c->work;
    }
}

/* Retraces the levels. With a root, only the parts that it is in receive. */
static void gather_sums(const Chunk *c, int root)
{
    for (int depth = 0; depth < c->levels.count; depth++) {
        const Level *level = &c->levels.at[depth];
        Range held = own_slice(c, depth), wanted = own_slice(c, depth + 1);
        for (int distance = 1; distance <= level->parts; distance++) {
            Ranks part = level_part(level, (level->own + distance) % level->parts);
            if (root < 0 || ranks_include(part, root))
                with_owners(c, sched_send, part, held, span_in(c->work, held));
        }
        if (root >= 0 && !ranks_include(level_part(level, level->own), root))
            return;
        with_owners(c, sched_recv, level->ranks, wanted, span_in(c->work, wanted));
    }
}

static void reduce_chunks(Sched *s, int root)
{
    Chunk c = {s, .levels = levels_around(s, 0)};
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    size_t chunk = sched_segment(s, halving_chunk(s->problem), input.bytes);
    for (size_t at = 0; at < input.bytes; at += chunk) {
        s->scratch_top = 0;
        Span own = span_part(input, at, chunk);
        bool has_output = root < 0 || root == s->rank;
        c.work = has_output ? span_part(output, at, chunk) : sched_scratch(s, own.bytes);
        scatter_sums(&c, own);
        gather_sums(&c, root);
    }
}

void halving_allreduce(Sched *s)
{
    reduce_chunks(s, -1);
}

void halving_reduce(Sched *s)
{
    reduce_chunks(s, s->problem->root);
}

/* Hands the slices of the chunk at `at` to the owners of the blocks. All ranks go from left to
 * right, so none can wait for another in a circle. */
static void deliver_blocks(const Chunk *c, size_t at)
{
    Sched *s = c->s;
    Range held = own_slice(c, 0), extent = {at, at + c->work.bytes};
    for (int rank = 0; rank < s->size; rank++) {
        size_t start = coll_block_start(s->problem, rank);
        Range block = common((Range){start, coll_block_start(s->problem, rank + 1)}, extent);
        Range wanted = {block.from - at, block.to - at};
        if (rank != s->rank) {
            sched_send(s, rank, span_in(c->work, common(held, wanted)));
        } else if (block.from < block.to) {
            Span out =
                span_in(sched_scattered_result(s), (Range){block.from - start, block.to - start});
            sched_copy(s, out, collect(c, (Ranks){0, s->size}, wanted, out, held, c->work));
        }
    }
}

void halving_reduce_scatter(Sched *s)
{
    Chunk c = {s, .levels = levels_around(s, 0)};
    Span input = sched_all_blocks(s, s->input);
    size_t chunk = sched_segment(s, halving_chunk(s->problem), input.bytes);
    for (size_t at = 0; at < input.bytes; at += chunk) {
        s->scratch_top = 0;
        Span own = span_part(input, at, chunk);
        c.work = sched_scratch(s, own.bytes);
        scatter_sums(&c, own);
        deliver_blocks(&c, at);
    }
}

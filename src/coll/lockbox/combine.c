/* combine.c - the barrier and reductions, which combine terms straight from the others' posts. */
#include "coll/call.h"
#include "coll/generic/generic.h"

static const Coll_protocol butterfly = {.name = "lockbox-butterfly"};
static const Coll_protocol sliced = {.name = "lockbox-sliced"};

/* ---- Short vectors: a butterfly, in which one post feeds every other part of a level. */

MPIU_INLINE void combine_level(Coll_lockbox *lockbox, const Level *level, Lockbox_vector v,
                               size_t items)
{
    MPID_Lockbox *box = lockbox->box;
    bool flat = level->parts == box->size;
    char *post = MPID_lockbox_claim(box, v.bytes);
    MPIU_copy(post, v.input, v.bytes);
    MPID_lockbox_post(box, v.bytes);
    if (flat)
        lockbox_meet(lockbox, v.bytes);

    const char *sum = NULL;
    for (int part = 0; part < level->parts; part++) {
        const char *term = part > 1 && v.input == v.output ? post : v.input;
        if (part != level->own) {
            int seat = flat ? part : level_supplier(level, box->seat, part);
            if (!flat)
                lockbox_await(lockbox, seat, v.bytes, false);
            term = MPID_lockbox_data(box, seat, v.bytes);
        }
        if (part && v.bytes)
            v.kernel(v.output, sum, term, items);
        sum = part ? v.output : term;
    }
}

MPIU_INLINE void combine_whole(Coll_lockbox *lockbox, const Lockbox_tree *tree, Lockbox_vector v,
                               size_t items)
{
    uint64_t first_round = lockbox->box->round;
    for (int depth = tree->depth - 1; depth >= 0; depth--) {
        if (depth < tree->levels.count) {
            combine_level(lockbox, &tree->levels.at[depth], v, items);
            v.input = v.output;
        }
        MPID_lockbox_finish(lockbox->box, true);
    }
    MPID_lockbox_met(lockbox->box, first_round);
}

static MPIU_NOINLINE int barrier_by_wire(Coll_lockbox *lockbox)
{
    MPIU_Buffer areas[COLL_FIRST_BLOCK] = {0};
    Coll_schedule *wire = lockbox->wire;
    int tag = coll_tag(wire, MPIR_BLOCKING, lockbox->comm->coll->calls++);
    combine_whole(lockbox, &lockbox->barrier, (Lockbox_vector){0}, 0);
    Coll_call call = {.comm = lockbox->comm, .areas = areas};
    coll_run_to_end(&call, wire->steps, tag);
    lockbox->error = call.error;
    lockbox_pass_down(lockbox, &areas[COLL_OUTPUT], 0);
    return lockbox_end(lockbox, wire->protocol);
}

int lockbox_barrier(Coll_lockbox *lockbox)
{
    if (unlikely(lockbox->wire))
        return barrier_by_wire(lockbox);
    combine_whole(lockbox, &lockbox->barrier, (Lockbox_vector){0}, 0);
    return lockbox_end(lockbox, &butterfly);
}

/* ---- Long vectors, chunk by chunk: all post their terms, and then their slices of the result. */

typedef struct {
    Coll_lockbox *lockbox;
    Lockbox_vector v; /* just the chunk */
    size_t share;     /* bytes of each slice but the last ones */
    size_t posted;    /* room for all slices but the poster's own */
} Chunk;

static Span slice_of(const Chunk *c, int seat)
{
    return span_part((Span){.bytes = c->v.bytes}, seat * c->share, c->share);
}

/* This rank's slice of the sum over `ranks`. Says where it is: in `out`, unless there is one term.
 * `out` is written last. Each level takes two slices of `spare`. */
static const char *sum_slice(const Chunk *c, Ranks ranks, char *out, char *spare)
{
    const MPID_Lockbox *box = c->lockbox->box;
    Span own = slice_of(c, box->seat);
    if (ranks.size == 1 && ranks.first == box->seat)
        return c->v.input + own.offset;
    if (ranks.size == 1)
        return MPID_lockbox_data(box, ranks.first, c->posted) +
               (box->seat - (box->seat > ranks.first)) * c->share;

    int parts = MPIU_MIN(c->lockbox->sums.radix, ranks.size);
    char *partial = spare, *landing = spare + own.bytes, *deeper = landing + own.bytes;
    const char *sum = sum_slice(c, ranks_part(ranks, parts, 0), partial, deeper);
    for (int part = 1; part < parts; part++) {
        const char *term = sum_slice(c, ranks_part(ranks, parts, part), landing, deeper);
        c->v.kernel(part == parts - 1 ? out : partial, sum, term, own.bytes / c->v.unit);
        sum = partial;
    }
    return out;
}

static void combine_chunk(const Chunk *c, size_t label)
{
    Coll_lockbox *lockbox = c->lockbox;
    MPID_Lockbox *box = lockbox->box;
    Span own = slice_of(c, box->seat);
    size_t after = own.offset + own.bytes;
    char *result = c->v.output ? c->v.output + own.offset : lockbox->scratch;

    char *post = MPID_lockbox_claim(box, c->posted);
    MPIU_copy(post, c->v.input, own.offset);
    MPIU_copy(post + own.offset, c->v.input + after, c->v.bytes - after);
    MPID_lockbox_post(box, label);
    lockbox_meet(lockbox, label);
    sum_slice(c, (Ranks){0, box->size}, result, lockbox->scratch + MPID_SLAB_BYTES);
    MPID_lockbox_finish(box, true);

    MPIU_copy(MPID_lockbox_claim(box, c->share), result, own.bytes);
    MPID_lockbox_post(box, label);
    for (int distance = 1; c->v.output && distance < box->size; distance++) {
        int seat = (box->seat + distance) % box->size;
        Span slice = slice_of(c, seat);
        lockbox_await(lockbox, seat, label, false);
        MPIU_copy(c->v.output + slice.offset, MPID_lockbox_data(box, seat, c->share), slice.bytes);
    }
    MPID_lockbox_finish(box, true);
}

/* A rank with no output only helps. */
static MPIU_NOINLINE void combine_sliced(Coll_lockbox *lockbox, Lockbox_vector v)
{
    size_t size = lockbox->box->size, most = MPID_SLAB_BYTES / (size - 1) / v.unit * v.unit * size;
    for (size_t at = 0; at < v.bytes; at += most) {
        Chunk c = {.lockbox = lockbox, .v = v};
        c.v.input += at;
        c.v.output = v.output ? v.output + at : NULL;
        c.v.bytes = MPIU_MIN(most, v.bytes - at);
        c.share = (c.v.bytes / v.unit + size - 1) / size * v.unit;
        c.posted = c.share * (size - 1);
        combine_chunk(&c, v.bytes);
    }
}

/* ---- Following the schedule */

/* These algorithms all bracket their terms by the levels of a radix. */
static MPIU_NOINLINE Lockbox_plan make_plan(const MPIR_Coll_state *state, Coll_kind kind,
                                            size_t bytes, size_t unit)
{
    Coll_choice choice = coll_select(&(Coll_problem){.shape = state->shape,
                                                     .layout = state->layout,
                                                     .kind = kind,
                                                     .bytes = bytes,
                                                     .unit = unit});
    void (*build)(Sched *) = choice.protocol->build;
    int size = state->shape.size;

    Lockbox_plan plan = {kind, bytes, unit, bytes / unit,
                         .radix = build == star_allreduce ? size : choice.radix};
    bool whole = build == butterfly_allreduce || build == star_allreduce;
    if (whole && bytes <= MPID_SLAB_BYTES)
        plan.protocol = &butterfly;
    else if ((whole || build == halving_allreduce || build == halving_reduce) &&
             size <= LOCKBOX_MOST_FLAT)
        plan.protocol = &sliced;
    return plan;
}

int lockbox_reduce(Coll_lockbox *lockbox, Coll_kind kind, int root, const Lockbox_vector *vector)
{
    Lockbox_vector v = *vector;
    const uint64_t golden = 0x9e3779b97f4a7c15;
    Lockbox_plan *plan = &lockbox->plans[(v.bytes + kind) * golden >> (64 - LOCKBOX_PLAN_BITS)];
    if (unlikely(plan->kind != kind || plan->bytes != v.bytes || plan->unit != v.unit))
        *plan = make_plan(lockbox->comm->coll, kind, v.bytes, v.unit);
    if (!plan->protocol)
        return LOCKBOX_DECLINED;
    if (unlikely(plan->radix != lockbox->sums.radix))
        lockbox_tree_init(&lockbox->sums, lockbox->box, plan->radix);

    if (kind == COLL_REDUCE && root != lockbox->box->seat)
        v.output = NULL;
    if (plan->protocol == &butterfly)
        combine_whole(lockbox, &lockbox->sums, v, plan->items);
    else
        combine_sliced(lockbox, v);
    return lockbox_end(lockbox, plan->protocol);
}

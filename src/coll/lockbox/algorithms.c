/* algorithms.c - data is written once however many read it, and terms are combined where they lie.
 */
#include "coll/lockbox/algorithms.h"

#include "coll/generic/generic.h"
#include "coll/networks/networks.h"

enum {
    BARRIER_RADIX = 8, /* members that read one line */
    BCAST_FAN = 16,    /* readers of one post */
    MOST_FLAT = 64,    /* members that all read one another, in a crowd or for long data */
    LONGEST_SLICED_IN_CROWD = 512 << 10
};

/* ---- Steps */

static void emit(Sched *s, Coll_action action)
{
    sched_step(s, (Coll_step){.action = action});
}

static Span claim(Sched *s, size_t bytes)
{
    Span post = lockbox_post_of(s->rank, bytes);
    sched_step(s, (Coll_step){.action = STEP_CLAIM, .data = post});
    return post;
}

static Span publish(Sched *s, Span data)
{
    Span post = claim(s, data.bytes);
    sched_copy(s, post, data);
    emit(s, STEP_PUBLISH);
    return post;
}

static void await(Sched *s, int seat)
{
    sched_step(s, (Coll_step){.action = STEP_AWAIT, .peer = seat});
}

/* `met`, unless 0, says that all members have begun the first of the last so many rounds. */
static void finish(Sched *s, int met)
{
    sched_step(s, (Coll_step){.action = STEP_FINISH, .items = met});
    s->schedule->rounds++;
}

/* Writes the steps of the last piece, and once those of all the others. Going backwards begins with
 * what the caller wrote last and ends with what it will read first, so both are in the cache. */
static void by_pieces(Sched *s, size_t most, void (*piece)(Sched *s, size_t bytes))
{
    Coll_schedule *schedule = s->schedule;
    size_t stride = most / s->unit * s->unit, others = (s->problem->bytes - 1) / stride;
    schedule->first_shift = others * stride;
    piece(s, s->problem->bytes - schedule->first_shift);
    if (!others)
        return;
    size_t rounds = schedule->rounds;
    sched_step(s, (Coll_step){.action = STEP_REPEAT, .data.offset = stride});
    size_t first = schedule->step_count;
    piece(s, stride);
    sched_step(s, (Coll_step){.action = STEP_REPEAT,
                              .data.offset = stride,
                              .items = schedule->step_count + 1 - first});
    schedule->rounds = rounds * (others + 1);
}

/* ---- Short vectors: a butterfly, in which one post feeds every other part of a level. */

static void combine_level(Sched *s, const Level *level, Span input, Span output)
{
    bool flat = level->parts == s->size;
    Span post = publish(s, input), sum = {0};
    if (flat)
        emit(s, STEP_MEET);
    for (int part = 0; part < level->parts; part++) {
        Span term = part > 1 && span_is(input, output) ? post : input;
        if (part != level->own) {
            int seat = level_supplier(level, s->rank, part);
            if (!flat)
                await(s, seat);
            term = lockbox_post_of(seat, input.bytes);
        }
        if (part)
            sched_reduce(s, output, sum, term);
        sum = part ? output : term;
    }
}

/* With no data, this is the barrier. Rank 0 has the most levels. */
static void butterfly(Sched *s)
{
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    Levels levels = levels_around(s, 0);
    int depth = levels_around(&(Sched){.size = s->size, .radix = s->radix}, 0).count;
    for (int level = depth - 1; level >= 0; level--) {
        if (level < levels.count) {
            combine_level(s, &levels.at[level], input, output);
            input = output;
        }
        finish(s, level ? 0 : depth);
    }
}

/* ---- Long vectors, chunk by chunk: all post their terms, and then their slices of the result. */

typedef struct {
    Span input;
    size_t share;  /* bytes of each slice but the last ones */
    size_t posted; /* room for all slices but the poster's own */
} Chunk;

static Span slice_of(const Chunk *c, Span vector, int seat)
{
    return span_part(vector, seat * c->share, c->share);
}

/* This rank's slice of the sum over `ranks`. Says where it is: in `out`, unless there is one term.
 * `out` is written last. */
static Span sum_slice(Sched *s, const Chunk *c, Ranks ranks, Span out)
{
    Span own = slice_of(c, c->input, s->rank);
    if (ranks.size == 1 && ranks.first == s->rank)
        return own;
    if (ranks.size == 1)
        return span_part(lockbox_post_of(ranks.first, c->posted),
                         (s->rank - (s->rank > ranks.first)) * c->share, own.bytes);

    int parts = MPIU_MIN(s->radix, ranks.size);
    size_t scratch_top = s->scratch_top, spare = ranks.size > 2 ? out.bytes : 0;
    Span partial = sched_scratch(s, spare), landing = sched_scratch(s, spare);
    Span sum = sum_slice(s, c, ranks_part(ranks, parts, 0), partial);
    for (int part = 1; part < parts; part++) {
        Span term = sum_slice(s, c, ranks_part(ranks, parts, part), landing);
        sched_reduce(s, part == parts - 1 ? out : partial, sum, term);
        sum = partial;
    }
    s->scratch_top = scratch_top;
    return out;
}

/* A rank with no output only helps. */
static void combine_chunk(Sched *s, size_t bytes)
{
    size_t share = (bytes / s->unit + s->size - 1) / s->size * s->unit;
    Chunk c = {sched_stream(s, s->input, 0, bytes), share, share * (s->size - 1)};
    bool has_output = s->problem->kind == COLL_ALLREDUCE || coll_is_root(s->problem);
    Span output = sched_stream(s, COLL_OUTPUT, 0, bytes), result = slice_of(&c, output, s->rank);
    Span before = span_part(c.input, 0, s->rank * share);
    Span after = span_part(c.input, before.bytes + result.bytes, bytes);
    s->scratch_top = 0;
    if (!has_output)
        result = sched_scratch(s, result.bytes);

    Span post = claim(s, c.posted);
    sched_copy(s, span_part(post, 0, before.bytes), before);
    sched_copy(s, span_part(post, before.bytes, after.bytes), after);
    emit(s, STEP_PUBLISH);
    emit(s, STEP_MEET);
    sum_slice(s, &c, (Ranks){0, s->size}, result);
    finish(s, 0);

    if (s->problem->kind == COLL_ALLREDUCE || !has_output) {
        sched_copy(s, span_part(claim(s, share), 0, result.bytes), result);
        emit(s, STEP_PUBLISH);
    }
    for (int distance = 1; has_output && distance < s->size; distance++) {
        int seat = (s->rank + distance) % s->size;
        Span slice = slice_of(&c, output, seat);
        await(s, seat);
        sched_copy(s, slice, span_part(lockbox_post_of(seat, share), 0, slice.bytes));
    }
    finish(s, 0);
}

static void sliced(Sched *s)
{
    by_pieces(s, MPID_SLAB_BYTES / (s->size - 1) / s->unit * s->unit * s->size, combine_chunk);
}

/* ---- Broadcast: a pipeline down a tree, whose places count from the root */

static void pass_down(Sched *s, size_t bytes)
{
    int root = s->problem->root, place = (s->rank - root + s->size) % s->size;
    int parent = (root + (place - 1) / BCAST_FAN) % s->size;
    Span data = sched_stream(s, COLL_OUTPUT, 0, bytes);
    Span source = place ? lockbox_post_of(parent, bytes) : data;
    if (place)
        await(s, parent);
    if (place * BCAST_FAN + 1 < s->size)
        publish(s, source);
    sched_copy(s, data, source);
    finish(s, 0);
}

static void broadcast(Sched *s)
{
    by_pieces(s, MPID_SLAB_BYTES, pass_down);
}

/* ---- Allgather and alltoall: all post, and all read */

/* A piece of each block. An allgather posts its one block, and of two ranks each posts the other's.
 * Among more, a post holds all of a rank's blocks, whole. */
static void exchange_piece(Sched *s, size_t bytes)
{
    bool personal = s->problem->kind == COLL_ALLTOALL, whole_row = personal && s->size > 2;
    Span kept = personal ? sched_block(s, s->input, s->rank) : sched_own_block(s, COLL_INPUT);
    Span given = personal ? sched_block(s, s->input, !s->rank) : kept;
    Span post = publish(s, whole_row ? sched_all_blocks(s, s->input) : span_part(given, 0, bytes));
    sched_copy(s, span_part(sched_block(s, COLL_OUTPUT, s->rank), 0, bytes),
               span_part(kept, 0, bytes));
    emit(s, STEP_MEET);
    Span wanted = span_part(lockbox_post_of(0, post.bytes), whole_row ? s->rank * bytes : 0, bytes);
    sched_step(s, (Coll_step){.action = STEP_COLLECT,
                              .data = sched_stream(s, COLL_OUTPUT, 0, bytes),
                              .left = wanted,
                              .items = s->problem->bytes});
    finish(s, 0);
}

static void exchange(Sched *s)
{
    by_pieces(s, MPID_SLAB_BYTES, exchange_piece);
}

/* ---- The global interrupt */

static void barrier_by_wire(Sched *s)
{
    Team node = team_of_node(s->problem->layout, s->rank);
    sched_among(s, &node);
    butterfly(s);

    sched_among(s, NULL);
    emit(s, STEP_WIRE);
    gi_signal_wire(s);
    sched_end(s);

    sched_among(s, &node);
    pass_down(s, 0);
    sched_among(s, NULL);
}

/* ---- Choosing */

static bool shares_a_node(const Coll_problem *problem)
{
    return problem->layout && problem->layout->places > 1 && problem->shape.size <= LOCKBOX_SCRATCH;
}

static bool is_local(const Coll_problem *problem)
{
    return shares_a_node(problem) && coll_nodes(problem) == 1 &&
           (problem->bytes || problem->kind == COLL_BARRIER) && problem->unit <= MPID_SLAB_BYTES;
}

static bool fits_a_slab(const Coll_problem *problem)
{
    return is_local(problem) && problem->bytes <= MPID_SLAB_BYTES;
}

/* A crowd that takes turns for each chunk loses its caches, which counts once vectors are long. */
static bool can_slice(const Coll_problem *problem)
{
    return is_local(problem) && problem->shape.size <= MOST_FLAT &&
           (!problem->shape.crowded || problem->bytes <= LONGEST_SLICED_IN_CROWD) &&
           problem->unit * (problem->shape.size - 1) <= MPID_SLAB_BYTES;
}

/* What has one reader and is long goes best as a message, which the kernel copies only once. */
static bool beats_a_haul(const Coll_problem *problem)
{
    return is_local(problem) && (problem->shape.size > 2 || problem->bytes < MPID_HAULED_BYTES);
}

/* With one reader and one slab to fill, a ring is faster. */
static bool beats_a_ring(const Coll_problem *problem)
{
    return beats_a_haul(problem) && (problem->shape.size > 2 || problem->bytes <= MPID_NOTE_BYTES ||
                                     problem->bytes > MPID_SLAB_BYTES);
}

/* Each block has one reader, so among several ranks long ones do as well in the rings. */
static bool rows_are_short(const Coll_problem *problem)
{
    return beats_a_haul(problem) &&
           (problem->shape.size == 2 || coll_total_bytes(problem) <= MPID_SLAB_BYTES);
}

#define ONLY COLL_SERVES

/* The first that can serve is taken. */
/* clang-format off */
const Coll_protocol lockbox_protocols[] = {
    {"lockbox-butterfly", ONLY(BARRIER) | ONLY(ALLREDUCE), false, butterfly, NULL, true,  fits_a_slab},
    {"lockbox-sliced",    ONLY(REDUCE) | ONLY(ALLREDUCE),  false, sliced,    NULL, true,  can_slice},
    {"lockbox-tree",      ONLY(BCAST),                     false, broadcast, NULL, false, beats_a_ring},
    {"lockbox-direct",    ONLY(ALLGATHER),                 false, exchange,  NULL, false, beats_a_haul},
    {"lockbox-direct",    ONLY(ALLTOALL),                  false, exchange,  NULL, false, rows_are_short},
    {0}};

const Coll_protocol lockbox_gi =
    {"gi-lockbox",        ONLY(BARRIER),              false, barrier_by_wire, NULL, true, shares_a_node};
/* clang-format on */

/* These algorithms all bracket their terms by the levels of a radix. */
static bool can_mimic(const Coll_protocol *twin, const Coll_protocol *protocol)
{
    void (*build)(Sched *) = protocol->build;
    return build == butterfly_allreduce || build == star_allreduce ||
           (twin->build == sliced && (build == halving_allreduce || build == halving_reduce));
}

static Coll_choice barrier_twin(const Coll_problem *problem, const Coll_choice *choice)
{
    const Coll_protocol *twin = choice->protocol == gi_protocols ? &lockbox_gi : lockbox_protocols;
    if (!MPIR_cvar_allows(MPIR_cvar.local_barrier, MPIR_PROTOCOL_LOCKBOX) ||
        !coll_can_serve(twin, problem) || (twin != &lockbox_gi && choice->is_binding))
        return (Coll_choice){0};
    int places = problem->layout->places;
    return (Coll_choice){
        twin, .radix = problem->shape.crowded && places <= MOST_FLAT ? places : BARRIER_RADIX};
}

Coll_choice lockbox_twin(const Coll_problem *problem, const Coll_choice *choice)
{
    if (problem->kind == COLL_BARRIER)
        return barrier_twin(problem, choice);
    bool reduces = problem->kind == COLL_REDUCE || problem->kind == COLL_ALLREDUCE;
    int radix = choice->protocol->build == star_allreduce ? problem->shape.size : choice->radix;
    for (const Coll_protocol *twin = lockbox_protocols; twin->name && !choice->is_binding; twin++)
        if (coll_can_serve(twin, problem) && (!reduces || can_mimic(twin, choice->protocol)))
            return (Coll_choice){twin, .radix = radix};
    return (Coll_choice){0};
}

/* model.h - makes one collective call with drawn arguments, and compares it with a naive model.
 * Whole buffers are compared, so a write to a gap or to an input shows.
 */
#pragma once

#include "forms.h"

typedef enum {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
    KINDS
} Kind;

/* All data is pairs of unsigned ints. A style says where a pair lies, in ints. */
typedef struct {
    int at[2], extent;
    int items; /* of the datatype, to a pair */
    bool absolute;
} Style;

enum {
    PLAIN,
    JOINED,
    SPREAD,
    BACKWARDS,
    ABSOLUTE,
    STYLES,
    MARGIN = 8,
    MOST_RANKS = 32
};

static const Style styles[STYLES] = {{{0, 1}, 2, 2, false},
                                     {{0, 1}, 2, 1, false},
                                     {{1, -2}, 4, 1, false},
                                     {{0, 1}, -2, 1, false},
                                     {{0, 2}, 3, 1, true}};

typedef struct {
    Style style;
    MPI_Datatype type;
    size_t ints, origin;
    unsigned *memory, *before, *after; /* the last two are the model's */
    void *argument;
    int pairs[MOST_RANKS], starts[MOST_RANKS]; /* of each block */

    /* As the calls take them. */
    int counts[MOST_RANKS], displs[MOST_RANKS], byte_displs[MOST_RANKS];
    MPI_Count large_counts[MOST_RANKS];
    MPI_Aint large_displs[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
} Buffer;

/* The call under test. Ranks of an intercommunicator's second group are `side` 1. */
static struct {
    MPI_Comm comm;
    int rank, size, others, side;
    bool inter;
    Kind kind;
    int form, pairs, root;
    bool in_place, gaps, commutes;
    unsigned salt;
    Buffer send, recv;
} t;

static uint64_t common_seed = 1, own_seed;
static MPI_Op compose_op;

/* ---- The model */

typedef struct {
    unsigned scale, shift;
} Pair;

static Pair pair_of(int side, int from, int to, int index)
{
    unsigned mix = t.salt + side * 77777U + from * 1000003U + to * 10007U + index * 31U;
    return (Pair){mix * 2 + 1, mix * 2654435761U};
}

/* Pairs are affine maps. Composing them is associative, and does not commute. */
static Pair combine(Pair left, Pair right)
{
    if (t.commutes)
        return (Pair){left.scale + right.scale, left.shift + right.shift};
    return (Pair){left.scale * right.scale, left.shift * right.scale + right.shift};
}

static unsigned *int_at(uintptr_t origin, const Style *style, int pair, int half)
{
    return (unsigned *)(origin + ((intptr_t)pair * style->extent + style->at[half]) * sizeof(int));
}

static void put(const Buffer *buffer, unsigned *image, int index, Pair pair)
{
    *int_at((uintptr_t)(image + buffer->origin), &buffer->style, index, 0) = pair.scale;
    *int_at((uintptr_t)(image + buffer->origin), &buffer->style, index, 1) = pair.shift;
}

static void compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    const Style *style = &t.recv.style;
    uintptr_t offset = style->absolute ? (uintptr_t)(t.recv.memory + t.recv.origin) : 0;
    for (int i = 0; i < *count; i++) {
        unsigned *scale = int_at((uintptr_t)inout + offset, style, i, 0);
        unsigned *shift = int_at((uintptr_t)inout + offset, style, i, 1);
        Pair result = combine((Pair){*int_at((uintptr_t)in + offset, style, i, 0),
                                     *int_at((uintptr_t)in + offset, style, i, 1)},
                              (Pair){*scale, *shift});
        *scale = result.scale;
        *shift = result.shift;
    }
}

static int pairs_between(int side, int from, int to)
{
    int share = t.kind == GATHERV || t.kind == ALLGATHERV    ? from + 1
                : t.kind == SCATTERV                         ? to + 1
                : t.kind == ALLTOALLV || t.kind == ALLTOALLW ? from + to + 1 + !t.in_place * from
                : t.kind == ALLGATHER || t.kind == ALLTOALL  ? 1 + side
                                                             : 1;
    return t.pairs * (share % 3);
}

/* ---- Buffers */

static MPI_Datatype type_of(const Buffer *buffer)
{
    const Style *style = &buffer->style;
    if (style->items == 2)
        return MPI_UNSIGNED;
    MPI_Aint origin = 0, displs[2];
    if (style->absolute)
        MPI_Get_address(buffer->memory + buffer->origin, &origin);
    for (int half = 0; half < 2; half++)
        displs[half] = origin + style->at[half] * (MPI_Aint)sizeof(int);

    MPI_Datatype pair, type;
    MPI_Type_create_hindexed_block(2, 1, displs, MPI_UNSIGNED, &pair);
    MPI_Type_create_resized(pair, displs[displs[1] < displs[0]],
                            style->extent * (MPI_Aint)sizeof(int), &type);
    MPI_Type_free(&pair);
    MPI_Type_commit(&type);
    return type;
}

/* Lays out the blocks whose `pairs` are set. With gaps, they also lie in reverse order. */
static void allocate(Buffer *buffer, int style, int blocks, bool gaps)
{
    int total = 0;
    buffer->style = styles[style];
    for (int i = 0; i < blocks; i++) {
        int block = gaps ? blocks - 1 - i : i;
        buffer->starts[block] = total + gaps;
        total += buffer->pairs[block] + gaps;
    }
    int extent = buffer->style.extent;
    buffer->ints = (size_t)total * abs(extent) + 2 * MARGIN;
    buffer->origin = extent < 0 ? buffer->ints - MARGIN : MARGIN;
    buffer->memory = zeroed(3 * buffer->ints, sizeof(int));
    buffer->before = buffer->memory + buffer->ints;
    buffer->after = buffer->before + buffer->ints;
    memset(buffer->before, 0xee, buffer->ints * sizeof(int));
    buffer->argument = buffer->style.absolute ? MPI_BOTTOM : buffer->memory + buffer->origin;
    buffer->type = type_of(buffer);

    for (int i = 0; i < blocks; i++) {
        buffer->large_counts[i] = buffer->counts[i] = buffer->pairs[i] * buffer->style.items;
        buffer->large_displs[i] = buffer->displs[i] = buffer->starts[i] * buffer->style.items;
        buffer->byte_displs[i] = buffer->starts[i] * extent * (int)sizeof(int);
        buffer->types[i] = buffer->type;
    }
}

static void put_block(Buffer *buffer, unsigned *image, int block, int side, int from, int to)
{
    for (int k = 0; k < buffer->pairs[block]; k++)
        put(buffer, image, buffer->starts[block] + k, pair_of(side, from, to, k));
}

static void inputs_are_ready(void)
{
    memcpy(t.send.after, t.send.before, t.send.ints * sizeof(int));
    memcpy(t.recv.after, t.recv.before, t.recv.ints * sizeof(int));
}

static bool is_root(void)
{
    return t.rank == t.root && t.side == 0;
}

static bool is_leaf(void)
{
    return !t.inter || t.side == 1;
}

static void prepare_bcast(void)
{
    t.recv.pairs[0] = t.pairs;
    allocate(&t.send, PLAIN, 0, false);
    allocate(&t.recv, (int)random_below(&own_seed, STYLES), 1, false);
    if (is_root())
        put_block(&t.recv, t.recv.before, 0, 0, 0, 0);
    inputs_are_ready();
    if (is_leaf())
        put_block(&t.recv, t.recv.after, 0, 0, 0, 0);
}

static void prepare_blocks(void)
{
    bool gathers = t.kind == GATHER || t.kind == GATHERV;
    bool scatters = t.kind == SCATTER || t.kind == SCATTERV,
         personal = scatters || t.kind >= ALLTOALL;
    bool irregular =
        t.kind == GATHERV || t.kind == SCATTERV || t.kind == ALLGATHERV || t.kind > ALLTOALL;
    int far_side = t.inter && !t.side;
    int sends = personal ? t.others : 1, receives = scatters ? 1 : t.others;
    for (int i = 0; i < sends; i++)
        t.send.pairs[i] = pairs_between(t.side, t.rank, i);
    for (int i = 0; i < receives; i++)
        t.recv.pairs[i] = pairs_between(far_side, scatters ? t.root : i, t.rank);
    t.in_place &= (!gathers && !scatters) || is_root();
    allocate(&t.send, (int)random_below(&own_seed, STYLES), sends, irregular && personal && t.gaps);
    allocate(&t.recv, (int)random_below(&own_seed, STYLES), receives,
             irregular && !scatters && t.gaps);

    Buffer *source = t.in_place && !scatters ? &t.recv : &t.send;
    for (int i = 0; i < sends; i++)
        put_block(source, source->before, source == &t.recv && !personal ? t.rank : i, t.side,
                  t.rank, i);
    inputs_are_ready();
    if (gathers ? is_root() : !scatters || (is_leaf() && !t.in_place))
        for (int i = 0; i < receives; i++)
            put_block(&t.recv, t.recv.after, i, far_side, scatters ? t.root : i, personal * t.rank);
    if (t.in_place)
        (scatters ? &t.recv : &t.send)->argument = MPI_IN_PLACE;
}

/* A reduction has one datatype, so only a lone buffer can have absolute addresses. */
static void prepare_reduction(void)
{
    bool scatters = t.kind == REDUCE_SCATTER || t.kind == REDUCE_SCATTER_BLOCK;
    int styles_allowed = t.in_place && t.kind != REDUCE ? STYLES : ABSOLUTE;
    int style = t.commutes ? PLAIN : 1 + (int)random_below(&common_seed, styles_allowed - 1);
    int blocks = scatters ? t.size : 1, share = t.pairs * (scatters && t.inter ? t.others : 1);
    int total = blocks * share;
    for (int i = 0; i < blocks; i++) {
        bool trades = t.kind == REDUCE_SCATTER && (i ^ 1) < blocks && i % 4 < 2;
        t.send.pairs[i] = !trades ? share : i % 2 ? 2 * share : 0;
    }
    if (t.kind == REDUCE_SCATTER && blocks > 3 && share) {
        t.send.pairs[1] -= 1;
        t.send.pairs[0] += 1;
    }
    t.in_place &= t.kind != REDUCE || is_root();
    int own = scatters ? t.rank : 0;
    t.recv.pairs[0] = t.in_place ? total : t.send.pairs[own];
    allocate(&t.send, style, blocks, false);
    allocate(&t.recv, style, 1, false);

    Buffer *source = t.in_place ? &t.recv : &t.send;
    for (int k = 0; k < total; k++)
        put(source, source->before, k, pair_of(t.side, t.rank, 0, k));
    inputs_are_ready();

    int terms = t.kind == SCAN ? t.rank + 1 : t.kind == EXSCAN ? t.rank : t.others;
    for (int k = 0; terms && (t.kind != REDUCE || is_root()) && k < t.send.pairs[own]; k++) {
        int index = t.send.starts[own] + k, far_side = t.inter && !t.side;
        Pair sum = pair_of(far_side, 0, 0, index);
        for (int from = 1; from < terms; from++)
            sum = combine(sum, pair_of(far_side, from, 0, index));
        put(&t.recv, t.recv.after, k, sum);
    }
    if (t.in_place)
        t.send.argument = MPI_IN_PLACE;
}

/* ---- Calls */

static int begin(MPI_Request *request)
{
    const Buffer *s = &t.send, *r = &t.recv;
    int root = is_leaf() ? t.root : is_root() ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Op op = t.commutes ? MPI_SUM : compose_op;
#define CALL(Name, name, ...) return BEGIN(t.form, request, Name, name, __VA_ARGS__, t.comm)
#define CALL_LARGE(Name, name, ...) \
    return BEGIN_LARGE(t.form, request, Name, name, __VA_ARGS__, t.comm)
#define ONE(b) (b)->argument, (b)->counts[0], (b)->type
#define V(b) (b)->argument, (b)->counts, (b)->displs, (b)->type
#define LARGE_V(b) (b)->argument, (b)->large_counts, (b)->large_displs, (b)->type
#define W(b) (b)->argument, (b)->counts, (b)->byte_displs, (b)->types
#define OPERANDS(count) s->argument, r->argument, count, r->type, op
    switch (t.kind) {
    case BCAST:
        CALL(Bcast, bcast, ONE(r), root);
    case GATHER:
        CALL(Gather, gather, ONE(s), ONE(r), root);
    case GATHERV:
        CALL(Gatherv, gatherv, ONE(s), V(r), root);
    case SCATTER:
        CALL_LARGE(Scatter, scatter, ONE(s), ONE(r), root);
    case SCATTERV:
        CALL_LARGE(Scatterv, scatterv, LARGE_V(s), ONE(r), root);
    case ALLGATHER:
        CALL(Allgather, allgather, ONE(s), ONE(r));
    case ALLGATHERV:
        CALL(Allgatherv, allgatherv, ONE(s), V(r));
    case ALLTOALL:
        CALL(Alltoall, alltoall, ONE(s), ONE(r));
    case ALLTOALLV:
        CALL_LARGE(Alltoallv, alltoallv, LARGE_V(s), LARGE_V(r));
    case ALLTOALLW:
        CALL(Alltoallw, alltoallw, W(s), W(r));
    case REDUCE:
        CALL(Reduce, reduce, OPERANDS(s->counts[0]), root);
    case ALLREDUCE:
        CALL(Allreduce, allreduce, OPERANDS(s->counts[0]));
    case REDUCE_SCATTER:
        CALL(Reduce_scatter, reduce_scatter, OPERANDS(s->counts));
    case REDUCE_SCATTER_BLOCK:
        CALL(Reduce_scatter_block, reduce_scatter_block, OPERANDS(s->counts[0]));
    case SCAN:
        CALL(Scan, scan, OPERANDS(s->counts[0]));
    default:
        CALL_LARGE(Exscan, exscan, OPERANDS(s->counts[0]));
    }
}

static void load_buffers(void)
{
    memcpy(t.send.memory, t.send.before, t.send.ints * sizeof(int));
    memcpy(t.recv.memory, t.recv.before, t.recv.ints * sizeof(int));
}

static void check_and_free(Buffer *buffer)
{
    for (size_t at = 0; at < buffer->ints; at++)
        if (buffer->memory[at] != buffer->after[at])
            FAIL(
                "kind %d, form %d, %d pairs, root %d, inter %d, in place %d, extent %d: %s[%zu] is "
                "%#x, expected %#x",
                t.kind, t.form, t.pairs, t.root, t.inter, t.in_place, buffer->style.extent,
                buffer == &t.send ? "send" : "recv", at, buffer->memory[at], buffer->after[at]);
    free(buffer->memory);
}

static void test_call(void)
{
    t.salt = (unsigned)random_below(&common_seed, 1 << 30);
    t.root = (int)random_below(&common_seed, t.side ? t.others : t.size);
    t.in_place = !t.inter && random_below(&common_seed, 2);
    t.commutes = random_below(&common_seed, 3) == 0;
    t.gaps = random_below(&own_seed, 2);
    if (t.kind == BCAST)
        prepare_bcast();
    else if (t.kind < REDUCE)
        prepare_blocks();
    else
        prepare_reduction();

    /* A persistent call first runs on zeros, so its result must come from its second start. */
    MPI_Request request;
    if (t.form != PERSISTENT)
        load_buffers();
    EXPECT_EQ(begin(&request), MPI_SUCCESS);
    if (t.send.type != MPI_UNSIGNED)
        MPI_Type_free(&t.send.type);
    if (t.recv.type != MPI_UNSIGNED)
        MPI_Type_free(&t.recv.type);
    if (t.form == PERSISTENT) {
        run_once(t.form, &request);
        load_buffers();
    }
    EXPECT_EQ(finish(t.form, &request, MPI_SUCCESS), MPI_SUCCESS);
    check_and_free(&t.send);
    check_and_free(&t.recv);
}

static void use_communicator(MPI_Comm comm, int side)
{
    int inter;
    MPI_Comm_test_inter(comm, &inter);
    MPI_Comm_rank(comm, &t.rank);
    MPI_Comm_size(comm, &t.size);
    t.comm = comm, t.inter = inter, t.side = side, t.others = t.size;
    if (inter)
        MPI_Comm_remote_size(comm, &t.others);
}

static void start_model(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    EXPECT(world_size <= MOST_RANKS);
    own_seed = world_rank;
    common_seed = world_size;
    MPI_Op_create(compose, false, &compose_op);
}

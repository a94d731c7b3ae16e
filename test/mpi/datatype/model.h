/* model.h - random nested datatypes, each beside its type map written out entry by entry, as the
 * standard defines it. Making one also checks its envelope and contents. */
#pragma once

#include "../expect.h"

#include <stddef.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum {
    LB_MARKER = -1,
    UB_MARKER = -2,
    MAX_ENTRIES = 6000,
    MAX_BLOCKS = 300,
    MAX_MEMBERS = 6,
    MAX_SPAN = 1 << 20,
    UNTOUCHED = 0xee
};

typedef struct {
    MPI_Aint at;
    int size; /* or a marker */
    int alignment;
    int parts; /* numbers in it: 2 if complex */
} Entry;

typedef struct {
    MPI_Datatype handle;
    bool derived;
    Entry *entries;
    int count;
    MPI_Aint size, lb, extent, true_lb, true_extent;
    MPI_Datatype sole; /* the type of all its blocks, or MPI_DATATYPE_NULL; 0 if it has none */
    MPI_Aint sole_ub;  /* the greatest upper bound of those blocks' items */
} Model;

static uint64_t seed;

static inline int between(int low, int high)
{
    return low + (int)random_below(&seed, high - low + 1);
}

static inline bool one_in(int n)
{
    return between(1, n) == 1;
}

static inline void add_entry(Model *model, Entry entry)
{
    if ((model->count & (model->count - 1)) == 0) {
        Entry *grown = realloc(model->entries, (2 * model->count + 1) * sizeof entry);
        EXPECT(grown);
        model->entries = grown;
    }
    model->entries[model->count++] = entry;
}

static inline void add_block(Model *model, const Model *old, MPI_Aint at, MPI_Count length)
{
    for (MPI_Count i = 0; i < length && old->count; i++) {
        MPI_Aint ub = at + (i + 1) * old->extent + old->lb;
        model->sole_ub = model->sole ? MAX(model->sole_ub, ub) : ub;
        model->sole = !model->sole || model->sole == old->handle ? old->handle : MPI_DATATYPE_NULL;
        for (int e = 0; e < old->count; e++) {
            Entry entry = old->entries[e];
            entry.at += at + i * old->extent;
            add_entry(model, entry);
        }
    }
}

static inline void set_markers(Model *model, MPI_Aint lb, MPI_Aint ub)
{
    int kept = 0;
    for (int e = 0; e < model->count; e++)
        if (model->entries[e].size > 0)
            model->entries[kept++] = model->entries[e];
    model->count = kept;
    add_entry(model, (Entry){.at = lb, .size = LB_MARKER});
    add_entry(model, (Entry){.at = ub, .size = UB_MARKER});
}

static inline void measure(Model *model)
{
    const MPI_Aint none = INT32_MAX;
    MPI_Aint low = none, high = -none, lb = none, ub = -none, data_low = none, data_high = -none;
    int alignment = 1;
    for (const Entry *e = model->entries; e && e < model->entries + model->count; e++) {
        low = MIN(low, e->at);
        high = MAX(high, e->at + MAX(e->size, 0));
        lb = e->size == LB_MARKER ? MIN(lb, e->at) : lb;
        ub = e->size == UB_MARKER ? MAX(ub, e->at) : ub;
        if (e->size > 0) {
            data_low = MIN(data_low, e->at);
            data_high = MAX(data_high, e->at + e->size);
            alignment = MAX(alignment, e->alignment);
            model->size += e->size;
        }
    }
    if (ub == -none && model->sole && model->sole != MPI_DATATYPE_NULL)
        ub = model->sole_ub;
    if (model->count) {
        model->lb = lb != none ? lb : low;
        model->extent = ub != -none ? ub - model->lb
                                    : (high - model->lb + alignment - 1) / alignment * alignment;
    }
    if (model->size) {
        model->true_lb = data_low;
        model->true_extent = data_high - data_low;
    }
}

static inline void discard(Model *model)
{
    if (model->derived)
        MPI_Type_free(&model->handle);
    free(model->entries);
}

#define NUMBER(Type, at, parts) {(at), sizeof(Type), alignof(Type), (parts)}

static inline Model random_predefined(bool markers)
{
    static const struct {
        MPI_Datatype handle;
        Entry entries[2];
    } table[] = {
        {MPI_CHAR, {NUMBER(char, 0, 1)}},
        {MPI_SHORT, {NUMBER(short, 0, 1)}},
        {MPI_INT, {NUMBER(int, 0, 1)}},
        {MPI_FLOAT, {NUMBER(float, 0, 1)}},
        {MPI_DOUBLE, {NUMBER(double, 0, 1)}},
        {MPI_INTEGER16, {NUMBER(__int128, 0, 1)}},
        {MPI_C_FLOAT_COMPLEX, {NUMBER(float _Complex, 0, 2)}},
        {MPI_SHORT_INT, {NUMBER(short, 0, 1), NUMBER(int, 4, 1)}},
        {MPI_DOUBLE_INT, {NUMBER(double, 0, 1), NUMBER(int, 8, 1)}},
        {MPI_2INT, {NUMBER(int, 0, 1), NUMBER(int, 4, 1)}},
        {MPI_LB, {{.size = LB_MARKER}}},
        {MPI_UB, {{.size = UB_MARKER}}},
    };
    int row = between(0, LENGTH(table) - (markers ? 1 : 3));
    Model model = {.handle = table[row].handle};
    for (int e = 0; e < 2 && table[row].entries[e].size; e++)
        add_entry(&model, table[row].entries[e]);
    measure(&model);
    return model;
}

/* A constructor's arguments, as MPI_Type_get_contents gives them. */
typedef struct {
    int combiner;
    bool large;
    MPI_Count integer_count, address_count, large_count, type_count;
    int integers[2 * MAX_BLOCKS + 1];
    MPI_Aint addresses[MAX_BLOCKS];
    MPI_Count counts[2 * MAX_BLOCKS + 1];
    MPI_Datatype types[MAX_BLOCKS];
} Call;

static inline int put_integer(Call *call, int value)
{
    return call->integers[call->integer_count++] = value;
}

static inline int put_count(Call *call, int value)
{
    return call->large ? call->counts[call->large_count++] = value : put_integer(call, value);
}

static inline MPI_Aint put_address(Call *call, MPI_Aint value)
{
    if (call->large)
        return call->counts[call->large_count++] = value;
    return call->addresses[call->address_count++] = value;
}

static inline MPI_Datatype construct(const Call *call)
{
    const int *i = call->integers;
    const MPI_Aint *a = call->addresses;
    const MPI_Count *c = call->counts;
    MPI_Datatype old = call->types[0], made = MPI_DATATYPE_NULL;
#define EITHER(combiner, name, small, wide) \
    case MPI_COMBINER_##combiner: \
        call->large ? MPI_Type_##name##_c wide : MPI_Type_##name small; \
        break
    int n = i[2]; /* darray's dimensions */
    switch (call->combiner) {
        EITHER(CONTIGUOUS, contiguous, (i[0], old, &made), (c[0], old, &made));
        EITHER(VECTOR, vector, (i[0], i[1], i[2], old, &made), (c[0], c[1], c[2], old, &made));
        EITHER(HVECTOR, create_hvector, (i[0], i[1], a[0], old, &made),
               (c[0], c[1], c[2], old, &made));
        EITHER(INDEXED, indexed, (i[0], i + 1, i + 1 + i[0], old, &made),
               (c[0], c + 1, c + 1 + c[0], old, &made));
        EITHER(HINDEXED, create_hindexed, (i[0], i + 1, a, old, &made),
               (c[0], c + 1, c + 1 + c[0], old, &made));
        EITHER(INDEXED_BLOCK, create_indexed_block, (i[0], i[1], i + 2, old, &made),
               (c[0], c[1], c + 2, old, &made));
        EITHER(HINDEXED_BLOCK, create_hindexed_block, (i[0], i[1], a, old, &made),
               (c[0], c[1], c + 2, old, &made));
        EITHER(STRUCT, create_struct, (i[0], i + 1, a, call->types, &made),
               (c[0], c + 1, c + 1 + c[0], call->types, &made));
        EITHER(RESIZED, create_resized, (old, a[0], a[1], &made), (old, c[0], c[1], &made));
        EITHER(SUBARRAY, create_subarray,
               (i[0], i + 1, i + 1 + i[0], i + 1 + 2 * i[0], i[1 + 3 * i[0]], old, &made),
               (i[0], c, c + i[0], c + 2 * i[0], i[1], old, &made));
        EITHER(DARRAY, create_darray,
               (i[0], i[1], n, i + 3, i + 3 + n, i + 3 + 2 * n, i + 3 + 3 * n, i[3 + 4 * n], old,
                &made),
               (i[0], i[1], n, c, i + 3, i + 3 + n, i + 3 + 2 * n, i[3 + 3 * n], old, &made));
    default:
        MPI_Type_dup(old, &made);
    }
    return made;
}

static inline void check_contents(MPI_Datatype type, const Call *call)
{
    static Call got;
    MPI_Type_get_envelope_c(type, &got.integer_count, &got.address_count, &got.large_count,
                            &got.type_count, &got.combiner);
    EXPECT_EQ(got.combiner, call->combiner);
    EXPECT_EQ(got.integer_count, call->integer_count);
    EXPECT_EQ(got.address_count, call->address_count);
    EXPECT_EQ(got.large_count, call->large_count);
    EXPECT_EQ(got.type_count, call->type_count);
    if (call->large_count || one_in(2))
        MPI_Type_get_contents_c(type, got.integer_count, got.address_count, got.large_count,
                                got.type_count, got.integers, got.addresses, got.counts, got.types);
    else
        MPI_Type_get_contents(type, got.integer_count, got.address_count, got.type_count,
                              got.integers, got.addresses, got.types);
    EXPECT(!memcmp(got.integers, call->integers, got.integer_count * sizeof(int)));
    EXPECT(!memcmp(got.addresses, call->addresses, got.address_count * sizeof(MPI_Aint)));
    EXPECT(!memcmp(got.counts, call->counts, got.large_count * sizeof(MPI_Count)));
    for (int t = 0; t < got.type_count; t++) {
        MPI_Count unused;
        int combiner;
        EXPECT_EQ(got.types[t], call->types[t]);
        MPI_Type_get_envelope_c(got.types[t], &unused, &unused, &unused, &unused, &combiner);
        if (combiner != MPI_COMBINER_NAMED)
            MPI_Type_free(&got.types[t]);
    }
}

/* Mostly a few, at times none, at times many. */
static inline int some(int most)
{
    most = MIN(MAX(most, 1), MAX_BLOCKS);
    return one_in(25) ? 0 : between(1, one_in(3) ? most : MIN(most, 4));
}

/* A step past `reach`: mostly to just beyond it, at times short of it or backwards. */
static inline int step_past(int reach, int gap)
{
    return one_in(8) ? between(-reach - gap, reach) : reach + between(0, gap);
}

static inline void draw_strided(Call *call, Model *model, const Model *old, int room)
{
    int count = put_count(call, some(room)), length = put_count(call, some(room / MAX(count, 1)));
    MPI_Aint stride = call->combiner == MPI_COMBINER_VECTOR
                          ? put_count(call, step_past(length, 3)) * old->extent
                          : put_address(call, step_past(length * labs(old->extent), 20));
    for (int i = 0; i < count; i++)
        add_block(model, old, i * stride, length);
}

static inline void draw_listed(Call *call, Model *model, const Model olds[], int kinds, int room)
{
    int combiner = call->combiner;
    bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_items = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    int count = put_count(call, some(room)), longest = some(room / MAX(count, 1));
    int lengths[MAX_BLOCKS], gap = between(0, one_in(4) ? 40 : 3), at = between(-5, 5);
    bool regular = one_in(4), wild = one_in(4);
    if (one_length)
        put_count(call, longest);
    for (int i = 0; i < count; i++)
        lengths[i] = one_length ? longest : put_count(call, regular ? longest : some(longest));
    if (combiner == MPI_COMBINER_STRUCT)
        call->type_count = count;

    for (int i = 0; i < count; i++) {
        const Model *old = &olds[between(0, kinds - 1)];
        call->types[i] = old->handle;
        add_block(model, old, in_items ? put_count(call, at) * old->extent : put_address(call, at),
                  lengths[i]);
        int reach = lengths[i] * (in_items ? 1 : labs(old->extent));
        at += regular ? reach + gap : wild ? step_past(reach, gap) : reach + between(0, gap);
    }
}

typedef struct {
    int size;
    int start, length;               /* of a subarray */
    int distrib, darg, psize, place; /* of a darray */
} Axis;

static inline bool axis_has(const Axis *axis, int index)
{
    if (!axis->psize)
        return index >= axis->start && index < axis->start + axis->length;
    int run = axis->darg;
    if (axis->distrib == MPI_DISTRIBUTE_NONE)
        run = axis->size;
    else if (run == MPI_DISTRIBUTE_DFLT_DARG)
        run = axis->distrib == MPI_DISTRIBUTE_CYCLIC ? 1 : (axis->size - 1) / axis->psize + 1;
    return index / run % axis->psize == axis->place;
}

#define PUT_EACH(put, member) \
    for (int d = 0; d < ndims; d++) \
    put(call, axes[d].member)

static inline void draw_subarray(Call *call, Axis axes[], int ndims)
{
    for (Axis *axis = axes; axis < axes + ndims; axis++) {
        axis->length = one_in(3) ? axis->size : between(1, axis->size);
        axis->start = between(0, axis->size - axis->length);
    }
    put_integer(call, ndims);
    PUT_EACH(put_count, size);
    PUT_EACH(put_count, length);
    PUT_EACH(put_count, start);
}

static inline void draw_darray(Call *call, Axis axes[], int ndims)
{
    static const int distribs[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK,
                                   MPI_DISTRIBUTE_CYCLIC};
    int size = 1, rank = 0;
    for (Axis *axis = axes; axis < axes + ndims; axis++) {
        axis->distrib = distribs[between(0, 2)];
        axis->psize = axis->distrib == MPI_DISTRIBUTE_NONE ? 1 : between(1, 3);
        axis->place = between(0, axis->psize - 1);
        int least = axis->distrib == MPI_DISTRIBUTE_BLOCK ? (axis->size - 1) / axis->psize + 1 : 1;
        axis->darg = one_in(2) ? MPI_DISTRIBUTE_DFLT_DARG : between(least, least + 3);
        size *= axis->psize;
        rank = rank * axis->psize + axis->place;
    }
    put_integer(call, size);
    put_integer(call, rank);
    put_integer(call, ndims);
    PUT_EACH(put_count, size);
    PUT_EACH(put_integer, distrib);
    PUT_EACH(put_integer, darg);
    PUT_EACH(put_integer, psize);
}

static inline void draw_array(Call *call, Model *model, const Model *old, int room)
{
    Axis axes[4] = {{0}};
    int ndims = between(1, LENGTH(axes)), cells = 1;
    for (int d = 0; d < ndims; d++)
        cells *= axes[d].size = between(1, MAX(1, MIN(room / cells, 80 / ndims)));
    (call->combiner == MPI_COMBINER_SUBARRAY ? draw_subarray : draw_darray)(call, axes, ndims);
    int order = put_integer(call, one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN);

    for (int cell = 0; cell < cells; cell++) {
        bool taken = true;
        for (int d = 0, rest = cell; d < ndims; d++) {
            const Axis *axis = &axes[order == MPI_ORDER_C ? ndims - 1 - d : d];
            taken &= axis_has(axis, rest % axis->size);
            rest /= axis->size;
        }
        add_block(model, old, cell * old->extent, taken);
    }
    set_markers(model, 0, cells * old->extent);
}

static inline void draw_resized(Call *call, Model *model, const Model *old)
{
    MPI_Aint lb = put_address(call, one_in(2) ? 0 : between(-20, 20));
    /* A short extent interleaves the items, as with the columns of a matrix. */
    MPI_Aint extent =
        put_address(call, one_in(3) ? between(0, 16) : step_past(old->true_extent, 9));
    add_block(model, old, 0, 1);
    set_markers(model, lb, lb + extent);
}

static inline void draw(Call *call, Model *model, const Model olds[], int kinds)
{
    int room = MAX_ENTRIES;
    for (int k = 0; k < kinds; k++) {
        room = MIN(room, MAX_ENTRIES / MAX(olds[k].count, 1));
        room = MIN(room, MAX_SPAN / 4 / (labs(olds[k].extent) + 1));
    }
    switch (call->combiner) {
    case MPI_COMBINER_DUP:
        add_block(model, olds, 0, 1);
        break;
    case MPI_COMBINER_CONTIGUOUS:
        add_block(model, olds, 0, put_count(call, some(room)));
        break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        draw_strided(call, model, olds, room);
        break;
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        draw_array(call, model, olds, room);
        break;
    case MPI_COMBINER_RESIZED:
        draw_resized(call, model, olds);
        break;
    default:
        draw_listed(call, model, olds, kinds, room);
    }
}

/* The types that it is made from are freed at once, some of them committed and some not. */
static inline Model random_model(int depth)
{
    static const int combiners[] = {
        MPI_COMBINER_DUP,      MPI_COMBINER_CONTIGUOUS,    MPI_COMBINER_VECTOR,
        MPI_COMBINER_HVECTOR,  MPI_COMBINER_INDEXED,       MPI_COMBINER_HINDEXED,
        MPI_COMBINER_STRUCT,   MPI_COMBINER_INDEXED_BLOCK, MPI_COMBINER_HINDEXED_BLOCK,
        MPI_COMBINER_SUBARRAY, MPI_COMBINER_DARRAY,        MPI_COMBINER_RESIZED,
        MPI_COMBINER_STRUCT,   MPI_COMBINER_RESIZED,       MPI_COMBINER_VECTOR};
    if (depth == 0)
        return random_predefined(false);

    int combiner = combiners[between(0, LENGTH(combiners) - 1)];
    int kinds = combiner == MPI_COMBINER_STRUCT ? between(1, MAX_MEMBERS) : 1;
    Model olds[MAX_MEMBERS] = {random_model(depth - 1)}, model = {.derived = true};
    for (int k = 1; k < kinds; k++)
        olds[k] = one_in(3) ? random_model(depth - 1) : random_predefined(true);

    Call call = {combiner, one_in(3), .type_count = 1, .types = {olds[0].handle}};
    draw(&call, &model, olds, kinds);
    measure(&model);
    model.handle = construct(&call);
    check_contents(model.handle, &call);
    for (int k = 0; k < kinds; k++)
        discard(&olds[k]);
    if (one_in(2))
        MPI_Type_commit(&model.handle);
    return model;
}

/* Some items of a random type in memory, and what the model says of them. */
typedef struct {
    Model model;
    int count;
    MPI_Aint low; /* the displacement of the first byte of `memory` */
    size_t span, bytes;
    uint8_t *memory; /* random, and no larger than the data needs */
    size_t *places;  /* in `memory`, of each byte of the stream */
    uint8_t *stream;
} Sample;

/* About `bytes` of data if the type allows it. */
static inline Sample random_sample(int bytes)
{
    Sample s = {.model = random_model(between(bytes > 32, bytes > 32 ? 4 : 2))};
    const Model *model = &s.model;
    MPI_Type_commit(&s.model.handle);
    s.count = 1 + MIN(bytes / MAX(model->size, 1), MAX_SPAN / (labs(model->extent) + 1));
    s.bytes = s.count * model->size;
    s.low = model->true_lb + MIN(0, (s.count - 1) * model->extent);
    s.span = s.bytes ? model->true_extent + (s.count - 1) * labs(model->extent) : 0;
    s.memory = zeroed(s.span, 1);
    s.places = zeroed(s.bytes, sizeof *s.places);
    s.stream = zeroed(s.bytes, 1);

    uint32_t noise = between(1, 1 << 30);
    for (size_t i = 0; i < s.span; i++)
        s.memory[i] = (noise = noise * 1664525 + 1013904223) >> 24;
    size_t next = 0;
    for (int item = 0; item < s.count && s.bytes; item++)
        for (int e = 0; e < model->count; e++)
            for (int b = 0; b < model->entries[e].size; b++, next++) {
                s.places[next] = item * model->extent + model->entries[e].at + b - s.low;
                s.stream[next] = s.memory[s.places[next]];
            }
    return s;
}

/* The buffer argument for memory that is laid out like the sample's. */
static inline void *origin(const Sample *s, const uint8_t *memory)
{
    return (void *)((uintptr_t)memory - s->low);
}

static inline uint8_t *blank(size_t bytes)
{
    return memset(zeroed(bytes, 1), UNTOUCHED, bytes);
}

/* Frees `memory`, which must hold that part of the stream and be blank elsewhere. Where entries
 * overlap they carry the same bytes, so the order of the writes does not matter. */
static inline void expect_unpacked(const Sample *s, uint8_t *memory, size_t from, size_t to)
{
    uint8_t *expected = blank(s->span);
    for (size_t i = from; i < to; i++)
        expected[s->places[i]] = s->stream[i];
    EXPECT(memcmp(memory, expected, s->span) == 0);
    free(expected);
    free(memory);
}

static inline void discard_sample(Sample *s)
{
    discard(&s->model);
    free(s->memory);
    free(s->places);
    free(s->stream);
}

/* TEST_ROUNDS overrides how many seeds a test tries. Each round starts from its own number. */
static inline int rounds(int usual)
{
    const char *text = getenv("TEST_ROUNDS");
    return text ? (int)strtol(text, NULL, 10) : usual;
}

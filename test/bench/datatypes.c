/* datatypes.c - exchange and MPI_Pack of noncontiguous layouts of 240 to 480 KB.
 *
 * Each layout is written twice: as a datatype, and as a plain loop over the same elements, which
 * writes and checks them. That loop costs as much as packing does, so it is not timed. */
#include "bench.h"

typedef enum {
    WRITE,
    CHECK,
    CHECK_PACKED
} Action;

typedef struct {
    Action action;
    char *buffer;
    uint64_t value; /* of the next element */
} Walk;

static inline void visit(Walk *walk, size_t offset, size_t bytes)
{
    uint64_t value = walk->value;
    walk->value += 0x0101010101010101;
    if (walk->action == WRITE)
        memcpy(walk->buffer + offset, &value, bytes);
    else if (memcmp(walk->buffer + (walk->action == CHECK ? offset : 0), &value, bytes) != 0)
        wrong_data();
    if (walk->action == CHECK_PACKED)
        walk->buffer += bytes;
}

/* Visits elements first to first + count - 1 of an array. */
static inline void visit_run(Walk *walk, size_t first, size_t count, size_t element_bytes)
{
    for (size_t i = first; i < first + count; i++)
        visit(walk, i * element_bytes, element_bytes);
}

static int scramble(int number, int bound)
{
    uint64_t bits = stamp_of(number, 1);
    return (int)(((bits ^ bits >> 29) * 0x94d049bb133111eb >> 32) % bound);
}

/* Frees `inner`, which the new type has taken over. */
static MPI_Datatype resized(MPI_Datatype inner, MPI_Aint extent)
{
    MPI_Datatype type;
    MPI_Type_create_resized(inner, 0, extent, &type);
    MPI_Type_free(&inner);
    return type;
}

/* vector: every third double. */

static void make_vector(MPI_Datatype *type)
{
    MPI_Type_vector(30000, 1, 3, MPI_DOUBLE, type);
}

static void walk_vector(Walk walk)
{
    for (size_t i = 0; i < 30000; i++)
        visit_run(&walk, 3 * i, 1, sizeof(double));
}

/* face and slab: ghost layers of a 3-D grid, across its fastest axis and across its middle one. */

typedef struct {
    int sizes[3], subsizes[3], starts[3];
} Box;

static const Box face = {{102, 102, 12}, {100, 100, 3}, {1, 1, 1}};
static const Box slab = {{130, 8, 150}, {128, 2, 146}, {1, 2, 2}};

static void make_box(const Box *box, MPI_Datatype *type)
{
    MPI_Type_create_subarray(3, box->sizes, box->subsizes, box->starts, MPI_ORDER_C, MPI_DOUBLE,
                             type);
}

static void walk_box(const Box *box, Walk walk)
{
    for (size_t x = box->starts[0]; x < (size_t)box->starts[0] + box->subsizes[0]; x++)
        for (size_t y = box->starts[1]; y < (size_t)box->starts[1] + box->subsizes[1]; y++)
            visit_run(&walk, (x * box->sizes[1] + y) * box->sizes[2] + box->starts[2],
                      box->subsizes[2], sizeof(double));
}

static void make_face(MPI_Datatype *type)
{
    make_box(&face, type);
}

static void walk_face(Walk walk)
{
    walk_box(&face, walk);
}

static void make_slab(MPI_Datatype *type)
{
    make_box(&slab, type);
}

static void walk_slab(Walk walk)
{
    walk_box(&slab, walk);
}

/* indexed: runs of 1 to 7 doubles with gaps of 1 to 4. */

enum {
    RUNS = 10000
};

static int run_lengths[RUNS], run_starts[RUNS];

static void make_indexed(MPI_Datatype *type)
{
    for (int i = 0, end = 0; i < RUNS; i++) {
        run_lengths[i] = 1 + scramble(2 * i, 7);
        run_starts[i] = end + 1 + scramble(2 * i + 1, 4);
        end = run_starts[i] + run_lengths[i];
    }
    MPI_Type_indexed(RUNS, run_lengths, run_starts, MPI_DOUBLE, type);
}

static void walk_indexed(Walk walk)
{
    for (int i = 0; i < RUNS; i++)
        visit_run(&walk, run_starts[i], run_lengths[i], sizeof(double));
}

/* struct and nested: particles; all of them, and some members of three in every five. */

typedef struct {
    double position[3];
    int id;
    char kind;
    double mass;
} Particle;

static void make_struct(MPI_Datatype *type)
{
    MPI_Datatype particle;
    MPI_Type_create_struct(4, (int[]){3, 1, 1, 1},
                           (MPI_Aint[]){offsetof(Particle, position), offsetof(Particle, id),
                                        offsetof(Particle, kind), offsetof(Particle, mass)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, MPI_CHAR, MPI_DOUBLE}, &particle);
    *type = resized(particle, sizeof(Particle));
}

static void walk_struct(Walk walk)
{
    for (size_t at = 0; at < 12000 * sizeof(Particle); at += sizeof(Particle)) {
        for (size_t axis = 0; axis < 3; axis++)
            visit(&walk, at + axis * sizeof(double), sizeof(double));
        visit(&walk, at + offsetof(Particle, id), sizeof(int));
        visit(&walk, at + offsetof(Particle, kind), sizeof(char));
        visit(&walk, at + offsetof(Particle, mass), sizeof(double));
    }
}

static void make_nested(MPI_Datatype *type)
{
    MPI_Datatype members;
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){offsetof(Particle, mass), offsetof(Particle, position),
                                        offsetof(Particle, id)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE, MPI_INT}, &members);
    members = resized(members, sizeof(Particle));
    MPI_Type_vector(4200, 3, 5, members, type);
    MPI_Type_free(&members);
}

static void walk_nested(Walk walk)
{
    for (size_t i = 0; i < (size_t)4200 * 3; i++) {
        size_t at = (i / 3 * 5 + i % 3) * sizeof(Particle);
        visit(&walk, at + offsetof(Particle, mass), sizeof(double));
        visit(&walk, at + offsetof(Particle, position), sizeof(double));
        visit(&walk, at + offsetof(Particle, id), sizeof(int));
    }
}

/* blocks: five floats in every nine. */

static void make_blocks(MPI_Datatype *type)
{
    MPI_Type_vector(16000, 5, 9, MPI_FLOAT, type);
}

static void walk_blocks(Walk walk)
{
    for (size_t i = 0; i < 16000; i++)
        visit_run(&walk, 9 * i, 5, sizeof(float));
}

/* transpose and triangle: a square matrix column by column, and its upper half. */

enum {
    ORDER = 245
};

static void make_transpose(MPI_Datatype *type)
{
    MPI_Type_vector(ORDER, 1, ORDER, MPI_DOUBLE, type);
    *type = resized(*type, sizeof(double));
}

static void walk_transpose(Walk walk)
{
    for (size_t column = 0; column < ORDER; column++)
        for (size_t row = 0; row < ORDER; row++)
            visit_run(&walk, row * ORDER + column, 1, sizeof(double));
}

static void make_triangle(MPI_Datatype *type)
{
    int lengths[ORDER], starts[ORDER];
    for (int row = 0; row < ORDER; row++) {
        lengths[row] = ORDER - row;
        starts[row] = row * ORDER + row;
    }
    MPI_Type_indexed(ORDER, lengths, starts, MPI_DOUBLE, type);
}

static void walk_triangle(Walk walk)
{
    for (size_t row = 0; row < ORDER; row++)
        visit_run(&walk, row * ORDER + row, ORDER - row, sizeof(double));
}

/* gather: single ints in no order, one from each pair. */

enum {
    PICKS = 60000
};

static int picks[PICKS];

static void make_gather(MPI_Datatype *type)
{
    for (int i = 0; i < PICKS; i++) {
        int other = scramble(2 * i, i + 1);
        picks[i] = picks[other];
        picks[other] = 2 * i + scramble(2 * i + 1, 2);
    }
    MPI_Type_create_indexed_block(PICKS, 1, picks, MPI_INT, type);
}

static void walk_gather(Walk walk)
{
    for (int i = 0; i < PICKS; i++)
        visit_run(&walk, picks[i], 1, sizeof(int));
}

enum {
    MOST_SPAN = 2 << 20 /* of any layout */
};

typedef struct {
    const char *name;
    void (*make)(MPI_Datatype *type);
    void (*walk)(Walk walk);
    int count;
    bool committed;
    MPI_Datatype type;
} Layout;

static Layout layouts[] = {
    {"vector", make_vector, walk_vector, .count = 1},
    {"face", make_face, walk_face, .count = 1},
    {"indexed", make_indexed, walk_indexed, .count = 1},
    {"struct", make_struct, walk_struct, .count = 12000},
    {"blocks", make_blocks, walk_blocks, .count = 1},
    {"slab", make_slab, walk_slab, .count = 1},
    {"transpose", make_transpose, walk_transpose, .count = ORDER},
    {"triangle", make_triangle, walk_triangle, .count = 1},
    {"gather", make_gather, walk_gather, .count = 1},
    {"nested", make_nested, walk_nested, .count = 1},
    {0},
};

static const Layout *find_layout(const char *name)
{
    Layout *layout = layouts;
    while (layout->name && strcmp(layout->name, name) != 0)
        layout++;
    if (!layout->name)
        give_up("no layout is called", name);
    if (!layout->committed) {
        layout->make(&layout->type);
        MPI_Type_commit(&layout->type);
        layout->committed = true;
    }
    return layout;
}

static int transfer(Batch batch, bool packs)
{
    pause_clock();
    const Layout *layout = find_layout(batch.argument);
    char *out = send_buffer(MOST_SPAN), *in = receive_buffer(MOST_SPAN);
    int source = packs ? rank : rank ^ 1;
    FOR_EACH_REPEAT (serial, batch) {
        layout->walk((Walk){WRITE, out, stamp_of(serial, rank)});
        resume_clock();
        if (packs)
            MPI_Pack(out, layout->count, layout->type, in, MOST_SPAN, &(int){0}, MPI_COMM_WORLD);
        else
            MPI_Sendrecv(out, layout->count, layout->type, source, 0, in, layout->count,
                         layout->type, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        pause_clock();
        layout->walk((Walk){packs ? CHECK_PACKED : CHECK, in, stamp_of(serial, source)});
    }
    resume_clock();
    return 1;
}

static int exchange(Batch batch)
{
    return transfer(batch, false);
}

static int pack(Batch batch)
{
    return transfer(batch, true);
}

const Case datatype_cases[] = {{"exchange", exchange}, {"pack", pack}, {0}};

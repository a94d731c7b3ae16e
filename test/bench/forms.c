/* forms.c - every collective in every form. The argument is "BYTES,NAME[,FORM][,strided]". */
#include "bench.h"

#include <stdio.h>

enum {
    MOST_RANKS = 64
};

typedef enum {
    BLOCKING,
    NONBLOCKING,
    PERSISTENT
} Form;

/* A block is `count` doubles, which may have gaps between them. */
typedef struct {
    Form form;
    int count, stride;
    MPI_Datatype type, types[MOST_RANKS];
    int counts[MOST_RANKS], displs[MOST_RANKS], byte_displs[MOST_RANKS];
    MPI_Aint wide_displs[MOST_RANKS];
    double *out, *in;
    MPI_Comm comm;
} Call;

#define IN_FORM(Name, name, ...) \
    (c->form == BLOCKING      ? MPI_##Name(__VA_ARGS__) \
     : c->form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, request) \
                              : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request))

#define SAME(buffer) c->buffer, c->count, c->type
#define VARIED(buffer) c->buffer, c->counts, c->displs, c->type
#define TYPED(buffer, displs) c->buffer, c->counts, c->displs, c->types
#define SUMMED(count) c->out, c->in, c->count, MPI_DOUBLE, MPI_SUM

/* How many blocks a rank gives or gets. */
typedef enum {
    NONE,
    ONE,
    ALL,
    SIDES
} Blocks;

/* Which ranks' blocks a result is made of. */
typedef enum {
    ITS_OWN,
    ROOTS,
    EVERYONES,
    UP_TO_MINE,
    BEFORE_MINE,
    NEIGHBOURS
} Origin;

/* clang-format off */
#define COLLECTIVES(X) \
    X(Barrier, barrier, NONE, NONE, ITS_OWN, false, c->comm) \
    X(Bcast, bcast, ONE, ONE, ROOTS, true, rank == root ? c->out : c->in, c->count, c->type, root, c->comm) \
    X(Gather, gather, ONE, ALL, ITS_OWN, true, SAME(out), SAME(in), root, c->comm) \
    X(Gatherv, gatherv, ONE, ALL, ITS_OWN, true, SAME(out), VARIED(in), root, c->comm) \
    X(Scatter, scatter, ALL, ONE, ROOTS, true, SAME(out), SAME(in), root, c->comm) \
    X(Scatterv, scatterv, ALL, ONE, ROOTS, true, VARIED(out), SAME(in), root, c->comm) \
    X(Allgather, allgather, ONE, ALL, ITS_OWN, false, SAME(out), SAME(in), c->comm) \
    X(Allgatherv, allgatherv, ONE, ALL, ITS_OWN, false, SAME(out), VARIED(in), c->comm) \
    X(Alltoall, alltoall, ALL, ALL, ITS_OWN, false, SAME(out), SAME(in), c->comm) \
    X(Alltoallv, alltoallv, ALL, ALL, ITS_OWN, false, VARIED(out), VARIED(in), c->comm) \
    X(Alltoallw, alltoallw, ALL, ALL, ITS_OWN, false, TYPED(out, byte_displs), TYPED(in, byte_displs), c->comm) \
    X(Reduce, reduce, ONE, ONE, EVERYONES, true, SUMMED(count), root, c->comm) \
    X(Allreduce, allreduce, ONE, ONE, EVERYONES, false, SUMMED(count), c->comm) \
    X(Reduce_scatter, reduce_scatter, ALL, ONE, EVERYONES, false, SUMMED(counts), c->comm) \
    X(Reduce_scatter_block, reduce_scatter_block, ALL, ONE, EVERYONES, false, SUMMED(count), c->comm) \
    X(Scan, scan, ONE, ONE, UP_TO_MINE, false, SUMMED(count), c->comm) \
    X(Exscan, exscan, ONE, ONE, BEFORE_MINE, false, SUMMED(count), c->comm) \
    X(Neighbor_allgather, neighbor_allgather, ONE, SIDES, NEIGHBOURS, false, SAME(out), SAME(in), c->comm) \
    X(Neighbor_allgatherv, neighbor_allgatherv, ONE, SIDES, NEIGHBOURS, false, SAME(out), VARIED(in), c->comm) \
    X(Neighbor_alltoall, neighbor_alltoall, SIDES, SIDES, NEIGHBOURS, false, SAME(out), SAME(in), c->comm) \
    X(Neighbor_alltoallv, neighbor_alltoallv, SIDES, SIDES, NEIGHBOURS, false, VARIED(out), VARIED(in), c->comm) \
    X(Neighbor_alltoallw, neighbor_alltoallw, SIDES, SIDES, NEIGHBOURS, false, TYPED(out, wide_displs), TYPED(in, wide_displs), c->comm)
/* clang-format on */

#define FUNCTION(Name, name, gives, gets, origin, rooted, ...) \
    static void call_##name(const Call *c, int root, MPI_Request *request) \
    { \
        (void)root; \
        IN_FORM(Name, name, __VA_ARGS__); \
    }
COLLECTIVES(FUNCTION)

typedef struct {
    const char *name;
    void (*call)(const Call *c, int root, MPI_Request *request);
    Blocks gives, gets;
    Origin origin;
    bool is_rooted;
} Collective;

static const Collective *find_collective(const char *argument)
{
#define ROW(Name, name, gives, gets, origin, rooted, ...) \
    {#name, call_##name, gives, gets, origin, rooted},
    static const Collective all[] = {COLLECTIVES(ROW){0}};
    char name[32] = "";
    sscanf(argument, "%*[0-9],%31[a-z_]", name);
    for (const Collective *collective = all; collective->name; collective++)
        if (strcmp(collective->name, name) == 0)
            return collective;
    give_up("no collective is called", name);
}

static int count_of(Blocks blocks)
{
    return blocks == ALL ? ranks : blocks == SIDES ? 2 : (int)blocks;
}

/* Each rank's neighbours are the same two, so that equal blocks do for both sides. */
static MPI_Comm ring(void)
{
    static MPI_Comm comm = MPI_COMM_NULL;
    if (comm == MPI_COMM_NULL)
        MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){true}, false, &comm);
    return comm;
}

static void prepare(Call *c, Batch batch, const Collective *collective)
{
    if (ranks > MOST_RANKS)
        give_up("too many ranks for", collective->name);
    c->form = strstr(batch.argument, "nonblocking")  ? NONBLOCKING
              : strstr(batch.argument, "persistent") ? PERSISTENT
                                                     : BLOCKING;
    c->count = batch.bytes / (int)sizeof(double);
    c->stride = strstr(batch.argument, "strided") ? 2 : 1;
    c->type = MPI_DOUBLE;
    if (c->stride > 1) {
        MPI_Type_create_resized(MPI_DOUBLE, 0, c->stride * (MPI_Aint)sizeof(double), &c->type);
        MPI_Type_commit(&c->type);
    }
    for (int i = 0; i < ranks; i++) {
        c->types[i] = c->type;
        c->counts[i] = c->count;
        c->displs[i] = i * c->count;
        c->wide_displs[i] = c->byte_displs[i] = i * batch.bytes * c->stride;
    }
    c->out = (double *)send_buffer((size_t)ranks * batch.bytes * c->stride);
    c->in = (double *)receive_buffer((size_t)ranks * batch.bytes * c->stride);
    c->comm = collective->origin == NEIGHBOURS ? ring() : MPI_COMM_WORLD;
}

/* Element i of the block that rank r gives to rank j is base + r + 64 j + i. */
static void give(const Call *c, const Collective *collective, double base)
{
    size_t span = (size_t)c->count * c->stride;
    for (int to = 0; to < count_of(collective->gives); to++)
        fill_doubles(c->out + to * span, (int)span,
                     base + rank + (collective->gives == ALL) * to * MOST_RANKS, 1.0 / c->stride);
}

static void check_block(const Call *c, int block, double first, double step)
{
    const double *values = c->in + (size_t)block * c->count * c->stride;
    if (c->stride == 1)
        check_doubles(values, c->count, first, step);
    for (size_t i = 0; c->stride > 1 && i < (size_t)c->count; i++)
        if (values[i * c->stride] != first + (double)i * step)
            wrong_data();
}

static void check_result(const Call *c, const Collective *collective, double base, int root)
{
    Origin origin = collective->origin;
    bool is_from_root = origin == ROOTS;
    if (collective->is_rooted &&
        (is_from_root ? rank == root && collective->gives == ONE : rank != root))
        return;
    base += (collective->gives == ALL) * rank * MOST_RANKS;
    int terms = origin == EVERYONES ? ranks : origin == UP_TO_MINE ? rank + 1 : rank;
    for (int block = 0; block < count_of(collective->gets); block++) {
        if (origin == NEIGHBOURS)
            check_block(c, block, base + (rank + ranks - 1 + 2 * block) % ranks, 1);
        else if (origin == ITS_OWN || is_from_root)
            check_block(c, block, base + (is_from_root ? root : block), 1);
        else if (terms > 0)
            check_block(c, block, (base + (terms - 1) * 0.5) * terms, terms);
    }
}

/* The root moves on after each call, so that nobody can run ahead. */
static int any_collective(Batch batch)
{
    pause_clock();
    const Collective *collective = find_collective(batch.argument);
    Call c;
    prepare(&c, batch, collective);
    int roots = collective->is_rooted ? ranks : 1;
    MPI_Request requests[MOST_RANKS];
    for (int root = 0; c.form == PERSISTENT && root < roots; root++)
        collective->call(&c, root, &requests[root]);
    resume_clock();

    FOR_EACH_REPEAT (serial, batch) {
        for (int root = 0; root < roots; root++) {
            double base = (uint32_t)serial;
            if (collective->origin != ROOTS || rank == root)
                give(&c, collective, base);
            if (c.form == PERSISTENT)
                MPI_Start(&requests[root]);
            else
                collective->call(&c, root, &requests[root]);
            if (c.form != BLOCKING)
                MPI_Wait(&requests[root], MPI_STATUS_IGNORE);
            check_result(&c, collective, base, root);
        }
        if (collective->origin == UP_TO_MINE || collective->origin == BEFORE_MINE)
            MPI_Barrier(MPI_COMM_WORLD); /* or the first ranks would run ahead */
    }

    pause_clock();
    for (int root = 0; c.form == PERSISTENT && root < roots; root++)
        MPI_Request_free(&requests[root]);
    if (c.stride > 1)
        MPI_Type_free(&c.type);
    resume_clock();
    return roots;
}

const Case form_cases[] = {
    {"collective", any_collective},
    {0},
};

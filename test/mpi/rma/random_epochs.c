/* Seeded random epochs, with random datatypes on all sides, against a model of plain arrays.
 *
 * Every rank draws every rank's operations and applies them to its model; it issues only its own.
 * In an epoch each origin has a part of each target to itself, and all add to one more part. */
// ranks: 1 2 5
// ranks: 3 with DCMF_RMA_PENDING=1 DCMF_EAGER=0 DCMF_RINGS=0
#include "flavors.h"

enum {
    PART = 80000, /* cells; enough for a put to take the way of long ones */
    OPERATIONS = 4,
    MOST_CHECKS = 256
};

typedef enum {
    FENCE,
    POST_START,
    LOCK_SHARED,
    LOCK_EXCLUSIVE,
    LOCK_ALL,
    MODES
} Mode;

/* Where each item of a buffer is. Only the issuing rank has the datatype. */
typedef struct {
    int *cells;
    int count;
    MPI_Datatype type;
    MPI_Aint first;
} Shape;

typedef struct {
    unsigned *buffer, *expected; /* `expected` is NULL if there is nothing to compare */
    int cells;
} Check;

static uint64_t seed;
static Window window;
static unsigned **model;
static Check checks[MOST_CHECKS];
static int check_count;
static bool is_mine, is_passive;

static int below(int bound)
{
    return (int)random_below(&seed, bound);
}

/* `items` distinct cells below `span`, which is at least twice as many. */
static Shape draw_shape(int items, int span)
{
    Shape shape = {zeroed(items, sizeof(int)), 1, MPI_UNSIGNED, 0};
    int kind = below(4), block = items % 3 ? 1 : 3, start = below(span - 2 * items + 1);
    for (int i = 0; i < items; i++) {
        int forward = i / block * 2 * block + i % block;
        shape.cells[i] = start + (kind == 0   ? i
                                  : kind == 1 ? forward
                                  : kind == 2 ? 2 * (items - 1 - i)
                                              : 2 * i + below(2));
    }
    shape.first = kind == 3 || !items ? 0 : shape.cells[0];
    if (kind == 0 || !is_mine) {
        shape.count = items;
        return shape;
    }
    MPI_Datatype type;
    if (kind == 1) {
        MPI_Type_vector(items / block, block, 2 * block, MPI_UNSIGNED, &type);
    } else if (kind == 2) {
        MPI_Type_create_resized(MPI_UNSIGNED, 0, -2 * (MPI_Aint)sizeof(unsigned), &type);
        shape.count = items;
    } else {
        MPI_Type_create_indexed_block(items, 1, shape.cells, MPI_UNSIGNED, &type);
    }
    MPI_Type_commit(&type);
    shape.type = type;
    return shape;
}

/* While the operation may still be going on. */
static void free_shape(Shape *shape)
{
    free(shape->cells);
    if (shape->type != MPI_UNSIGNED)
        MPI_Type_free(&shape->type);
}

static Check *new_buffer(int cells, bool is_result)
{
    EXPECT(check_count < MOST_CHECKS);
    checks[check_count] = (Check){zeroed(cells, sizeof(unsigned)),
                                  is_result ? zeroed(cells, sizeof(unsigned)) : NULL, cells};
    return &checks[check_count++];
}

static void check_results(int from)
{
    while (check_count > from) {
        Check *check = &checks[--check_count];
        for (int i = 0; is_mine && check->expected && i < check->cells; i++)
            EXPECT_EQ(check->buffer[i], check->expected[i]);
        free(check->buffer);
        free(check->expected);
    }
}

static unsigned combine(MPI_Op op, unsigned old, unsigned given)
{
    return op == MPI_SUM       ? old + given
           : op == MPI_BXOR    ? old ^ given
           : op == MPI_MAX     ? (old > given ? old : given)
           : op == MPI_REPLACE ? given
                               : old;
}

typedef enum {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    FETCH_AND_OP,
    COMPARE_AND_SWAP
} Verb;

typedef struct {
    Verb verb;
    MPI_Op op;
    int rank;
    MPI_Aint disp;
    Shape origin, result, target;
    unsigned *given, *fetched, *compare;
} Operation;

static void issue_with_request(const Operation *o, MPI_Request *request)
{
    const Shape *from = &o->origin, *into = &o->result, *at = &o->target;
    MPI_Win win = window.handle;
    if (o->verb == PUT)
        MPI_Rput(o->given, from->count, from->type, o->rank, o->disp, at->count, at->type, win,
                 request);
    else if (o->verb == GET)
        MPI_Rget(o->fetched, into->count, into->type, o->rank, o->disp, at->count, at->type, win,
                 request);
    else if (o->verb == ACCUMULATE)
        MPI_Raccumulate(o->given, from->count, from->type, o->rank, o->disp, at->count, at->type,
                        o->op, win, request);
    else
        MPI_Rget_accumulate(o->given, from->count, from->type, o->fetched, into->count, into->type,
                            o->rank, o->disp, at->count, at->type, o->op, win, request);
}

static void issue(const Operation *o)
{
    const Shape *from = &o->origin, *into = &o->result, *at = &o->target;
    MPI_Win win = window.handle;
    if (o->verb == PUT)
        MPI_Put(o->given, from->count, from->type, o->rank, o->disp, at->count, at->type, win);
    else if (o->verb == GET)
        MPI_Get(o->fetched, into->count, into->type, o->rank, o->disp, at->count, at->type, win);
    else if (o->verb == ACCUMULATE)
        MPI_Accumulate(o->given, from->count, from->type, o->rank, o->disp, at->count, at->type,
                       o->op, win);
    else if (o->verb == GET_ACCUMULATE)
        MPI_Get_accumulate(o->given, from->count, from->type, o->fetched, into->count, into->type,
                           o->rank, o->disp, at->count, at->type, o->op, win);
    else if (o->verb == FETCH_AND_OP)
        MPI_Fetch_and_op(o->given, o->fetched, MPI_UNSIGNED, o->rank, o->disp, o->op, win);
    else
        MPI_Compare_and_swap(o->given, o->compare, o->fetched, MPI_UNSIGNED, o->rank, o->disp, win);
}

/* One operation within `span` cells of the target from `start` on. */
static void operate(Verb verb, MPI_Op op, int rank, int start, int span, int items)
{
    bool is_single = verb >= FETCH_AND_OP, fetches = verb != PUT && verb != ACCUMULATE;
    if (is_single)
        items = 1;
    int mark = check_count, room = 2 * items + 3, ending = below(4);
    Operation o = {.verb = verb, .op = op, .rank = rank};
    o.origin = draw_shape(items, room);
    o.result = draw_shape(items, room);
    o.target = draw_shape(items, span);
    unsigned *given = new_buffer(room + 1, false)->buffer, value = (unsigned)below(INT32_MAX);
    Check *result = new_buffer(room, true);
    unsigned *cells = &model[rank][start];
    o.compare = &given[room];
    *o.compare = items ? cells[o.target.cells[0]] + below(2) : 0;

    for (int i = 0; i < items; i++, value = value * 69069 + 1) {
        unsigned *cell = &cells[o.target.cells[i]];
        given[o.origin.cells[i]] = value;
        result->expected[o.result.cells[i]] = fetches ? *cell : 0;
        if (verb != COMPARE_AND_SWAP || *cell == *o.compare)
            *cell = combine(op, *cell, value);
    }
    o.given = given + (is_single ? o.origin.cells[0] : o.origin.first);
    o.fetched = result->buffer + (is_single ? o.result.cells[0] : o.result.first);
    o.disp = window.starts[rank] +
             (start + (is_single ? o.target.cells[0] : o.target.first)) * (MPI_Aint)sizeof value;

    MPI_Request request = MPI_REQUEST_NULL;
    if (is_mine && is_passive && ending == 0 && !is_single)
        issue_with_request(&o, &request);
    else if (is_mine)
        issue(&o);
    free_shape(&o.origin);
    free_shape(&o.result);
    free_shape(&o.target);

    /* Once it is complete here, its buffers are checked and freed. */
    bool ends_now = !is_mine || request != MPI_REQUEST_NULL || (is_passive && ending == 1);
    if (request != MPI_REQUEST_NULL)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    else if (is_mine && ends_now)
        MPI_Win_flush_local(rank, window.handle);
    if (ends_now)
        check_results(mark);
}

static int draw_items(void)
{
    return below(24) ? below(below(2) ? 4 : 400) : below(PART / 4);
}

static void access_target(int origin, int rank)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_BXOR, MPI_MAX, MPI_REPLACE, MPI_NO_OP};
    int start = origin * 2 * PART, style = below(16), share = 2 * PART / OPERATIONS;
    if (style == 0 && rank == (origin + 1) % world_size) {
        bool puts = below(2);
        operate(puts ? PUT : GET, puts ? MPI_REPLACE : MPI_NO_OP, rank, start, 2 * PART, PART);
    }
    for (int i = 0; i < OPERATIONS && style; i++) {
        int items = draw_items();
        if (style % 2) {
            bool puts = below(2);
            operate(puts ? PUT : GET, puts ? MPI_REPLACE : MPI_NO_OP, rank, start + i * share,
                    share, items);
        } else {
            /* These overlap, so only the standard's ordering makes the outcome certain. */
            Verb verb = ACCUMULATE + below(4);
            MPI_Op op = ops[below(verb == ACCUMULATE ? 4 : 5)];
            operate(verb, verb == COMPARE_AND_SWAP ? MPI_REPLACE : op, rank, start, 2 * items + 2,
                    items);
        }
    }
    int items = draw_items();
    operate(ACCUMULATE, MPI_SUM, rank, world_size * 2 * PART, 2 * items + 2, items);
}

static void access_all(Mode mode)
{
    bool locks = mode == LOCK_SHARED || mode == LOCK_EXCLUSIVE;
    for (int origin = 0; origin < world_size; origin++) {
        is_mine = origin == world_rank;
        for (int i = 0; i < world_size; i++) {
            int rank = (origin + i) % world_size, mark = check_count;
            if (locks && is_mine)
                MPI_Win_lock(mode == LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0,
                             window.handle);
            access_target(origin, rank);
            if (locks && is_mine) {
                MPI_Win_unlock(rank, window.handle);
                check_results(mark);
            }
        }
    }
    is_mine = true;
}

static void run_epoch(Mode mode, MPI_Group everyone, size_t bytes)
{
    MPI_Win win = window.handle;
    is_passive = mode >= LOCK_SHARED;
    if (mode == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
        access_all(mode);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (mode == POST_START) {
        MPI_Win_post(everyone, 0, win);
        MPI_Win_start(everyone, 0, win);
        access_all(mode);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        if (mode == LOCK_ALL)
            MPI_Win_lock_all(below(2) ? MPI_MODE_NOCHECK : 0, win);
        access_all(mode);
        if (mode == LOCK_ALL)
            MPI_Win_unlock_all(win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_sync(win);
    }
    check_results(0);
    if (memcmp(window.base, model[world_rank], bytes) != 0)
        FAIL("flavor %d, mode %d: the window differs from the model", window.flavor, mode);
}

int main(int argc, char **argv)
{
    start_mpi(MPI_THREAD_SINGLE);
    seed = argc > 1 ? strtoull(argv[1], NULL, 10) : (uint64_t)world_size;
    size_t bytes = (world_size + (size_t)1) * 2 * PART * sizeof(unsigned);
    MPI_Group everyone = group_of_world();
    model = zeroed(world_size, sizeof *model);
    for (Flavor flavor = 0; flavor < FLAVORS; flavor++) {
        window = open_window(flavor, (MPI_Aint)bytes);
        for (int rank = 0; rank < world_size; rank++)
            model[rank] = zeroed(bytes, 1);
        for (int epoch = 0; epoch < MODES * (world_size < 3 ? 6 : 1); epoch++)
            run_epoch(epoch % MODES, everyone, bytes);
        for (int rank = 0; rank < world_size; rank++)
            free(model[rank]);
        close_window(&window);
    }
    free(model);
    MPI_Group_free(&everyone);
    return MPI_Finalize();
}

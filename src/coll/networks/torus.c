/* torus.c - the torus's all-to-all engine, and the collectives that are special cases of it.
 *
 * In each turn all ranks send by one displacement, so every rank also receives one block. The turns
 * are shuffled, which mixes near and far traffic and all directions. Receives are posted before the
 * sends, as many as the window holds, so that blocks seldom arrive unexpected.
 */
#include "coll/generic/generic.h"
#include "coll/networks/networks.h"

static int common_divisor(int one, int other)
{
    while (other) {
        int rest = one % other;
        one = other;
        other = rest;
    }
    return one;
}

/* Its multiples visit every displacement, and those of nearby turns lie far apart. */
static int shuffling_step(int size)
{
    int step = (int)(size * 0.618);
    while (common_divisor(size, step) != 1)
        step++;
    return step;
}

static int moved(int at, int sign, int distance, int extent)
{
    return (int)(((int64_t)at + extent + (int64_t)sign * (distance % extent)) % extent);
}

/* A displacement's digits are T, X, Y and Z. Where nodes are unequal, it is a distance in ranks. */
static int displaced(const Sched *s, int sign, int displacement)
{
    const Coll_layout *layout = s->problem->layout;
    if (!layout->is_even)
        return moved(s->rank, sign, displacement, s->size);
    int place = moved(coll_place_of(layout, s->rank), sign, displacement, layout->places);
    Coll_point point = coll_point_of(layout, coll_node_of(layout, s->rank));
    displacement /= layout->places;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        point.at[axis] = moved(point.at[axis], sign, displacement, layout->extent[axis]);
        displacement /= layout->extent[axis];
    }
    return coll_rank_at(layout, coll_node_at(layout, point), place);
}

/* In a scatter, all blocks but the root's are empty. */
static Span outgoing(const Sched *s, int to)
{
    bool is_empty = s->problem->kind == COLL_SCATTERV && !coll_is_root(s->problem);
    return is_empty ? (Span){0} : direct_block_for(s, to);
}

static Span incoming(const Sched *s, int from)
{
    if (s->problem->kind != COLL_SCATTERV)
        return sched_block(s, COLL_OUTPUT, from);
    return from == s->problem->root ? sched_own_block(s, COLL_OUTPUT) : (Span){0};
}

static void torus_exchange(Sched *s)
{
    int64_t step = shuffling_step(s->size);
    for (int first = 1; first < s->size; first += GENERIC_BATCH) {
        int end = MPIU_MIN(first + GENERIC_BATCH, s->size);
        for (int turn = first; turn < end; turn++) {
            int from = displaced(s, -1, (int)(turn * step % s->size));
            sched_post(s, from, incoming(s, from));
        }
        for (int turn = first; turn < end; turn++) {
            int to = displaced(s, 1, (int)(turn * step % s->size));
            sched_send(s, to, outgoing(s, to));
        }
    }
    sched_copy(s, incoming(s, s->rank), outgoing(s, s->rank));
}

static bool not_in_place(const Coll_problem *problem)
{
    return !problem->in_place;
}

/* clang-format off */
const Coll_protocol torus_protocols[] = {
    {"torus",    COLL_SERVES(ALLTOALL),   false, torus_exchange, direct_work, false, not_in_place},
    {"torus",    COLL_SERVES(ALLTOALLV) | COLL_SERVES(ALLTOALLW),
                                          false, torus_exchange, NULL,        false, not_in_place},
    {0}};

const Coll_protocol by_alltoall_protocols[] = {
    {"alltoall", COLL_SERVES(ALLGATHER) | COLL_SERVES(ALLGATHERV),
                                          false, torus_exchange, direct_allgather_work, false, NULL},
    {"alltoall", COLL_SERVES(SCATTERV),   false, torus_exchange, NULL,        false, NULL},
    {0}};
/* clang-format on */

/* star.c - short collectives through rank 0, for ranks that take turns on the CPUs.
 *
 * Each turn of a rank then takes one answer and sends one contribution. That is no more turns than
 * a direct exchange needs, with two messages for each rank instead of two for each pair.
 */
#include "coll/generic/generic.h"

enum {
    HUB = 0
};

/* True for all ranks but the hub. */
static bool ask_hub(Sched *s, Span own, Span out)
{
    if (s->rank == HUB)
        return false;
    sched_send(s, HUB, own);
    sched_recv(s, HUB, out);
    return true;
}

static void answer_all(Sched *s, Span out)
{
    for (int rank = 1; rank < s->size; rank++)
        sched_send(s, rank, out);
}

/* With no data, this is the barrier. */
void star_allreduce(Sched *s)
{
    Span own = sched_vector(s, s->input), out = sched_vector(s, COLL_OUTPUT);
    if (ask_hub(s, own, out))
        return;
    Fold fold = fold_begin(s, out, s->size);
    fold_add(s, &fold, own);
    for (int rank = 1; rank < s->size; rank++)
        fold_recv(s, &fold, rank);
    answer_all(s, out);
}

void star_allgather(Sched *s)
{
    Span own = sched_own_block(s, COLL_INPUT), out = sched_all_blocks(s, COLL_OUTPUT);
    if (ask_hub(s, own, out))
        return;
    sched_copy(s, sched_block(s, COLL_OUTPUT, HUB), own);
    for (int rank = 1; rank < s->size; rank++)
        sched_recv(s, rank, sched_block(s, COLL_OUTPUT, rank));
    answer_all(s, out);
}

/* The hub transposes a matrix that has each rank's input as a row. */
void star_alltoall(Sched *s)
{
    Span own = sched_all_blocks(s, s->input), out = sched_all_blocks(s, COLL_OUTPUT);
    if (ask_hub(s, own, out))
        return;
    size_t block = s->problem->bytes, row = own.bytes;
    Span matrix = sched_scratch(s, s->size * row);
    sched_copy(s, span_part(matrix, 0, row), own);
    for (int rank = 1; rank < s->size; rank++)
        sched_recv(s, rank, span_part(matrix, rank * row, row));

    for (int to = s->size - 1; to >= 0; to--) {
        Span column = to == HUB ? out : sched_scratch(s, row);
        for (int from = 0; from < s->size; from++)
            sched_copy(s, span_part(column, from * block, block),
                       span_part(matrix, from * row + to * block, block));
        if (to != HUB)
            sched_send(s, to, column);
    }
}

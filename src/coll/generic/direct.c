/* direct.c - algorithms in which every block goes straight to the rank that wants it.
 *
 * The window cannot hold all transfers at once. So both ends of a message must reach it at the same
 * point of one common order: here by the distance from sender to receiver.
 */
#include "coll/generic/generic.h"

static int modulo(int64_t value, int bound)
{
    return (int)((value + bound) % bound);
}

static bool is_inter(const Sched *s)
{
    return s->problem->shape.remote_size;
}

void direct_gather(Sched *s)
{
    const Coll_problem *problem = s->problem;
    if (!coll_is_root(problem)) {
        if (problem->root != MPI_PROC_NULL)
            sched_send(s, sched_other(s, problem->root), sched_own_block(s, COLL_INPUT));
        return;
    }
    if (!is_inter(s))
        sched_copy(s, sched_block(s, COLL_OUTPUT, s->rank), sched_own_block(s, COLL_INPUT));
    for (int rank = 0; rank < coll_others(&problem->shape); rank++)
        if (sched_other(s, rank) != s->rank)
            sched_recv(s, sched_other(s, rank), sched_block(s, COLL_OUTPUT, rank));
}

void direct_scatter(Sched *s)
{
    const Coll_problem *problem = s->problem;
    if (!coll_is_root(problem)) {
        if (problem->root != MPI_PROC_NULL)
            sched_recv(s, sched_other(s, problem->root), sched_own_block(s, COLL_OUTPUT));
        return;
    }
    for (int rank = 0; rank < coll_others(&problem->shape); rank++)
        if (sched_other(s, rank) != s->rank)
            sched_send(s, sched_other(s, rank), sched_block(s, COLL_INPUT, rank));
    if (!is_inter(s))
        sched_copy(s, sched_own_block(s, COLL_OUTPUT), sched_block(s, COLL_INPUT, s->rank));
}

Span direct_block_for(const Sched *s, int rank)
{
    bool gathers = s->problem->kind == COLL_ALLGATHER || s->problem->kind == COLL_ALLGATHERV;
    return gathers ? sched_own_block(s, COLL_INPUT) : sched_block(s, COLL_INPUT, rank);
}

/* An allgather, or an alltoall that is not in place. */
void direct_exchange(Sched *s)
{
    int others = coll_others(&s->problem->shape), circle = MPIU_MAX(s->size, others);
    int nearest = is_inter(s) ? 0 : 1;
    for (int first = nearest; first == nearest || first < circle; first += GENERIC_BATCH) {
        int end = MPIU_MIN(first + GENERIC_BATCH, circle);
        for (int distance = first; distance < end; distance++) {
            int to = modulo((int64_t)s->rank + distance, circle);
            if (to < others)
                sched_send(s, sched_other(s, to), direct_block_for(s, to));
        }
        if (first == nearest && !is_inter(s))
            sched_copy(s, sched_block(s, COLL_OUTPUT, s->rank), direct_block_for(s, s->rank));
        for (int distance = first; distance < end; distance++) {
            int from = modulo(s->rank - distance, circle);
            if (from < others)
                sched_recv(s, sched_other(s, from), sched_block(s, COLL_OUTPUT, from));
        }
    }
}

/* An alltoall in place. In turn t, the ranks that add up to t swap blocks, a segment at a time. */
void direct_swap(Sched *s)
{
    size_t largest = sched_largest_block(s), segment = sched_segment(s, COLL_SEGMENT, 0);
    for (int first = 0; first < s->size; first += GENERIC_BATCH) {
        int end = MPIU_MIN(first + GENERIC_BATCH, s->size);
        for (size_t at = 0; at < largest; at += segment) {
            s->scratch_top = 0;
            for (int turn = first; turn < end; turn++) {
                int peer = modulo(turn - s->rank, s->size);
                if (peer == s->rank)
                    continue;
                Span piece = span_part(sched_block(s, COLL_OUTPUT, peer), at, segment);
                Span staged = sched_scratch(s, piece.bytes);
                sched_copy(s, staged, piece);
                sched_send(s, peer, staged);
            }
            for (int turn = first; turn < end; turn++) {
                int peer = modulo(turn - s->rank, s->size);
                if (peer != s->rank)
                    sched_recv(s, peer, span_part(sched_block(s, COLL_OUTPUT, peer), at, segment));
            }
        }
    }
}

/* Terms come from ever lower ranks, and then from the highest down. Each goes on the left of the
 * sum of its side, which keeps rank order. In place, the output overwrites only what has been
 * used: no byte lies further into its block than into the buffer. */
static void reduce_scatter_segment(Sched *s, size_t at, size_t segment)
{
    Span out = span_part(sched_scattered_result(s), at, segment);
    Span low = span_part(sched_block(s, s->input, s->rank), at, segment);
    Span high = sched_scratch(s, out.bytes), incoming = sched_scratch(s, out.bytes);
    Span low_sum = s->problem->in_place ? sched_scratch(s, out.bytes) : out;

    for (int first = 1; first < s->size; first += GENERIC_BATCH) {
        int end = MPIU_MIN(first + GENERIC_BATCH, s->size);
        for (int distance = first; distance < end; distance++) {
            int to = modulo((int64_t)s->rank + distance, s->size);
            sched_send(s, to, span_part(sched_block(s, s->input, to), at, segment));
        }
        for (int distance = first; distance < end; distance++) {
            int from = modulo(s->rank - distance, s->size);
            bool starts_high = from == s->size - 1;
            sched_recv(s, from, starts_high ? high : incoming);
            if (from < s->rank) {
                sched_reduce(s, low_sum, incoming, low);
                low = low_sum;
            } else if (!starts_high) {
                sched_reduce(s, high, incoming, high);
            }
        }
    }
    if (s->rank < s->size - 1) {
        Span sum = span_is(low, out) ? out : low_sum;
        sched_reduce(s, sum, low, high);
        low = sum;
    }
    sched_copy(s, out, low);
}

void direct_reduce_scatter(Sched *s)
{
    size_t largest = sched_largest_block(s);
    size_t segment = sched_segment(s, coll_segment(s->problem), coll_total_bytes(s->problem));
    for (size_t at = 0; at < largest; at += segment) {
        s->scratch_top = 0;
        reduce_scatter_segment(s, at, segment);
    }
}

/* ---- Neighbourhoods */

typedef struct {
    int distance; /* from sender to receiver */
    int turn;     /* among this rank's edges of that distance and direction */
    bool outgoing;
    int index;
} Edge;

static int compare_edges(const void *one_edge, const void *other_edge)
{
    const Edge *one = one_edge, *other = other_edge;
    if (one->distance != other->distance)
        return one->distance - other->distance;
    return one->turn != other->turn ? one->turn - other->turn : other->outgoing - one->outgoing;
}

/* Repeated edges match in the order of the lists. But on a grid, what is sent downwards arrives
 * from above, which matters where one rank is the neighbour on both sides. */
static int list_edges(const Sched *s, bool outgoing, Edge edges[])
{
    const MPIR_Neighbors *neighbors = s->problem->neighbors;
    int count = 0;
    for (int turn = 0; turn < (outgoing ? neighbors->outdegree : neighbors->indegree); turn++) {
        int index = neighbors->cartesian && !outgoing ? turn ^ 1 : turn;
        int peer = (outgoing ? neighbors->destinations : neighbors->sources)[index];
        int distance = outgoing ? peer - s->rank : s->rank - peer;
        if (peer != MPI_PROC_NULL)
            edges[count++] = (Edge){modulo(distance, s->size), turn, outgoing, index};
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    for (int i = 0; i < count; i++)
        edges[i].turn = i && edges[i - 1].distance == edges[i].distance ? edges[i - 1].turn + 1 : 0;
    return count;
}

void direct_neighbors(Sched *s)
{
    const MPIR_Neighbors *neighbors = s->problem->neighbors;
    Edge *edges = calloc((size_t)neighbors->outdegree + neighbors->indegree + 1, sizeof *edges);
    if (!edges) {
        s->failed = true;
        return;
    }
    int count = list_edges(s, true, edges);
    count += list_edges(s, false, edges + count);
    qsort(edges, count, sizeof *edges, compare_edges);

    for (const Edge *edge = edges; edge < edges + count; edge++) {
        int index = edge->index;
        if (edge->outgoing)
            sched_send(s, neighbors->destinations[index], sched_block(s, COLL_INPUT, index));
        else
            sched_recv(s, neighbors->sources[index], sched_block(s, COLL_OUTPUT, index));
    }
    free(edges);
}

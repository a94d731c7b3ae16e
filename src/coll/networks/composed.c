/* composed.c - collectives of blocks, built on a broadcast or a reduction.
 *
 * The selector picks the inner protocol as for any call, so its setting applies. Most of these pass
 * the stream of all blocks through scratch memory, a window at a time. Gathering by a reduction
 * clears the other ranks' blocks, and merges with a bitwise or.
 */
#include "coll/networks/networks.h"

enum {
    WINDOW = 512 << 10
};

typedef struct {
    size_t at; /* in the stream of all blocks */
    Span staged;
} Window;

static void run_inner(Sched *s, Coll_kind kind, int root, Span input, Span output)
{
    Coll_problem inner = nest_problem(s->problem, kind, input.bytes, root);
    Coll_choice choice = coll_select(&inner);
    nest_build(s, NULL, inner, choice.protocol->build, choice.radix, input, output);
}

static size_t stream_bytes(const Coll_problem *problem)
{
    return problem->kind == COLL_REDUCE ? problem->bytes : coll_total_bytes(problem);
}

static void by_windows(Sched *s, void (*pass)(Sched *s, Window window))
{
    size_t total = stream_bytes(s->problem), bytes = sched_segment(s, WINDOW, total);
    for (size_t at = 0; at < total; at += bytes) {
        s->scratch_top = 0;
        pass(s, (Window){at, sched_scratch(s, MPIU_MIN(bytes, total - at))});
    }
}

/* The part of the window that holds some of a rank's block. */
static Span in_window(const Sched *s, Window window, int rank)
{
    size_t start = MPIU_MAX(coll_block_start(s->problem, rank), window.at);
    size_t end = MPIU_MAX(coll_block_start(s->problem, rank + 1), window.at);
    return span_part(window.staged, start - window.at, end - start);
}

/* The same part of the block itself. */
static Span in_block(const Sched *s, Window window, int rank, Span block)
{
    size_t start = coll_block_start(s->problem, rank);
    return span_part(block, MPIU_MAX(start, window.at) - start, in_window(s, window, rank).bytes);
}

static void gather_window(Sched *s, Window window)
{
    bool to_all = s->problem->kind != COLL_GATHER;
    sched_clear(s, window.staged);
    sched_copy(s, in_window(s, window, s->rank),
               in_block(s, window, s->rank, sched_own_block(s, COLL_INPUT)));
    run_inner(s, to_all ? COLL_ALLREDUCE : COLL_REDUCE, s->problem->root, window.staged,
              window.staged);
    for (int rank = 0; (to_all || coll_is_root(s->problem)) && rank < s->size; rank++)
        sched_copy(s, in_block(s, window, rank, sched_block(s, COLL_OUTPUT, rank)),
                   in_window(s, window, rank));
}

static void gather_by_reduction(Sched *s)
{
    s->merges = true;
    by_windows(s, gather_window);
}

static void allgather_by_bcasts(Sched *s)
{
    sched_copy(s, sched_block(s, COLL_OUTPUT, s->rank), sched_own_block(s, COLL_INPUT));
    Coll_problem inner = {0};
    Coll_choice choice = {0};
    for (int root = 0; root < s->size; root++) {
        Span block = sched_block(s, COLL_OUTPUT, root);
        if (!block.bytes)
            continue;
        bool is_chosen = choice.protocol && inner.bytes == block.bytes;
        inner = nest_problem(s->problem, COLL_BCAST, block.bytes, root);
        if (!is_chosen)
            choice = coll_select(&inner);
        nest_build(s, NULL, inner, choice.protocol->build, choice.radix, block, block);
    }
}

static void scatter_window(Sched *s, Window window)
{
    bool is_root = coll_is_root(s->problem);
    for (int rank = 0; is_root && rank < s->size; rank++)
        sched_copy(s, in_window(s, window, rank),
                   in_block(s, window, rank, sched_block(s, COLL_INPUT, rank)));
    run_inner(s, COLL_BCAST, s->problem->root, window.staged, window.staged);
    if (!s->problem->in_place)
        sched_copy(s, in_block(s, window, s->rank, sched_own_block(s, COLL_OUTPUT)),
                   in_window(s, window, s->rank));
}

static void scatter_by_bcast(Sched *s)
{
    by_windows(s, scatter_window);
}

static void reduce_scatter_window(Sched *s, Window window)
{
    Span input = span_part(sched_all_blocks(s, s->input), window.at, window.staged.bytes);
    Span out = in_block(s, window, s->rank, sched_scattered_result(s));
    run_inner(s, COLL_REDUCE, 0, input, window.staged);
    if (s->rank != 0) {
        sched_recv(s, 0, out);
        return;
    }
    for (int rank = 1; rank < s->size; rank++)
        sched_send(s, rank, in_window(s, window, rank));
    sched_copy(s, out, in_window(s, window, 0));
}

static void reduce_then_scatter(Sched *s)
{
    by_windows(s, reduce_scatter_window);
}

static void reduce_window(Sched *s, Window window)
{
    Span input = sched_stream(s, s->input, window.at, window.staged.bytes);
    Span output = sched_stream(s, COLL_OUTPUT, window.at, window.staged.bytes);
    run_inner(s, COLL_ALLREDUCE, 0, input, coll_is_root(s->problem) ? output : window.staged);
}

static void reduce_by_allreduce(Sched *s)
{
    by_windows(s, reduce_window);
}

/* ---- Work */

static double inner_cost(const Coll_problem *problem, Coll_kind kind, size_t bytes)
{
    Coll_problem inner = nest_problem(problem, kind, bytes, 0);
    return coll_select(&inner).cost;
}

static Coll_work windows(const Coll_problem *problem, int radix [[maybe_unused]],
                         int depth [[maybe_unused]])
{
    Coll_kind kind = problem->kind;
    bool scatters = kind == COLL_SCATTER || kind == COLL_SCATTERV;
    bool to_all = kind == COLL_ALLGATHER || kind == COLL_ALLGATHERV || kind == COLL_REDUCE;
    Coll_kind inner = scatters ? COLL_BCAST : to_all ? COLL_ALLREDUCE : COLL_REDUCE;
    size_t total = stream_bytes(problem);

    Coll_work work = {0};
    if (inner == COLL_REDUCE && kind != COLL_GATHER)
        work.nanoseconds = inner_cost(problem, COLL_SCATTER, total / problem->shape.size);
    work.nanoseconds +=
        coll_pieces(total, WINDOW) * inner_cost(problem, inner, MPIU_MIN(total, WINDOW)) +
        coll_cost_in_node(problem, coll_work(COLL_BY_ALL, 0, 2, 2 * (double)total));
    return work;
}

static Coll_work bcasts(const Coll_problem *problem, int radix [[maybe_unused]],
                        int depth [[maybe_unused]])
{
    int size = problem->shape.size;
    return (Coll_work){
        .nanoseconds = size * inner_cost(problem, COLL_BCAST, coll_total_bytes(problem) / size)};
}

static bool has_sizes(const Coll_problem *problem)
{
    return problem->bytes != COLL_WHOLE;
}

#define ALLGATHERS (COLL_SERVES(ALLGATHER) | COLL_SERVES(ALLGATHERV))
#define SCATTERS (COLL_SERVES(SCATTER) | COLL_SERVES(SCATTERV))
#define REDUCE_SCATTERS (COLL_SERVES(REDUCE_SCATTER) | COLL_SERVES(REDUCE_SCATTER_BLOCK))

/* clang-format off */
const Coll_protocol by_allreduce_protocols[] = {
    {"allreduce", ALLGATHERS,          false, gather_by_reduction, windows, false, NULL},
    {"allreduce", COLL_SERVES(REDUCE), false, reduce_by_allreduce, windows, false, NULL},
    {0}};

const Coll_protocol by_bcast_protocols[] = {
    {"bcast",     ALLGATHERS,          false, allgather_by_bcasts, bcasts,  false, NULL},
    {"bcast",     SCATTERS,            false, scatter_by_bcast,    windows, false, has_sizes},
    {0}};

const Coll_protocol by_reduce_protocols[] = {
    {"reduce",    COLL_SERVES(GATHER), false, gather_by_reduction, windows, false, NULL},
    {"reduce",    REDUCE_SCATTERS,     false, reduce_then_scatter, windows, false, NULL},
    {0}};
/* clang-format on */

/* builder.c - turns an algorithm's steps into a schedule, by tracking what is in flight. */
#include "coll/builder.h"

#include "coll/report.h"
#include "coll/selector.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORT_MESSAGE = 512, /* copying one that came early costs less than posting for it */
    MOST_SEGMENTS = 4096
};

static Coll_slots slot_bit(int slot)
{
    return (Coll_slots)1 << slot;
}

static bool overlap(Span one, Span other)
{
    return one.area == other.area && one.bytes && other.bytes &&
           one.offset < other.offset + other.bytes && other.offset < one.offset + one.bytes;
}

static Coll_slots touching(const Sched *s, Coll_slots among, Span span)
{
    Coll_slots found = 0;
    for (; among; among &= among - 1) {
        int slot = __builtin_ctzll(among);
        if (overlap(s->schedule->steps[s->step_in_slot[slot]].data, span))
            found |= slot_bit(slot);
    }
    return found;
}

/* The next step waits for these. */
static void settle(Sched *s, Coll_slots slots)
{
    s->next_needs |= slots;
    s->flying &= ~slots;
    s->writing &= ~slots;
}

static void will_read(Sched *s, Span span)
{
    settle(s, touching(s, s->writing, span));
}

static void will_write(Sched *s, Span span)
{
    settle(s, touching(s, s->flying, span));
}

static Coll_step *last_step(const Sched *s)
{
    return s->schedule->step_count ? &s->schedule->steps[s->schedule->step_count - 1] : NULL;
}

static bool grow(Sched *s)
{
    size_t capacity = MPIU_MAX(2 * s->capacity, 4);
    Coll_step *steps = reallocarray(s->schedule->steps, capacity, sizeof *steps);
    if (steps) {
        s->schedule->steps = steps;
        s->capacity = capacity;
    }
    s->failed = !steps;
    return steps;
}

static bool append(Sched *s, Coll_step step)
{
    Coll_schedule *schedule = s->schedule;
    bool is_full = !schedule->steps || schedule->step_count == s->capacity;
    if (s->failed || (is_full && !grow(s)))
        return false;

    Coll_step *last = last_step(s);
    if (last && last->action == STEP_POST && s->next_needs & slot_bit(last->slot))
        last->action = STEP_RECV;
    step.needs = s->next_needs;
    s->next_needs = 0;
    schedule->steps[schedule->step_count++] = step;
    return true;
}

static int free_slot(Sched *s)
{
    if (!~s->flying) {
        int oldest = 0;
        for (int slot = 1; slot < COLL_WINDOW; slot++)
            if (s->step_in_slot[slot] < s->step_in_slot[oldest])
                oldest = slot;
        settle(s, slot_bit(oldest));
    }
    return __builtin_ctzll(~s->flying);
}

/* Gives the transfer's slot, if there is one. */
static Coll_slots transfer(Sched *s, Coll_action action, int peer, int source, Span data)
{
    if (!data.bytes && s->schedule->problem.kind != COLL_BARRIER)
        return 0;
    int slot = free_slot(s);
    Coll_step step = {.action = action,
                      .slot = slot,
                      .way = s->way,
                      .peer = peer,
                      .source = source,
                      .data = data};
    if (!append(s, step))
        return 0;
    s->step_in_slot[slot] = s->schedule->step_count - 1;
    s->schedule->slots = MPIU_MAX(s->schedule->slots, slot + 1);
    s->flying |= slot_bit(slot);
    return slot_bit(slot);
}

void sched_among(Sched *s, const Team *team)
{
    s->team = team;
    s->rank = team ? team->rank : s->problem->shape.rank;
    s->size = team ? team->size : s->problem->shape.size;
}

static int rank_in_call(const Sched *s, int peer)
{
    return s->team ? s->team->member(s->team, peer) : peer;
}

void sched_send(Sched *s, int peer, Span data)
{
    const Coll_shape *shape = &s->schedule->problem.shape;
    peer = rank_in_call(s, peer);
    int source = peer < shape->size ? shape->rank : shape->remote_size + shape->rank;
    will_read(s, data);
    transfer(s, data.bytes == COLL_WHOLE ? STEP_SEND_WHOLE : STEP_SEND, peer, source, data);
}

static Coll_slots post(Sched *s, int peer, Span data)
{
    peer = rank_in_call(s, peer);
    will_write(s, data);
    Coll_action action = data.bytes == COLL_WHOLE ? STEP_POST_WHOLE : STEP_POST;
    Coll_slots slot = transfer(s, action, peer, peer, data);
    s->writing |= slot;
    return slot;
}

void sched_post(Sched *s, int peer, Span data)
{
    post(s, peer, data);
}

void sched_recv(Sched *s, int peer, Span data)
{
    Coll_slots slot = post(s, peer, data);
    if (data.bytes <= SHORT_MESSAGE)
        settle(s, slot);
}

static bool continues(Span first, Span second)
{
    return first.area == second.area && first.offset + first.bytes == second.offset;
}

void sched_copy(Sched *s, Span to, Span from)
{
    if (!from.bytes || span_is(to, from))
        return;
    will_read(s, from);
    will_write(s, to);

    Coll_step *last = last_step(s);
    if (last && last->action == STEP_COPY && !s->next_needs && to.area != from.area &&
        continues(last->data, to) && continues(last->left, from)) {
        last->data.bytes = last->left.bytes += from.bytes;
        return;
    }
    Coll_action action = from.bytes == COLL_WHOLE ? STEP_COPY_WHOLE : STEP_COPY;
    append(s, (Coll_step){.action = action, .data = to, .left = from});
}

void sched_reduce(Sched *s, Span out, Span left, Span right)
{
    if (!out.bytes)
        return;
    will_read(s, left);
    will_read(s, right);
    will_write(s, out);
    append(s, (Coll_step){.action = s->merges ? STEP_MERGE : STEP_REDUCE,
                          .items = out.bytes / s->unit,
                          .data = out,
                          .left = left,
                          .right = right});
}

void sched_clear(Sched *s, Span span)
{
    will_write(s, span);
    append(s, (Coll_step){.action = STEP_CLEAR, .data = span});
}

void sched_step(Sched *s, Coll_step step)
{
    append(s, step);
}

void sched_end(Sched *s)
{
    settle(s, s->flying);
    append(s, (Coll_step){.action = STEP_END});
}

/* ---- Data */

Span sched_scratch(Sched *s, size_t bytes)
{
    Span span = sched_stream(s, COLL_SCRATCH, s->scratch_top, bytes);
    s->scratch_top += MPIU_ROUND_UP(bytes, MPIU_CACHE_LINE);
    s->schedule->scratch_bytes = MPIU_MAX(s->schedule->scratch_bytes,
                                          sched_stream(s, COLL_SCRATCH, s->scratch_top, 0).offset);
    return span;
}

Span sched_vector(const Sched *s, int side)
{
    return sched_stream(s, side, 0, s->problem->bytes);
}

static size_t block_bytes(const Sched *s, int index)
{
    const size_t *starts = s->problem->starts;
    return starts ? starts[index + 1] - starts[index] : s->problem->bytes;
}

Span sched_block(const Sched *s, int side, int index)
{
    const Coll_problem *problem = s->problem;
    size_t bytes = block_bytes(s, index);
    if (side == COLL_INPUT && problem->input_blocks)
        return (Span){COLL_FIRST_BLOCK + index, 0, bytes};
    if (side == COLL_OUTPUT && problem->output_blocks)
        return (Span){COLL_FIRST_BLOCK + problem->input_blocks + index, 0, bytes};
    return sched_stream(s, side, bytes == COLL_WHOLE ? 0 : coll_block_start(problem, index), bytes);
}

Span sched_own_block(const Sched *s, int side)
{
    if (s->problem->in_place)
        return sched_block(s, side == COLL_INPUT ? COLL_OUTPUT : COLL_INPUT, s->rank);
    return sched_stream(s, side, 0, block_bytes(s, s->rank));
}

Span sched_scattered_result(const Sched *s)
{
    return sched_stream(s, COLL_OUTPUT, 0, block_bytes(s, s->rank));
}

Span sched_blocks(const Sched *s, Span stream, int origin, int first, int end)
{
    size_t start = coll_block_start(s->problem, first);
    return span_part(stream, start - coll_block_start(s->problem, origin),
                     coll_block_start(s->problem, end) - start);
}

size_t sched_largest_block(const Sched *s)
{
    size_t largest = 0;
    for (int index = 0; index < s->size; index++)
        largest = MPIU_MAX(largest, block_bytes(s, index));
    return largest;
}

size_t sched_segment(const Sched *s, size_t wanted, size_t bytes)
{
    size_t units = MPIU_MAX(wanted, bytes / MOST_SEGMENTS) / s->unit;
    return MPIU_MAX(units, 1) * s->unit;
}

/* ---- Folds */

Fold fold_begin(Sched *s, Span out, int terms)
{
    Fold fold = {.out = out, .terms = terms, .scratch_top = s->scratch_top};
    fold.partial = sched_scratch(s, out.bytes);
    fold.incoming = sched_scratch(s, out.bytes);
    return fold;
}

Span fold_landing(const Fold *fold)
{
    return fold->added && span_is(fold->sum, fold->partial) ? fold->incoming : fold->partial;
}

static void mark_feeding(const Fold *fold, Coll_step *before, Span term)
{
    Span data = before->data;
    before->feeds_next = before->action == STEP_RECV && data.bytes == term.bytes &&
                         (span_is(data, fold->partial) || span_is(data, fold->incoming)) &&
                         (span_is(data, fold->sum) || span_is(data, term));
}

void fold_add(Sched *s, Fold *fold, Span term)
{
    if (fold->added++ == 0) {
        fold->sum = term;
        return;
    }
    bool last = fold->added == fold->terms;
    sched_reduce(s, last ? fold->out : fold->partial, fold->sum, term);
    if (fold->out.bytes > SHORT_MESSAGE && !s->failed && !s->merges)
        mark_feeding(fold, last_step(s) - 1, term);
    fold->sum = fold->partial;
    if (last)
        s->scratch_top = fold->scratch_top;
}

void fold_recv(Sched *s, Fold *fold, int peer)
{
    Span term = fold_landing(fold);
    sched_recv(s, peer, term);
    fold_add(s, fold, term);
}

/* ---- Schedules */

static size_t starts_bytes(const Coll_problem *problem)
{
    return problem->starts ? (problem->shape.size + (size_t)1) * sizeof *problem->starts : 0;
}

static bool is_short(const Coll_schedule *schedule)
{
    const Coll_problem *problem = &schedule->problem;
    for (size_t i = 0; i < schedule->step_count; i++)
        if (schedule->steps[i].action >= STEP_POST)
            return false;
    return !coll_is_counted && !MPIR_cvar.verbose && !problem->shape.remote_size &&
           schedule->scratch_bytes <= COLL_SHORT_SCRATCH;
}

Coll_schedule *coll_schedule_build(const Coll_problem *problem, const Coll_protocol *protocol,
                                   int radix)
{
    Coll_schedule *schedule = malloc(sizeof *schedule + starts_bytes(problem));
    if (!schedule)
        return NULL;
    *schedule = (Coll_schedule){.problem = *problem, .protocol = protocol, .refs = 1};
    schedule->problem.neighbors = NULL;
    unsigned root = problem->root == MPI_ROOT ? problem->shape.rank : problem->root;
    schedule->tag = (int)(root % (1 << COLL_TAG_KIND_SHIFT) | problem->kind << COLL_TAG_KIND_SHIFT);
    if (problem->starts)
        schedule->problem.starts = memcpy(schedule + 1, problem->starts, starts_bytes(problem));

    Sched s = {.problem = problem,
               .rank = problem->shape.rank,
               .size = problem->shape.size,
               .radix = radix,
               .input = problem->in_place ? COLL_OUTPUT : COLL_INPUT,
               .unit = MPIU_MAX(problem->unit, 1),
               .memory = {{{.area = COLL_SCRATCH}, {.area = COLL_INPUT}, {.area = COLL_OUTPUT}}},
               .schedule = schedule};
    protocol->build(&s);
    sched_end(&s);
    if (s.failed) {
        coll_schedule_destroy(schedule);
        return NULL;
    }
    schedule->is_short = is_short(schedule);
    return schedule;
}

size_t coll_schedule_footprint(const Coll_schedule *schedule)
{
    return sizeof *schedule + starts_bytes(&schedule->problem) +
           schedule->step_count * sizeof *schedule->steps +
           (schedule->twin ? coll_schedule_footprint(schedule->twin) : 0);
}

void coll_schedule_destroy(Coll_schedule *schedule)
{
    if (schedule->twin)
        coll_schedule_destroy(schedule->twin);
    free(schedule->steps);
    free(schedule);
}

/* builder.h - what algorithms write schedules with.
 *
 * An algorithm reads as if each step were done before the next. The builder lets transfers overlap
 * and works out where a step must wait: for its data, for its memory, or for room in the window.
 * Messages between two ranks match in order. The builder remembers a failure, so nobody checks.
 */
#pragma once

#include "coll/schedule.h"
#include "coll/team.h"
#include "model/machine.h"

enum {
    COLL_SEGMENT = 32 << 10,     /* a pipeline's step: it stays in the cache, and is sent eagerly */
    COLL_FAR_SEGMENT = 256 << 10 /* between nodes: worth a rendezvous, and then sent with no copy */
};

static inline size_t coll_segment(const Coll_problem *problem)
{
    return coll_nodes(problem) > 1 ? COLL_FAR_SEGMENT : COLL_SEGMENT;
}

/* Where an algorithm's three streams start. A nested one has parts of the call's. */
typedef struct {
    Span starts[COLL_FIRST_BLOCK];
} Sched_memory;

typedef struct Sched {
    const Coll_problem *problem;
    int rank, size; /* in this rank's own group, or team */
    int radix;      /* the selector's choice, if the protocol has one */
    int input;      /* COLL_INPUT, or COLL_OUTPUT in place */
    size_t unit;
    size_t scratch_top; /* setting it back frees what was taken since */
    bool failed;        /* memory has run out */

    bool merges;   /* reductions are a bitwise or, of scratch memory alone */
    Model_way way; /* the network that transfers between nodes emulate */

    /* The rest is the builder's own. */
    const Team *team;
    Sched_memory memory;
    Coll_schedule *schedule;
    size_t capacity;
    Coll_slots flying, writing, next_needs;
    size_t step_in_slot[COLL_WINDOW];
} Sched;

/* ---- Steps. Those without data are left out, except in a barrier. */

void sched_send(Sched *s, int peer, Span data);
void sched_recv(Sched *s, int peer, Span data);

/* sched_recv may wait at once for a short message. This waits only when it must. */
void sched_post(Sched *s, int peer, Span data);

/* From now on ranks are those of the team, which must last that long, or with NULL the problem's.
 */
void sched_among(Sched *s, const Team *team);

/* Zeroes scratch memory. */
void sched_clear(Sched *s, Span span);

/* The spans are the same, and nothing is done, or do not overlap. */
void sched_copy(Sched *s, Span to, Span from);

/* `out` may be either operand. */
void sched_reduce(Sched *s, Span out, Span left, Span right);

/* For twins: a step that touches nothing in flight, and the end of all transfers. */
void sched_step(Sched *s, Coll_step step);
void sched_end(Sched *s);

/* The peer that is `rank` to this rank's caller: in the remote group, if there is one. */
static inline int sched_other(const Sched *s, int rank)
{
    return s->problem->shape.remote_size ? s->size + rank : rank;
}

/* ---- Data. `side` is COLL_OUTPUT or s->input. */

static inline Span sched_stream(const Sched *s, int side, size_t offset, size_t bytes)
{
    return (Span){s->memory.starts[side].area, s->memory.starts[side].offset + offset, bytes};
}

Span sched_scratch(Sched *s, size_t bytes);

/* All of a buffer that has no blocks. */
Span sched_vector(const Sched *s, int side);

Span sched_block(const Sched *s, int side, int index);

/* This rank's one block on `side`. In place, it lies among the blocks of the other side. */
Span sched_own_block(const Sched *s, int side);

/* Blocks `first` to `end` - 1 of a stream that starts with block `origin`. */
Span sched_blocks(const Sched *s, Span stream, int origin, int first, int end);

/* The stream of all this group's blocks. */
static inline Span sched_all_blocks(const Sched *s, int side)
{
    return sched_stream(s, side, 0, coll_total_bytes(s->problem));
}

/* This rank's result of a reduce-scatter. In place, it overwrites the start of the input. */
Span sched_scattered_result(const Sched *s);

size_t sched_largest_block(const Sched *s);

/* A size in whole units to cut `bytes` at: about `wanted`, but more if the pieces would be many. */
size_t sched_segment(const Sched *s, size_t wanted, size_t bytes);

/* As much of [offset, offset + bytes) as the span has. */
static inline Span span_part(Span span, size_t offset, size_t bytes)
{
    offset = MPIU_MIN(offset, span.bytes);
    return (Span){span.area, span.offset + offset, MPIU_MIN(bytes, span.bytes - offset)};
}

/* ---- A reduction of several terms, from left to right. Only the last one writes `out`. */

typedef struct {
    Span out, sum;
    Span partial, incoming; /* scratch */
    size_t scratch_top;
    int terms, added;
} Fold;

Fold fold_begin(Sched *s, Span out, int terms);

/* Where the next term should be put, if it is not somewhere already. */
Span fold_landing(const Fold *fold);

void fold_add(Sched *s, Fold *fold, Span term);
void fold_recv(Sched *s, Fold *fold, int peer);

/* schedule.h - one rank's part in a collective, as a list of steps.
 *
 * Invariants:
 *  - Steps begin in order. A transfer then flies in a slot until a later step `needs` that slot.
 *  - A step needs every transfer that it could race with, and the last step needs them all.
 *  - No schedule deadlocks, even if no send is done before its receive has begun.
 *  - A schedule never changes, so any number of calls may run it at once.
 */
#pragma once

#include "coll/problem.h"

enum {
    COLL_WINDOW = 64, /* the most transfers in flight */
    COLL_SHORT_SCRATCH = 2048
};

/* A tag holds the root's low bits, the kind, the form and the low bits of the call's number. */
enum {
    COLL_TAG_KIND_SHIFT = 8,
    COLL_TAG_FORM_SHIFT = 13,
    COLL_TAG_NUMBER_SHIFT = 15,
    COLL_TAG_NUMBER_BITS = 31 - COLL_TAG_NUMBER_SHIFT
};

static_assert(COLL_KINDS <= 1 << (COLL_TAG_FORM_SHIFT - COLL_TAG_KIND_SHIFT), "kinds fit a tag");

typedef uint64_t Coll_slots; /* a bit for each */

/* A stretch of one area's stream. */
typedef struct {
    int area;
    size_t offset, bytes;
} Span;

static inline bool span_is(Span one, Span other)
{
    return one.area == other.area && one.offset == other.offset;
}

typedef enum {
    STEP_SEND,
    STEP_RECV,   /* the next step needs it, so a blocking call takes it with no request */
    STEP_REDUCE, /* data = left op right */
    STEP_COPY,   /* data = left */
    STEP_END,
    STEP_POST,       /* a receive that later steps overlap */
    STEP_SEND_WHOLE, /* these three find their size in the areas */
    STEP_POST_WHOLE,
    STEP_COPY_WHOLE,
    STEP_CLEAR, /* these two touch scratch memory only */
    STEP_MERGE, /* data = left | right */

    /* Only in twins, where a peer is a seat of the lockbox. */
    STEP_CLAIM, /* waits until `data`, this round's post, may be written */
    STEP_PUBLISH,
    STEP_AWAIT,   /* the peer's post */
    STEP_MEET,    /* awaits all posts */
    STEP_COLLECT, /* a copy from each other seat. The spans are seat 0's; `data` goes up by `items`
                   */
    STEP_FINISH,  /* the round */
    STEP_REPEAT,  /* if pieces are left: moves back by `data.offset` bytes, and by `items` steps */
    STEP_WIRE     /* messages follow, up to a STEP_END of their own */
} Coll_action;

/* A rank numbers its own group from 0, and the remote group after it. */
typedef struct {
    Coll_slots needs;
    uint8_t action; /* Coll_action */
    uint8_t slot;
    uint8_t way;     /* the Model_way that a transfer between nodes would like */
    bool feeds_next; /* what it receives is for the next step, a reduction, and no other */
    union {
        struct {
            int peer;
            int source; /* the sender, as the receiver numbers it */
        };
        size_t items; /* of a reduction */
    };
    Span data, left, right;
} Coll_step;

typedef struct Coll_schedule {
    Coll_problem problem; /* with its own copy of `starts`, and no neighbours */
    const struct Coll_protocol *protocol;
    Coll_step *steps;
    size_t step_count;
    size_t scratch_bytes;
    int slots; /* how many it uses */
    int tag;   /* its root and kind */
    int refs;
    bool is_short; /* within one group, with little scratch, no step from STEP_POST on, and
                      unreported */
    int refused;   /* these two as in Coll_choice */
    const char *reason;

    struct Coll_schedule *twin; /* the same through a lockbox, or NULL. This one owns it. */
    size_t rounds, first_shift; /* of a twin: where its first piece lies in the input and output */

    /* The cache's. */
    struct Coll_schedule *same_bucket, *prev, *next;
} Coll_schedule;

/* A schedule with one reference, or NULL if memory has run out. */
Coll_schedule *coll_schedule_build(const Coll_problem *problem,
                                   const struct Coll_protocol *protocol, int radix);

size_t coll_schedule_footprint(const Coll_schedule *schedule);
void coll_schedule_destroy(Coll_schedule *schedule);

MPIU_INLINE void coll_schedule_release(Coll_schedule *schedule)
{
    if (unlikely(--schedule->refs == 0))
        coll_schedule_destroy(schedule);
}

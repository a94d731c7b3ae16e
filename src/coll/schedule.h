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
    COLL_WINDOW = 64 /* the most transfers in flight */
};

typedef uint64_t Coll_slots; /* a bit for each */

/* A stretch of one area's stream. */
typedef struct {
    int area;
    size_t offset, bytes;
} Span;

typedef enum {
    STEP_SEND,
    STEP_RECV,       /* the next step needs it, so a blocking call takes it with no request */
    STEP_POST,       /* a receive that later steps overlap */
    STEP_COPY,       /* data = left */
    STEP_REDUCE,     /* data = left op right */
    STEP_SEND_WHOLE, /* these three find their size in the areas */
    STEP_POST_WHOLE,
    STEP_COPY_WHOLE,
    STEP_END
} Coll_action;

/* A rank numbers its own group from 0, and the remote group after it. */
typedef struct {
    Coll_slots needs;
    uint8_t action; /* Coll_action */
    uint8_t slot;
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
    int refs;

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

/* cache.h - the schedules of recent problems, for all communicators. Its memory is bounded. */
#pragma once

#include "coll/schedule.h"

#include <string.h>

enum {
    COLL_BUCKET_BITS = 10
};

MPIU_EXTERN Coll_schedule *coll_buckets[1 << COLL_BUCKET_BITS];

MPIU_INLINE Coll_schedule **coll_bucket(const Coll_problem *problem)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t where;
    memcpy(&where, &problem->shape, sizeof where);
    uint64_t hash = where + problem->bytes * 32 + problem->kind + ((uint64_t)problem->root << 44);
    if (problem->topology)
        hash += problem->topology * golden;
    if (problem->starts)
        for (int i = 1; i <= problem->shape.size; i++)
            hash = hash * 33 + problem->starts[i];
    return &coll_buckets[hash * golden >> (64 - COLL_BUCKET_BITS)];
}

/* A kind either always has `starts` or `topology`, or never, for one `in_place` and shape. */
MPIU_INLINE bool coll_same_problem(const Coll_problem *known, const Coll_problem *asked)
{
    return known->kind == asked->kind && known->bytes == asked->bytes &&
           known->root == asked->root && known->in_place == asked->in_place &&
           (!asked->unit || known->unit == asked->unit) &&
           !memcmp(&known->shape, &asked->shape, sizeof asked->shape) &&
           (!asked->topology || known->topology == asked->topology) &&
           (!asked->starts || (known->output_blocks == asked->output_blocks &&
                               !memcmp(known->starts, asked->starts,
                                       (asked->shape.size + (size_t)1) * sizeof *asked->starts)));
}

Coll_schedule *coll_cache_miss(const Coll_problem *problem);

/* A reference to the problem's schedule, or NULL if memory has run out. */
MPIU_INLINE Coll_schedule *coll_schedule_for(const Coll_problem *problem)
{
    for (Coll_schedule *known = *coll_bucket(problem); likely(known); known = known->same_bucket) {
        if (likely(coll_same_problem(&known->problem, problem))) {
            known->refs++;
            return known;
        }
    }
    Coll_problem stored = *problem; /* so that a hit need not keep the problem in memory */
    return coll_cache_miss(&stored);
}

void coll_cache_clear(void);

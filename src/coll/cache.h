/* cache.h - the schedules of recent problems, for all communicators. Its memory is bounded. */
#pragma once

#include "coll/schedule.h"

#include <string.h>

enum {
    COLL_BUCKET_BITS = 10
};

MPIU_EXTERN Coll_schedule *coll_buckets[1 << COLL_BUCKET_BITS];

MPIU_INLINE Coll_schedule **coll_bucket(const Coll_shape *shape, const Coll_problem *problem)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t where;
    memcpy(&where, shape, sizeof where);
    uint64_t hash = where + problem->bytes * 32 + problem->kind + ((uint64_t)problem->root << 44);
    if (problem->topology)
        hash += problem->topology * golden;
    if (problem->starts)
        for (int i = 1; i <= shape->size; i++)
            hash = hash * 33 + problem->starts[i];
    return &coll_buckets[hash * golden >> (64 - COLL_BUCKET_BITS)];
}

/* A kind either always has `starts` or `topology`, or never, for one `in_place` and shape. */
MPIU_INLINE bool coll_same_problem(const Coll_problem *known, const Coll_shape *shape,
                                   const Coll_problem *asked)
{
    return known->kind == asked->kind && known->bytes == asked->bytes &&
           known->root == asked->root && known->in_place == asked->in_place &&
           (!asked->unit || (known->unit == asked->unit && known->ordered == asked->ordered)) &&
           !memcmp(&known->shape, shape, sizeof *shape) &&
           (!asked->topology || known->topology == asked->topology) &&
           (!asked->starts || (known->output_blocks == asked->output_blocks &&
                               !memcmp(known->starts, asked->starts,
                                       (shape->size + (size_t)1) * sizeof *asked->starts)));
}

/* NULL if it is not cached. Takes no reference. `shape` stands in for the problem's own, which lets
 * the compiler keep the rest in registers. */
MPIU_INLINE Coll_schedule *coll_cache_find(const Coll_shape *shape, const Coll_problem *problem)
{
    Coll_schedule *known = *coll_bucket(shape, problem);
    while (likely(known) && unlikely(!coll_same_problem(&known->problem, shape, problem)))
        known = known->same_bucket;
    return known;
}

/* A reference to the problem's schedule, or NULL if memory has run out. */
Coll_schedule *coll_schedule_for(const Coll_problem *problem);

void coll_cache_clear(void);

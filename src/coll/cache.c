/* cache.c - builds what the cache lacks, and drops its oldest schedules to stay within bounds. */
#include "coll/cache.h"

#include "coll/lockbox/algorithms.h"

#include <utlist.h>

enum {
    MOST_BYTES = 4 << 20,
    MOST_SCHEDULES = 2 << COLL_BUCKET_BITS
};

Coll_schedule *coll_buckets[1 << COLL_BUCKET_BITS];

static Coll_schedule *by_age;
static size_t cached_bytes, cached_schedules;

static void drop_oldest(void)
{
    Coll_schedule *oldest = by_age;
    Coll_schedule **bucket = coll_bucket(&oldest->problem.shape, &oldest->problem);
    LL_DELETE2(*bucket, oldest, same_bucket);
    DL_DELETE(by_age, oldest);
    cached_bytes -= coll_schedule_footprint(oldest);
    cached_schedules--;
    coll_schedule_release(oldest);
}

static Coll_schedule *build(const Coll_problem *problem)
{
    Coll_choice choice = coll_select(problem), twin = lockbox_twin(problem, &choice);
    Coll_schedule *schedule = coll_schedule_build(problem, choice.protocol, choice.radix);
    if (!schedule)
        return NULL;
    schedule->refused = choice.refused;
    schedule->reason = choice.reason;
    if (twin.protocol &&
        !(schedule->twin = coll_schedule_build(problem, twin.protocol, twin.radix))) {
        coll_schedule_destroy(schedule);
        return NULL;
    }
    return schedule;
}

static MPIU_NOINLINE Coll_schedule *build_and_keep(const Coll_problem *problem)
{
    Coll_schedule *schedule = build(problem);
    /* Building a long schedule takes little time beside running it. */
    if (!schedule || coll_schedule_footprint(schedule) > MOST_BYTES / 2)
        return schedule;

    Coll_schedule **bucket = coll_bucket(&problem->shape, problem);
    LL_PREPEND2(*bucket, schedule, same_bucket);
    DL_APPEND(by_age, schedule);
    schedule->refs++;
    cached_bytes += coll_schedule_footprint(schedule);
    cached_schedules++;
    while (cached_bytes > MOST_BYTES || cached_schedules > MOST_SCHEDULES)
        drop_oldest();
    return schedule;
}

Coll_schedule *coll_schedule_for(const Coll_problem *problem)
{
    Coll_schedule *known = coll_cache_find(&problem->shape, problem);
    if (unlikely(!known))
        return build_and_keep(problem);
    known->refs++;
    return known;
}

void coll_cache_clear(void)
{
    while (by_age)
        drop_oldest();
}

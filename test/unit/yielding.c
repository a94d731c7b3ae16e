/* When waits stop yielding, on a model clock. */
#include "adi/yielding.h"
#include "run.h"

enum {
    SLICE = 3 * MPIU_MILLISECOND,
    QUICK = 5 * MPIU_MICROSECOND
};

static Yielding yielding;
static int64_t now = MPIU_SECOND, paused;

static void yield_for(int64_t time)
{
    if (now < yielding.resumes_at) {
        paused += yielding.resumes_at - now;
        now = yielding.resumes_at;
    }
    if (!yielding_is_trusted(&yielding))
        yielding_note(&yielding, now, now + time);
    now += time;
}

static void yield_quickly(int times)
{
    for (int i = 0; i < times; i++)
        yield_for(QUICK);
}

START_TEST(a_rare_slow_yield_changes_nothing)
{
    for (int i = 0; i < 20; i++) {
        yield_quickly(2 * SLICE / QUICK);
        yield_for(SLICE);
    }
    ck_assert_int_eq(paused, 0);
}
END_TEST

START_TEST(a_busy_neighbour_gets_few_slices)
{
    yield_quickly(100000);
    int slices = 0;
    for (int64_t end = now + 10LL * MPIU_SECOND; now < end; slices++) {
        yield_for(SLICE);
        yield_quickly(2);
    }
    ck_assert_int_lt(slices * (int64_t)SLICE, paused / 20);

    /* Once it has gone, so has the memory of it. */
    yield_quickly(2 * SLICE / QUICK);
    paused = 0;
    yield_for(SLICE);
    yield_quickly(1);
    ck_assert_int_eq(paused, 0);
}
END_TEST

START_TEST(a_stopped_job_soon_yields_again)
{
    yield_for(3600LL * MPIU_SECOND);
    yield_quickly(1);
    ck_assert_int_le(paused, LONGEST_YIELD_PAUSE);
}
END_TEST

START_TEST(ranks_resume_together)
{
    const int64_t beat = LONGEST_YIELD_PAUSE / 2;
    int changes = 0;
    int64_t last = 0;
    for (int64_t ended = now; ended < now + beat; ended += MPIU_MILLISECOND) {
        Yielding rank = yielding;
        rank.pause = LONGEST_YIELD_PAUSE;
        yielding_note(&rank, ended - SLICE, ended);
        ck_assert_int_gt(rank.resumes_at, ended);
        changes += last && rank.resumes_at != last;
        last = rank.resumes_at;
    }
    ck_assert_int_le(changes, 1);
}
END_TEST

START_TEST(a_crowds_own_turns_over_the_fabric_are_not_slow)
{
    yielding = yielding_among(4, true);
    for (int i = 0; i < 100; i++)
        yield_for(MPIU_MILLISECOND);
    ck_assert_int_eq(paused, 0);
}
END_TEST

int main(void)
{
    yielding = yielding_among(1, false);
    TCase *cases = tcase_create("yielding");
    tcase_add_test(cases, a_rare_slow_yield_changes_nothing);
    tcase_add_test(cases, a_busy_neighbour_gets_few_slices);
    tcase_add_test(cases, a_stopped_job_soon_yields_again);
    tcase_add_test(cases, ranks_resume_together);
    tcase_add_test(cases, a_crowds_own_turns_over_the_fabric_are_not_slow);
    return run_test_case(cases);
}

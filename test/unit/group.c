/* Groups far larger than a test can launch: regular ones take no table, and none is slow. */
#include "mpir/comm.h"
#include "pmi/pmi.h"
#include "run.h"

enum {
    JOB_SIZE = 1 << 20
};

static MPIR_Group *world, *evens;

static void set_up(void)
{
    MPIU_job = (MPIU_Job){.rank = 6, .size = JOB_SIZE};
    ck_assert_int_eq(MPIR_Group_of_peers(0, JOB_SIZE, NULL, &world), MPI_SUCCESS);
    ck_assert_int_eq(MPIR_Group_range_incl(world, 1, (int[][3]){{0, JOB_SIZE - 1, 2}}, &evens),
                     MPI_SUCCESS);
}

static void expect_strided(MPIR_Group *group, int first, int stride, int size, int rank)
{
    ck_assert_ptr_null(group->peers.table);
    ck_assert_int_eq(group->peers.first, first);
    ck_assert_int_eq(group->peers.stride, stride);
    ck_assert_int_eq(group->size, size);
    ck_assert_int_eq(group->rank, rank);
    MPIR_Group_release(group);
}

START_TEST(strides_are_found)
{
    MPIR_Group *group;
    MPIR_Group_difference(world, evens, &group);
    expect_strided(group, 1, 2, JOB_SIZE / 2, MPI_UNDEFINED);
    MPIR_Group_excl(evens, 1, (int[]){0}, &group);
    expect_strided(group, 2, 2, JOB_SIZE / 2 - 1, 2);
    MPIR_Group_incl(evens, 3, (int[]){6, 3, 0}, &group);
    expect_strided(group, 12, -6, 3, 1);
}
END_TEST

START_TEST(tables_are_searched_and_left_behind)
{
    MPIR_Group *evens_first, *group;
    MPIR_Group_union(evens, world, &evens_first);
    ck_assert_ptr_nonnull(evens_first->peers.table);
    int result;
    MPIR_Group_compare(world, evens_first, &result);
    ck_assert_int_eq(result, MPI_SIMILAR);
    ck_assert_int_eq(MPIR_Group_rank_of(evens_first, 5), JOB_SIZE / 2 + 2);

    MPIR_Group_intersection(evens_first, evens, &group);
    expect_strided(group, 0, 2, JOB_SIZE / 2, 3);
    MPIR_Group_release(evens_first);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("groups");
    tcase_set_timeout(cases, 60);
    tcase_add_checked_fixture(cases, set_up, NULL);
    tcase_add_test(cases, strides_are_found);
    tcase_add_test(cases, tables_are_searched_and_left_behind);
    return run_test_case(cases);
}

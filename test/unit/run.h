/* run.h - the end of every unit test's main. */
#pragma once

#include <check.h>

static inline int run_test_case(TCase *cases)
{
    Suite *suite = suite_create("unit");
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}

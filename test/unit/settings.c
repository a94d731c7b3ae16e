#include "util/settings.h"

#include "run.h"

#include <stdlib.h>

static char complaint[256];

static void load(void)
{
    complaint[0] = '\0';
    FILE *stream = fmemopen(complaint, sizeof complaint, "w");
    MPIR_settings_load(stream);
    fclose(stream);
}

static const struct {
    const char *text;
    int64_t bytes;
} good_sizes[] = {{"0", 0},       {"1200", 1200},        {"8M", 8388608},         {"2kb", 2048},
                  {"3KiB", 3072}, {" 4g\r", 4294967296}, {"500000000", 500000000}};

static const char *const bad_sizes[] = {
    "", "K", "-1", "8X", "1.5M", "8 8", "2000G", "99999999999999999999", "9000000000000000000G"};

START_TEST(sizes_take_units)
{
    setenv("DCMF_EAGER", good_sizes[_i].text, 1);
    load();
    ck_assert_int_eq(MPIR_cvar.eager_limit, good_sizes[_i].bytes);
    ck_assert_str_eq(complaint, "");
}
END_TEST

START_TEST(a_bad_value_is_named_and_keeps_the_default)
{
    load();
    int64_t initial = MPIR_cvar.eager_limit;
    setenv("DCMF_RZV", bad_sizes[_i], 1);
    load();
    ck_assert_int_eq(MPIR_cvar.eager_limit, initial);
    ck_assert_ptr_eq(strstr(complaint, "Invalid DCMF_RZV option\n"), complaint);
}
END_TEST

START_TEST(the_first_name_wins)
{
    setenv("DCMF_RVZ", "3", 1);
    load();
    ck_assert_int_eq(MPIR_cvar.eager_limit, 3);
    setenv("DCMF_RZV", "2", 1);
    setenv("DCMF_EAGER", "1", 1);
    load();
    ck_assert_int_eq(MPIR_cvar.eager_limit, 1);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("settings");
    tcase_add_loop_test(cases, sizes_take_units, 0, MPIU_LENGTH(good_sizes));
    tcase_add_loop_test(cases, a_bad_value_is_named_and_keeps_the_default, 0,
                        MPIU_LENGTH(bad_sizes));
    tcase_add_test(cases, the_first_name_wins);
    return run_test_case(cases);
}

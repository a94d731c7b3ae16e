#include "util/settings.h"

#include "run.h"

#include <stdlib.h>

static char complaint[512];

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

#define IS(keyword) MPIR_PROTOCOL_##keyword

/* Each is read with no complaint. */
static const struct {
    const char *variable, *text;
    const int64_t *field;
    int64_t value;
} readings[] = {{"DCMF_ALLREDUCE", "RING", &MPIR_cvar.allreduce, IS(RING)},
                {"DCMF_ALLREDUCE", "ri", &MPIR_cvar.allreduce, IS(RING)},
                {"DCMF_ALLREDUCE", "Rx", &MPIR_cvar.allreduce, IS(RECT)},
                {"DCMF_ALLREDUCE", " pipelined\r", &MPIR_cvar.allreduce, IS(PIPE)},
                {"DCMF_ALLREDUCE", "NOTREE", &MPIR_cvar.allreduce, -IS(TREE)},
                {"DCMF_REDUCE", "c", &MPIR_cvar.reduce, IS(CCMI)},
                {"DCMF_BCAST", "RING", &MPIR_cvar.bcast, IS(RECT)},
                {"DCMF_BCAST", "B", &MPIR_cvar.bcast, IS(BINOM)},
                {"DCMF_BCAST", "T", &MPIR_cvar.bcast, IS(TREE)},
                {"DCMF_ALLGATHER", "allr", &MPIR_cvar.allgather, IS(ALLREDUCE)},
                {"DCMF_ALLGATHER", "B", &MPIR_cvar.allgather, IS(BCAST)},
                {"DCMF_ALLGATHERV", "ALLT", &MPIR_cvar.allgatherv, IS(ALLTOALL)},
                {"DCMF_ALLTOALLW", "T", &MPIR_cvar.alltoallw, IS(TORUS)},
                {"DCMF_ALLTOALLW", "T", &MPIR_cvar.alltoallv, IS(AUTO)},
                {"DCMF_BCAST", "ARECT", &MPIR_cvar.bcast, IS(RECT)},
                {"DCMF_BCAST", "sb", &MPIR_cvar.bcast, IS(BINOM)},
                {"DCMF_BCAST", "CD", &MPIR_cvar.bcast, IS(TREE)},
                {"DCMF_BCAST", "DPUT", &MPIR_cvar.bcast, IS(AUTO)},
                {"DCMF_ALLREDUCE", "ARING", &MPIR_cvar.allreduce, IS(RING)},
                {"DCMF_ALLREDUCE", "NOAR", &MPIR_cvar.allreduce, -IS(RECT)},
                {"DCMF_REDUCE", "A", &MPIR_cvar.reduce, IS(ALLREDUCE)},
                {"DCMF_ALLGATHERV", "async", &MPIR_cvar.allgatherv, IS(BCAST)},
                {"DCMF_BARRIER", "R", &MPIR_cvar.barrier, IS(RECT)},
                {"DCMF_BARRIER", "M", &MPIR_cvar.barrier, IS(MPICH)},
                {"DCMF_BARRIER", "nogi", &MPIR_cvar.barrier, -IS(GI)},
                {"DCMF_LOCALBARRIER", "l", &MPIR_cvar.local_barrier, IS(LOCKBOX)},
                {"DCMF_SCATTERV", "A", &MPIR_cvar.scatterv, IS(ALLTOALL)},
                {"DCMF_SCATTERV", "auto", &MPIR_cvar.scatterv, IS(AUTO)},
                {"DCMF_COLLECTIVE", "0", &MPIR_cvar.collectives, IS(MPICH)},
                {"DCMF_COLLECTIVES", "no", &MPIR_cvar.collectives, IS(MPICH)},
                {"DCMF_COLLECTIVES", "not", &MPIR_cvar.collectives, -IS(TREE)},
                {"DCMF_ALLTOALLW_PREMALLOC", "never", &MPIR_cvar.alltoall_premalloc, 0},
                {"DCMF_REDUCE_REUSE_STORAGE", "0", &MPIR_cvar.reduce_reuse, 0},
                {"DCMF_TORUS", "8 X 4", &MPIR_cvar.torus, 8 + (4L << 21) + (1L << 42)},
                {"DCMF_RECFIFO", "any", &MPIR_cvar.torus, 0},
                {"DCMF_STAR_VERBOSE", "1", &MPIR_cvar.verbose, 0}};

START_TEST(blue_genes_rules_hold)
{
    setenv(readings[_i].variable, readings[_i].text, 1);
    load();
    ck_assert_int_eq(*readings[_i].field, readings[_i].value);
    ck_assert_str_eq(complaint, "");
}
END_TEST

static const struct {
    const char *variable, *text, *complaint;
} mistakes[] = {{"DCMF_REDUCE", "PIPE",
                 "option\n  Valid values: AUTO Mpich RIng Rect Binom Tree Ccmi Allreduce."},
                {"DCMF_BCAST", "", "Invalid DCMF_BCAST option\n"},
                {"DCMF_BCAST", "NO", "Invalid"},
                {"DCMF_BCAST", "NOMPICH", "Invalid"},
                {"DCMF_ALLGATHER", "ALL", "Invalid"},
                {"DCMF_NUMCOLORS", "4", "Valid values: 0 to 3"},
                {"DCMF_COLLECTIVES", "2", "Invalid"},
                {"DCMF_ALLTOALL_PREMALLOC", "maybe", "Valid values: N or Y"},
                {"DCMF_TORUS", "2x0x2", "Invalid"},
                {"DCMF_TORUS", "2x2x", "Invalid"},
                {"DCMF_TORUS", "2x2x2x2", "Invalid"},
                {"DCMF_TORUS", "4294967298x1x1", "Invalid"},
                {"DCMF_ALL_REDUCE", "M",
                 "DCMF_ALL_REDUCE is not a setting, and is ignored. Did you mean DCMF_ALLREDUCE?"},
                {"DCMF_NUMCOLOURS", "1", "mean DCMF_NUMCOLORS?"},
                {"DCMF_MAPPING", "XYZT", "mean BG_MAPPING?"},
                {"dcmf_bcast", "M", "mean DCMF_BCAST?"}};

START_TEST(a_mistake_is_explained_and_changes_nothing)
{
    load();
    MPIR_Settings before = MPIR_cvar;
    setenv(mistakes[_i].variable, mistakes[_i].text, 1);
    load();
    ck_assert_mem_eq(&before, &MPIR_cvar, sizeof before);
    ck_assert_msg(strstr(complaint, mistakes[_i].complaint), "%s", complaint);
}
END_TEST

START_TEST(a_choice_removes_rivals_or_one_backend)
{
    for (MPIR_Protocol protocol = IS(MPICH); protocol < MPIR_PROTOCOLS; protocol++) {
        bool is_tree = protocol == IS(TREE) || protocol == IS(CCMI) || protocol == IS(PIPE);
        ck_assert(MPIR_cvar_allows(IS(AUTO), protocol));
        ck_assert(MPIR_cvar_allows(IS(RING), protocol) == (protocol == IS(RING)));
        ck_assert(MPIR_cvar_allows(-IS(GI), protocol) == (protocol != IS(GI)));
        ck_assert(MPIR_cvar_allows(-IS(TREE), protocol) == !is_tree);
    }
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("settings");
    tcase_add_loop_test(cases, sizes_take_units, 0, MPIU_LENGTH(good_sizes));
    tcase_add_loop_test(cases, a_bad_value_is_named_and_keeps_the_default, 0,
                        MPIU_LENGTH(bad_sizes));
    tcase_add_test(cases, the_first_name_wins);
    tcase_add_loop_test(cases, blue_genes_rules_hold, 0, MPIU_LENGTH(readings));
    tcase_add_loop_test(cases, a_mistake_is_explained_and_changes_nothing, 0,
                        MPIU_LENGTH(mistakes));
    tcase_add_test(cases, a_choice_removes_rivals_or_one_backend);
    return run_test_case(cases);
}

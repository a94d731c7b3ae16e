/* Shapes, orders and map files. */
#include "util/torus.h"

#include "run.h"
#include "util/error.h"

#include <stdlib.h>
#include <sys/mman.h>

static MPIU_Torus torus;

static void create(MPIU_Torus_plan plan)
{
    MPIU_torus_destroy(&torus);
    ck_assert_int_eq(MPIU_torus_create(&plan, &torus), MPI_SUCCESS);
}

/* A word for each rank: its node, then x, y, z and t. */
static const char *picture(void)
{
    static char text[256];
    char *end = text;
    for (const MPIU_Site *s = torus.sites; s < torus.sites + torus.ranks; s++)
        end += sprintf(end, " %d:%d%d%d%d", s->node, s->at[0], s->at[1], s->at[2], s->at[3]);
    return text + 1;
}

static int alternating(int rank)
{
    return rank % 2 ? 0 : 5;
}

START_TEST(the_default_shape_is_the_most_cubic)
{
    for (int nodes = 1; nodes <= 300; nodes++) {
        create((MPIU_Torus_plan){.ranks = nodes, .ranks_per_node = 1});
        const int *e = torus.extent;
        ck_assert(e[0] * e[1] * e[2] == nodes && e[0] >= e[1] && e[1] >= e[2]);
        for (int x = 1; x <= nodes; x++)
            for (int y = 1; x * y <= nodes; y++)
                if (nodes % (x * y) == 0)
                    ck_assert_int_le(e[0] + e[1] + e[2], x + y + nodes / x / y);
    }
    create((MPIU_Torus_plan){.ranks = 65536, .ranks_per_node = 4});
    ck_assert_mem_eq(torus.extent, ((int[]){32, 32, 16, 4}), sizeof torus.extent);
}
END_TEST

static const char *const orders[] = {"TXYZ", "TXZY", "TYXZ", "TYZX", "TZXY", "TZYX",
                                     "XYZT", "XZYT", "YXZT", "YZXT", "ZXYT", "ZYXT"};

START_TEST(an_order_counts_like_an_odometer)
{
    create((MPIU_Torus_plan){120, NULL, 5, {2, 3, 4}, orders[_i], NULL});
    ck_assert_int_eq(MPIU_torus_index(&torus), MPI_SUCCESS);
    int at[4] = {0}, extent[4] = {2, 3, 4, 5};
    for (int rank = 0; rank < 120; rank++) {
        ck_assert_mem_eq(torus.sites[rank].at, at, sizeof at);
        ck_assert_int_eq(MPIU_torus_rank_at(&torus, at), rank);
        for (const char *letter = orders[_i]; *letter; letter++) {
            int axis = *letter == 'T' ? 3 : *letter - 'X';
            at[axis] = (at[axis] + 1) % extent[axis];
            if (at[axis])
                break;
        }
    }
    ck_assert_int_eq(MPIU_torus_rank_at(&torus, (int[]){2, 0, 0, 0}), -1);
}
END_TEST

START_TEST(a_node_never_spans_hosts)
{
    create((MPIU_Torus_plan){.ranks = 4, .host_of = alternating});
    ck_assert_str_eq(picture(), "0:0000 1:1000 0:0001 1:1001");
    create((MPIU_Torus_plan){.ranks = 3, .mapping = " xyzt\r"});
    ck_assert_str_eq(picture(), "0:0000 0:0001 0:0002");
    create((MPIU_Torus_plan){.ranks = 6, .host_of = alternating, .ranks_per_node = 2});
    ck_assert_str_eq(picture(), "0:0000 1:1000 0:0001 1:1001 2:0100 3:1100");
    create((MPIU_Torus_plan){6, alternating, 2, .mapping = "YXZT"});
    ck_assert_str_eq(picture(), "0:0000 1:0100 2:1000 3:1100 0:0001 1:0101");
}
END_TEST

START_TEST(a_torus_may_be_too_large_but_not_too_small)
{
    char complaint[256] = "";
    FILE *stream = fmemopen(complaint, sizeof complaint, "w");
    create((MPIU_Torus_plan){3, NULL, 1, {2, 8, 1}, .complaints = stream});
    ck_assert_str_eq(picture(), "0:0000 1:1000 2:0100");
    ck_assert_int_eq(ftell(stream), 0);
    create((MPIU_Torus_plan){3, NULL, 1, {1, 2, 1}, .complaints = stream});
    ck_assert_str_eq(picture(), "0:0000 1:1000 2:2000");
    fclose(stream);
    ck_assert_ptr_eq(strstr(complaint, "Invalid DCMF_TORUS option\n"), complaint);
}
END_TEST

/* ---- Map files */

static const char *file_of(const char *text)
{
    static char path[32];
    int file = memfd_create("map", 0);
    ck_assert_int_eq(dprintf(file, "%s", text), strlen(text));
    sprintf(path, "/proc/self/fd/%d", file);
    return path;
}

static const char *const one_map[] = {
    "1 0 2 1\n0 0 0 0\n1 0 2 0\n",
    "1 0 2 1\r\n0 0 0 0\r\n1 0 2 0",
    "\xef\xbb\xbf# by hand\n\n  1\t0\t2\t1  # first\n0 0 0 0\n\n+1 00 2 0\n",
    "1.000e+00 0.0 2 1\n0 0 0 0\n1 0 2 0\n",
    "x,y,z,t\n1,0,2,1\n,,,\n0,0,0,0\n1,0,2,0,\n",
    "\"T\";\"X\";\"Y\";\"Z\"\n1;1;0;2\n0;0;0;0\n0;1;0;2\n",
    "1 0 2 1\n0 0 0 0\n1 0 2 0\n9 9 9 9\n"};

START_TEST(a_map_file_is_read_however_it_was_saved)
{
    create((MPIU_Torus_plan){.ranks = 3, .ranks_per_node = 2, .mapping = file_of(one_map[_i])});
    ck_assert_str_eq(picture(), "0:1021 1:0000 0:1020");
    ck_assert_mem_eq(torus.extent, ((int[]){2, 1, 3, 2}), sizeof torus.extent);
    create((MPIU_Torus_plan){3, alternating, 0, {4, 4, 4}, file_of(one_map[_i]), NULL});
    ck_assert_str_eq(picture(), "0:1021 1:0000 0:1020");
    ck_assert_mem_eq(torus.extent, ((int[]){4, 4, 4, 2}), sizeof torus.extent);
}
END_TEST

static const struct {
    const char *text, *message;
    MPIU_Torus_plan plan;
} faults[] = {
    {"0 0 0 0\n", "places 1 ranks, but the job has 2", {0}},
    {"0 0 0 0\n\n0 0 1\n", "line 3: expected the 4 fields x y z t but found 3", {0}},
    {"0 0 0 0 0 0\n", "line 1: expected the 4 fields x y z t but found 6", {0}},
    {"0,,0,0,0\n", "line 1: field 2 is empty", {0}},
    {"0 0 1.5 0\n", "line 1: z is \"1.5\"", {0}},
    {"#REF!,0,0,0\n", "line 1: #REF! is a spreadsheet", {0}},
    {"0 0 0 nan\n", "line 1: t is \"nan\"", {0}},
    {"0 -1 0 0\n", "line 1: y is \"-1\"", {0}},
    {"99999999999999999999 0 0 0\n", "line 1: x is \"9999", {0}},
    {"0 0 0 1\n#\n0 0 0 1\n", "line 3: rank 1 has the same place as rank 0 on line 1", {0}},
    {"0 2 0 0\n", "line 1: y is 2, but DCMF_TORUS allows only 0 to 1", {.extent = {3, 2, 1}}},
    {"0 0 0 2\n", "line 1: t is 2, but DCMF_RANKS_PER_NODE", {.ranks_per_node = 2}},
    {"0 0 0 0\n1 0 0 0\n", "line 2: rank 1 is not in the node of rank 0", {0}},
    {"0 0 0 0\n0 0 0 1\n", "line 2: rank 1 is in the node of rank 0", {.host_of = alternating}},
    {NULL, "neither an order", {.mapping = "XTYZ"}},
    {NULL, "neither an order", {.mapping = "TXXZ"}},
    {NULL, "cannot read /: Is a directory", {.mapping = "/"}},
    {NULL, "line 1: not plain text", {.mapping = "/dev/zero"}}};

START_TEST(a_bad_map_is_refused_with_line_and_cause)
{
    MPIU_Torus_plan plan = faults[_i].plan;
    plan.ranks = 2;
    if (faults[_i].text)
        plan.mapping = file_of(faults[_i].text);
    char message[MPI_MAX_ERROR_STRING];
    ck_assert(MPIR_error_message(MPIU_torus_create(&plan, &torus), message));
    ck_assert_msg(strstr(message, faults[_i].message), "%s", message);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("torus");
    tcase_set_timeout(cases, 120);
    tcase_add_test(cases, the_default_shape_is_the_most_cubic);
    tcase_add_loop_test(cases, an_order_counts_like_an_odometer, 0, MPIU_LENGTH(orders));
    tcase_add_test(cases, a_node_never_spans_hosts);
    tcase_add_test(cases, a_torus_may_be_too_large_but_not_too_small);
    tcase_add_loop_test(cases, a_map_file_is_read_however_it_was_saved, 0, MPIU_LENGTH(one_map));
    tcase_add_loop_test(cases, a_bad_map_is_refused_with_line_and_cause, 0, MPIU_LENGTH(faults));
    return run_test_case(cases);
}

/* Every protocol, for every collective that it serves, gives what the standard defines. With
 * TEST_BIG=1 it tries every number of ranks, and takes minutes.
 */
#include "coll/cache.h"

#include "run.h"
#include "schedule_trial.h"

static bool is_big;

static void for_each_protocol(Coll_kind kind, void (*test)(Coll_kind, const Coll_protocol *))
{
    for (int backend = 0; backend < MPIR_PROTOCOLS; backend++) {
        const Coll_protocol *protocol = coll_backends[backend].protocols;
        for (; protocol && protocol->name; protocol++) {
            const char *keyword = MPIR_protocol_names[backend];
            ck_assert_int_eq(strncasecmp(protocol->name, keyword, strlen(keyword)), 0);
            if (protocol->kinds >> kind & 1)
                test(kind, protocol);
        }
    }
}

static void on_any_layout(Coll_kind kind, const Coll_protocol *protocol)
{
    const int radices[] = {2, 3, 0, COLL_MAX_RADIX};
    bool skips = protocol->inter || !is_big;
    int runs = 0;
    for (int size = 1; size <= MOST_RANKS; size += skips ? 1 + size / 8 : 1) {
        int turns = size < 10 ? 24 : is_big || size < 40 ? 4 : 1;
        for (int turn = 0; turn < turns; turn++) {
            draw_trial(kind, size, protocol->inter);
            int radix = radices[(size + turn) % 4];
            trial.protocol = protocol;
            trial.radix = radix ? radix : 4 + draw(12);
            MPIR_cvar.colors = draw(4);
            runs += passes();
        }
    }
    ck_assert_msg(runs > 10, "%s ran only %d times", protocol->name, runs);
}

START_TEST(every_protocol)
{
    for_each_protocol(_i, on_any_layout);
}
END_TEST

/* Collectives of blocks have a symbol for each pair of ranks, so they take TEST_BIG=1 and 6 GB. */
static void on_a_large_machine(Coll_kind kind, const Coll_protocol *protocol)
{
    if (protocol->inter)
        return;
    draw_trial(kind, 1, false);
    bool has_pairs = KIND_IS(GATHER, ALLTOALLW) || KIND_IS(REDUCE_SCATTER, REDUCE_SCATTER_BLOCK);
    if (has_pairs && !is_big)
        return;
    Coll_layout layout = coll_layout_box(16, 8, 8, 4);
    trial = (Trial){protocol, 2 + draw(3), kind, {layout.size}, .items = 1, .layout = &layout};
    trial.root = has_root() ? draw(layout.size) : 0;
    trial.ordered = KIND_IS(REDUCE, EXSCAN);
    trial.in_place = !strcmp(protocol->name, "mpich-swap");
    unit = 64;
    ck_assert_msg(passes() || !strcmp(protocol->name, "mpich-star"), "%s", protocol->name);
}

START_TEST(thousands_of_ranks)
{
    for_each_protocol(_i, on_a_large_machine);
}
END_TEST

/* ---- Lockboxes */

static void lockbox_trial(Coll_kind kind, int size, const Coll_layout *layout)
{
    draw_trial(kind, size, false);
    trial.layout = layout;
    trial.ordered = false;
    unit = (size_t)64 << (draw(2) ? 0 : size < 9 ? 7 : 3);
}

/* A twin gives the right result, with the brackets of its schedule. */
START_TEST(twins)
{
    int runs = 0;
    for (int size = 2; size <= 256 && lockbox_has_kind(_i); size += is_big ? 1 : 1 + size / 3) {
        Coll_layout node = coll_layout_box(1, 1, 1, size);
        for (int turn = 0; turn < (size < 12 ? 30 : 3); turn++) {
            lockbox_trial(_i, size, &node);
            if (size < 12 && draw(2))
                trial.items *= 9;
            ck_assert(passes());
            uint32_t brackets = trial.brackets;
            trial.by_twin = true;
            runs += passes();
            ck_assert_uint_eq(trial.brackets, brackets);
        }
    }
    ck_assert(runs > 30 || !lockbox_has_kind(_i));
}
END_TEST

START_TEST(the_global_interrupt_with_lockboxes)
{
    on_any_layout(COLL_BARRIER, &lockbox_gi);
    on_a_large_machine(COLL_BARRIER, &lockbox_gi);
}
END_TEST

/* ---- Rectangles */

static int sends_along[MPIU_AXES], longest_hop;

static void follow_message(int process, const Coll_step *step)
{
    if (!is_send(step))
        return;
    const Coll_layout *layout = trial.layout;
    Coll_point from = coll_point_of(layout, coll_node_of(layout, process));
    Coll_point to = coll_point_of(layout, coll_node_of(layout, step->peer));
    int axes = 0;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        int apart = abs(from.at[axis] - to.at[axis]);
        longest_hop = MPIU_MAX(longest_hop, MPIU_MIN(apart, layout->extent[axis] - apart));
        axes += apart > 0;
        sends_along[axis] += apart > 0;
    }
    holds(axes <= 1, "a message leaves the axes");
}

static void follow_messages(Coll_kind kind, const Coll_protocol *protocol)
{
    if (strncmp(protocol->name, "rect", 4) != 0 && strcmp(protocol->name, "ring") != 0)
        return;
    Coll_layout layout = coll_layout_box(5, 4, 3, 2);
    trial = (Trial){protocol, 2, kind, {layout.size}, .items = 6, .layout = &layout};
    trial.inspect = follow_message;
    unit = 64;
    for (MPIR_cvar.colors = 1; MPIR_cvar.colors <= 3; MPIR_cvar.colors++) {
        memset(sends_along, 0, sizeof sends_along);
        longest_hop = 0;
        ck_assert(passes());
        ck_assert_int_eq(longest_hop == 1, strcmp(protocol->name, "rect") != 0);

        /* Each colour ends on an axis of its own, where it reaches most nodes. */
        int busy_axes = 0;
        for (int axis = 0; axis < MPIU_AXES; axis++)
            busy_axes += sends_along[axis] > layout.nodes / 2;
        ck_assert_int_eq(busy_axes, kind == COLL_BCAST ? MPIR_cvar.colors : 1);
    }
}

START_TEST(rectangles_follow_the_axes)
{
    for_each_protocol(COLL_BCAST, follow_messages);
    for_each_protocol(COLL_REDUCE, follow_messages);
    for_each_protocol(COLL_ALLREDUCE, follow_messages);
}
END_TEST

/* ---- The default */

START_TEST(the_selectors_choice)
{
    for (int size = 1; size <= 40; size += 1 + size / 4) {
        for (int turn = 0; turn < 8; turn++) {
            draw_trial(_i, size, turn % 4 == 0 && _i < COLL_SCAN);
            ck_assert(passes());
        }
    }
    if (_i < COLL_NEIGHBOR_ALLGATHER) {
        draw_trial(_i, _i >= COLL_ALLGATHER && _i <= COLL_ALLTOALLW ? 150 : 700, false);
        trial.items = 1;
        unit = 64;
        ck_assert(passes());
    }
}
END_TEST

/* ---- The simulator finds what it is for */

static void swap_operands(Coll_step *step)
{
    Span left = step->left;
    step->left = step->action == STEP_REDUCE ? step->right : left;
    step->right = left;
}

static void never_wait(Coll_step *step)
{
    step->needs = 0;
    step->action = step->action == STEP_RECV ? STEP_POST : step->action;
}

static void send_to_first(Coll_step *step)
{
    if (step->action == STEP_SEND)
        step->peer = 0;
}

static const struct {
    void (*sabotage)(Coll_step *step);
    const char *fault;
} sabotages[] = {{swap_operands, "terms are out of order"},
                 {never_wait, "a race"},
                 {send_to_first, "a deadlock"}};

START_TEST(broken_schedules_are_caught)
{
    trial = (Trial){.kind = COLL_ALLREDUCE,
                    .sizes = {2},
                    .items = 1,
                    .ordered = true,
                    .sabotage = sabotages[_i].sabotage};
    unit = 64;
    run_trial();
    ck_assert_pstr_eq(fault, sabotages[_i].fault);
}
END_TEST

/* ---- Bounds */

START_TEST(crowded_ranks_take_one_turn_each)
{
    Coll_problem problem = {{3, 5, 0, true, 0}, .kind = COLL_ALLREDUCE, .bytes = 8, .unit = 8};
    ck_assert_int_eq(coll_select(&problem).radix, 5);
    problem.shape.size = 32;
    ck_assert_str_eq(coll_select(&problem).protocol->name, "mpich-star");
}
END_TEST

/* A scattered broadcast would put the vector on a node's link once for each of its ranks. */
START_TEST(large_machines_spare_their_links)
{
    Coll_layout layout = coll_layout_box(16, 8, 8, 64);
    Coll_problem problem = {{0, layout.size, 0, false, 0}, &layout, COLL_BCAST, .bytes = 1 << 20};
    ck_assert_str_ne(coll_select(&problem).protocol->name, "mpich-butterfly");
    problem.kind = COLL_ALLTOALL;
    problem.bytes = 1024;
    ck_assert_str_eq(coll_select(&problem).protocol->name, "torus");
    problem.kind = COLL_ALLTOALLV;
    problem.bytes = COLL_WHOLE;
    ck_assert_str_eq(coll_select(&problem).protocol->name, "torus");
}
END_TEST

START_TEST(scratch_does_not_grow_with_the_data)
{
    const int sizes[] = {2, 7, 256};
    const Coll_kind kinds[] = {COLL_BCAST,     COLL_GATHER,   COLL_SCATTER,
                               COLL_ALLGATHER, COLL_ALLTOALL, COLL_REDUCE,
                               COLL_ALLREDUCE, COLL_SCAN,     COLL_REDUCE_SCATTER_BLOCK};
    for (size_t i = 0; i < MPIU_LENGTH(kinds); i++) {
        Coll_problem problem = {{1, sizes[_i], 0, false, 0}, .kind = kinds[i], .unit = 8};
        problem.bytes = ((size_t)256 << 20) / sizes[_i] / 8 * 8;
        problem.in_place = kinds[i] >= COLL_ALLGATHER;
        Coll_schedule *schedule = coll_schedule_for(&problem);
        ck_assert_uint_le(schedule->scratch_bytes, 4 << 20);
        coll_schedule_release(schedule);
    }
    coll_cache_clear();
}
END_TEST

START_TEST(the_cache_reuses_and_forgets)
{
    Coll_problem problem = {{0, 4, 0, false, 0}, .kind = COLL_BCAST, .bytes = 1};
    Coll_schedule *first = coll_schedule_for(&problem), *again = coll_schedule_for(&problem);
    ck_assert_ptr_eq(first, again);
    coll_schedule_release(again);
    for (problem.bytes = 2; problem.bytes < 5000; problem.bytes++) {
        Coll_schedule *other = coll_schedule_for(&problem);
        ck_assert(other->problem.bytes == problem.bytes);
        coll_schedule_release(other);
    }
    ck_assert_int_eq(first->refs, 1);
    coll_schedule_release(first);
    coll_cache_clear();
}
END_TEST

int main(void)
{
    const char *big = getenv("TEST_BIG");
    is_big = big && !strcmp(big, "1");
    MPIR_settings_load(NULL);
    TCase *cases = tcase_create("schedules");
    tcase_set_timeout(cases, is_big ? 3600 : 120);
    tcase_add_loop_test(cases, every_protocol, 0, COLL_NEIGHBOR_ALLTOALL + 1);
    tcase_add_loop_test(cases, thousands_of_ranks, 0, COLL_EXSCAN + 1);
    tcase_add_loop_test(cases, twins, 0, COLL_ALLREDUCE + 1);
    tcase_add_test(cases, the_global_interrupt_with_lockboxes);
    tcase_add_test(cases, rectangles_follow_the_axes);
    tcase_add_loop_test(cases, the_selectors_choice, 0, COLL_KINDS);
    tcase_add_loop_test(cases, broken_schedules_are_caught, 0, MPIU_LENGTH(sabotages));
    tcase_add_test(cases, crowded_ranks_take_one_turn_each);
    tcase_add_test(cases, large_machines_spare_their_links);
    tcase_add_loop_test(cases, scratch_does_not_grow_with_the_data, 0, 3);
    tcase_add_test(cases, the_cache_reuses_and_forgets);
    return run_test_case(cases);
}

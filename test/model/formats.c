/* The frozen machine file of each format keeps its meaning. */
#include "../unit/run.h"
#include "model/machine.h"

#include <stdlib.h>

#define ASSERT_NEAR(actual, expected) ck_assert_double_eq_tol(actual, expected, 1e-12 * (expected))

static Model_machine machine;

static void read_format_1(void)
{
    char fault[MODEL_FAULT_BYTES] = "", path[FILENAME_MAX];
    snprintf(path, sizeof path, "%s/test/model/format-1.machine", getenv("SRCDIR"));
    ck_assert_msg(model_machine_read(path, &machine, fault), "%s", fault);
}

static Model_message cost(Model_way way, double bytes, Model_call call)
{
    return model_message(&machine, way, 3, bytes, call);
}

START_TEST(between_nodes)
{
    ASSERT_NEAR(cost(MODEL_NETWORK, 0, MODEL_SEND).send, 1e-6);
    ASSERT_NEAR(cost(MODEL_NETWORK, 1024, MODEL_SEND).send, 3.024e-6);
    ASSERT_NEAR(cost(MODEL_NETWORK, 1025, MODEL_SEND).send, 3.5125e-6);
    ASSERT_NEAR(model_message_time(cost(MODEL_NETWORK, 984, MODEL_ISEND)),
                4e-6 + 2 * 13e-6 + 2e-6 + 5e-6);
    ASSERT_NEAR(model_message_time(cost(MODEL_NETWORK, 2484, MODEL_SEND)), 3 * 13e-6 + 10e-6);
    ck_assert(cost(MODEL_NETWORK, 99, MODEL_SEND).is_async);
    ck_assert(!cost(MODEL_NETWORK, 100, MODEL_SEND).is_async);
    ck_assert(cost(MODEL_NETWORK, 1999, MODEL_SEND).is_detached);
    ck_assert(!cost(MODEL_NETWORK, 2000, MODEL_SEND).is_detached);
    ck_assert(machine.interface_bandwidth == 2e9);
    ck_assert(machine.ways[MODEL_NETWORK].duplex_bandwidth == 3e9);
}
END_TEST

START_TEST(other_ways)
{
    ASSERT_NEAR(model_message_time(cost(MODEL_NODE, 304, MODEL_SEND)),
                6e-7 + 1.5 * 9e-7 + 1e-7 + 8e-7);
    ASSERT_NEAR(cost(MODEL_NODE, 304, MODEL_ISEND).send, 7e-7);
    ck_assert(machine.ways[MODEL_NODE].duplex_bandwidth == 5e9 && machine.memory_bandwidth == 6e9);
    ASSERT_NEAR(model_message_time(cost(MODEL_TREE, 784, MODEL_ISEND)), 2e-6 + 1e-6);
    ASSERT_NEAR(model_message_time(cost(MODEL_GI, 0, MODEL_ISEND)), 3e-6);
}
END_TEST

START_TEST(shape_and_calls)
{
    const int *extent = machine.torus.extent;
    ck_assert(machine.torus.is_wired && extent[0] == 8 && extent[1] == 4 && extent[2] == 2);
    ck_assert_int_eq(machine.ranks_per_node, 4);
    ck_assert(machine.iprobe == 1e-4 && machine.test == 2e-4 && !machine.polls_grow);
    ck_assert(machine.wtime == 3e-4 && machine.cpu_threshold == 4e-4);
    ck_assert(machine.compute_scale == 2.5);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("format 1");
    tcase_add_checked_fixture(tests, read_format_1, NULL);
    tcase_add_test(tests, between_nodes);
    tcase_add_test(tests, other_ways);
    tcase_add_test(tests, shape_and_calls);
    return run_test_case(tests);
}

/* The calibrator's fit finds a machine again from the times that it would show. */
#include "../unit/run.h"
#include "calibrate/calibrate.h"

#include <math.h>

enum {
    EAGER_LIMIT = 1 << 16
};

static double send_time(double bytes)
{
    return bytes <= 1024 ? 1e-6 + 1e-9 * bytes : 4e-6 + 2e-10 * bytes;
}

static double recv_time(double bytes)
{
    return 5e-7 + 1e-10 * bytes;
}

/* With a duplex link, and with one that both directions share. */
START_TEST(finds_the_machine_again)
{
    static Survey survey = {.way = MODEL_NETWORK, .sizes = 22, .eager_sizes = 13};
    for (int i = 0; i < survey.sizes; i++) {
        double bytes = survey.bytes[i] = 8 << i;
        double transfer = (bytes + MODEL_ENVELOPE_BYTES) / 1e9;
        double fixed = 10e-6 + (bytes < EAGER_LIMIT ? send_time(bytes) + recv_time(bytes) : 0);
        survey.times[TIME_ONE_WAY][i] = fixed + transfer;
        survey.times[TIME_EXCHANGE][i] = fixed + (1 + _i) * transfer;
        survey.times[TIME_SEND][i] = send_time(bytes);
        survey.times[TIME_RECV][i] = recv_time(bytes);
    }
    static Model_machine machine = {
        .async_below = EAGER_LIMIT, .detached_below = EAGER_LIMIT, .interface_bandwidth = INFINITY};
    Model_costs *costs = &machine.ways[MODEL_NETWORK];
    survey_fit(&survey, costs);

    ck_assert_double_eq_tol(costs->latency, 10e-6, 0.1e-6);
    ck_assert_double_eq_tol(costs->bandwidth, 1e9, 0.03e9);
    ck_assert_int_eq(costs->duplex_bandwidth < 1.05e9, _i);
    ck_assert_int_eq(costs->send.count, 2);
    ck_assert_int_eq(costs->recv.count, 1);
    for (int i = 0; i < survey.sizes; i++)
        for (Time_kind kind = TIME_ONE_WAY; kind <= TIME_EXCHANGE; kind++)
            ck_assert_double_eq_tol(survey_predict(&machine, MODEL_NETWORK, kind, survey.bytes[i]),
                                    survey.times[kind][i], 0.04 * survey.times[kind][i]);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("fit");
    tcase_add_loop_test(tests, finds_the_machine_again, 0, 2);
    return run_test_case(tests);
}

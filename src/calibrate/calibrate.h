/* calibrate.h - what the parts of mpicalibrate share. */
#pragma once

#include "model/machine.h"

enum {
    MOST_SIZES = 48
};

typedef enum {
    TIME_ONE_WAY,  /* half of a round trip */
    TIME_EXCHANGE, /* both ranks send at once */
    TIME_SEND,     /* in MPI_Send */
    TIME_RECV,     /* in MPI_Recv, of a message that was sent long before */
    TIMES
} Time_kind;

/* The measurements between rank 0 and one partner, in seconds. */
typedef struct {
    Model_way way;
    int partner; /* 0 if there is none on this way */
    int sizes, eager_sizes;
    double bytes[MOST_SIZES];
    double times[TIMES][MOST_SIZES];
} Survey;

/* Collective, and takes about that long. Only rank 0 gets the times. */
void survey_measure(Survey *survey, double eager_limit, double seconds);

/* Sets the costs of polls and of the clock. */
void measure_calls(Model_machine *machine);

void survey_fit(const Survey *survey, Model_costs *costs);

/* What the model makes of TIME_ONE_WAY or TIME_EXCHANGE. */
double survey_predict(const Model_machine *machine, Model_way way, Time_kind kind, double bytes);

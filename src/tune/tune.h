/* tune.h - what the parts of mpitune share: a call to be costed, and the two ways of costing it. */
#pragma once

#include "coll/table.h"

/* A call of all ranks of a job, as rank 0 poses it. */
typedef struct {
    Coll_problem problem;
    const MPIU_Torus *torus;
} Tune_call;

/* One way to serve it. */
typedef struct {
    MPIR_Protocol backend; /* AUTO if this is the default */
    Coll_choice choice;
    double seconds; /* infinite if it is too large to cost */
} Tune_offer;

/* Ends the program. */
[[noreturn]] MPIU_PRINTF(1) void tune_fail(const char *format, ...);

/* Likewise, if there is an error. */
void tune_check(int error);

/* Zeroed, or it ends the program. */
void *tune_allocate(size_t count, size_t size);

/* From a moment when all ranks begin until the last has ended. */
double tune_predict(const Model_machine *machine, const Tune_call *call, const Tune_offer *offer);

/* Collective. The same on all ranks: the mean of calls in a row, with the root moving on. */
double tune_measure(const Tune_call *call, const Tune_offer *offer);

/* What a busy communicator runs for the offer. */
Coll_choice tune_what_runs(const Tune_call *call, const Tune_offer *offer);

static inline bool tune_has_blocks(Coll_kind kind)
{
    return (kind >= COLL_GATHER && kind <= COLL_ALLTOALL) || kind == COLL_REDUCE_SCATTER_BLOCK;
}

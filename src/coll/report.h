/* report.h - what DCMF_VERBOSE and DCMF_STATISTICS say of the collectives. */
#pragma once

#include "coll/selector.h"
#include "util/clock.h"

/* With DCMF_VERBOSE, prints a choice that is new, if this is the communicator's rank 0. */
void coll_report_choice(const Coll_problem *problem, const Coll_choice *choice);

/* Counts a call that has just ended. Only with DCMF_STATISTICS, which also keeps calls off the
 * shortcuts that do not count them. `began` is from MPIU_now. */
MPIU_COLD void coll_count_call(const Coll_problem *problem, const Coll_protocol *protocol,
                               size_t bytes, int64_t began);

/* Prints the statistics, and forgets everything. */
void coll_report_finish(void);

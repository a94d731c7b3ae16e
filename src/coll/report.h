/* report.h - what DCMF_VERBOSE and DCMF_STATISTICS say of the collectives. */
#pragma once

#include "coll/selector.h"
#include "util/clock.h"

/* With DCMF_VERBOSE, prints a choice that is new, if this is the communicator's rank 0. */
MPIU_COLD void coll_report_run(const Coll_schedule *schedule);

/* True with DCMF_STATISTICS or a watcher. Keeps calls off the shortcuts that do not count them. */
MPIU_EXTERN bool coll_is_counted;

/* In nanoseconds, which are virtual in a simulation. Never 0. */
MPIU_COLD int64_t coll_report_time(void);

/* As a run begins. Gives the time if it is counted, and else 0. */
MPIU_INLINE int64_t coll_report_start(const Coll_schedule *schedule)
{
    if (likely(!(coll_is_counted | MPIR_cvar.verbose)))
        return 0;
    coll_report_run(schedule);
    return coll_is_counted ? coll_report_time() : 0;
}

extern const char *const coll_kind_names[COLL_KINDS];

typedef struct Coll_watcher {
    /* Runs under the lock, in the middle of a call. */
    void (*see)(Coll_kind kind, const char *protocol, size_t bytes, int64_t nanoseconds);
    struct Coll_watcher *next;
} Coll_watcher;

/* Shows the watcher every later call, for as long as the process lives. Once is enough. */
void coll_watch(Coll_watcher *watcher);

/* Counts a call that has just ended, if `coll_is_counted`. `began` is from coll_report_time, or 0
 * for a call that began before the counting did. */
MPIU_COLD void coll_count_call(const Coll_problem *problem, const Coll_protocol *protocol,
                               size_t bytes, int64_t began);

void coll_report_begin(void);

/* Prints the statistics, and forgets everything. */
void coll_report_finish(void);

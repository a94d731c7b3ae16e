/* watch.c - passes each call on to the checks, the profile and the simulator. */
#include "adi/sim/simulation.h"
#include "mpir/diagnose.h"
#include "mpir/runtime.h"
#include "mpir/watch/internal.h"

#include <stdarg.h>

bool MPIR_watching;

static bool has_tools(void)
{
    return MPIR_cvar.check || is_profiling();
}

void watch_fail(const char *format, ...)
{
    char finding[2 * MPI_MAX_ERROR_STRING];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Meridian MPI: rank %d: --check: %s\n", MPIU_job.rank, finding);
    MPIR_Abort(NULL, 1);
}

/* Watching must not change what a simulation predicts. */
static void stop_stopwatch(bool stops)
{
    if (MPID_simulated)
        MPID_simulated_excuse(stops);
}

static void start_watching(void)
{
    MPIR_watching = true;
    MPID_lock_end_bias();
}

void MPIR_watch_init(void)
{
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    if (!has_tools()) {
        MPID_simulation_offer_visits(start_watching);
        return;
    }
    stop_stopwatch(true);
    if (is_profiling()) {
        page_open();
        profile_start();
    }
    start_watching();
    stop_stopwatch(false);
}

void MPIR_watch_finish(void)
{
    MPID_simulation_offer_visits(NULL);
    if (!MPIR_watching)
        return;
    MPIR_watching = false;
    MPID_simulated_visit(true);
    stop_stopwatch(true);
    if (MPIR_cvar.check)
        notes_finish();
    if (is_profiling())
        page_write();
}

void MPIR_watch_begin(MPIR_Watched *call)
{
    MPIR_diagnose_name_call(call->name);
    MPID_simulated_visit(true);
    if (!has_tools())
        return;
    stop_stopwatch(true);
    if (call->status && *call->status == MPI_STATUS_IGNORE)
        *call->status = &call->spare_status;
    if (is_profiling())
        profile_begin(call);
    operation_begin(call);
    if (MPIR_cvar.check && call->is_collective)
        agreement_check(call);
    stop_stopwatch(false);
}

static void end_for_tools(MPIR_Watched *call, int code, void *made)
{
    stop_stopwatch(true);
    operation_end(call, code);
    if (MPIR_cvar.check) {
        if (!code && made)
            leaks_add(call->new_request ? &(*call->new_request)->object : made, call->name);
        notes_settle();
    }
    if (is_profiling())
        profile_end(call);
    stop_stopwatch(false);
}

void MPIR_watch_end(MPIR_Watched *call, int code, void *made)
{
    if (!MPIR_watching) /* the call was MPI_Finalize */
        return;
    if (has_tools())
        end_for_tools(call, code, made);
    MPIR_diagnose_name_call(NULL);
    MPID_simulated_visit(false);
}

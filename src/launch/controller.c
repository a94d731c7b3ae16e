#include "launch/controller.h"

#include "launch/input.h"
#include "launch/loop.h"
#include "launch/output.h"
#include "launch/proxy.h"
#include "launch/signals.h"
#include "launch/store.h"
#include "pmi/mapping.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* From a failure to SIGTERM. Often all ranks are failing, and only one says why. */
    LAST_WORDS_MS = 100,
    /* From the last rank's exit to SIGTERM. A `gzip` behind a rank needs time to finish. */
    LEFTOVERS_MS = 2000,
    /* From SIGTERM, or the user's signal, to SIGKILL. */
    CLEANUP_MS = 2000,
    /* From the user's signal to leaving, even if nobody reads our output. */
    PATIENCE_MS = CLEANUP_MS + 500
};

static const Job *job;
static int ranks_ended, ranks_in_barrier;

/* The first rank to end without failing the job. No barrier can complete without it. */
static struct {
    int rank;
    Phase phase;
} departed = {.rank = -1};

static struct {
    bool ending; /* the ranks are being stopped, so their deaths are no news */
    bool signalled_ranks, processes_gone, out_of_patience;
    int status;
    int interrupt; /* the first signal that asked mpiexec to end */
    char message[512];
} outcome;

static void kill_ranks(void)
{
    proxy_signal(SIGKILL);
}

static void ask_ranks_to_end(int signal)
{
    static Timer cleanup = {.expired = kill_ranks};
    if (outcome.signalled_ranks)
        return;
    outcome.signalled_ranks = true;
    proxy_signal(signal);
    proxy_signal(SIGCONT);
    timer_start(&cleanup, CLEANUP_MS);
}

static MPIU_PRINTF(1) void explain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*outcome.message)
        vsnprintf(outcome.message, sizeof outcome.message, format, arguments);
    va_end(arguments);
}

static void terminate_ranks(void)
{
    ask_ranks_to_end(SIGTERM);
}

static void terminate_leftovers(void);
static Timer leftovers = {.expired = terminate_leftovers};

static void terminate_leftovers(void)
{
    if (outcome.ending || outcome.processes_gone)
        return;
    if (!output_is_written()) { /* they may only be waiting for our reader */
        timer_start(&leftovers, LEFTOVERS_MS);
        return;
    }
    explain("ended the processes that the ranks left running");
    terminate_ranks();
}

static void record_status(int status)
{
    if (!outcome.status)
        outcome.status = status;
}

static void end_job(int status)
{
    static Timer termination = {.expired = terminate_ranks};
    if (outcome.ending)
        return;
    outcome.ending = true;
    record_status(status);
    timer_start(&termination, LAST_WORDS_MS);
}

static void blame(int rank, const char *what)
{
    if (!outcome.ending)
        explain("rank %d (%.200s) %s", rank, job->programs[job_appnum(job, rank)].argv[0], what);
}

static void on_failed(int rank, int status, const char *what)
{
    blame(rank, what);
    end_job(status);
}

static void check_barrier(void)
{
    if (ranks_in_barrier == job->size) {
        ranks_in_barrier = 0;
        proxy_release_barrier();
    } else if (ranks_in_barrier && departed.rank >= 0) {
        on_failed(departed.rank, STATUS_FAILED,
                  departed.phase == PHASE_STARTED
                      ? "exited without calling MPI_Init, while other ranks wait for it there"
                      : "has finalized and exited, while other ranks wait for it to start again");
    }
}

static void on_entered_barrier(void)
{
    ranks_in_barrier++;
    check_barrier();
}

static void on_ended(int rank, int wait_status, Phase phase)
{
    if (++ranks_ended == job->size)
        timer_start(&leftovers, LEFTOVERS_MS);
    if (outcome.ending)
        return;

    char what[128];
    bool killed = WIFSIGNALED(wait_status);
    int status = killed ? STATUS_SIGNALLED + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    if (killed)
        snprintf(what, sizeof what, "was killed by signal %d (%s)%s", WTERMSIG(wait_status),
                 strsignal(WTERMSIG(wait_status)), WCOREDUMP(wait_status) ? ", core dumped" : "");
    else
        snprintf(what, sizeof what, "exited with status %d%s", status,
                 phase == PHASE_JOINED ? " without calling MPI_Finalize" : "");

    if (phase == PHASE_JOINED || (phase == PHASE_STARTED && status)) {
        on_failed(rank, status ? status : STATUS_FAILED, what);
        return;
    }

    /* Nobody needs this rank any more, so the others run on. */
    record_status(status);
    if (killed)
        blame(rank, what);
    if (departed.rank < 0) {
        departed.rank = rank;
        departed.phase = phase;
    }
    check_barrier();
}

static void on_get(int rank, const char *key)
{
    proxy_answer(rank, store_get(key));
}

static void on_finished(void)
{
    outcome.processes_gone = true;
}

static void lose_patience(void)
{
    outcome.out_of_patience = true;
}

/* Only the first counts: `timeout` and others signal both a process and its group. */
static void interrupt(int signal)
{
    static Timer patience = {.expired = lose_patience};
    if (outcome.interrupt)
        return;
    outcome.interrupt = signal;
    end_job(STATUS_SIGNALLED + signal);
    ask_ranks_to_end(signal);
    timer_start(&patience, PATIENCE_MS);
}

static void on_signal(int signal)
{
    switch (signal) {
    case SIGCHLD:
        proxy_reap();
        break;
    case SIGTSTP:
        proxy_signal(SIGTSTP);
        signals_suffer(SIGTSTP);
        proxy_signal(SIGCONT);
        break;
    case SIGUSR1:
    case SIGUSR2:
        proxy_signal(signal);
        break;
    default:
        interrupt(signal);
    }
}

/* A reader that left, such as `head`, ends the job in silence, as it ends any program. */
static void check_output(void)
{
    int error = output_error();
    if (error && error != EPIPE && !outcome.ending)
        explain("cannot write the job's output: %s", strerror(error));
    if (error)
        end_job(error == EPIPE ? STATUS_SIGNALLED + SIGPIPE : STATUS_FAILED);
}

static void run_until(bool (*done)(void))
{
    for (check_output(); !done() && !outcome.out_of_patience; check_output())
        loop_turn();
}

static bool processes_are_gone(void)
{
    return outcome.processes_gone;
}

static void start_proxy(bool merge_output)
{
    static const Uplink uplink = {.open_input = input_open,
                                  .output = output_add,
                                  .note = output_note,
                                  .put = store_put,
                                  .get = on_get,
                                  .entered_barrier = on_entered_barrier,
                                  .failed = on_failed,
                                  .ended = on_ended,
                                  .finished = on_finished};
    static Assignment assignment;
    assignment = (Assignment){.job = job,
                              .name = formatted("meridian-%d", getpid()),
                              .ranks = job->size,
                              .merge_output = merge_output};

    char mapping[32];
    snprintf(mapping, sizeof mapping, "(vector,(0,1,%d))", job->size);
    store_put(MPIU_MAPPING_KEY, mapping);
    proxy_start(&assignment, &uplink);
}

int controller_run(const Job *given_job)
{
    job = given_job;
    loop_start();
    signals_start(on_signal);
    start_proxy(output_start(job, proxy_pause_output));

    run_until(processes_are_gone);
    run_until(output_is_written);
    if (*outcome.message)
        output_note(outcome.message);
    run_until(output_is_written);

    /* A shell stops its loop or script only if the command really died of the signal. */
    int signal = outcome.interrupt;
    if (signal && signal != SIGQUIT && outcome.status == STATUS_SIGNALLED + signal)
        signals_suffer(signal);
    return outcome.status;
}

#include "launch/controller.h"

#include "launch/deadlock.h"
#include "launch/input.h"
#include "launch/loop.h"
#include "launch/output.h"
#include "launch/remote.h"
#include "launch/request.h"
#include "launch/signals.h"
#include "launch/tree.h"
#include "pmi/wire.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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
static const Orders *orders;
static int ranks_ended, ranks_in_barrier;

/* The first rank to end without failing the job. No barrier can complete without it. */
static struct {
    int rank;
    Phase phase;
} departed = {.rank = -1};

static struct {
    bool ending; /* the ranks are being stopped, so their deaths are no news */
    bool signalled_ranks, processes_gone, out_of_patience;
    bool wants_picture; /* of what the ranks were waiting for */
    int status;
    int interrupt; /* the first signal that asked mpiexec to end */
    char message[2048];
} outcome;

static void kill_ranks(void)
{
    orders->signal(SIGKILL);
}

static void ask_ranks_to_end(int signal)
{
    static Timer cleanup = {.expired = kill_ranks};
    if (outcome.signalled_ranks)
        return;
    outcome.signalled_ranks = true;
    orders->signal(signal);
    orders->signal(SIGCONT);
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

/* A job that follows a failed one can only give the plain status, and may be quicker to give it. */
static void on_offspring_failed(int status)
{
    if (outcome.status <= STATUS_FAILED)
        outcome.status = status;
}

static void end_job(int status)
{
    static Timer termination = {.expired = terminate_ranks};
    if (outcome.ending)
        return;
    outcome.ending = true;
    deadlock_stop();
    record_status(status);
    timer_start(&termination, LAST_WORDS_MS);
}

static void blame(int rank, const char *what)
{
    bool spread = !job_is_local(job);
    if (!outcome.ending)
        explain("rank %d (%.200s)%s%s %s", rank, job->programs[job_appnum(job, rank)].argv[0],
                spread ? " on " : "", spread ? job->hosts.items[job->host_of[rank]] : "", what);
}

static void on_host_failed(int status, const char *text)
{
    if (!outcome.ending)
        explain("%s", text);
    end_job(status);
}

static void end_deadlock(void)
{
    explain("deadlock: no rank can go on, so the job was ended");
    outcome.wants_picture = true;
    end_job(STATUS_FAILED);
}

static void end_with_picture(int status)
{
    if (outcome.ending)
        return;
    outcome.wants_picture = true;
    end_job(status);
    orders->describe();
}

static void run_out_of_time(void)
{
    if (outcome.ending || outcome.processes_gone)
        return;
    explain("the job was ended after %d s, as %s asks", job->time_limit, job->time_limit_name);
    end_with_picture(STATUS_TIMED_OUT);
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
        orders->release_barrier();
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
    end_with_picture(STATUS_SIGNALLED + signal);
    ask_ranks_to_end(signal);
    timer_start(&patience, PATIENCE_MS);
}

static void on_signal(int signal)
{
    switch (signal) {
    case SIGCHLD:
        orders->reap();
        break;
    case SIGTSTP:
        orders->signal(SIGTSTP);
        signals_suffer(SIGTSTP);
        orders->signal(SIGCONT);
        break;
    case SIGUSR1:
    case SIGUSR2:
        orders->signal(signal);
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

static void say_last_words(void)
{
    char *picture = outcome.wants_picture ? deadlock_picture() : NULL;
    if (picture && outcome.interrupt)
        explain("the job was ended by signal %d (%s)", outcome.interrupt,
                strsignal(outcome.interrupt));
    char *text = formatted("%s%s", outcome.message, picture ? picture : "");
    if (*text)
        output_note(text);
    free(text);
    free(picture);
}

int controller_run(Job *given_job)
{
    static const Uplink uplink = {.open_input = input_open,
                                  .output = output_add,
                                  .note = output_note,
                                  .entered_barrier = on_entered_barrier,
                                  .standstill = deadlock_take_record,
                                  .failed = on_failed,
                                  .host_failed = on_host_failed,
                                  .offspring_failed = on_offspring_failed,
                                  .ended = on_ended,
                                  .finished = on_finished};
    static Timer time_limit = {.expired = run_out_of_time};
    job = given_job;
    orders = job_is_local(job) ? &proxy_orders : &remote_orders;
    loop_start();
    signals_start(on_signal);
    request_watch();
    given_job->name = formatted(MPIU_WIRE_OUR_STORE "%d", getpid());
    given_job->merge_output = output_start(job, orders->pause_output);
    if (job->time_limit)
        timer_start(&time_limit, job->time_limit * 1000);
    deadlock_start(job, end_deadlock);
    orders->start(job, job->this_host, &uplink);

    run_until(processes_are_gone);
    run_until(output_is_written);
    request_answer(outcome.status, outcome.message);
    say_last_words();
    run_until(output_is_written);
    run_until(tree_is_gone);

    /* A shell stops its loop or script only if the command really died of the signal. */
    int signal = outcome.interrupt;
    if (signal && signal != SIGQUIT && outcome.status == STATUS_SIGNALLED + signal)
        signals_suffer(signal);
    return outcome.status;
}

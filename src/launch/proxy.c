#include "launch/proxy.h"

#include "launch/binding.h"
#include "launch/family.h"
#include "launch/loop.h"
#include "launch/offspring.h"
#include "launch/server.h"
#include "launch/spawn.h"
#include "launch/stillness.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Watch watch;
    int rank;
    Channel channel;
} Pipe;

typedef struct {
    Connection pmi;
    Pipe output[CHANNELS];
    bool awaits_offspring; /* it has ended, with this status */
    int wait_status;
} Rank;

static const Job *job;
static const Uplink *uplink;
static Rank *ranks;        /* this host's */
static int *local_rank_of; /* by rank in the job */
static int started, running;
static bool killing, finished;

static void close_pipe(Pipe *pipe)
{
    if (pipe->watch.fd < 0)
        return;
    watch_close(&pipe->watch);
    uplink->output(pipe->rank, pipe->channel, NULL, 0);
}

static ssize_t forward(Pipe *pipe)
{
    static char data[64 * 1024];
    ssize_t size = read(pipe->watch.fd, data, sizeof data);
    if (size > 0)
        uplink->output(pipe->rank, pipe->channel, data, size);
    else if (size == 0 || errno != EAGAIN)
        close_pipe(pipe);
    return size;
}

static void pipe_ready(Watch *watch)
{
    forward(MPIU_CONTAINER(watch, Pipe, watch));
}

/* Forwards what is there now, even if paused. A child of the rank may be adding to it. */
static void drain(Pipe *pipe)
{
    int left = 0;
    if (pipe->watch.fd >= 0)
        ioctl(pipe->watch.fd, FIONREAD, &left);
    for (ssize_t size; left > 0 && (size = forward(pipe)) > 0;)
        left -= (int)size;
}

static void report_binding(int rank)
{
    char *cpus = binding_describe(local_rank_of[rank]);
    char *line = formatted("rank %d is %s", rank, cpus);
    uplink->note(line);
    free(line);
    free(cpus);
}

static bool start_rank(int rank)
{
    int local_rank = local_rank_of[rank];
    Spawn_request request = {.rank = rank,
                             .local_rank = local_rank,
                             .appnum = job_appnum(job, rank),
                             .input_fd = rank == 0 ? uplink->open_input() : -1};
    Spawn_result ends;
    if (!spawn_rank(&request, &ends)) {
        char what[128];
        snprintf(what, sizeof what, "cannot be started: %s", strerror(errno));
        uplink->failed(rank, STATUS_FAILED, what);
        return false;
    }
    if (request.input_fd > STDIN_FILENO)
        close(request.input_fd);

    server_accept(&ranks[local_rank].pmi, ends.pmi, rank, request.appnum);
    stillness_watch(&ranks[local_rank].pmi, uplink);
    for (Channel channel = 0; channel < CHANNELS; channel++) {
        Pipe *pipe = &ranks[local_rank].output[channel];
        *pipe = (Pipe){{.fd = ends.output[channel], .ready = pipe_ready}, rank, channel};
        watch_for(&pipe->watch, EPOLLIN);
    }
    if (job->placement.report)
        report_binding(rank);
    return true;
}

static void finish_if_done(void)
{
    if (finished || running || family_is_alive())
        return;
    finished = true;
    family_end();
    for (int i = 0; i < started; i++) {
        for (Channel channel = 0; channel < CHANNELS; channel++) {
            drain(&ranks[i].output[channel]);
            close_pipe(&ranks[i].output[channel]);
        }
    }
    uplink->finished();
}

static void start(const Job *given_job, int host, const Uplink *given_uplink)
{
    job = given_job;
    uplink = given_uplink;
    int count = 0;
    local_rank_of = allocate(job->size, sizeof *local_rank_of);
    for (int rank = 0; rank < job->size; rank++)
        if (job->host_of[rank] == host)
            local_rank_of[rank] = count++;

    spawn_prepare(job, host, count);
    family_start(count);
    binding_plan(&job->placement, count);
    server_start(job, uplink);

    ranks = allocate(count, sizeof *ranks);
    for (int rank = 0; rank < job->size; rank++) {
        if (job->host_of[rank] != host)
            continue;
        if (!start_rank(rank))
            break;
        running = ++started;
    }
    finish_if_done();
}

static void release_barrier(void)
{
    for (int i = 0; i < started; i++)
        server_release(&ranks[i].pmi);
}

static void pause_output(int rank, Channel channel, bool paused)
{
    if (local_rank_of[rank] < started)
        watch_for(&ranks[local_rank_of[rank]].output[channel].watch, paused ? 0 : EPOLLIN);
}

static void send_signal(int signal)
{
    killing |= signal == SIGKILL;
    family_signal(signal);
    offspring_signal(signal);
}

static void report_end(Rank *rank)
{
    Phase phase = rank->pmi.phase;
    bool has_failed = phase == PHASE_JOINED || (phase == PHASE_STARTED && rank->wait_status);
    rank->awaits_offspring = !has_failed && offspring_is_running(rank->pmi.rank);
    if (rank->awaits_offspring)
        return;
    running--;
    uplink->ended(rank->pmi.rank, rank->wait_status, phase);
}

static void take_end_of_rank(Rank *rank, int status)
{
    for (Channel channel = 0; channel < CHANNELS; channel++)
        drain(&rank->output[channel]);
    server_close(&rank->pmi);
    rank->wait_status = status;
    report_end(rank);
}

static void take_end_of_other(pid_t child, int status)
{
    int parent = offspring_forget(child);
    if (parent < 0)
        return;
    if (status)
        uplink->offspring_failed(WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_FAILED);
    if (ranks[local_rank_of[parent]].awaits_offspring)
        report_end(&ranks[local_rank_of[parent]]);
}

static void reap(void)
{
    int local_rank, status;
    for (pid_t child; (child = family_reap(&local_rank, &status));) {
        if (local_rank == FAMILY_NO_RANK)
            take_end_of_other(child, status);
        else
            take_end_of_rank(&ranks[local_rank], status);
    }
    if (killing && !running)
        family_signal(SIGKILL);
    finish_if_done();
}

const Orders proxy_orders = {.start = start,
                             .release_barrier = release_barrier,
                             .pause_output = pause_output,
                             .describe = stillness_describe,
                             .signal = send_signal,
                             .reap = reap};

#include "launch/proxy.h"

#include "launch/binding.h"
#include "launch/family.h"
#include "launch/loop.h"
#include "launch/server.h"
#include "launch/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    Watch watch;
    int rank;
    Channel channel;
} Pipe;

typedef struct {
    Connection pmi;
    Pipe output[CHANNELS];
} Rank;

static const Assignment *assignment;
static const Uplink *uplink;
static Rank *ranks; /* from the host's first */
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
    char *cpus = binding_describe(rank - assignment->first_rank);
    char *line = formatted("rank %d is %s", rank, cpus);
    uplink->note(line);
    free(line);
    free(cpus);
}

static bool start_rank(int local_rank)
{
    int rank = assignment->first_rank + local_rank;
    Spawn_request request = {.rank = rank,
                             .local_rank = local_rank,
                             .appnum = job_appnum(assignment->job, rank),
                             .input_fd = rank == 0 ? uplink->open_input() : -1,
                             .merge_output = assignment->merge_output};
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
    for (Channel channel = 0; channel < CHANNELS; channel++) {
        Pipe *pipe = &ranks[local_rank].output[channel];
        *pipe = (Pipe){{.fd = ends.output[channel], .ready = pipe_ready}, rank, channel};
        watch_for(&pipe->watch, EPOLLIN);
    }
    if (assignment->job->placement.report)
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

void proxy_start(const Assignment *given_assignment, const Uplink *given_uplink)
{
    assignment = given_assignment;
    uplink = given_uplink;
    spawn_prepare(assignment->job, assignment->ranks, assignment->merge_output);
    family_start(assignment->ranks);
    binding_plan(&assignment->job->placement, assignment->ranks);
    server_start(assignment->name, assignment->job->size, uplink);

    ranks = allocate(assignment->ranks, sizeof *ranks);
    while (started < assignment->ranks && start_rank(started))
        running = ++started;
    finish_if_done();
}

void proxy_answer(int rank, const char *value)
{
    server_answer(&ranks[rank - assignment->first_rank].pmi, value);
}

void proxy_release_barrier(void)
{
    for (int i = 0; i < started; i++)
        server_release(&ranks[i].pmi);
}

void proxy_pause_output(int rank, Channel channel, bool paused)
{
    watch_for(&ranks[rank - assignment->first_rank].output[channel].watch, paused ? 0 : EPOLLIN);
}

void proxy_signal(int signal)
{
    killing |= signal == SIGKILL;
    family_signal(signal);
}

void proxy_reap(void)
{
    for (int local_rank, status; family_reap(&local_rank, &status); running--) {
        Rank *rank = &ranks[local_rank];
        for (Channel channel = 0; channel < CHANNELS; channel++)
            drain(&rank->output[channel]);
        server_close(&rank->pmi);
        uplink->ended(assignment->first_rank + local_rank, status, rank->pmi.phase);
    }
    if (killing && !running)
        family_signal(SIGKILL);
    finish_if_done();
}

#include "launch/agent.h"

#include "launch/description.h"
#include "launch/environment.h"
#include "launch/hostlist.h"
#include "launch/proxy.h"
#include "launch/signals.h"
#include "launch/sink.h"
#include "launch/starter.h"
#include "launch/store.h"
#include "launch/streams.h"
#include "launch/tree.h"
#include "pmi/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LAST_WORDS_MS = 1000
};

static Description description;
static const Job *job; /* NULL until it has come */
static int host = -1, host_count = 1;
static bool ranks_finished;

static Watch from_above;
static Bytes orders, news; /* frames */
static Sink to_above;

static bool is_relay(void)
{
    return host_count > 1;
}

static void flush(void)
{
    frames_wrap(&to_above.queue, host, &news);
    sink_flush(&to_above);
}

static void pass_up(const Frame *frame)
{
    static Timer end_of_turn = {.expired = flush};
    frame_write(&news, frame);
    if (!end_of_turn.running)
        timer_start(&end_of_turn, 0);
}

static void tell(Frame frame)
{
    frame.host = host;
    pass_up(&frame);
}

static void tell_text(Frame frame, const char *text)
{
    frame.data = text;
    frame.size = (int)strlen(text) + 1;
    tell(frame);
}

static void tell_failure(int status, const char *cause, int hosts_gone)
{
    char text[2048];
    snprintf(text, sizeof text, "on %s: %s", job->hosts.items[host], cause);
    tell_text((Frame){FRAME_HOST_FAILED, .number = status, .detail = hosts_gone}, text);
}

/* Exits with 0, since the failure has been told. */
static void die_aloud(int status, const char *cause)
{
    tell_failure(status, cause, host_count);
    struct pollfd link = {.fd = to_above.watch.fd, .events = POLLOUT};
    do
        flush();
    while (to_above.queue.size && poll(&link, 1, LAST_WORDS_MS) > 0);
    _exit(0);
}

/* If the host above has vanished, these are also what makes TCP give up on it. */
static void show_life(void)
{
    static Timer beat = {.expired = show_life};
    if (!to_above.queue.size)
        tell((Frame){.kind = FRAME_ALIVE});
    timer_start(&beat, tree_beat_ms(job));
}

static void on_note(const char *text)
{
    tell_text((Frame){.kind = FRAME_NOTE}, text);
}

static void on_put(const char *key, const char *value)
{
    char pair[MPIU_WIRE_KEY_MAX + MPIU_WIRE_VALUE_MAX];
    int length = snprintf(pair, sizeof pair, "%s%c%s", key, '\0', value);
    tell((Frame){FRAME_PUT, .size = length + 1, .data = pair});
}

static void on_entered_barrier(void)
{
    tell((Frame){.kind = FRAME_BARRIER});
}

static void on_standstill(int rank, const char *data, size_t size)
{
    tell((Frame){FRAME_STANDSTILL, .rank = rank, .size = (int)size, .data = data});
}

static void on_failed(int rank, int status, const char *what)
{
    tell_text((Frame){FRAME_RANK_FAILED, .rank = rank, .number = status}, what);
}

static void on_offspring_failed(int status)
{
    tell((Frame){FRAME_OFFSPRING_FAILED, .number = status});
}

static void on_ended(int rank, int wait_status, Phase phase)
{
    tell((Frame){FRAME_RANK_ENDED, .rank = rank, .number = wait_status, .detail = phase});
}

static void on_finished(void)
{
    ranks_finished = true;
    tell((Frame){.kind = FRAME_FINISHED});
}

static bool needs_directory(void)
{
    for (int i = 0; i < job->program_count; i++) {
        const char *directory = job->programs[i].directory;
        if (job_runs_on(job, i, host) && (!directory || *directory != '/'))
            return true;
    }
    return false;
}

static void start_ranks(void)
{
    static const Uplink uplink = {.open_input = streams_open_input,
                                  .output = streams_add_output,
                                  .note = on_note,
                                  .put = on_put,
                                  .entered_barrier = on_entered_barrier,
                                  .standstill = on_standstill,
                                  .failed = on_failed,
                                  .offspring_failed = on_offspring_failed,
                                  .ended = on_ended,
                                  .finished = on_finished};
    umask(description.umask);
    environment_adopt(&description.variables, job->launcher.kind == LAUNCHER_SLURM);
    streams_start(job, tell);
    proxy_orders.start(job, host, &uplink);
}

/* srun numbers its tasks in its own order. */
static int find_slurm_node(const Strings *hosts)
{
    const char *node = getenv("SLURMD_NODENAME");
    for (int i = 0; node && i < hosts->count; i++)
        if (strcmp(hosts->items[i], node) == 0)
            return i;
    for (int i = 0; i < hosts->count; i++)
        if (host_is_this_one(hosts->items[i]))
            return i;
    die(STATUS_FAILED, "the Slurm node '%s' is not among the job's hosts", node ? node : "");
}

static void take_job(const Frame *frame)
{
    static Bytes kept;
    bytes_append(&kept, frame->data, frame->size);
    if (!description_read(&description, kept.data, kept.size))
        die(STATUS_FAILED, "this host has another version of mpiexec");
    job = &description.job;
    if (host < 0)
        host = find_slurm_node(&job->hosts);
    if (host_count > job->hosts.count - host)
        die(STATUS_FAILED, "the job has no host %d", host);
    die_through(die_aloud);
    show_life();
    flush();

    if (chdir(description.directory) < 0 && !is_relay() && needs_directory())
        die(STATUS_FAILED, "cannot run in the directory '%s': %s; choose one with -wdir",
            description.directory, strerror(errno));
    if (is_relay())
        tree_start(job, host, host_count, host, pass_up);
    else
        start_ranks();
}

static void obey(const Frame *frame)
{
    switch (frame->kind) {
    case FRAME_KEY:
        store_put(frame->data, strchr(frame->data, '\0') + 1);
        break;
    case FRAME_RELEASE:
        proxy_orders.release_barrier();
        break;
    case FRAME_SIGNAL:
        proxy_orders.signal(frame->number);
        break;
    case FRAME_DESCRIBE:
        proxy_orders.describe();
        break;
    case FRAME_INPUT:
        streams_take_input(frame);
        break;
    case FRAME_OUTPUT_GRANT:
        streams_take_grant(frame);
        break;
    default:
        break;
    }
}

static void read_orders(Watch *watch)
{
    watch_read(watch, &orders);
    Frame frame;
    Read_result result;
    while ((result = frame_read(&orders, GOING_DOWN, job, &frame)) == READ_DONE) {
        if (!job)
            take_job(&frame);
        if (is_relay())
            tree_send(&frame);
        else if (frame.host == ALL_HOSTS || frame.host == host) /* srun gives all to everyone */
            obey(&frame);
    }
    if (result == READ_MALFORMED)
        die(STATUS_FAILED, "the proxy got something that is not a valid message. Does a login "
                           "script read its input?");
}

/* A scheduler signals the proxies, as the processes that it knows of. */
static void on_signal(int signal)
{
    char cause[64];
    snprintf(cause, sizeof cause, "the proxy got signal %d (%s)", signal, strsignal(signal));
    bool is_for_ranks = signal == SIGUSR1 || signal == SIGUSR2;
    if (signal == SIGCHLD) {
        if (job)
            is_relay() ? tree_reap() : proxy_orders.reap();
    } else if (is_for_ranks) {
        if (job && !is_relay())
            proxy_orders.signal(signal);
    } else if (signal != SIGTSTP) {
        if (!job)
            die(STATUS_SIGNALLED + signal, "%s", cause);
        tell_failure(STATUS_SIGNALLED + signal, cause, 0);
    }
}

int agent_run(char **arguments)
{
    if (*arguments && !(MPIU_wire_number(arguments[0], &host) && host >= 0 &&
                        MPIU_wire_number(arguments[1], &host_count) && host_count > 0))
        die(STATUS_USAGE, PROXY_OPTION " is for mpiexec's own use");
    loop_start();
    signals_start(on_signal);
    sink_open(&to_above, STDOUT_FILENO, NULL);
    /* A copy, since closing stdin would hand its number to another descriptor. */
    from_above.fd = must(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "copy stdin");
    from_above.ready = read_orders;
    watch_for(&from_above, EPOLLIN);

    while (from_above.fd >= 0 && !to_above.error)
        loop_turn();
    watch_close(&from_above);
    if (!job)
        return STATUS_FAILED;

    if (is_relay())
        tree_close();
    else
        proxy_orders.signal(SIGKILL);
    while (is_relay() ? !tree_is_gone() : !ranks_finished)
        loop_turn();
    return 0;
}

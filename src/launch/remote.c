#include "launch/remote.h"

#include "launch/description.h"
#include "launch/loop.h"
#include "launch/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int64_t owed; /* bytes received and not yet granted again */
    bool paused, ended;
} Stream;

typedef struct {
    int ranks, ranks_in_barrier, ranks_ended;
    bool finished;
} Host;

static const Job *job;
static const Uplink *uplink;
static Host *hosts;
static int hosts_finished;
static Stream (*streams)[CHANNELS]; /* by rank */
static Bytes new_keys;              /* as frames */

static struct {
    Watch watch;
    bool is_file; /* always ready, and epoll refuses it */
    int64_t granted;
} input;

static void forward_input(Watch *watch)
{
    static char data[FRAME_DATA_MAX];
    do {
        ssize_t size = read(watch->fd, data, MPIU_MIN((int64_t)sizeof data, input.granted));
        if (size < 0 && errno == EAGAIN)
            return;
        size = MPIU_MAX(size, 0);
        tree_send(&(Frame){FRAME_INPUT, job->host_of[0], .size = (int)size, .data = data});
        input.granted -= size;
        if (size == 0) {
            watch_for(watch, 0);
            watch->fd = -1;
        }
    } while (input.is_file && input.granted && watch->fd >= 0);
    if (!input.granted)
        watch_for(watch, 0);
}

static void grant_input(int bytes)
{
    input.granted += bytes;
    if (!input.granted || input.watch.fd < 0)
        return;
    if (input.is_file)
        forward_input(&input.watch);
    else
        watch_for(&input.watch, EPOLLIN);
}

static void grant_output(int rank, Channel channel)
{
    Stream *stream = &streams[rank][channel];
    if (stream->paused || stream->owed < STREAM_WINDOW / 2)
        return;
    int bytes = (int)MPIU_MIN(stream->owed, INT32_MAX);
    stream->owed -= bytes;
    tree_send(&(Frame){FRAME_OUTPUT_GRANT, job->host_of[rank], rank, bytes, .detail = channel});
}

static void take_output(int rank, Channel channel, const char *data, int size)
{
    Stream *stream = &streams[rank][channel];
    if (stream->ended)
        return;
    stream->ended = size == 0;
    stream->owed += size;
    uplink->output(rank, channel, data, size);
    grant_output(rank, channel);
}

static void finish_host(Host *host)
{
    if (host->finished)
        return;
    host->finished = true;
    if (++hosts_finished < job->hosts.count)
        return;
    for (int rank = 0; rank < job->size; rank++) /* a lost host may have left a line unfinished */
        for (Channel channel = 0; channel < CHANNELS; channel++)
            take_output(rank, channel, NULL, 0);
    tree_close();
    uplink->finished();
}

/* A host that has finished is no loss. */
static void fail_hosts(const Frame *frame)
{
    bool needed = false;
    for (int i = 0; i < frame_hosts(frame); i++)
        needed |= !hosts[frame->host + i].finished;
    if (needed)
        uplink->host_failed(MPIU_MAX(frame->number, STATUS_FAILED), frame->data);
    for (int i = 0; i < frame->detail; i++)
        finish_host(&hosts[frame->host + i]);
}

/* False if the host cannot be in a state to send it. */
static bool serve(Host *host, const Frame *frame)
{
    switch (frame->kind) {
    case FRAME_PUT:
        frame_write(&new_keys,
                    &(Frame){FRAME_KEY, ALL_HOSTS, .size = frame->size, .data = frame->data});
        return true;
    case FRAME_BARRIER:
        if (++host->ranks_in_barrier > host->ranks)
            return false;
        uplink->entered_barrier();
        return true;
    case FRAME_OUTPUT:
        take_output(frame->rank, frame->detail, frame->data, frame->size);
        return true;
    case FRAME_INPUT_GRANT:
        grant_input(frame->number);
        return frame->rank == 0;
    case FRAME_NOTE:
        uplink->note(frame->data);
        return true;
    case FRAME_STANDSTILL:
        uplink->standstill(frame->rank, frame->data, frame->size);
        return true;
    case FRAME_RANK_FAILED:
        uplink->failed(frame->rank, frame->number, frame->data);
        return true;
    case FRAME_OFFSPRING_FAILED:
        uplink->offspring_failed(frame->number);
        return true;
    case FRAME_RANK_ENDED:
        if (++host->ranks_ended > host->ranks)
            return false;
        uplink->ended(frame->rank, frame->number, frame->detail);
        return true;
    default: /* early only after a failure, and then the first explanation stands */
        return frame->kind == FRAME_FINISHED && host->ranks_ended == host->ranks;
    }
}

static void on_frame(const Frame *frame)
{
    Host *host = &hosts[frame->host];
    if (frame->kind == FRAME_HOST_FAILED) {
        fail_hosts(frame);
    } else if (!host->finished && !serve(host, frame)) {
        char *text =
            formatted("the proxy on %s lost count of its ranks", job->hosts.items[frame->host]);
        uplink->host_failed(STATUS_FAILED, text);
        free(text);
    }
    if (frame->kind == FRAME_FINISHED)
        finish_host(host);
}

static void describe_job(Bytes *bytes)
{
    char *directory = get_current_dir_name();
    must(directory ? 0 : -1, "find the working directory");
    Description description = {*job, directory, (int)umask(0), {.items = environ}};
    umask(description.umask);
    while (environ[description.variables.count])
        description.variables.count++;
    description_write(&description, bytes);
    free(directory);
    if (bytes->size > FRAME_JOB_MAX)
        die(STATUS_USAGE, "the job's arguments, variables and hosts take more than %d MiB",
            FRAME_JOB_MAX >> 20);
}

static void start(const Job *given_job, int this_host, const Uplink *given_uplink)
{
    job = given_job;
    uplink = given_uplink;
    streams = allocate(job->size, sizeof *streams);
    hosts = allocate(job->hosts.count, sizeof *hosts);
    for (int rank = 0; rank < job->size; rank++)
        hosts[job->host_of[rank]].ranks++;
    input.watch = (Watch){.fd = uplink->open_input(), .ready = forward_input};
    input.is_file = !loop_can_watch(input.watch.fd);

    Bytes description = {0};
    describe_job(&description);
    tree_start(job, 0, job->hosts.count, this_host, on_frame);
    tree_send(
        &(Frame){FRAME_JOB, ALL_HOSTS, .size = (int)description.size, .data = description.data});
    free(description.storage);
}

static void release_barrier(void)
{
    for (Frame key; frame_read(&new_keys, GOING_DOWN, job, &key) == READ_DONE;)
        tree_send(&key);
    tree_send(&(Frame){FRAME_RELEASE, .host = ALL_HOSTS});
    for (int i = 0; i < job->hosts.count; i++)
        hosts[i].ranks_in_barrier = 0;
}

static void pause_output(int rank, Channel channel, bool paused)
{
    streams[rank][channel].paused = paused;
    grant_output(rank, channel);
}

static void describe(void)
{
    tree_send(&(Frame){FRAME_DESCRIBE, .host = ALL_HOSTS});
}

static void send_signal(int signal)
{
    tree_send(&(Frame){FRAME_SIGNAL, ALL_HOSTS, .number = signal});
}

const Orders remote_orders = {.start = start,
                              .release_barrier = release_barrier,
                              .pause_output = pause_output,
                              .describe = describe,
                              .signal = send_signal,
                              .reap = tree_reap};

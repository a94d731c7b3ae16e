#include "launch/output.h"

#include "launch/sink.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROMPT_DELAY_MS = 25,   /* before an unfinished line is shown */
    FLOOR_TIME_MS = 1000,   /* that others then wait for its end */
    HELD_MAX = 64 * 1024,   /* per stream */
    QUEUED_MAX = 256 * 1024 /* per sink */
};

typedef struct Stream Stream;

typedef struct {
    Sink sink;
    const Stream *unfinished; /* whose line the output ends in, if not with a newline */
    const Stream *floor;      /* who alone may write */
    int64_t floor_since;
} Outlet;

struct Stream {
    Outlet *outlet;
    int rank;
    Channel channel;
    Bytes held;
    int64_t line_since; /* when the unfinished line at the end of `held` began */
    bool ended, paused;
};

static Outlet outlets[CHANNELS];
static Outlet *error_outlet; /* stdout's, if both go to the same place */
static Stream *streams;      /* by rank, then channel */
static int stream_count;
static Label label;
static void (*pause_rank)(int rank, Channel channel, bool paused);

static void sweep(void);
static Timer tick = {.expired = sweep};

static void end_line(Outlet *outlet)
{
    if (outlet->unfinished)
        bytes_append(&outlet->sink.queue, "\n", 1);
    outlet->unfinished = NULL;
}

static void queue_labelled(const Stream *stream, size_t size)
{
    char text[32];
    int length = label == LABEL_RANK
                     ? snprintf(text, sizeof text, "[%d] ", stream->rank)
                     : snprintf(text, sizeof text, "[1,%d]<%s>: ", stream->rank,
                                stream->channel == CHANNEL_OUT ? "stdout" : "stderr");
    Outlet *outlet = stream->outlet;
    bool continues = outlet->unfinished == stream;
    if (!continues)
        end_line(outlet);

    for (const char *line = stream->held.data, *end = line + size; line < end; continues = false) {
        const char *newline = memchr(line, '\n', end - line), *next = newline ? newline + 1 : end;
        if (!continues)
            bytes_append(&outlet->sink.queue, text, length);
        bytes_append(&outlet->sink.queue, line, next - line);
        line = next;
    }
}

static void release(Stream *stream, size_t size)
{
    Outlet *outlet = stream->outlet;
    if (label)
        queue_labelled(stream, size);
    else
        bytes_append(&outlet->sink.queue, stream->held.data, size);
    outlet->unfinished = stream->held.data[size - 1] == '\n' ? NULL : stream;
    bytes_consume(&stream->held, size);
}

static bool may_write(const Stream *stream)
{
    return stream->held.size && (!stream->outlet->floor || stream->outlet->floor == stream);
}

static void release_whole_lines(Stream *stream)
{
    const char *newline =
        may_write(stream) ? memrchr(stream->held.data, '\n', stream->held.size) : NULL;
    if (newline) {
        release(stream, newline + 1 - stream->held.data);
        stream->outlet->floor = NULL;
    }
}

static void release_unfinished_line(Stream *stream, int64_t now)
{
    Outlet *outlet = stream->outlet;
    /* The rest of a paused rank's line is probably in its pipe. */
    bool is_prompt = !stream->paused && now - stream->line_since >= PROMPT_DELAY_MS;
    bool is_due = is_prompt || stream->ended || stream->held.size >= HELD_MAX;
    if (may_write(stream) && (is_due || outlet->floor == stream)) {
        release(stream, stream->held.size);
        if (!outlet->floor)
            outlet->floor_since = now;
        outlet->floor = stream;
    }
    if (stream->ended && outlet->floor == stream)
        outlet->floor = NULL;
}

static bool is_backed_up(const Outlet *outlet)
{
    return outlet->sink.queue.size >= QUEUED_MAX;
}

static void throttle(Stream *stream, int64_t now)
{
    bool paused = is_backed_up(stream->outlet) || stream->held.size >= HELD_MAX;
    if (paused != stream->paused) {
        stream->paused = paused;
        stream->line_since = now;
        pause_rank(stream->rank, stream->channel, paused);
    }
    if (stream->held.size && !is_backed_up(stream->outlet) && !tick.running)
        timer_start(&tick, PROMPT_DELAY_MS);
}

/* Lets out whatever has become free to go. */
static void sweep(void)
{
    int64_t now = loop_now();
    for (Outlet *outlet = outlets; outlet <= error_outlet; outlet++) {
        if (outlet->floor && outlet->floor->paused) /* waits for the reader, not for the rank */
            outlet->floor_since = now;
        if (now - outlet->floor_since >= FLOOR_TIME_MS)
            outlet->floor = NULL;
    }

    for (int i = 0; i < stream_count; i++)
        release_whole_lines(&streams[i]);
    for (int i = 0; i < stream_count; i++)
        release_unfinished_line(&streams[i], now);
    for (Outlet *outlet = outlets; outlet <= error_outlet; outlet++)
        sink_flush(&outlet->sink);
    for (int i = 0; i < stream_count; i++)
        throttle(&streams[i], now);
}

void output_add(int rank, Channel channel, const char *data, size_t size)
{
    Stream *stream = &streams[rank * CHANNELS + channel];
    int64_t now = loop_now();
    stream->ended = size == 0;
    if (size) {
        if (!stream->held.size || memchr(data, '\n', size))
            stream->line_since = now;
        bytes_append(&stream->held, data, size);
    }

    /* Those who waited for the floor go before this rank's next unfinished line. */
    if (stream->outlet->floor == stream) {
        release_whole_lines(stream);
        if (stream->ended)
            release_unfinished_line(stream, now);
        sweep();
        return;
    }
    release_whole_lines(stream);
    release_unfinished_line(stream, now);
    if (!sink_is_waiting(&stream->outlet->sink))
        sink_flush(&stream->outlet->sink);
    throttle(stream, now);
}

void output_note(const char *text)
{
    static const char prefix[] = "mpiexec: ";
    Bytes *queue = &error_outlet->sink.queue;
    end_line(error_outlet);
    bytes_append(queue, prefix, strlen(prefix));
    bytes_append(queue, text, strlen(text));
    bytes_append(queue, "\n", 1);
    sweep();
}

bool output_is_written(void)
{
    return !outlets[CHANNEL_OUT].sink.queue.size && !error_outlet->sink.queue.size;
}

int output_error(void)
{
    int error = outlets[CHANNEL_OUT].sink.error;
    return error ? error : error_outlet->sink.error;
}

static bool is_same_file(int fd, int other_fd)
{
    struct stat file, other;
    return fstat(fd, &file) == 0 && fstat(other_fd, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

bool output_start(const Job *job, void (*pause)(int rank, Channel channel, bool paused))
{
    label = job->label;
    pause_rank = pause;
    sink_open(&outlets[CHANNEL_OUT].sink, STDOUT_FILENO, sweep);
    sink_open(&outlets[CHANNEL_ERR].sink, STDERR_FILENO, sweep);
    bool shared = is_same_file(STDOUT_FILENO, STDERR_FILENO);
    error_outlet = &outlets[shared ? CHANNEL_OUT : CHANNEL_ERR];

    stream_count = job->size * CHANNELS;
    streams = allocate(stream_count, sizeof *streams);
    for (int i = 0; i < stream_count; i++) {
        Channel channel = i % CHANNELS;
        streams[i] = (Stream){.outlet = channel == CHANNEL_OUT ? outlets : error_outlet,
                              .rank = i / CHANNELS,
                              .channel = channel};
    }
    return shared && label != LABEL_TAG;
}

#include "launch/streams.h"

#include "launch/proxy.h"
#include "launch/sink.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum {
    PROMPT_DELAY_MS = 25 /* before an unfinished line is sent */
};

typedef struct Output {
    int rank;
    Channel channel;
    int64_t ungranted;
    Bytes held;
    int64_t held_since;
    struct Output *prev, *next; /* in `waiting`, if prev is set */
} Output;

static void (*send_up)(Frame frame);
static Output (*outputs)[CHANNELS]; /* by rank */
static Output *waiting;             /* for the end of a line, oldest first */

static struct {
    Sink sink; /* rank 0's stdin */
    int ungranted;
    bool open, ended;
} input;

void streams_start(const Job *job, void (*send)(Frame frame))
{
    send_up = send;
    outputs = allocate(job->size, sizeof *outputs);
}

static void feed_rank(void)
{
    sink_flush(&input.sink);
    int taken = input.ungranted - (int)input.sink.queue.size;
    if (taken && !input.sink.error) {
        input.ungranted -= taken;
        send_up((Frame){FRAME_INPUT_GRANT, .number = taken});
    }
    if (input.ended && !input.sink.queue.size)
        watch_close(&input.sink.watch);
}

int streams_open_input(void)
{
    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "create a pipe");
    sink_open(&input.sink, ends[1], feed_rank);
    input.open = true;
    send_up((Frame){FRAME_INPUT_GRANT, .number = STREAM_WINDOW});
    return ends[0];
}

void streams_take_input(const Frame *frame)
{
    if (!input.open || input.ended || frame->size > STREAM_WINDOW - input.ungranted)
        die(STATUS_FAILED, "the proxy got input that it did not ask for");
    input.ungranted += frame->size;
    input.ended = frame->size == 0;
    bytes_append(&input.sink.queue, frame->data, frame->size);
    feed_rank();
}

static void stop_waiting(Output *output)
{
    if (output->prev)
        DL_DELETE(waiting, output);
    output->prev = NULL;
}

/* Sends the first bytes. What is left is a new line, with a wait of its own. */
static void release(Output *output, size_t size)
{
    stop_waiting(output);
    for (int piece; size; size -= piece) {
        piece = (int)MPIU_MIN(size, FRAME_DATA_MAX);
        send_up((Frame){FRAME_OUTPUT, .rank = output->rank, .detail = output->channel,
                        .size = piece, .data = output->held.data});
        output->ungranted += piece;
        bytes_consume(&output->held, piece);
    }
}

static void release_prompts(void);
static Timer tick = {.expired = release_prompts};

/* The rest of a paused rank's line is probably in its pipe, so its wait starts when it runs. */
static void throttle(Output *output)
{
    bool paused = output->ungranted >= STREAM_WINDOW, waits = output->held.size && !paused;
    proxy_orders.pause_output(output->rank, output->channel, paused);
    if (!waits) {
        stop_waiting(output);
    } else if (!output->prev) {
        output->held_since = loop_now();
        DL_APPEND(waiting, output);
    }
    if (waiting && !tick.running)
        timer_start(&tick, PROMPT_DELAY_MS);
}

static void release_prompts(void)
{
    while (waiting && loop_now() - waiting->held_since >= PROMPT_DELAY_MS) {
        Output *output = waiting;
        release(output, output->held.size);
        throttle(output);
    }
    if (waiting)
        timer_start(&tick, PROMPT_DELAY_MS);
}

static Output *find_output(int rank, Channel channel)
{
    Output *output = &outputs[rank][channel];
    output->rank = rank;
    output->channel = channel;
    return output;
}

void streams_add_output(int rank, Channel channel, const char *data, size_t size)
{
    Output *output = find_output(rank, channel);
    const char *newline = size ? memrchr(data, '\n', size) : NULL;
    if (size)
        bytes_append(&output->held, data, size);

    if (newline)
        release(output, output->held.size - (data + size - newline - 1));
    if (!size || output->held.size >= FRAME_DATA_MAX)
        release(output, output->held.size);
    if (!size)
        send_up((Frame){FRAME_OUTPUT, .rank = rank, .detail = channel});
    throttle(output);
}

void streams_take_grant(const Frame *frame)
{
    Output *output = find_output(frame->rank, frame->detail);
    output->ungranted -= frame->number;
    throttle(output);
}

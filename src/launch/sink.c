#include "launch/sink.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How much can be written without blocking. A pipe with any room takes PIPE_BUF bytes in one
 * piece; ending that at a newline keeps lines whole among other writers too. */
static size_t writable(const Sink *sink)
{
    if (!sink->may_stall)
        return sink->queue.size;
    if (poll(&(struct pollfd){.fd = sink->watch.fd, .events = POLLOUT}, 1, 0) <= 0)
        return 0;
    if (sink->queue.size <= PIPE_BUF)
        return sink->queue.size;
    const char *newline = memrchr(sink->queue.data, '\n', PIPE_BUF);
    return newline ? (size_t)(newline + 1 - sink->queue.data) : PIPE_BUF;
}

void sink_flush(Sink *sink)
{
    for (size_t size; sink->queue.size && !sink->error && (size = writable(sink));) {
        ssize_t written = write(sink->watch.fd, sink->queue.data, size);
        if (written >= 0)
            bytes_consume(&sink->queue, written);
        else if (errno != EAGAIN && errno != EINTR)
            sink->error = errno;
    }
    if (sink->error)
        bytes_consume(&sink->queue, sink->queue.size);
    watch_for(&sink->watch, sink->queue.size ? EPOLLOUT : 0);
}

static void sink_ready(Watch *watch)
{
    Sink *sink = MPIU_CONTAINER(watch, Sink, watch);
    sink_flush(sink);
    if (sink->progressed)
        sink->progressed();
}

void sink_open(Sink *sink, int fd, void (*progressed)(void))
{
    struct stat file;
    *sink = (Sink){.watch = {.fd = fd, .ready = sink_ready},
                   .may_stall = fstat(fd, &file) < 0 || !S_ISREG(file.st_mode),
                   .progressed = progressed};
}

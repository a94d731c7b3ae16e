/* sink.h - a queue in front of a descriptor, so that a slow reader stalls neither signals nor
 * PMI. The descriptor may be shared with other processes, so it stays in blocking mode. */
#pragma once

#include "launch/loop.h"
#include "launch/support.h"

typedef struct Sink {
    Watch watch;
    Bytes queue;
    bool may_stall; /* anything but a regular file */
    int error;      /* of the write that failed; from then on bytes are dropped */
    void (*progressed)(void);
} Sink;

/* `progressed`, unless NULL, is called from the event loop after writing that had to wait. */
void sink_open(Sink *sink, int fd, void (*progressed)(void));

/* Writes as much of the queue as the reader takes now, and the rest later. */
void sink_flush(Sink *sink);

/* If so, `progressed` will be called. */
static inline bool sink_is_waiting(const Sink *sink)
{
    return sink->watch.events;
}

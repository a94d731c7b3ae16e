/* frame.h - the messages between mpiexec and its proxies on other hosts. Does no I/O.
 *
 * A frame is six little-endian 32-bit words, those of Frame, and then its data. Frames go down a
 * link as they are. Upwards they share the way with whatever login scripts print, and under srun
 * with other proxies, so there the bytes are wrapped in short lines that name their sender.
 *
 * A new kind needs a row in frame.c's table and a case at each end. Relays pass any kind on.
 */
#pragma once

#include "launch/job.h"

enum {
    ALL_HOSTS = -1,
    FRAME_DATA_MAX = 64 * 1024, /* but for FRAME_JOB */
    FRAME_JOB_MAX = 64 << 20,
    /* Bytes of a stream that may be on their way before the receiver grants more. */
    STREAM_WINDOW = 128 * 1024,
    WRAPPED_LINE_MAX = 1000 /* with its newline; srun keeps lines of under 1024 bytes whole */
};

typedef enum {
    /* Down. */
    FRAME_JOB,          /* the first: see description.h */
    FRAME_KEY,          /* data: a key and a value, each with its terminator */
    FRAME_RELEASE,      /* from the barrier */
    FRAME_SIGNAL,       /* number: the signal */
    FRAME_INPUT,        /* data: for rank 0; none at the end */
    FRAME_OUTPUT_GRANT, /* rank; number: bytes; detail: the channel */

    /* Up. */
    FRAME_ALIVE,
    FRAME_PUT,         /* as FRAME_KEY */
    FRAME_BARRIER,     /* one more of the host's ranks has entered */
    FRAME_OUTPUT,      /* rank; detail: the channel; data: none at the end */
    FRAME_INPUT_GRANT, /* number: bytes */
    FRAME_NOTE,        /* data: text */
    FRAME_RANK_FAILED, /* rank; number: the exit status; data: text */
    FRAME_RANK_ENDED,  /* rank; number: the wait status; detail: the phase */
    FRAME_HOST_FAILED, /* number: the exit status; detail: hosts from this one on that will say
                          no more; data: text */
    FRAME_FINISHED,
    FRAME_STANDSTILL, /* rank; data: its record */

    FRAME_DESCRIBE, /* down: asks for the records */

    FRAME_OFFSPRING_FAILED, /* up; number: the exit status */
    FRAME_KINDS
} Frame_kind;

typedef struct {
    Frame_kind kind;
    int host; /* whom it is from, or for */
    int rank, number, detail;
    int size;
    const char *data; /* text counts its terminator */
} Frame;

typedef enum {
    GOING_DOWN,
    GOING_UP
} Direction;

typedef enum {
    READ_DONE,
    READ_INCOMPLETE,
    READ_MALFORMED
} Read_result;

/* How many hosts, from its own on, an upward frame is about. */
static inline int frame_hosts(const Frame *frame)
{
    return frame->kind == FRAME_HOST_FAILED ? MPIU_MAX(frame->detail, 1) : 1;
}

void frame_write(Bytes *stream, const Frame *frame);

/* Takes the next frame, whose data stays valid until the stream grows. Every field is in range,
 * and a rank is on the frame's host. With no job yet, only FRAME_JOB is accepted. */
Read_result frame_read(Bytes *stream, Direction direction, const Job *job, Frame *frame);

/* Moves all of the stream into lines. */
void frames_wrap(Bytes *lines, int sender, Bytes *stream);

/* A line of an upward link. Both parts point into `lines`, and stay valid until that grows. */
typedef struct {
    const char *chatter, *data;
    size_t chatter_size, size;
    int sender; /* -1 if all is chatter */
} Line;

Read_result frames_unwrap(Bytes *lines, Line *line);

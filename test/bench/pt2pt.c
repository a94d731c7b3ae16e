/* pt2pt.c - latency, rate, bandwidth, halo and matching. Rank r's partner is r ^ 1. */
#include "bench.h"

#include <pthread.h>

enum {
    WINDOW = 64,
    WINDOW_BYTES = 8 << 20, /* long messages get a shorter window */
    DEPTH = 3000
};

/* A ping-pong; the time is that of one way. */
static int latency(Batch batch)
{
    int bytes = batch.bytes, partner = rank ^ 1;
    bool serves = rank < partner;
    char *out = send_buffer(bytes), *in = receive_buffer(bytes);
    FOR_EACH_REPEAT (serial, batch) {
        for (int way = 0; way < 2; way++) {
            if (way != serves) {
                fill(out, bytes, stamp_of(serial, way));
                MPI_Send(out, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
            } else {
                MPI_Recv(in, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                check(in, bytes, stamp_of(serial, way));
            }
        }
    }
    return 2;
}

/* Messages in flight together between partners, each in its own part of the buffers. */
typedef struct {
    int length;
    size_t bytes;
    char *out, *in;
    MPI_Comm comm;
} Window;

static inline void post_receives(Window window, MPI_Request *requests)
{
    for (int i = 0; i < window.length; i++)
        MPI_Irecv(window.in + i * window.bytes, (int)window.bytes, MPI_BYTE, rank ^ 1, 0,
                  window.comm, &requests[i]);
}

static inline void post_sends(Window window, uint64_t serial, MPI_Request *requests)
{
    for (int i = 0; i < window.length; i++) {
        char *message = window.out + i * window.bytes;
        fill(message, window.bytes, stamp_of(serial, i));
        MPI_Isend(message, (int)window.bytes, MPI_BYTE, rank ^ 1, 0, window.comm, &requests[i]);
    }
}

static inline void check_window(Window window, uint64_t serial)
{
    for (int i = 0; i < window.length; i++)
        check(window.in + i * window.bytes, window.bytes, stamp_of(serial, i));
}

/* Windows flow one way, each answered by an empty message. The time is per message. */
static int bandwidth(Batch batch)
{
    Window window = {WINDOW, batch.bytes, .comm = MPI_COMM_WORLD};
    while (window.length > 2 && window.length * window.bytes > WINDOW_BYTES)
        window.length /= 2;
    window.out = window.in = send_buffer(window.length * window.bytes); /* a rank uses only one */
    MPI_Request requests[WINDOW];
    FOR_EACH_REPEAT (serial, batch) {
        if (rank % 2 == 0) {
            post_sends(window, serial, requests);
            MPI_Waitall(window.length, requests, MPI_STATUSES_IGNORE);
            MPI_Recv(NULL, 0, MPI_BYTE, rank ^ 1, 1, window.comm, MPI_STATUS_IGNORE);
        } else {
            post_receives(window, requests);
            MPI_Waitall(window.length, requests, MPI_STATUSES_IGNORE);
            check_window(window, serial);
            MPI_Send(NULL, 0, MPI_BYTE, rank ^ 1, 1, window.comm);
        }
    }
    return window.length;
}

/* One thread's share of a rate case. */
typedef struct {
    Batch batch;
    Window window;
} Lane;

static Lane lane_of(Batch batch, int thread)
{
    size_t share = (size_t)WINDOW * batch.bytes;
    return (Lane){batch,
                  {WINDOW, batch.bytes, send_buffer(THREADS * share) + thread * share,
                   receive_buffer(THREADS * share) + thread * share, duplicates[thread]}};
}

static void *exchange_windows(void *argument)
{
    Lane lane = *(Lane *)argument;
    MPI_Request requests[2 * WINDOW];
    FOR_EACH_REPEAT (serial, lane.batch) {
        post_receives(lane.window, requests);
        post_sends(lane.window, serial, requests + WINDOW);
        MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
        check_window(lane.window, serial);
    }
    return NULL;
}

/* Windows flow both ways at once. The time is per message that a rank sends. */
static int rate(Batch batch)
{
    Lane lane = lane_of(batch, 0);
    exchange_windows(&lane);
    return WINDOW;
}

static int threaded_rate(Batch batch)
{
    int level;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE)
        give_up("this case needs", "-m");

    Lane lanes[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        lanes[i] = lane_of(batch, i);
        if (pthread_create(&threads[i], NULL, exchange_windows, &lanes[i]) != 0)
            give_up("cannot start", "a thread");
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return THREADS * WINDOW;
}

/* An exchange with both neighbours on a ring. A message's tag is the way that it travels. */
static int halo(Batch batch)
{
    size_t bytes = batch.bytes;
    int neighbours[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    char *out = send_buffer(2 * bytes), *in = receive_buffer(2 * bytes);
    MPI_Request requests[4];
    FOR_EACH_REPEAT (serial, batch) {
        for (int way = 0; way < 2; way++)
            MPI_Irecv(in + way * bytes, batch.bytes, MPI_BYTE, neighbours[!way], way,
                      MPI_COMM_WORLD, &requests[way]);
        for (int way = 0; way < 2; way++) {
            fill(out + way * bytes, bytes, stamp_of(serial, 2 * rank + way));
            MPI_Isend(out + way * bytes, batch.bytes, MPI_BYTE, neighbours[way], way,
                      MPI_COMM_WORLD, &requests[2 + way]);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        for (int way = 0; way < 2; way++)
            check(in + way * bytes, bytes, stamp_of(serial, 2 * neighbours[!way] + way));
    }
    return 1;
}

/* One partner posts DEPTH operations with rising tags. The other then matches them from the last
 * to the first, so that each match lies at the far end of the queue. The time is per message. */
static int match_deep(Batch batch, bool receives_first, int source)
{
    static MPI_Request requests[DEPTH];
    size_t bytes = batch.bytes;
    int partner = rank ^ 1;
    bool sends = rank < partner, goes_first = sends != receives_first;
    char *buffer = send_buffer(DEPTH * bytes);
    FOR_EACH_REPEAT (serial, batch) {
        if (!goes_first)
            MPI_Recv(NULL, 0, MPI_BYTE, partner, DEPTH, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < DEPTH; i++) {
            int tag = goes_first ? i : DEPTH - 1 - i;
            char *message = buffer + tag * bytes;
            if (sends) {
                fill(message, bytes, stamp_of(serial, tag));
                MPI_Isend(message, batch.bytes, MPI_BYTE, partner, tag, MPI_COMM_WORLD,
                          &requests[i]);
            } else {
                MPI_Irecv(message, batch.bytes, MPI_BYTE, source, tag, MPI_COMM_WORLD,
                          &requests[i]);
            }
        }
        if (goes_first)
            MPI_Send(NULL, 0, MPI_BYTE, partner, DEPTH, MPI_COMM_WORLD);
        MPI_Waitall(DEPTH, requests, MPI_STATUSES_IGNORE);
        if (!sends)
            check_window((Window){DEPTH, bytes, .in = buffer}, serial);
        MPI_Barrier(MPI_COMM_WORLD); /* or eager senders would run ahead and deepen the queue */
    }
    return DEPTH;
}

static int match_posted(Batch batch)
{
    return match_deep(batch, true, rank ^ 1);
}

static int match_unexpected(Batch batch)
{
    return match_deep(batch, false, rank ^ 1);
}

static int match_wildcard(Batch batch)
{
    return match_deep(batch, true, MPI_ANY_SOURCE);
}

const Case pt2pt_cases[] = {
    {"latency", latency},
    {"bandwidth", bandwidth},
    {"rate", rate},
    {"threaded-rate", threaded_rate},
    {"halo", halo},
    {"match-posted", match_posted},
    {"match-unexpected", match_unexpected},
    {"match-wildcard", match_wildcard},
    {0},
};

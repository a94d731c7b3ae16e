/* traffic.h - seeded random traffic in every mode, checked for content and order.
 *
 * All ranks draw the same plan of messages. Whatever a receive gets must be the earliest message
 * of the plan from that sender that fits its pattern and has not been received.
 */
#pragma once

#include "../expect.h"

enum {
    TAGS = 3,
    MOST_MESSAGES = 600,
    LARGEST = 700000
};

typedef struct {
    int source, dest, tag, bytes;
    bool received;
    unsigned char *data;
} Planned;

typedef struct {
    MPI_Comm comm;
    uint64_t shared_seed, own_seed;
    int count;
    Planned plan[MOST_MESSAGES];
} Traffic;

static unsigned char byte_of(int message, int offset)
{
    return (unsigned char)(message * 31 + offset + (offset >> 8) * 7 + (offset >> 16));
}

/* Mostly small, and often next to a size at which the protocol changes. */
static int draw_size(uint64_t *seed)
{
    static const int switches[] = {1,        32,       64,        8 << 10,  16 << 10,
                                   32 << 10, 64 << 10, 128 << 10, 256 << 10};
    switch (random_below(seed, 24)) {
    case 0:
        return (int)random_below(seed, LARGEST);
    case 1:
    case 2:
    case 3:
        return switches[random_below(seed, LENGTH(switches))] - 1 + (int)random_below(seed, 3);
    default:
        return (int)random_below(seed, 1 << random_below(seed, 11));
    }
}

/* A few senders and receivers are busy, and different ones in each round. */
static void draw_plan(Traffic *traffic)
{
    uint64_t *seed = &traffic->shared_seed;
    int ends[2], spreads[2];
    for (int end = 0; end < 2; end++) {
        ends[end] = (int)random_below(seed, world_size);
        spreads[end] = 1 + (int)random_below(seed, random_below(seed, 2) ? world_size : 2);
    }
    traffic->count = 1 + (int)random_below(seed, MOST_MESSAGES);
    for (Planned *message = traffic->plan; message < traffic->plan + traffic->count; message++) {
        *message = (Planned){.tag = (int)random_below(seed, TAGS)};
        message->source = (ends[0] + (int)random_below(seed, spreads[0])) % world_size;
        message->dest = (ends[1] + (int)random_below(seed, spreads[1])) % world_size;
        message->bytes = draw_size(seed);
    }
}

/* Blocking sends are safe only when every receive has been posted. */
static void send_one(Traffic *traffic, int index, bool may_block, MPI_Request *request)
{
    Planned *message = &traffic->plan[index];
    message->data = zeroed(message->bytes, 1);
    for (int offset = 0; offset < message->bytes; offset++)
        message->data[offset] = byte_of(index, offset);

#define ARGUMENTS \
    message->data, message->bytes, MPI_BYTE, message->dest, message->tag, traffic->comm
    switch (random_below(&traffic->own_seed, may_block ? 10 : 6)) {
    case 0:
        MPI_Issend(ARGUMENTS, request);
        break;
    case 1:
        MPI_Bsend(ARGUMENTS);
        memset(message->data, 0, message->bytes);
        break;
    case 2:
        MPI_Send_init(ARGUMENTS, request);
        MPI_Start(request);
        break;
    case 6:
        MPI_Ssend(ARGUMENTS);
        break;
    case 7:
        MPI_Rsend(ARGUMENTS);
        break;
    case 8:
    case 9:
        MPI_Send(ARGUMENTS);
        break;
    default:
        MPI_Isend(ARGUMENTS, request);
    }
#undef ARGUMENTS
}

typedef struct {
    int source, tag;
    unsigned char *data;
} Pattern;

static Pattern pattern_for(const Planned *message, unsigned wildcards)
{
    return (Pattern){wildcards & 1 ? MPI_ANY_SOURCE : message->source,
                     wildcards & 2 ? MPI_ANY_TAG : message->tag, NULL};
}

static void check_received(Traffic *traffic, Pattern pattern, const MPI_Status *status)
{
    EXPECT(pattern.source == MPI_ANY_SOURCE || pattern.source == status->MPI_SOURCE);
    for (int index = 0; index < traffic->count; index++) {
        Planned *message = &traffic->plan[index];
        if (message->received || message->dest != world_rank ||
            message->source != status->MPI_SOURCE ||
            (pattern.tag != MPI_ANY_TAG && pattern.tag != message->tag))
            continue;
        int bytes;
        MPI_Get_count(status, MPI_BYTE, &bytes);
        EXPECT_EQ(status->MPI_TAG, message->tag);
        EXPECT_EQ(bytes, message->bytes);
        for (int offset = 0; offset < bytes; offset++)
            EXPECT_EQ(pattern.data[offset], byte_of(index, offset));
        message->received = true;
        return;
    }
    FAIL("rank %d planned no further message with tag %d", status->MPI_SOURCE, status->MPI_TAG);
}

/* One of this rank's messages that are still to come, or NULL. */
static const Planned *draw_pending(Traffic *traffic)
{
    int start = (int)random_below(&traffic->own_seed, traffic->count);
    for (int i = 0; i < traffic->count; i++) {
        const Planned *message = &traffic->plan[(start + i) % traffic->count];
        if (message->dest == world_rank && !message->received)
            return message;
    }
    return NULL;
}

static void receive_one(Traffic *traffic, Pattern pattern, MPI_Status *status)
{
    MPI_Request request;
    MPI_Message message;
    int flag = 0;
    switch (random_below(&traffic->own_seed, 5)) {
    case 0:
        MPI_Irecv(pattern.data, LARGEST, MPI_BYTE, pattern.source, pattern.tag, traffic->comm,
                  &request);
        MPI_Wait(&request, status);
        break;
    case 1:
        MPI_Mprobe(pattern.source, pattern.tag, traffic->comm, &message, status);
        MPI_Mrecv(pattern.data, LARGEST, MPI_BYTE, &message, status);
        break;
    case 2:
        while (!flag)
            MPI_Iprobe(pattern.source, pattern.tag, traffic->comm, &flag, status);
        MPI_Recv(pattern.data, LARGEST, MPI_BYTE, status->MPI_SOURCE, status->MPI_TAG,
                 traffic->comm, status);
        break;
    default:
        MPI_Recv(pattern.data, LARGEST, MPI_BYTE, pattern.source, pattern.tag, traffic->comm,
                 status);
    }
}

static void receive_in_turn(Traffic *traffic)
{
    unsigned char *data = zeroed(LARGEST, 1);
    for (const Planned *message; (message = draw_pending(traffic));) {
        Pattern pattern = pattern_for(message, random_below(&traffic->own_seed, 4));
        pattern.data = data;
        MPI_Status status;
        receive_one(traffic, pattern, &status);
        check_received(traffic, pattern, &status);
    }
    free(data);
}

/* One kind of wildcard, so that every receive is sure of a message; rotated out of plan order. */
static int post_all(Traffic *traffic, Pattern patterns[], MPI_Request requests[])
{
    unsigned wildcards = random_below(&traffic->own_seed, 4);
    int posted = 0, largest = 1, start = (int)random_below(&traffic->own_seed, traffic->count);
    for (int i = 0; i < traffic->count; i++)
        if (traffic->plan[i].dest == world_rank && traffic->plan[i].bytes > largest)
            largest = traffic->plan[i].bytes;

    for (int i = traffic->count; i-- > 0;) {
        const Planned *message = &traffic->plan[(start + i) % traffic->count];
        if (message->dest != world_rank)
            continue;
        Pattern *pattern = &patterns[posted];
        *pattern = pattern_for(message, wildcards);
        pattern->data = malloc(largest);
        MPI_Irecv(pattern->data, largest, MPI_BYTE, pattern->source, pattern->tag, traffic->comm,
                  &requests[posted++]);
    }
    return posted;
}

static void run_round(Traffic *traffic)
{
    Pattern patterns[MOST_MESSAGES];
    MPI_Request sends[MOST_MESSAGES], receives[MOST_MESSAGES];
    MPI_Status statuses[MOST_MESSAGES];

    draw_plan(traffic);
    bool post_first = random_below(&traffic->shared_seed, 2);
    int posted = post_first ? post_all(traffic, patterns, receives) : 0;
    MPI_Barrier(traffic->comm);

    for (int i = 0; i < traffic->count; i++) {
        sends[i] = MPI_REQUEST_NULL;
        if (traffic->plan[i].source == world_rank)
            send_one(traffic, i, post_first, &sends[i]);
    }
    MPI_Waitall(posted, receives, statuses);
    for (int i = 0; i < posted; i++) {
        check_received(traffic, patterns[i], &statuses[i]);
        free(patterns[i].data);
    }
    receive_in_turn(traffic);

    MPI_Waitall(traffic->count, sends, statuses);
    for (int i = 0; i < traffic->count; i++) {
        if (sends[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&sends[i]);
        free(traffic->plan[i].data);
    }
}

/* TEST_SEED and TEST_ROUNDS give other and longer runs. Frees the communicator. */
static void run_traffic(MPI_Comm comm, int stream, int rounds)
{
    const char *seed = getenv("TEST_SEED"), *more = getenv("TEST_ROUNDS");
    Traffic *traffic = zeroed(1, sizeof *traffic);
    traffic->comm = comm;
    traffic->shared_seed = (seed ? strtoull(seed, NULL, 10) : 1) * 1000 + stream;
    traffic->own_seed = traffic->shared_seed * 100003 + world_rank;

    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    for (long left = more ? strtol(more, NULL, 10) : rounds; left > 0; left--)
        run_round(traffic);
    MPI_Comm_free(&comm);
    free(traffic);
}

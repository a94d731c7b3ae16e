/* modes.c - a ping-pong in each way to send and to receive. The argument is "BYTES,WAY". */
#include "bench.h"

#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define OUT message->out, message->bytes, MPI_BYTE, rank ^ 1, 0
#define IN(source, tag) message->in, message->bytes, MPI_BYTE, source, tag

typedef struct {
    char *out, *in;
    int bytes;
    MPI_Request sending, receiving; /* persistent, or else null between messages */
} Message;

static void send_plainly(Message *message)
{
    MPI_Send(OUT, WORLD);
}

static void send_synchronously(Message *message)
{
    MPI_Ssend(OUT, WORLD);
}

static void send_buffered(Message *message)
{
    MPI_Bsend(OUT, WORLD);
}

static void send_again(Message *message)
{
    MPI_Start(&message->sending);
    MPI_Wait(&message->sending, MPI_STATUS_IGNORE);
}

static void send_partition(Message *message)
{
    MPI_Start(&message->sending);
    MPI_Pready(0, message->sending);
    MPI_Wait(&message->sending, MPI_STATUS_IGNORE);
}

static void receive_plainly(Message *message)
{
    MPI_Recv(IN(rank ^ 1, 0), WORLD, MPI_STATUS_IGNORE);
}

static void receive_any(Message *message)
{
    MPI_Status status;
    MPI_Recv(IN(MPI_ANY_SOURCE, MPI_ANY_TAG), WORLD, &status);
}

static void receive_again(Message *message)
{
    MPI_Start(&message->receiving);
    MPI_Wait(&message->receiving, MPI_STATUS_IGNORE);
}

static void receive_by_testing(Message *message)
{
    MPI_Irecv(IN(rank ^ 1, 0), WORLD, &message->receiving);
    for (int done = false; !done;)
        MPI_Test(&message->receiving, &done, MPI_STATUS_IGNORE);
}

static void receive_probed(Message *message)
{
    MPI_Status status;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Recv(IN(status.MPI_SOURCE, status.MPI_TAG), WORLD, MPI_STATUS_IGNORE);
}

static void receive_polled(Message *message)
{
    for (int found = false; !found;)
        MPI_Iprobe(rank ^ 1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    receive_plainly(message);
}

static void receive_matched(Message *message)
{
    MPI_Message handle;
    MPI_Mprobe(rank ^ 1, 0, WORLD, &handle, MPI_STATUS_IGNORE);
    MPI_Mrecv(message->in, message->bytes, MPI_BYTE, &handle, MPI_STATUS_IGNORE);
}

typedef struct {
    const char *name;
    void (*send)(Message *message), (*receive)(Message *message);
} Way;

static const Way *find_way(const char *argument)
{
    static const Way ways[] = {{"ssend", send_synchronously, receive_plainly},
                               {"bsend", send_buffered, receive_plainly},
                               {"persistent", send_again, receive_again},
                               {"partitioned", send_partition, receive_again},
                               {"any", send_plainly, receive_any},
                               {"test", send_plainly, receive_by_testing},
                               {"probe", send_plainly, receive_probed},
                               {"iprobe", send_plainly, receive_polled},
                               {"mprobe", send_plainly, receive_matched},
                               {0}};
    const char *name = strchr(argument, ',');
    for (const Way *way = ways; name && way->name; way++)
        if (strcmp(way->name, name + 1) == 0)
            return way;
    give_up("no way is called", argument);
}

static void set_up(const Way *way, Message *message)
{
    static char *attached;
    enum {
        ATTACHED_BYTES = 16 << 20
    };
    if (way->send == send_buffered && !attached) {
        attached = malloc(ATTACHED_BYTES);
        MPI_Buffer_attach(attached, ATTACHED_BYTES);
    } else if (way->send == send_again) {
        MPI_Send_init(OUT, WORLD, &message->sending);
        MPI_Recv_init(IN(rank ^ 1, 0), WORLD, &message->receiving);
    } else if (way->send == send_partition) {
        MPI_Psend_init(message->out, 1, message->bytes, MPI_BYTE, rank ^ 1, 0, WORLD, MPI_INFO_NULL,
                       &message->sending);
        MPI_Precv_init(message->in, 1, message->bytes, MPI_BYTE, rank ^ 1, 0, WORLD, MPI_INFO_NULL,
                       &message->receiving);
    }
}

/* The time is that of one way. */
static int ping_pong(Batch batch)
{
    pause_clock();
    const Way *way = find_way(batch.argument);
    Message message = {send_buffer(batch.bytes), receive_buffer(batch.bytes), batch.bytes,
                       MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    set_up(way, &message);
    resume_clock();
    FOR_EACH_REPEAT (serial, batch) {
        for (int sender = 0; sender < 2; sender++) {
            if (rank % 2 == sender) {
                fill(message.out, batch.bytes, stamp_of(serial, sender));
                way->send(&message);
            } else {
                way->receive(&message);
                check(message.in, batch.bytes, stamp_of(serial, sender));
            }
        }
    }
    if (message.sending != MPI_REQUEST_NULL) {
        MPI_Request_free(&message.sending);
        MPI_Request_free(&message.receiving);
    }
    return 2;
}

static int swap(Batch batch, bool in_place)
{
    char *in = receive_buffer(batch.bytes), *out = in_place ? in : send_buffer(batch.bytes);
    FOR_EACH_REPEAT (serial, batch) {
        fill(out, batch.bytes, stamp_of(serial, rank));
        if (in_place)
            MPI_Sendrecv_replace(in, batch.bytes, MPI_BYTE, rank ^ 1, 0, rank ^ 1, 0, WORLD,
                                 MPI_STATUS_IGNORE);
        else
            MPI_Sendrecv(out, batch.bytes, MPI_BYTE, rank ^ 1, 0, in, batch.bytes, MPI_BYTE,
                         rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
        check(in, batch.bytes, stamp_of(serial, rank ^ 1));
    }
    return 1;
}

static int sendrecv(Batch batch)
{
    return swap(batch, false);
}

static int sendrecv_replace(Batch batch)
{
    return swap(batch, true);
}

const Case mode_cases[] = {
    {"ping-pong", ping_pong},
    {"sendrecv", sendrecv},
    {"sendrecv-replace", sendrecv_replace},
    {0},
};

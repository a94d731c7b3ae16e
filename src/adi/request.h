/* request.h - what the device knows of a send or receive. The caller owns the memory. */
#pragma once

#include "util/buffer.h"

#include <mpi.h>

typedef struct MPID_Peer MPID_Peer;

/* A message's address. A receive's pattern may hold MPI_ANY_SOURCE and MPI_ANY_TAG. */
typedef struct {
    uint64_t context;
    int32_t source; /* the sender's rank in the communicator */
    int32_t tag;
} MPID_Envelope;

typedef struct {
    int source;
    int tag;
    size_t bytes; /* as sent: more than the buffer holds if the message was truncated */
} MPID_Status;

typedef struct MPID_Link {
    struct MPID_Link *next, *previous;
} MPID_Link;

typedef struct MPID_Request MPID_Request;
struct MPID_Request {
    /* Set before the request starts; may be NULL. Runs inside the device, perhaps before the
     * starting call returns, so it may call nothing there but MPID_defer. */
    void (*on_done)(MPID_Request *request);

    bool done;
    bool cancelled;

    /* The rest is the device's own. */
    uint8_t stage;
    uint8_t next_packet;
    bool direct;
    uint32_t send_ticket, recv_ticket; /* how the two ends name this transfer */
    MPID_Envelope envelope;
    MPIU_Buffer buffer;
    size_t bytes; /* of the message */
    MPID_Link link;
    union {
        uint64_t order;    /* among indexed receives */
        size_t unfinished; /* bytes of a direct transfer, or pieces of a haul */
    };
    union {
        union {
            size_t moved;
            uint64_t source; /* of a haul, in the sender's memory */
        };
        double posted_at; /* a receive, in a simulation */
    };
    MPID_Peer *peer;
};

MPIU_INLINE void MPID_complete(MPID_Request *request)
{
    request->done = true;
    if (unlikely(request->on_done))
        request->on_done(request);
}

/* Of a receive that is done and not cancelled. */
MPIU_INLINE MPID_Status MPID_status(const MPID_Request *request)
{
    return (MPID_Status){request->envelope.source, request->envelope.tag, request->bytes};
}

/* A message that has arrived and has no receive yet. */
typedef struct MPID_Message MPID_Message;

/* packet.h - what peers send each other, on every transport: one cache line, perhaps with data.
 *
 * Eager:       SHORT, or EAGER MORE...        then MATCHED comes back if it was synchronous
 * Rendezvous:  REQUEST, and once CLEAR has come back, DATA MORE... or a direct transfer
 * Haul:        REQUEST; HELP comes back, perhaps HELPED goes out; MATCHED comes back (haul.h)
 *
 * A peer finishes one message's MORE packets before it starts on another message.
 */
#pragma once

#include "adi/request.h"

#include <stdatomic.h>

typedef enum {
    MPID_PACKET_SHORT,     /* envelope, with the whole message in `payload` */
    MPID_PACKET_EAGER,     /* envelope, bytes, the first data; send_ticket if synchronous */
    MPID_PACKET_REQUEST,   /* envelope, bytes, send_ticket, direct, address */
    MPID_PACKET_CLEAR,     /* send_ticket, recv_ticket, direct */
    MPID_PACKET_DATA,      /* recv_ticket, the first data */
    MPID_PACKET_MORE,      /* further data */
    MPID_PACKET_MATCHED,   /* send_ticket */
    MPID_PACKET_CANCEL,    /* send_ticket */
    MPID_PACKET_CANCELLED, /* send_ticket */
    MPID_PACKET_CREDIT,    /* bytes */
    MPID_PACKET_CALL,      /* an MPID_Call: envelope, bytes and both tickets; all its data */
    MPID_PACKET_BYE,       /* the last on a link between jobs: see guest.h */
    MPID_PACKET_HELP,      /* both tickets, address; the haul's number in `bytes` */
    MPID_PACKET_HELPED,    /* recv_ticket; pieces in `bytes`; `direct` unless one has failed */
    MPID_PACKET_TRANSPORT  /* this and above: for the transport's own use */
} MPID_Packet_kind;

typedef struct {
    alignas(MPIU_CACHE_LINE) _Atomic uint32_t stamp; /* the transport's */
    uint32_t from;                                   /* the transport's */
    uint32_t kind;
    uint32_t length; /* of the payload of a short message, else of the data beside the packet */
    MPID_Envelope envelope;
    union {
        char payload[MPIU_SHORT_COPY];
        struct {
            uint64_t bytes;
            uint32_t send_ticket, recv_ticket; /* 0 is no ticket */
            uint32_t direct;  /* the data could go, or shall go, from buffer to buffer */
            uint32_t cell;    /* the transport's */
            uint64_t address; /* of the buffer to haul from or to */
        };
    };
} MPID_Packet;

static_assert(sizeof(MPID_Packet) == MPIU_CACHE_LINE, "a packet is one cache line");

/* Room that a transport has set aside for one packet. It must be filled and published at once. */
typedef struct {
    MPID_Packet *packet;
    char *data;
    uint32_t stamp, cell;
} MPID_Room;

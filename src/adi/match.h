/* match.h - the matching engine: posted receives, and messages that arrived unexpected.
 *
 * Both wait in arrival order. Traffic that matches in that order costs one comparison. Whatever a
 * long search passes over moves into a hash table and is never passed over again, so a match takes
 * amortised constant time at any depth, with any mix of wildcards.
 *
 * Invariant: whatever is indexed is older than whatever is not.
 */
#pragma once

#include "adi/keymap.h"

/* A pattern's shape says which wildcards it has. */
enum {
    SHAPE_ANY_SOURCE = 1,
    SHAPE_ANY_TAG = 2,
    SHAPES = 4
};

typedef enum {
    MPID_STAGE_POSTED,     /* a receive, waiting in arrival order */
    MPID_STAGE_INDEXED,    /* a receive, waiting in the hash table */
    MPID_STAGE_CLEARED,    /* a receive, waiting for its first data */
    MPID_STAGE_UNSENT,     /* a send, of which nothing has left */
    MPID_STAGE_AWAITING,   /* a send, which its receiver must answer */
    MPID_STAGE_CANCELLING, /* the same, after asking to be cancelled */
    MPID_STAGE_MOVING
} MPID_Stage;

struct MPID_Message {
    MPID_Link link;
    MPID_Envelope envelope;
    MPID_Peer *peer;
    size_t bytes;
    uint64_t address; /* of the sender's buffer, if that may be hauled */
    uint32_t send_ticket;
    bool is_eager; /* else `data` is empty, and the sender waits to be cleared */
    bool direct;
    uint8_t indexed; /* a bit for each shape */
    MPID_Link by_shape[SHAPES];
    alignas(8) char data[];
};

typedef struct {
    MPID_Link posted; /* the receives that are not indexed */
    size_t indexed_receives;
    MPID_Link unexpected; /* all of them */
} MPID_Queues;

MPIU_EXTERN MPID_Queues MPID_queues;

MPIU_INLINE bool match_fits(MPID_Envelope pattern, MPID_Envelope envelope)
{
    return likely(pattern.context == envelope.context) &&
           (likely(pattern.source == envelope.source) || pattern.source == MPI_ANY_SOURCE) &&
           (likely(pattern.tag == envelope.tag) || pattern.tag == MPI_ANY_TAG);
}

MPIU_INLINE bool match_has_receives(void)
{
    return !list_is_empty(&MPID_queues.posted) || MPID_queues.indexed_receives;
}

MPIU_INLINE bool match_has_messages(void)
{
    return !list_is_empty(&MPID_queues.unexpected);
}

MPIU_INLINE void match_post(MPID_Request *receive)
{
    receive->stage = MPID_STAGE_POSTED;
    list_append(&MPID_queues.posted, &receive->link);
}

void match_unpost(MPID_Request *receive);
MPID_Request *match_search_receives(MPID_Envelope envelope);

/* Removes and gives the oldest receive that a message fits, or NULL. */
MPIU_INLINE MPID_Request *match_take_receive(MPID_Envelope envelope)
{
    MPID_Link *first = MPID_queues.posted.next;
    if (likely(first != &MPID_queues.posted && !MPID_queues.indexed_receives &&
               match_fits(request_of(first)->envelope, envelope))) {
        list_remove(first);
        return request_of(first);
    }
    return match_search_receives(envelope);
}

void match_visit_receives(void (*visit)(const MPID_Request *receive));

void match_add_message(MPID_Message *message);
void match_remove_message(MPID_Message *message);

/* The oldest message that fits, or NULL. Taking it is quicker than removing it afterwards. */
MPID_Message *match_find_message(MPID_Envelope pattern, bool take);

/* The message that a peer sent under a ticket, or NULL. */
MPID_Message *match_find_ticket(const MPID_Peer *peer, uint32_t send_ticket);

#include "adi/match.h"

#include "adi/adi.h"

/* Passing over this many receives is cheaper than indexing them. */
enum {
    FEW = 6
};

MPID_Queues MPID_queues = {.posted = MPID_EMPTY_LIST(MPID_queues.posted),
                           .unexpected = MPID_EMPTY_LIST(MPID_queues.unexpected)};

/* A receive is indexed once, under its pattern. */
static Keymap receives[SHAPES];
static uint64_t receives_ever_indexed;

/* A message is indexed under each shape that was searched with, up to that shape's mark. */
static Keymap messages[SHAPES];
static MPID_Link *last_indexed[SHAPES] = {&MPID_queues.unexpected, &MPID_queues.unexpected,
                                          &MPID_queues.unexpected, &MPID_queues.unexpected};

static MPID_Queue_statistics statistics;
void (*MPID_on_unexpected)(MPID_Status message);

MPID_Queue_statistics MPID_queue_statistics(void)
{
    statistics.receives_passed = receives_ever_indexed;
    return statistics;
}

static int shape_of(MPID_Envelope pattern)
{
    return (pattern.source == MPI_ANY_SOURCE ? SHAPE_ANY_SOURCE : 0) |
           (pattern.tag == MPI_ANY_TAG ? SHAPE_ANY_TAG : 0);
}

static MPID_Envelope in_shape(MPID_Envelope envelope, int shape)
{
    return (MPID_Envelope){envelope.context,
                           shape & SHAPE_ANY_SOURCE ? MPI_ANY_SOURCE : envelope.source,
                           shape & SHAPE_ANY_TAG ? MPI_ANY_TAG : envelope.tag};
}

static void index_receive(MPID_Request *receive)
{
    receive->stage = MPID_STAGE_INDEXED;
    receive->order = receives_ever_indexed++;
    keymap_append(&receives[shape_of(receive->envelope)], receive->envelope, &receive->link);
    MPID_queues.indexed_receives++;
}

void match_unpost(MPID_Request *receive)
{
    if (receive->stage == MPID_STAGE_POSTED) {
        list_remove(&receive->link);
    } else {
        Keymap *map = &receives[shape_of(receive->envelope)];
        keymap_remove(map, keymap_entry(map, receive->envelope), &receive->link);
        MPID_queues.indexed_receives--;
    }
}

static MPID_Request *take_indexed_receive(MPID_Envelope envelope)
{
    Keymap *map = NULL;
    Keymap_entry *best = NULL;
#pragma GCC unroll 4
    for (int shape = 0; shape < SHAPES; shape++) {
        if (!receives[shape].keys)
            continue;
        Keymap_entry *entry = keymap_entry(&receives[shape], in_shape(envelope, shape));
        if (entry->oldest &&
            (!best || request_of(entry->oldest)->order < request_of(best->oldest)->order)) {
            map = &receives[shape];
            best = entry;
        }
    }
    if (!best)
        return NULL;
    MPID_Link *link = best->oldest;
    keymap_remove(map, best, link);
    MPID_queues.indexed_receives--;
    return request_of(link);
}

MPID_Request *match_search_receives(MPID_Envelope envelope)
{
    MPID_Request *indexed = MPID_queues.indexed_receives ? take_indexed_receive(envelope) : NULL;
    if (indexed)
        return indexed;

    MPID_Link *link = MPID_queues.posted.next;
    for (int passed = 0; passed < FEW; passed++, link = link->next) {
        if (link == &MPID_queues.posted)
            return NULL;
        if (match_fits(request_of(link)->envelope, envelope)) {
            list_remove(link);
            return request_of(link);
        }
    }

    while (!list_is_empty(&MPID_queues.posted)) {
        MPID_Request *receive = request_of(MPID_queues.posted.next);
        list_remove(&receive->link);
        if (match_fits(receive->envelope, envelope))
            return receive;
        index_receive(receive);
    }
    return NULL;
}

void match_visit_receives(void (*visit)(const MPID_Request *receive))
{
    for (const Keymap *map = receives; map < receives + SHAPES; map++) {
        for (size_t i = 0; i < map->capacity; i++) {
            MPID_Link *oldest = map->entries[i].oldest;
            for (MPID_Link *link = oldest; link; link = link->next == oldest ? NULL : link->next)
                visit(request_of(link));
        }
    }
    for (MPID_Link *link = MPID_queues.posted.next; link != &MPID_queues.posted; link = link->next)
        visit(request_of(link));
}

void match_add_message(MPID_Message *message)
{
    statistics.unexpected++;
    if (unlikely(++statistics.waiting > statistics.most_unexpected))
        statistics.most_unexpected = statistics.waiting;
    message->indexed = 0;
    list_append(&MPID_queues.unexpected, &message->link);
    if (unlikely(MPID_on_unexpected) && message->envelope.context != MPID_CONTEXT_WATCH)
        MPID_on_unexpected(
            (MPID_Status){message->envelope.source, message->envelope.tag, message->bytes});
}

MPIU_INLINE void unindex(MPID_Message *message, int shape, Keymap_entry *entry)
{
    keymap_remove(&messages[shape], entry, &message->by_shape[shape]);
    message->indexed &= ~(1 << shape);
    if (last_indexed[shape] == &message->link)
        last_indexed[shape] = message->link.previous;
}

void match_remove_message(MPID_Message *message)
{
    while (message->indexed) {
        int shape = __builtin_ctz(message->indexed);
        unindex(message, shape, keymap_entry(&messages[shape], in_shape(message->envelope, shape)));
    }
    list_remove(&message->link);
    statistics.waiting--;
}

static MPID_Message *find_unindexed(MPID_Envelope pattern, int shape)
{
    for (MPID_Link *link; (link = last_indexed[shape]->next) != &MPID_queues.unexpected;) {
        MPID_Message *message = MPIU_CONTAINER(link, MPID_Message, link);
        if (match_fits(pattern, message->envelope))
            return message;
        keymap_append(&messages[shape], in_shape(message->envelope, shape),
                      &message->by_shape[shape]);
        message->indexed |= 1 << shape;
        last_indexed[shape] = link;
        statistics.messages_passed++;
    }
    return NULL;
}

MPID_Message *match_find_message(MPID_Envelope pattern, bool take)
{
    int shape = shape_of(pattern);
    Keymap_entry *entry = messages[shape].keys ? keymap_entry(&messages[shape], pattern) : NULL;
    MPID_Message *message;
    if (entry && entry->oldest) {
        message = MPIU_CONTAINER(entry->oldest - shape, MPID_Message, by_shape);
        if (take)
            unindex(message, shape, entry);
    } else {
        message = find_unindexed(pattern, shape);
    }
    if (message && take)
        match_remove_message(message);
    return message;
}

MPID_Message *match_find_ticket(const MPID_Peer *peer, uint32_t send_ticket)
{
    const MPID_Link *all = &MPID_queues.unexpected;
    for (MPID_Link *link = all->previous; link != all; link = link->previous) {
        MPID_Message *message = MPIU_CONTAINER(link, MPID_Message, link);
        if (message->peer == peer && message->send_ticket == send_ticket)
            return message;
    }
    return NULL;
}

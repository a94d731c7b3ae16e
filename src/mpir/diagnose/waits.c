/* waits.c - words for what a thread waits for, and for the messages that nearly fit.
 *
 * It goes by what is unfinished in the device, so it needs no help from the blocked call.
 */
#include "mpir/diagnose/internal.h"
#include "pmi/pmi.h"
#include "util/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_WAITS = 3,
    MOST_HINTS = 2
};

/* How surely something unfinished is what the thread waits for. */
typedef enum {
    UNRELATED,
    PENDING,
    IN_BLOCKING_COLLECTIVE,
    AWAITED
} Relevance;

static int doubts;

/* The description under way. */
static struct {
    const MPID_Waiter *waiter;
    MPIU_Standstill *record;
    int peers;

    Relevance relevance; /* of the waits */
    MPID_Open waits[MOST_WAITS];
    int wait_count;
    const MPIR_Comm *in_collective;

    int hints;
    MPID_Open unreceived; /* the oldest such message, if its context is not 0 */

    bool *is_free;    /* by slot of the pool */
    uint64_t context; /* the last that was looked up */
    const MPIR_Comm *comm;
} story;

/* ---- Communicators */

/* Those of windows and files have no valid handle, so only the free list tells them from dead ones.
 * NULL without memory. */
static bool *find_free_slots(void)
{
    bool *is_free = calloc(MPIR_comm_pool.used, sizeof *is_free);
    for (const MPIU_Object *each = MPIR_comm_pool.free; is_free && each; each = each->next_free)
        is_free[each->handle & MPIU_HANDLE_INDEX_MASK] = true;
    return is_free;
}

static const MPIR_Comm *comm_at(size_t slot)
{
    bool is_alive = story.is_free && !story.is_free[slot];
    return is_alive ? (const MPIR_Comm *)MPIR_comm_pool.slots[slot] : NULL;
}

static int traffic_of(MPID_Envelope envelope)
{
    return (int)(envelope.context % MPIR_CONTEXT_KINDS);
}

/* NULL if it is not known here. */
static const MPIR_Comm *comm_of(MPID_Envelope envelope)
{
    uint64_t context = envelope.context - traffic_of(envelope);
    if (context != story.context) {
        story.context = context;
        story.comm = NULL;
        for (size_t slot = 0; !story.comm && slot < MPIR_comm_pool.used; slot++)
            if (comm_at(slot) && comm_at(slot)->context == context)
                story.comm = comm_at(slot);
    }
    return story.comm;
}

/* ---- Words */

/* Adds a line with the peer in its middle, or nothing if there is no room. */
static MPIU_PRINTF(4) void say(const char *before, int peer, bool is_awaited, const char *format,
                               ...)
{
    char after[256], line[sizeof after + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(after, sizeof after, format, arguments);
    va_end(arguments);

    bool is_rank = peer >= 0 && peer < MPIU_job.size;
    const char *who = peer == MPID_ANY_PEER ? "any rank"
                      : !is_rank            ? "a process of another job"
                      : is_awaited          ? MPIU_AWAITED_PEER
                                            : MPIU_OTHER_PEER;
    size_t length = snprintf(line, sizeof line, "%s%s%s\n", before, who, after);
    size_t used = strlen(story.record->text);
    if (used + length >= sizeof story.record->text)
        return;
    memcpy(story.record->text + used, line, length + 1);
    if (is_rank)
        story.record->peers[story.peers++] = peer;
}

static_assert(MOST_WAITS + MOST_HINTS < MPIU_STANDSTILL_PEERS, "each line's peer has room");

static Phrase phrase_for_tag(int tag)
{
    Phrase phrase = {"any tag"};
    if (tag != MPI_ANY_TAG)
        snprintf(phrase.text, sizeof phrase.text, "tag %d", tag);
    return phrase;
}

static int peer_of(const MPID_Open *open)
{
    const MPIR_Comm *comm = comm_of(open->envelope);
    int source = open->envelope.source;
    if (open->kind != MPID_OPEN_RECEIVE || !comm || source == MPI_ANY_SOURCE)
        return open->peer;
    if (traffic_of(open->envelope) == MPIR_CONTEXT_COLLECTIVE)
        return collective_peer(comm, source);
    return source < comm->remote_size ? MPIR_Comm_peer(comm, source) : MPID_ANY_PEER;
}

/* Outside MPI_Wait and its kin, what is merely pending may have nothing to do with the wait. */
static void say_wait(const MPID_Open *open)
{
    const MPIR_Comm *comm = comm_of(open->envelope);
    int peer = peer_of(open), tag = open->envelope.tag;
    bool awaited = story.relevance > PENDING || !strncmp(story.record->call, "MPI_Wait", 8);
    const char *waits = awaited ? "waits for " : "also expects ";
    Phrase on = phrase_for_comm(comm);

    if (!comm || traffic_of(open->envelope) == MPIR_CONTEXT_SETUP) {
        if (peer != MPID_ANY_PEER && traffic_of(open->envelope) != MPIR_CONTEXT_SETUP)
            say(waits, peer, awaited, "%s", "");
    } else if (traffic_of(open->envelope) == MPIR_CONTEXT_COLLECTIVE) {
        say(waits, peer, awaited, " to take part in %s on %s", collective_of_tag(comm, tag).text,
            on.text);
    } else if (traffic_of(open->envelope) == MPIR_CONTEXT_PARTITIONED) {
        say(waits, peer, awaited, " in a partitioned transfer on %s", on.text);
    } else if (open->kind == MPID_OPEN_SEND) {
        say(waits, peer, awaited, " to receive %zu bytes with tag %d on %s", open->bytes, tag,
            on.text);
    } else {
        say(waits, peer, awaited, " to send with %s on %s", phrase_for_tag(tag).text, on.text);
    }
}

static void say_unreceived(const char *before, const MPID_Open *message)
{
    say(before, message->peer, false, " has sent %zu bytes with tag %d on %s", message->bytes,
        message->envelope.tag, phrase_for_comm(comm_of(message->envelope)).text);
    story.hints++;
}

/* ---- What it waits for */

static Relevance relevance_of(const MPID_Open *open)
{
    if (open->kind == MPID_OPEN_MESSAGE)
        return UNRELATED;
    if (open->request == story.waiter->subject)
        return AWAITED;
    if (story.relevance == AWAITED || !comm_of(open->envelope))
        return UNRELATED;
    if (traffic_of(open->envelope) == MPIR_CONTEXT_COLLECTIVE &&
        collective_tag_is_blocking(open->envelope.tag))
        return IN_BLOCKING_COLLECTIVE;
    return comm_is_users(comm_of(open->envelope)) ? PENDING : UNRELATED;
}

static void add_wait(const MPID_Open *open, Relevance relevance)
{
    if (relevance > story.relevance)
        story.wait_count = 0;
    story.relevance = relevance;
    if (story.wait_count < MOST_WAITS)
        story.waits[story.wait_count] = *open;
    story.wait_count++;
}

static void consider_wait(const MPID_Open *open)
{
    Relevance relevance = relevance_of(open);
    if (relevance != UNRELATED && relevance >= story.relevance)
        add_wait(open, relevance);
}

/* False if the lockbox is none of a communicator's. */
static bool say_lockbox_wait(void)
{
    for (size_t slot = 0; slot < MPIR_comm_pool.used; slot++) {
        const MPIR_Comm *comm = comm_at(slot);
        int peer = comm ? collective_peer_of_member(comm, story.waiter->subject) : MPID_ANY_PEER;
        if (peer != MPID_ANY_PEER) {
            say("waits for ", peer, true, " to take part on %s", phrase_for_comm(comm).text);
            story.in_collective = comm;
            return true;
        }
    }
    return false;
}

/* Any member may hold the lock, so its owner is not the one that is awaited. */
static void say_lock_wait(const MPID_Envelope *lock)
{
    const MPIR_Comm *comm = comm_of(*lock);
    if (comm)
        say("waits for the lock on ", MPIR_Comm_peer(comm, lock->source), false, " in %s",
            *comm->name ? phrase_for_comm(comm).text : "a window");
}

static void say_waits(void)
{
    const MPID_Waiter *waiter = story.waiter;
    if (waiter->subject_kind == MPID_SUBJECT_LOCK) {
        say_lock_wait(waiter->subject);
        return;
    }
    if (waiter->subject_kind == MPID_SUBJECT_MEMBER && say_lockbox_wait())
        return;
    if (waiter->subject_kind == MPID_SUBJECT_PATTERN)
        add_wait(&(MPID_Open){MPID_OPEN_RECEIVE, *(const MPID_Envelope *)waiter->subject,
                              MPID_ANY_PEER, 0, NULL},
                 AWAITED);
    else
        MPID_visit_open(consider_wait);
    if (!story.wait_count)
        return;

    MPID_Envelope first = story.waits[0].envelope;
    if (traffic_of(first) == MPIR_CONTEXT_COLLECTIVE && collective_tag_is_blocking(first.tag) &&
        comm_of(first) && comm_of(first)->coll) {
        story.in_collective = comm_of(first);
        story.wait_count = 1; /* the rest is the algorithm's affair, and keeps ranks apart */
    }
    for (int i = 0; i < MPIU_MIN(story.wait_count, MOST_WAITS); i++)
        say_wait(&story.waits[i]);
    if (story.wait_count > MOST_WAITS) {
        size_t used = strlen(story.record->text);
        snprintf(story.record->text + used, sizeof story.record->text - used, "and %d more\n",
                 story.wait_count - MOST_WAITS);
    }
}

/* ---- Messages that have arrived in vain */

/* It differs in just one of communicator, sender and tag. */
static bool nearly_fits(const MPID_Open *receive, const MPID_Open *message)
{
    MPID_Envelope pattern = receive->envelope;
    if (receive->kind != MPID_OPEN_RECEIVE || traffic_of(pattern) != MPIR_CONTEXT_PT2PT)
        return false;
    int differences = (pattern.context != message->envelope.context) +
                      (pattern.source != MPI_ANY_SOURCE && peer_of(receive) != message->peer) +
                      (pattern.tag != MPI_ANY_TAG && pattern.tag != message->envelope.tag);
    return differences == 1;
}

static void consider_hint(const MPID_Open *message)
{
    MPID_Envelope envelope = message->envelope;
    const MPIR_Comm *comm = story.in_collective;
    if (message->kind != MPID_OPEN_MESSAGE || story.hints == MOST_HINTS)
        return;
    if (comm && envelope.context == comm->context + MPIR_CONTEXT_COLLECTIVE &&
        (collective_is_astray(comm, envelope.tag) ||
         (story.peers && message->peer == story.record->peers[0]))) {
        say("near miss: ", message->peer, false, " has sent %zu bytes for %s", message->bytes,
            collective_of_tag(comm, envelope.tag).text);
        story.hints = MOST_HINTS;
    }
    if (traffic_of(envelope) != MPIR_CONTEXT_PT2PT || envelope.context == MPID_CONTEXT_WATCH)
        return;
    if (!story.unreceived.envelope.context)
        story.unreceived = *message;
    for (int i = 0; i < MPIU_MIN(story.wait_count, MOST_WAITS); i++) {
        if (nearly_fits(&story.waits[i], message)) {
            say_unreceived("near miss: ", message);
            return;
        }
    }
}

static void list_passed_collectives(void)
{
    int count = 0;
    for (size_t slot = 0; slot < MPIR_comm_pool.used && count < MPIU_STANDSTILL_COMMS; slot++) {
        const MPIR_Comm *comm = comm_at(slot);
        if (comm && collective_count(comm)) {
            story.record->passed[count].context = (uint32_t)comm->context;
            story.record->passed[count++].calls =
                (uint32_t)collective_count(comm) - (comm == story.in_collective);
        }
    }
}

static void describe(const MPID_Waiter *waiter, MPIU_Standstill *record)
{
    story = (typeof(story)){.waiter = waiter, .record = record, .is_free = find_free_slots()};
    record->is_checked = MPIR_cvar.check != 0;
    say_waits();
    if (story.in_collective)
        collective_describe(story.in_collective, false, record);
    else if (MPIR_comm_world.coll)
        collective_describe(&MPIR_comm_world, true, record);
    MPID_visit_open(consider_hint);
    if (!story.hints && story.unreceived.envelope.context)
        say_unreceived("not received: ", &story.unreceived);

    /* Threads work at any level, so believe what the program does over what it asked for. */
    record->doubts |= doubts | (MPID_lock_is_contended() ? MPIU_DOUBT_THREADS : 0);

    /* Otherwise a thread might be in a collective that is not known of. */
    if (!(record->doubts & MPIU_DOUBT_THREADS) &&
        (story.in_collective || story.relevance == AWAITED))
        list_passed_collectives();
    free(story.is_free);
}

void MPIR_diagnose_init(void)
{
    static const MPID_Narrator narrator = {caller_find, describe};
    MPID_standstill_narrate(&narrator);
}

void MPIR_diagnose_expect_threads(void)
{
    doubts |= MPIU_DOUBT_THREADS;
}

void MPIR_diagnose_expect_sessions(void)
{
    doubts |= MPIU_DOUBT_THREADS | MPIU_DOUBT_SESSIONS;
}

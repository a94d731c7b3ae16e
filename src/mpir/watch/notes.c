/* notes.c - compares how a message was sent with how it is received.
 *
 * A note leaves just before its message, and so arrives before it. Of the messages with one
 * envelope, the receive that was posted nth gets the nth. So a receive takes the oldest note for
 * its envelope, once no earlier receive that might have got such a message is still undecided.
 */
#include "coll/call.h"
#include "mpir/watch/internal.h"

#include <utlist.h>

typedef struct {
    uint64_t signature;
    MPI_Count count, bytes;
    bool is_untyped;
    char type[MPI_MAX_OBJECT_NAME];
} Data;

typedef struct Note {
    MPID_Request transfer;
    struct {
        MPID_Envelope envelope;
        bool withdraws;
        Watch_terms terms;
        Data data;
    } text;
    struct Note *prev, *next;
} Note;

/* The notes for one envelope. */
typedef struct {
    MPID_Envelope envelope;
    Note *notes;
    bool is_unsure; /* since one was withdrawn, they no longer pair up with messages */
    UT_hash_handle hh;
} Pile;

struct Watch_expectation {
    char comm[MPI_MAX_OBJECT_NAME];
    MPID_Envelope envelope;
    bool is_resolved, is_paired;
    Note *note;
    Watch_block block; /* holds its type */
    Watch_terms terms; /* `call` is empty until it is described */
    struct Watch_expectation *prev, *next;
};

static Note *leaving, *arriving;
static Pile *piles;
static Watch_expectation *expectations; /* unpaired, in the order of posting */
static bool has_news;

/* ---- Sending */

static Data data_of(Watch_block block, MPI_Count bytes)
{
    if (!block.type)
        return (Data){0};
    const MPIR_Datatype *unit = block.type->unit;
    Data data = {
        watch_signature(block.type, bytes), block.count, block.count * block.type->size,
        unit == MPIR_Datatype_builtin(MPI_BYTE) || unit == MPIR_Datatype_builtin(MPI_PACKED), ""};
    snprintf(data.type, sizeof data.type, "%s", MPIR_Datatype_label(block.type));
    return data;
}

/* Another job may run without --check. */
static bool takes_part(const MPIR_Comm *comm, int rank)
{
    return rank != MPI_PROC_NULL && MPIR_Comm_peer(comm, rank) < MPIU_job.size;
}

static void post(Note *note, const MPIR_Comm *comm, int traffic, MPIR_Watched_peer to)
{
    if (!takes_part(comm, to.rank)) {
        free(note);
        return;
    }
    note->text.envelope = (MPID_Envelope){comm->context + traffic, comm->rank, to.tag};
    MPIU_Buffer buffer = MPIU_contiguous(&note->text, sizeof note->text);
    MPID_send_start(&note->transfer, MPIR_Comm_peer(comm, to.rank),
                    (MPID_Envelope){MPID_CONTEXT_WATCH, MPIU_job.rank, 0}, &buffer, false);
    DL_APPEND(leaving, note);
}

void note_send(const MPIR_Comm *comm, int traffic, MPIR_Watched_peer to, Watch_block block,
               Watch_terms terms)
{
    Note *note = watch_allocate(sizeof *note);
    note->text.terms = terms;
    note->text.data = data_of(block, block.type ? block.count * block.type->size : 0);
    post(note, comm, traffic, to);
}

void note_withdraw(const MPIR_Comm *comm, MPIR_Watched_peer to)
{
    Note *note = watch_allocate(sizeof *note);
    note->text.withdraws = true;
    post(note, comm, MPIR_CONTEXT_PT2PT, to);
}

static void free_notes(Note **notes, bool only_finished)
{
    for (Note *note; (note = *notes) && (note->transfer.done || !only_finished); free(note))
        DL_DELETE(*notes, note);
}

/* ---- Arrival */

static Pile *pile_for(MPID_Envelope envelope)
{
    Pile *pile;
    HASH_FIND(hh, piles, &envelope, sizeof envelope, pile);
    return pile;
}

static void file(Note *note)
{
    Pile *pile = pile_for(note->text.envelope);
    if (!pile) {
        pile = watch_allocate(sizeof *pile);
        pile->envelope = note->text.envelope;
        HASH_ADD(hh, piles, envelope, sizeof pile->envelope, pile);
    }
    DL_APPEND(pile->notes, note);
    pile->is_unsure |= note->text.withdraws;
    if (pile->is_unsure)
        free_notes(&pile->notes, false);
    has_news = true;
}

/* False while a note is still on its way in. */
static bool take_in_notes(void)
{
    const MPID_Envelope any = {MPID_CONTEXT_WATCH, MPI_ANY_SOURCE, 0};
    for (MPID_Status found; MPID_probe(any, &found);) {
        Note *note = watch_allocate(sizeof *note);
        MPID_recv_start(&note->transfer, any, MPIU_contiguous(&note->text, sizeof note->text));
        DL_APPEND(arriving, note);
    }
    for (Note *note; (note = arriving) && note->transfer.done; file(note))
        DL_DELETE(arriving, note);
    return !arriving;
}

/* ---- Comparing */

static bool is_collective(const Watch_expectation *expectation)
{
    return expectation->envelope.context % MPIR_CONTEXT_KINDS == MPIR_CONTEXT_COLLECTIVE;
}

static void compare_terms(const Watch_expectation *expectation, const char *comm)
{
    const Watch_terms *mine = &expectation->terms, *theirs = &expectation->note->text.terms;
    int rank = expectation->envelope.source;
    if (strcmp(mine->call, theirs->call) != 0)
        watch_fail("this rank calls %s on %s, where rank %d calls %s", mine->call, comm, rank,
                   theirs->call);
    if (mine->root != theirs->root)
        watch_fail("%s on %s has root %d here, but root %d on rank %d", mine->call, comm,
                   mine->root, theirs->root, rank);
    if (strcmp(mine->op, theirs->op) != 0)
        watch_fail("%s on %s has %s here, but %s on rank %d", mine->call, comm, mine->op,
                   theirs->op, rank);
}

/* A message may be shorter than its receive. One that is longer has given MPI_ERR_TRUNCATE. */
static void compare(const Watch_expectation *expectation)
{
    const char *comm = *expectation->comm ? expectation->comm : "an unnamed communicator";
    const Data *sent = &expectation->note->text.data;
    Data room = data_of(expectation->block, sent->bytes);
    bool fits = room.is_untyped || sent->is_untyped || room.signature == sent->signature;
    if (is_collective(expectation)) {
        compare_terms(expectation, comm);
        if (!fits || room.bytes != sent->bytes)
            watch_fail("%s on %s expects %lld of %s from rank %d, which gives %lld of %s",
                       expectation->terms.call, comm, room.count, room.type,
                       expectation->envelope.source, sent->count, sent->type);
    } else if (!fits && sent->bytes <= room.bytes) {
        watch_fail("%s on %s expects %lld of %s with tag %d, but %s on rank %d sent %lld of %s",
                   expectation->terms.call, comm, room.count, room.type, expectation->envelope.tag,
                   expectation->note->text.terms.call, expectation->envelope.source, sent->count,
                   sent->type);
    }
}

static void conclude_if_ready(Watch_expectation *expectation)
{
    if (!expectation->is_paired || !*expectation->terms.call)
        return;
    if (expectation->note)
        compare(expectation);
    if (expectation->block.type)
        MPIR_Datatype_release(expectation->block.type);
    free(expectation->note);
    free(expectation);
}

/* ---- Pairing */

Watch_expectation *note_expect(const MPIR_Comm *comm, int traffic, MPIR_Watched_peer from)
{
    Watch_expectation *expectation = watch_allocate(sizeof *expectation);
    memcpy(expectation->comm, comm->name, sizeof comm->name);
    expectation->envelope = (MPID_Envelope){comm->context + traffic, from.rank, from.tag};
    DL_APPEND(expectations, expectation);
    return expectation;
}

void expectation_describe(Watch_expectation *expectation, Watch_block block, Watch_terms terms)
{
    if (block.type)
        MPIR_Datatype_hold(block.type);
    expectation->block = block;
    expectation->terms = terms;
    conclude_if_ready(expectation);
}

void expectation_resolve(Watch_expectation *expectation, const MPIR_Comm *comm, int rank, int tag)
{
    expectation->envelope.source = takes_part(comm, rank) ? rank : MPI_PROC_NULL;
    expectation->envelope.tag = tag;
    expectation->is_resolved = has_news = true;
}

static bool has_rival(const Watch_expectation *expectation)
{
    for (const Watch_expectation *older = expectations; older != expectation; older = older->next)
        if (match_fits(older->envelope, expectation->envelope))
            return true;
    return false;
}

static bool pair(Watch_expectation *expectation)
{
    if (expectation->envelope.source == MPI_PROC_NULL)
        return true;
    Pile *pile = pile_for(expectation->envelope);
    if (!pile || pile->is_unsure)
        return pile;
    if (has_rival(expectation))
        return false;
    expectation->note = pile->notes;
    DL_DELETE(pile->notes, expectation->note);
    if (!pile->notes) {
        HASH_DEL(piles, pile);
        free(pile);
    }
    return true;
}

void notes_settle(void)
{
    free_notes(&leaving, true);
    Watch_expectation *each, *next, *paired = NULL;
    if (take_in_notes() && has_news) {
        has_news = false;
        DL_FOREACH_SAFE(expectations, each, next)
        {
            if (each->is_resolved && pair(each)) {
                DL_DELETE(expectations, each);
                DL_APPEND(paired, each);
            }
        }
    }
    /* Apart, since releasing a datatype may run callbacks that call MPI. */
    DL_FOREACH_SAFE(paired, each, next)
    {
        each->is_paired = true;
        conclude_if_ready(each);
    }
}

static const Watch_expectation *oldest_in_collective(const MPIR_Comm *comm)
{
    const Watch_expectation *each = expectations;
    while (each && each->envelope.context != comm->context + MPIR_CONTEXT_COLLECTIVE)
        each = each->next;
    return each;
}

/* A report of a deadlock tells of the notes as it does of the barrier that follows them. */
void notes_await(const MPIR_Comm *comm)
{
    MPID_Waiter waiter = {0};
    for (const Watch_expectation *late; notes_settle(), (late = oldest_in_collective(comm));) {
        MPID_Envelope awaited = late->envelope;
        awaited.tag = COLL_BARRIER << COLL_TAG_KIND_SHIFT;
        waiter.subject = &awaited;
        waiter.subject_kind = MPID_SUBJECT_PATTERN;
        MPID_wait_turn(&waiter);
    }
}

void notes_finish(void)
{
    notes_settle();
    Pile *pile, *next;
    HASH_ITER(hh, piles, pile, next)
    {
        HASH_DEL(piles, pile);
        free_notes(&pile->notes, false);
        free(pile);
    }
}

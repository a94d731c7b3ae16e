/* collective.c - reads a collective's identity back from its messages and its communicator. */
#include "coll/call.h"
#include "coll/report.h"
#include "mpir/diagnose/internal.h"
#include "pmi/pmi.h"
#include "util/settings.h"

#include <stdio.h>

enum {
    ROOTS_IN_TAG = 1 << COLL_TAG_KIND_SHIFT,
    KINDS_IN_TAG = 1 << (COLL_TAG_FORM_SHIFT - COLL_TAG_KIND_SHIFT),
    FORMS_IN_TAG = 1 << (COLL_TAG_NUMBER_SHIFT - COLL_TAG_FORM_SHIFT)
};

Phrase phrase_for_comm(const MPIR_Comm *comm)
{
    Phrase phrase = {"an unknown communicator"};
    if (comm && *comm->name)
        snprintf(phrase.text, sizeof phrase.text, "%.60s", comm->name);
    else if (comm && !comm_is_users(comm))
        phrase = (Phrase){"a window, file or freed communicator"};
    else if (comm)
        snprintf(phrase.text, sizeof phrase.text, "communicator %#x (%d ranks)",
                 (unsigned)(comm->context ^ comm->context >> 32), comm->size);
    for (char *c = phrase.text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    return phrase;
}

static Coll_kind kind_of(int tag)
{
    return MPIU_MIN((tag >> COLL_TAG_KIND_SHIFT) % KINDS_IN_TAG, COLL_KINDS - 1);
}

static int form_of(int tag)
{
    return (tag >> COLL_TAG_FORM_SHIFT) % FORMS_IN_TAG;
}

static bool has_root(Coll_kind kind)
{
    return kind == COLL_BCAST || kind == COLL_GATHER || kind == COLL_GATHERV ||
           kind == COLL_SCATTER || kind == COLL_SCATTERV || kind == COLL_REDUCE;
}

Phrase collective_of_tag(const MPIR_Comm *comm, int tag)
{
    static const char *const forms[FORMS_IN_TAG] = {"", "nonblocking ", "persistent ", ""};
    Phrase phrase;
    int length = snprintf(phrase.text, sizeof phrase.text, "%s%s", forms[form_of(tag)],
                          coll_kind_names[kind_of(tag)]);
    if (has_root(kind_of(tag)))
        snprintf(phrase.text + length, sizeof phrase.text - length, " with root %d%s",
                 tag % ROOTS_IN_TAG, comm->remote_size > ROOTS_IN_TAG ? " mod 256" : "");
    return phrase;
}

bool collective_tag_is_blocking(int tag)
{
    return form_of(tag) == 0;
}

bool collective_is_astray(const MPIR_Comm *comm, int tag)
{
    const MPIR_Coll_state *state = comm->coll;
    if (!collective_tag_is_blocking(tag))
        return false;
    int16_t ahead = (int16_t)((tag >> COLL_TAG_NUMBER_SHIFT) - (state->calls - 1));
    if (ahead)
        return ahead < 0;
    return kind_of(tag) != state->latest.kind ||
           (!comm->is_inter && tag % ROOTS_IN_TAG != state->latest.root % ROOTS_IN_TAG);
}

/* A request's number spills into the bits that no rank needs. */
int collective_peer(const MPIR_Comm *comm, int source)
{
    int ranks = comm->size + (comm->is_inter ? comm->remote_size : 0);
    int rank = source & INT32_MAX >> (__builtin_clz((unsigned)ranks) - 1);
    if (rank >= ranks)
        return MPID_ANY_PEER;
    return rank < comm->size ? MPIR_Group_peer(comm->group, rank)
                             : MPIR_Comm_peer(comm, rank - comm->size);
}

int collective_peer_of_member(const MPIR_Comm *comm, const void *member)
{
    const MPIR_Coll_state *state = comm->coll;
    const MPID_Lockbox *box = state && state->lockbox ? state->lockbox->box : NULL;
    for (int seat = 0; box && seat < box->size; seat++)
        if (member == &box->members[seat])
            return MPIR_Comm_peer(
                comm, coll_rank_at(state->layout, coll_node_of(state->layout, comm->rank), seat));
    return MPID_ANY_PEER;
}

uint64_t collective_count(const MPIR_Comm *comm)
{
    return comm->coll ? comm->coll->calls : 0;
}

/* The groups of an intercommunicator give different roots and sizes. */
void collective_describe(const MPIR_Comm *comm, bool is_past, MPIU_Standstill *record)
{
    Coll_arguments call = comm->coll->latest;
    bool shows_root = !comm->is_inter && has_root(call.kind);
    bool shows_bytes = !comm->is_inter && call.bytes && call.bytes != COLL_WHOLE;
    const uint64_t roots = 1 << 20;
    uint64_t bytes = shows_bytes ? call.bytes : 0, root = shows_root ? call.root : 0;

    auto out = &record->collective;
    out->context = comm->context;
    out->number = comm->coll->calls;
    out->arguments = (bytes * roots + root) * COLL_KINDS + call.kind;
    memcpy(out->comm, phrase_for_comm(comm).text, sizeof out->comm);
    out->is_past = is_past;
    int length = sprintf(out->details, "%s", is_past ? coll_kind_names[call.kind] : "");
    if (shows_root)
        length += sprintf(out->details + length, " with root %d", call.root);
    if (shows_bytes)
        snprintf(out->details + length, sizeof out->details - length, " for %zu bytes", call.bytes);
}

static void warn_of_leftover(const MPIR_Comm *comm)
{
    static bool has_warned;
    MPID_Envelope any = {comm->context + MPIR_CONTEXT_COLLECTIVE, MPI_ANY_SOURCE, MPI_ANY_TAG};
    MPID_Status left;
    if (!MPID_probe(any, &left) || has_warned || MPIR_cvar.deadlock == MPIU_DEADLOCK_IGNORE)
        return;
    has_warned = true;
    fprintf(stderr,
            "Meridian MPI: mismatch on %s: rank %d never took rank %d's part of %s. The ranks made "
            "different collective calls, or gave different roots or counts\n",
            phrase_for_comm(comm).text, MPIU_job.rank, collective_peer(comm, left.source),
            collective_of_tag(comm, left.tag).text);
}

/* The world's end is also that of the communicators that the program has not freed. */
void MPIR_diagnose_leftovers(const MPIR_Comm *comm)
{
    warn_of_leftover(comm);
    for (size_t slot = 0; comm == &MPIR_comm_world && slot < MPIR_comm_pool.used; slot++) {
        const MPIR_Comm *other = (const MPIR_Comm *)MPIR_comm_pool.slots[slot];
        if (comm_is_users(other) && !other->session)
            warn_of_leftover(other);
    }
}

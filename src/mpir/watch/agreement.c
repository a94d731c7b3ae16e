/* agreement.c - checks that the ranks of a collective call agree, by notes.
 *
 * What all must give alike goes round a ring. Blocks that vary are compared pair by pair.
 */
#include "coll/coll.h"
#include "mpir/topo.h"
#include "mpir/watch/internal.h"

enum {
    TAG_RING,
    TAG_PAIR
};

typedef struct {
    MPIR_Comm *comm;
    Watch_terms terms;
    const MPIR_Watched_buffer *sent, *received;
} Agreement;

static Watch_block block_for(const MPIR_Watched_buffer *buffer, int peer)
{
    return buffer ? watch_block(buffer, buffer->per_peer ? peer : 0) : (Watch_block){0};
}

static void tell(const Agreement *agreement, int rank, int tag, Watch_block block)
{
    note_send(agreement->comm, MPIR_CONTEXT_COLLECTIVE, (MPIR_Watched_peer){true, rank, tag}, block,
              agreement->terms);
}

static void expect(const Agreement *agreement, int rank, int tag, Watch_block block)
{
    Watch_expectation *expectation =
        note_expect(agreement->comm, MPIR_CONTEXT_COLLECTIVE, (MPIR_Watched_peer){true, rank, tag});
    expectation_describe(expectation, block, agreement->terms);
    expectation_resolve(expectation, agreement->comm, rank, tag);
}

static void compare_in_ring(const Agreement *agreement, Watch_block given, Watch_block expected)
{
    int rank = agreement->comm->rank, size = agreement->comm->size;
    tell(agreement, (rank + 1) % size, TAG_RING, given);
    expect(agreement, (rank + size - 1) % size, TAG_RING, expected);
}

/* In a grid two blocks may go to one rank, and the one sent down is received from above. */
static void compare_with_neighbors(const Agreement *agreement)
{
    const MPIR_Neighbors *all = &agreement->comm->topology->neighbors;
    for (int i = 0; i < all->outdegree; i++)
        tell(agreement, all->destinations[i], TAG_PAIR + all->cartesian * (i ^ 1),
             block_for(agreement->sent, i));
    for (int i = 0; i < all->indegree; i++)
        expect(agreement, all->sources[i], TAG_PAIR + all->cartesian * i,
               block_for(agreement->received, i));
}

static void compare_in_pairs(const Agreement *agreement, const MPIR_Watched *call)
{
    const MPIR_Watched_buffer *sent = agreement->sent, *received = agreement->received;
    int rank = call->comm->rank, root = call->root;
    for (int peer = 0; peer < call->comm->size; peer++) {
        if (peer == rank && (sent->unused || received->unused))
            continue;
        if (!call->has_root || root == (sent->per_peer ? rank : peer))
            tell(agreement, peer, TAG_PAIR,
                 sent->unused ? block_for(received, sent->per_peer ? peer : rank)
                              : block_for(sent, peer));
        if (!call->has_root || root == (received->per_peer ? rank : peer))
            expect(agreement, peer, TAG_PAIR, block_for(received, peer));
    }
}

/* All ranks of MPI_Reduce_scatter give the same counts, so each checks the next one's. */
static void compare_shares(const Agreement *agreement)
{
    int next = (agreement->comm->rank + 1) % agreement->comm->size;
    compare_in_ring(agreement, block_for(agreement->sent, next), block_for(agreement->received, 0));
}

static void compare_alike(const Agreement *agreement)
{
    const MPIR_Watched_buffer *sent = agreement->sent, *received = agreement->received;
    if (sent && sent->unused)
        sent = received;
    else if (received && received->unused)
        received = sent;
    compare_in_ring(agreement, block_for(sent, 0), block_for(received, 0));
    if (sent != received) {
        tell(agreement, agreement->comm->rank, TAG_PAIR, block_for(sent, 0));
        expect(agreement, agreement->comm->rank, TAG_PAIR, block_for(received, 0));
    }
}

static bool is_within_job(const MPIR_Comm *comm)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (MPIR_Comm_peer(comm, rank) >= MPIU_job.size)
            return false;
    return true;
}

void agreement_check(const MPIR_Watched *call)
{
    if (call->comm->is_inter || !is_within_job(call->comm))
        return;
    Agreement agreement = {call->comm, .terms.root = call->root};
    snprintf(agreement.terms.call, sizeof agreement.terms.call, "%s", call->name);
    if (call->op)
        snprintf(agreement.terms.op, sizeof agreement.terms.op, "%s",
                 call->op->slot ? call->op->name : "a user's operation");
    if (call->buffer_count) {
        agreement.sent = &call->buffers[0];
        agreement.received = &call->buffers[call->buffer_count - 1];
    }

    bool varies = agreement.sent && (agreement.sent->varies || agreement.received->varies);
    if (varies && call->op) {
        compare_shares(&agreement);
    } else if (varies || call->is_neighborly) {
        compare_in_ring(&agreement, (Watch_block){0}, (Watch_block){0});
        if (call->is_neighborly)
            compare_with_neighbors(&agreement);
        else
            compare_in_pairs(&agreement, call);
    } else {
        compare_alike(&agreement);
    }
    if (call->new_request)
        return;

    notes_await(call->comm);
    /* No program may rely on a collective that returns before all have entered it. */
    MPIR_Barrier(call->comm);
}

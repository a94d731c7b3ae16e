/* meet.c - the device's steps in a meeting of two groups. */
#include "adi/guest.h"
#include "adi/node.h"
#include "pmi/pmi.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/settings.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_WATCHERS = 8 /* of one process, from one job */
};

static int poll_with_progress(struct pollfd watched[], nfds_t count, int milliseconds)
{
    enum {
        IDLE_POLLS_PER_MILLISECOND = 64,
        LONGEST_NAP = 16
    };
    static int idle_polls;
    idle_polls =
        MPID_poll() ? 0 : MPIU_MIN(idle_polls + 1, LONGEST_NAP * IDLE_POLLS_PER_MILLISECOND);
    int nap = (idle_polls + IDLE_POLLS_PER_MILLISECOND - 1) / IDLE_POLLS_PER_MILLISECOND;
    MPID_unlock();
    int ready = poll(watched, count, MPIU_MIN(nap, milliseconds));
    MPID_lock();
    return ready;
}

MPIU_Patience MPID_patience(int64_t deadline)
{
    return (MPIU_Patience){deadline, poll_with_progress};
}

/* Each job has its own nodes and torus. */
static uint64_t digest_settings(void)
{
    uint64_t digest = 0;
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++)
        if (cvar->agreed && cvar->value != &MPIR_cvar.ranks_per_node &&
            cvar->value != &MPIR_cvar.torus)
            digest = MPIU_hash(digest, (uint64_t)*cvar->value);
    return digest;
}

int MPID_card_make(MPID_Card *card, bool for_other_machines)
{
    *card = (MPID_Card){0};
    MPIR_TRY(node_identify());
    MPIR_TRY(lifelines_start(for_other_machines));
    *card = (MPID_Card){.process = MPID_process_of(MPIU_job.rank),
                        .machine = node_machine(),
                        .node = node_own_identity(),
                        .settings = digest_settings(),
                        .eager_limit = MPID_flow.eager_limit,
                        .job_size = MPIU_job.size,
                        .seat = node_seat_of(MPIU_job.rank),
                        .cpus = MPID_placement.host_cpus,
                        .tag = lifelines_door()->tag};
    memcpy(card->door, lifelines_door()->address, sizeof card->door);
    return MPI_SUCCESS;
}

static Guest *guest_in(const MPID_Meeting *meeting, int rank)
{
    int peer = meeting->peers[rank];
    return peer < MPIU_job.size ? NULL : guest_of(MPID_peers[peer]);
}

/* Once both sides hold each other, neither begins to part. So after this step of both, their link
 * is open on both sides, or closed on one and about to close on the other. */
void MPID_meet_greet(const MPID_Meeting *meeting)
{
    for (int rank = 0; rank < meeting->size; rank++) {
        const MPID_Card *card = &meeting->cards[rank];
        bool is_mate = card->process.job == MPID_placement.job_key;
        meeting->peers[rank] = is_mate ? (int)card->process.rank : guest_hold(card)->peer.index;
    }
    for (int rank = 0; rank < meeting->size; rank++)
        if (guest_in(meeting, rank))
            guest_await_parting(guest_in(meeting, rank));
}

/* The interface that reaches another machine is the one that a call to it leaves by. */
static int open_fabric(const MPID_Meeting *meeting, MPID_Fabric_card *own)
{
    const MPID_Card *on_other_node = NULL, *on_other_machine = NULL;
    for (const MPID_Card *card = meeting->cards; card < meeting->cards + meeting->size; card++) {
        on_other_node = card->node != node_own_identity() ? card : on_other_node;
        on_other_machine = card->machine != node_machine() ? card : on_other_machine;
    }
    if (!on_other_node)
        return MPI_SUCCESS;

    if (!MPID_placement.many_nodes) {
        struct sockaddr_storage source = {0};
        if (on_other_machine)
            MPIR_TRY(lifelines_find_source(on_other_machine->door, &source));
        MPIR_TRY(ofi_open_late(on_other_machine ? (struct sockaddr *)&source : NULL));
        MPID_helper_watch_fabric();
    }
    return ofi_own_card(own, on_other_machine);
}

static int open_link(Guest *guest, const MPID_Card *card)
{
    if (card->settings != digest_settings())
        return MPIR_Error(MPI_ERR_OTHER, "the two jobs differ in a DCMF_ setting that all ranks of "
                                         "a communicator must share, such as a protocol");
    Segment *segment = &guest->party->segment;
    if (card->node == node_own_identity() && !segment->base)
        MPIR_TRY(lifelines_fetch_segment(card->door, segment));
    guest_await_parting(guest); /* if this side has only answered, it may not have closed yet */
    if (!guest->is_open)
        guest_open(guest, card);
    return MPI_SUCCESS;
}

/* The member that has `place` among those of a job, counting round, or NULL if too many share it.
 */
static const MPID_Card *counterpart(const MPID_Meeting *meeting, uint64_t job, int place)
{
    int members = 0;
    for (int rank = 0; rank < meeting->size; rank++)
        members += meeting->cards[rank].process.job == job;
    if (!members || place / members >= MOST_WATCHERS)
        return NULL;
    const MPID_Card *card = meeting->cards;
    for (place %= members; card->process.job != job || place--;)
        card++;
    return card;
}

static int watch_jobs(const MPID_Meeting *meeting)
{
    int place = 0;
    for (int rank = 0; rank < meeting->own_rank; rank++)
        place += meeting->own_cards[rank].process.job == MPID_placement.job_key;

    for (int rank = 0; rank < meeting->size; rank++) {
        const MPID_Card *card = &meeting->cards[rank];
        if (!guest_in(meeting, rank) || (rank && card[-1].process.job == card->process.job))
            continue;
        const MPID_Card *watched = counterpart(meeting, card->process.job, place);
        MPIR_TRY(lifeline_tie(guest_in(meeting, rank)->lifeline, (watched ? watched : card)->door,
                              watched));
    }
    return MPI_SUCCESS;
}

int MPID_meet_attach(const MPID_Meeting *meeting, MPID_Fabric_card *own)
{
    MPIR_TRY(open_fabric(meeting, own));
    for (int rank = 0; rank < meeting->size; rank++) {
        const MPID_Card *card = &meeting->cards[rank];
        if (guest_in(meeting, rank))
            MPIR_TRY(open_link(guest_in(meeting, rank), card));
        if (card->machine == node_machine())
            MPID_placement.guest_cpus = MPIU_MAX(MPID_placement.guest_cpus, card->cpus);
    }
    node_adapt_to_load();
    return watch_jobs(meeting);
}

void MPID_meet_finish(int peer, const MPID_Fabric_card *card)
{
    if (peer >= MPIU_job.size)
        guest_of(MPID_peers[peer])->fabric = *card;
}

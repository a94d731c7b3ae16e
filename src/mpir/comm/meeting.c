/* meeting.c - two groups get to know each other, and become an intercommunicator.
 *
 * Each round gathers a record from every member; the leaders swap them and tell their groups.
 * Groups of one job need only their ranks. Others go through the device's steps (adi/meet.h).
 *
 * Invariant: whoever fails still ends the round, so all members fail together and none waits.
 */
#include "coll/coll.h"
#include "mpir/comm/internal.h"
#include "mpir/datatype.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    uint64_t context;
    uint64_t job; /* of all members, or 0 */
    int64_t size;
} Offer;

typedef struct {
    MPID_Fabric_card fabric;
    int64_t error_class;
} Outcome;

static int swap(const Side *side, const void *mine, size_t my_bytes, void *theirs,
                size_t their_bytes)
{
    if (side->connection < 0)
        channel_swap(side->channel, side->remote_leader, MPIU_contiguous(mine, my_bytes),
                     MPIU_contiguous(theirs, their_bytes));
    else if (!MPIU_swap(side->connection, mine, my_bytes, theirs, their_bytes, MPID_patience(0)))
        return MPIR_Error(MPI_ERR_OTHER, "lost the other group while connecting: %s",
                          strerror(errno));
    return MPI_SUCCESS;
}

static int broadcast(MPIR_Comm *comm, int root, void *data, size_t bytes)
{
    return MPIR_Bcast(data, bytes, MPIR_Datatype_builtin(MPI_BYTE), root, comm);
}

int MPIR_Comm_tell(MPIR_Comm *comm, int root, int err, void *data, size_t bytes)
{
    int error_class = err & MPIR_ERROR_CLASS_MASK;
    MPIR_TRY(broadcast(comm, root, &error_class, sizeof error_class));
    if (!error_class)
        return broadcast(comm, root, data, bytes);
    char cause[MPI_MAX_ERROR_STRING] = "";
    MPIR_error_message(err, cause);
    MPIR_TRY(broadcast(comm, root, cause, sizeof cause));
    return comm->rank == root ? err : MPIR_Error(error_class, "at rank %d: %s", root, cause);
}

/* `all` gets a record of each member of this group, and then of each of the other. */
static int exchange(const Side *side, int remote_size, const void *own, size_t bytes, void *all)
{
    MPIR_Comm *comm = side->comm;
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    char *theirs = (char *)all + comm->size * bytes;
    MPIR_TRY(MPIR_Allgather(own, bytes, byte, all, bytes, byte, comm));
    int err = MPI_SUCCESS;
    if (comm->rank == side->leader)
        err = swap(side, all, comm->size * bytes, theirs, remote_size * bytes);
    return MPIR_Comm_tell(comm, side->leader, err, theirs, remote_size * bytes);
}

/* Gives every member its own leader's offer, and then the other's. */
static int swap_offers(const Side *side, Offer offers[2])
{
    const MPIR_Group *group = side->comm->group;
    int err = side->error;
    if (group->rank == side->leader && !err) {
        uint64_t job = group->has_guests ? 0 : MPID_process_of(MPIR_Group_peer(group, 0)).job;
        offers[0] = (Offer){MPID_context_mint(), job, group->size};
        err = swap(side, &offers[0], sizeof *offers, &offers[1], sizeof *offers);
    }
    return MPIR_Comm_tell(side->comm, side->leader, err, offers, 2 * sizeof *offers);
}

/* ---- Groups of one job */

static int swap_ranks(const Side *side, int remote_size, int peers[])
{
    MPIR_Comm *comm = side->comm;
    int err = MPI_SUCCESS, *ours = peers + remote_size;
    if (comm->rank == side->leader) {
        for (int rank = 0; rank < comm->size; rank++)
            ours[rank] = MPIR_Comm_peer(comm, rank);
        err = swap(side, ours, comm->size * sizeof *ours, peers, remote_size * sizeof *peers);
    }
    return MPIR_Comm_tell(comm, side->leader, err, peers, remote_size * sizeof *peers);
}

/* ---- Groups of several jobs */

static int member_failed(const Side *side, int index, int error_class)
{
    int size = side->comm->size;
    return MPIR_Error(error_class, "rank %d of the %s group cannot connect to the other",
                      index < size ? index : index - size, index < size ? "local" : "remote");
}

static int swap_cards(const Side *side, int remote_size, bool for_other_machines, MPID_Card cards[])
{
    MPID_Card own;
    int err = MPID_card_make(&own, for_other_machines), count = side->comm->size + remote_size;
    MPIR_TRY(exchange(side, remote_size, &own, sizeof own, cards));
    MPIR_TRY(err);

    bool spans_machines = false;
    for (int i = 0; i < count; i++) {
        if (!cards[i].job_size)
            return member_failed(side, i, MPI_ERR_OTHER);
        spans_machines |= cards[i].machine != own.machine;
    }
    return spans_machines && !for_other_machines ? swap_cards(side, remote_size, true, cards)
                                                 : MPI_SUCCESS;
}

static int attach(const Side *side, const MPID_Meeting *meeting, Outcome outcomes[])
{
    Outcome own = {0};
    MPIR_TRY(exchange(side, meeting->size, &own, 1, outcomes)); /* all have greeted */

    int err = MPID_meet_attach(meeting, &own.fabric);
    own.error_class = err & MPIR_ERROR_CLASS_MASK;
    MPIR_TRY(exchange(side, meeting->size, &own, sizeof own, outcomes));
    MPIR_TRY(err);
    for (int i = 0; i < meeting->own_size + meeting->size; i++)
        if (outcomes[i].error_class)
            return member_failed(side, i, (int)outcomes[i].error_class);
    for (int rank = 0; rank < meeting->size; rank++)
        MPID_meet_finish(meeting->peers[rank], &outcomes[meeting->own_size + rank].fabric);
    return MPI_SUCCESS;
}

static int group_of(const int peers[], int size, struct MPIR_Session *session, MPIR_Group **out)
{
    MPIR_Group_builder builder = {.capacity = size};
    for (int rank = 0; rank < size; rank++)
        MPIR_Group_add(&builder, peers[rank]);
    return MPIR_Group_build(&builder, session, out);
}

static int no_memory(int size)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory to list %d processes", size);
}

static int meet_guests(const Side *side, int remote_size, int peers[], MPIR_Group **out)
{
    const MPIR_Comm *comm = side->comm;
    MPID_Card *cards = calloc((size_t)comm->size + remote_size, sizeof *cards);
    Outcome *outcomes = calloc((size_t)comm->size + remote_size, sizeof *outcomes);
    int err =
        cards && outcomes ? swap_cards(side, remote_size, false, cards) : no_memory(remote_size);
    if (!err) {
        MPID_Meeting meeting = {remote_size, comm->size, cards + comm->size,
                                cards,       comm->rank, peers};
        MPID_meet_greet(&meeting);
        err = attach(side, &meeting, outcomes);
        if (!err)
            err = group_of(peers, remote_size, comm->session, out);
        for (int rank = 0; rank < remote_size; rank++)
            MPID_peer_release(peers[rank]);
    }
    free(cards);
    free(outcomes);
    return err;
}

/* ---- Either */

static int learn_remote_group(const Side *side, const Offer offers[2], MPIR_Group **out)
{
    int size = (int)offers[1].size, err;
    int *peers = calloc((size_t)size + side->comm->size, sizeof *peers);
    if (!peers)
        return no_memory(size);
    if (!offers[0].job || offers[0].job != offers[1].job)
        err = meet_guests(side, size, peers, out);
    else if (!(err = swap_ranks(side, size, peers)))
        err = group_of(peers, size, side->comm->session, out);
    free(peers);
    return err;
}

static int check_disjoint(MPIR_Group *group, const MPIR_Group *remote_group)
{
    int common;
    MPIR_TRY(MPIR_Group_count_common(remote_group, group, &common));
    if (common > 0)
        return MPIR_Error(MPI_ERR_COMM, "%d processes are in both groups", common);
    return MPI_SUCCESS;
}

int meeting_hold(const Side *side, MPIR_Comm **out)
{
    Offer offers[2] = {{0}};
    MPIR_Group *group = side->comm->group, *remote_group;
    MPIR_TRY(swap_offers(side, offers));
    MPIR_TRY(learn_remote_group(side, offers, &remote_group));
    int err = check_disjoint(group, remote_group);
    if (!err)
        err = comm_new_inter(group, offers[0].context, remote_group, offers[1].context,
                             side->comm->errhandler, out);
    MPIR_Group_release(remote_group);
    return err;
}

int MPIR_Intercomm_over_socket(MPIR_Comm *comm, int root, int err, int connection, MPIR_Comm **out)
{
    return meeting_hold(&(Side){comm, root, err, .connection = connection}, out);
}

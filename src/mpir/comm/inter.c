/* inter.c - making an intercommunicator from two groups, and merging one.
 *
 * The leaders swap a context id and their members' process ids, and each tells its own group.
 */
#include "coll/coll.h"
#include "mpir/comm/internal.h"
#include "mpir/datatype.h"

#include <stdlib.h>

/* One group's part in making an intercommunicator. */
typedef struct {
    MPIR_Comm *comm;
    int leader;
    /* Only the leader has the rest. It shares its error so that its group does not wait. */
    int error;
    int remote_leader; /* a peer */
    Channel channel;
} Side;

typedef struct {
    uint64_t context;
    int size;
    int error_class;
} Offer;

static int tell_group(const Side *side, void *data, size_t bytes)
{
    return MPIR_Bcast(data, bytes, MPIR_Datatype_builtin(MPI_BYTE), side->leader, side->comm);
}

/* Gives every member its own leader's offer, and then the other's. */
static int swap_offers(const Side *side, Offer offers[2])
{
    if (side->comm->rank == side->leader) {
        offers[0] = offers[1] =
            (Offer){MPID_context_mint(), side->comm->size, side->error & MPIR_ERROR_CLASS_MASK};
        if (!side->error)
            channel_swap(side->channel, side->remote_leader,
                         MPIU_contiguous(&offers[0], sizeof(Offer)),
                         MPIU_contiguous(&offers[1], sizeof(Offer)));
    }
    MPIR_TRY(tell_group(side, offers, 2 * sizeof(Offer)));
    MPIR_TRY(side->error);
    if (offers[0].error_class)
        return MPIR_Error(offers[0].error_class, "the local leader, rank %d, has a bad argument",
                          side->leader);
    return MPI_SUCCESS;
}

static int group_of_processes(const MPIR_Process_id processes[], int size,
                              struct MPIR_Session *session, MPIR_Group **out)
{
    MPIR_Group_builder builder = {.capacity = size};
    for (int rank = 0; rank < size; rank++) {
        int peer, err = MPIR_peer_of_process(processes[rank], &peer);
        if (err) {
            free(builder.table);
            return err;
        }
        MPIR_Group_add(&builder, peer);
    }
    return MPIR_Group_build(&builder, session, out);
}

static int learn_remote_group(const Side *side, int remote_size, MPIR_Group **out)
{
    const MPIR_Comm *comm = side->comm;
    MPIR_Process_id *theirs = calloc((size_t)remote_size + comm->size, sizeof *theirs);
    if (!theirs)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to list %d processes", remote_size);

    if (comm->rank == side->leader) {
        MPIR_Process_id *ours = theirs + remote_size;
        for (int rank = 0; rank < comm->size; rank++)
            ours[rank] = MPIR_process_of_peer(MPIR_Comm_peer(comm, rank));
        channel_swap(side->channel, side->remote_leader,
                     MPIU_contiguous(ours, comm->size * sizeof *ours),
                     MPIU_contiguous(theirs, remote_size * sizeof *theirs));
    }
    int err = tell_group(side, theirs, remote_size * sizeof *theirs);
    if (!err)
        err = group_of_processes(theirs, remote_size, comm->session, out);
    free(theirs);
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

static int meet(const Side *side, MPIR_Comm **out)
{
    Offer offers[2];
    MPIR_Group *group = side->comm->group, *remote_group;
    MPIR_TRY(swap_offers(side, offers));
    MPIR_TRY(learn_remote_group(side, offers[1].size, &remote_group));
    int err = check_disjoint(group, remote_group);
    if (!err)
        err = comm_new_inter(group, offers[0].context, remote_group, offers[1].context,
                             side->comm->errhandler, out);
    MPIR_Group_release(remote_group);
    return err;
}

static int check_leader(const char *name, int leader, const MPIR_Group *group)
{
    if (leader < 0 || leader >= group->size)
        return MPIR_Error(MPI_ERR_RANK, "%s is %d, but there are %d processes", name, leader,
                          group->size);
    return MPI_SUCCESS;
}

static int find_remote_leader(Side *side, const MPIR_Group *among, int rank)
{
    MPIR_TRY(check_leader("remote_leader", rank, among));
    side->remote_leader = MPIR_Group_peer(among, rank);
    MPIR_TRY(MPIR_Group_index(side->comm->group));
    if (MPIR_Group_rank_of(side->comm->group, side->remote_leader) != MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_RANK, "remote_leader is %d, which is in the local group", rank);
    return MPI_SUCCESS;
}

static int reach_through(Side *side, const MPIR_Comm *peer_comm, int remote_leader, int tag)
{
    if (!peer_comm)
        return MPIR_Error(MPI_ERR_COMM, "peer_comm is no communicator");
    if (tag < 0)
        return MPIR_Error(MPI_ERR_TAG, "tag is %d, which is negative", tag);
    side->channel = channel_within(peer_comm, tag);
    return find_remote_leader(side, peer_comm->remote_group, remote_leader);
}

int MPIR_Intercomm_create(MPIR_Comm *local_comm, int local_leader, MPIR_Comm *peer_comm,
                          int remote_leader, int tag, MPIR_Comm **out)
{
    MPIR_TRY(check_leader("local_leader", local_leader, local_comm->group));
    Side side = {.comm = local_comm, .leader = local_leader};
    if (local_comm->rank == local_leader)
        side.error = reach_through(&side, peer_comm, remote_leader, tag);
    return meet(&side, out);
}

int MPIR_Intercomm_create_from_groups(MPIR_Group *local_group, int local_leader,
                                      MPIR_Group *remote_group, int remote_leader,
                                      const char *stringtag, const MPIR_Info *info,
                                      MPIR_Errhandler *errhandler, MPIR_Comm **out)
{
    if (local_group == &MPIR_group_empty || remote_group == &MPIR_group_empty) {
        *out = NULL;
        return MPI_SUCCESS;
    }
    if (local_group->rank == MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_GROUP, "this process is not in local_group");
    MPIR_TRY(check_leader("local_leader", local_leader, local_group));

    Side side = {.leader = local_leader};
    MPIR_TRY(channel_of_stringtag(stringtag, &side.channel));
    MPIR_TRY(MPIR_Comm_create_from_group(local_group, stringtag, NULL, errhandler, &side.comm));
    if (local_group->rank == local_leader)
        side.error = remote_group ? find_remote_leader(&side, remote_group, remote_leader)
                                  : MPIR_Error(MPI_ERR_GROUP, "remote_group is no group");
    MPIR_Comm *comm;
    int err = meet(&side, &comm);
    MPIR_Comm_release(side.comm);
    return err ? err : MPIR_Comm_deliver(comm, MPIR_Comm_set_info(comm, info), out);
}

int MPIR_Intercomm_merge(MPIR_Comm *comm, int high, MPIR_Comm **out)
{
    /* The low group's word and then the other's. The low group goes first in a tie. */
    struct {
        uint64_t context, high;
    } words[2];
    words[0].context = words[1].context = comm->rank == 0 ? MPID_context_mint() : 0;
    words[0].high = words[1].high = high != 0;
    MPIR_TRY(MPIR_Bcast_to_all(&words[0], sizeof *words, comm, comm->is_low_group));
    MPIR_TRY(MPIR_Bcast_to_all(&words[1], sizeof *words, comm, !comm->is_low_group));

    MPIR_Group *group;
    if ((words[0].high <= words[1].high) == comm->is_low_group)
        MPIR_TRY(MPIR_Group_union(comm->group, comm->remote_group, &group));
    else
        MPIR_TRY(MPIR_Group_union(comm->remote_group, comm->group, &group));
    int err = comm_new(group, words[0].context, comm->errhandler, out);
    MPIR_Group_release(group);
    return err;
}

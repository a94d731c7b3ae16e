/* inter.c - making an intercommunicator from two groups, and merging one. */
#include "coll/coll.h"
#include "mpir/comm/internal.h"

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
    Side side = {.comm = local_comm, .leader = local_leader, .connection = -1};
    if (local_comm->rank == local_leader)
        side.error = reach_through(&side, peer_comm, remote_leader, tag);
    return meeting_hold(&side, out);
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

    Side side = {.leader = local_leader, .connection = -1};
    MPIR_TRY(channel_of_stringtag(stringtag, &side.channel));
    MPIR_TRY(MPIR_Comm_create_from_group(local_group, stringtag, NULL, errhandler, &side.comm));
    if (local_group->rank == local_leader)
        side.error = remote_group ? find_remote_leader(&side, remote_group, remote_leader)
                                  : MPIR_Error(MPI_ERR_GROUP, "remote_group is no group");
    MPIR_Comm *comm;
    int err = meeting_hold(&side, &comm);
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

/* create.c - communicators for groups that the members know already. */
#include "coll/coll.h"
#include "mpir/comm/internal.h"
#include "mpir/op.h"

static int new_for_members(MPIR_Group *group, uint64_t context, MPIR_Errhandler *errhandler,
                           MPIR_Comm **out)
{
    if (group->rank == MPI_UNDEFINED) {
        *out = NULL;
        return MPI_SUCCESS;
    }
    return comm_new(group, context, errhandler, out);
}

/* A broadcast would do, but with other libraries nobody leaves before all have come, and programs
 * rely on that to keep one round's messages from the next. */
int comm_agree_on_context(MPIR_Comm *comm, uint64_t *context)
{
    *context = comm->rank == 0 ? MPID_context_mint() : 0;
    if (!comm->is_inter)
        return MPIR_Allreduce(MPI_IN_PLACE, context, 1, MPIR_Datatype_builtin(MPI_UINT64_T),
                              MPIR_Op_builtin(MPI_BOR), comm);
    MPIR_TRY(MPIR_Barrier(comm));
    return MPIR_Bcast_to_all(context, sizeof *context, comm, comm->is_low_group);
}

int MPIR_Comm_derive(MPIR_Comm *parent, MPIR_Group *group, MPIR_Comm **out)
{
    uint64_t context;
    MPIR_TRY(comm_agree_on_context(parent, &context));
    return new_for_members(group, context, parent->errhandler, out);
}

static int check_subgroup(const MPIR_Comm *comm, const MPIR_Group *group)
{
    int common = group->size;
    if (group != comm->group)
        MPIR_TRY(MPIR_Group_count_common(group, comm->group, &common));
    if (common < group->size)
        return MPIR_Error(MPI_ERR_GROUP, "%d of the group's %d members are not in the communicator",
                          group->size - common, group->size);
    return MPI_SUCCESS;
}

int MPIR_Comm_create(MPIR_Comm *comm, MPIR_Group *group, MPIR_Comm **out)
{
    MPIR_TRY(check_subgroup(comm, group));
    if (!comm->is_inter)
        return MPIR_Comm_derive(comm, group, out);
    /* Each side has yet to learn the other's choice. */
    return MPIR_Comm_split(comm, group->rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, group->rank,
                           out);
}

/* Involves only the members. */
static int create_on_channel(Channel channel, MPIR_Group *group, MPIR_Errhandler *errhandler,
                             MPIR_Comm **out)
{
    uint64_t context = group->rank == 0 ? MPID_context_mint() : 0;
    if (group->rank != MPI_UNDEFINED)
        channel_broadcast(channel, group, MPIU_contiguous(&context, sizeof context));
    return new_for_members(group, context, errhandler, out);
}

int MPIR_Comm_create_group(MPIR_Comm *comm, MPIR_Group *group, int tag, MPIR_Comm **out)
{
    MPIR_TRY(check_subgroup(comm, group));
    return create_on_channel(channel_within(comm, tag), group, comm->errhandler, out);
}

int MPIR_Comm_create_from_group(MPIR_Group *group, const char *stringtag, const MPIR_Info *info,
                                MPIR_Errhandler *errhandler, MPIR_Comm **out)
{
    Channel channel;
    MPIR_Comm *comm;
    MPIR_TRY(MPIR_Errhandler_check_kind(errhandler, MPIR_OWNER_COMM));
    MPIR_TRY(channel_of_stringtag(stringtag, &channel));
    MPIR_TRY(create_on_channel(channel, group, errhandler, &comm));
    return MPIR_Comm_deliver(comm, comm ? MPIR_Comm_set_info(comm, info) : MPI_SUCCESS, out);
}

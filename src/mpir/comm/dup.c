/* dup.c - duplicating a communicator: all is local but for agreeing on the context id. */
#include "coll/coll.h"
#include "mpir/attr.h"
#include "mpir/comm/internal.h"
#include "mpir/topo.h"

/* Completes the duplicate, or releases it. Hints are not inherited. */
static int inherit(MPIR_Comm *dup, MPIR_Comm *comm, const MPIR_Info *info, MPIR_Comm **out)
{
    dup->topology = MPIR_Topology_hold(comm->topology);
    int err = info ? MPIR_Comm_set_info(dup, info) : MPI_SUCCESS;
    if (!err && comm->attributes)
        err = MPIR_attributes_copy(comm->object.handle, &comm->attributes, &dup->attributes);
    if (err) {
        /* The callbacks that delete the copies made so far need a valid handle. */
        MPIR_attributes_delete(MPIU_handle_give(&dup->object), &dup->attributes);
        MPIU_handle_take(&dup->object);
    }
    return MPIR_Comm_deliver(dup, err, out);
}

/* The agreement goes first, so that a copy callback that fails leaves no other process waiting. */
int MPIR_Comm_dup_with_info(MPIR_Comm *comm, const MPIR_Info *info, MPIR_Comm **out)
{
    uint64_t context;
    MPIR_Comm *dup;
    MPIR_TRY(comm_agree_on_context(comm, &context));
    MPIR_TRY(comm_new_like(comm, context, &dup));
    return inherit(dup, comm, info, out);
}

int MPIR_Comm_dup(MPIR_Comm *comm, MPIR_Comm **out)
{
    return MPIR_Comm_dup_with_info(comm, NULL, out);
}

/* ---- Nonblocking. The user's request is that of a broadcast straight into the duplicate. */

/* Stands in for the broadcast's operations, so that the request keeps the duplicate alive. */
typedef struct {
    MPIR_Request_ops ops;
    const MPIR_Request_ops *broadcast_ops;
    MPIR_Comm *dup;
} Keeper;

static int destroy_with_keeper(MPIR_Request *request)
{
    Keeper *keeper = MPIU_CONTAINER(request->ops, Keeper, ops);
    request->ops = keeper->broadcast_ops;
    MPIR_Comm_release(keeper->dup);
    free(keeper);
    return request->ops->destroy ? request->ops->destroy(request) : MPI_SUCCESS;
}

static int start_broadcast(MPIR_Comm *comm, MPIR_Comm *dup, MPIR_Request **request)
{
    Keeper *keeper = malloc(sizeof *keeper);
    if (!keeper)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a request");
    int err =
        MPIR_Ibcast_to_all(&dup->context, sizeof dup->context, comm, comm->is_low_group, request);
    if (err || (*request)->device.done) {
        free(keeper);
        return err;
    }
    MPIR_Comm_hold(dup);
    *keeper = (Keeper){*(*request)->ops, (*request)->ops, dup};
    keeper->ops.destroy = destroy_with_keeper;
    (*request)->ops = &keeper->ops;
    return MPI_SUCCESS;
}

int MPIR_Comm_idup_with_info(MPIR_Comm *comm, const MPIR_Info *info, MPIR_Comm **out,
                             MPIR_Request **request)
{
    MPIR_Comm *dup;
    MPIR_Request *broadcast;
    MPIR_TRY(comm_new_like(comm, comm->rank == 0 ? MPID_context_mint() : 0, &dup));
    int err = start_broadcast(comm, dup, &broadcast);
    if (err)
        return MPIR_Comm_deliver(dup, err, out);

    err = inherit(dup, comm, info, out);
    if (err)
        MPIR_Request_abandon(broadcast);
    else
        *request = broadcast;
    return err;
}

int MPIR_Comm_idup(MPIR_Comm *comm, MPIR_Comm **out, MPIR_Request **request)
{
    return MPIR_Comm_idup_with_info(comm, NULL, out, request);
}

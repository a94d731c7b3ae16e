/* dup.c - duplicating a communicator: all is local but for one broadcast of the context ids. */
#include "coll/coll.h"
#include "mpir/attr.h"
#include "mpir/comm/internal.h"
#include "mpir/topo.h"

static Contexts mint_at_root(const MPIR_Comm *comm)
{
    Contexts contexts = {0};
    if (comm->rank == 0 && (!comm->is_inter || comm->is_low_group))
        contexts = (Contexts){MPID_context_mint(), comm->is_inter ? MPID_context_mint() : 0};
    return contexts;
}

/* Deletes the attributes of a duplicate that the user will not get, and releases it. */
static void discard(MPIR_Comm *dup)
{
    MPIR_attributes_delete(MPIU_handle_give(&dup->object), &dup->attributes);
    MPIU_handle_take(&dup->object);
    MPIR_Comm_release(dup);
}

/* The duplicate, without its contexts. Hints are not inherited. */
static int copy_locally(MPIR_Comm *comm, const MPIR_Info *info, MPIR_Comm **out)
{
    MPIR_Comm *dup;
    MPIR_TRY(comm->is_inter ? comm_new_inter(comm->group, comm->remote_group, comm->is_low_group,
                                             comm->errhandler, &dup)
                            : comm_new(comm->group, comm->errhandler, &dup));
    dup->topology = MPIR_Topology_hold(comm->topology);

    int err = info ? MPIR_Comm_set_info(dup, info) : MPI_SUCCESS;
    if (!err && comm->attributes)
        err = MPIR_attributes_copy(comm->object.handle, &comm->attributes, &dup->attributes);
    if (err)
        discard(dup);
    else
        *out = dup;
    return err;
}

int MPIR_Comm_dup_with_info(MPIR_Comm *comm, const MPIR_Info *info, MPIR_Comm **out)
{
    /* First, so that a copy callback that fails here leaves no other process waiting. */
    Contexts contexts = mint_at_root(comm);
    MPIR_TRY(MPIR_Bcast_to_all(&contexts, sizeof contexts, comm, comm->is_low_group));
    MPIR_TRY(copy_locally(comm, info, out));
    comm_set_contexts(*out, contexts);
    return MPI_SUCCESS;
}

int MPIR_Comm_dup(MPIR_Comm *comm, MPIR_Comm **out)
{
    return MPIR_Comm_dup_with_info(comm, NULL, out);
}

/* ---- Nonblocking. The user's request is the broadcast's own, with two steps added. */

typedef struct {
    MPIR_Request_ops ops; /* the broadcast's, but for `destroy`; the way from the request to here */
    const MPIR_Request_ops *broadcast_ops;
    Contexts contexts;
    MPIR_Comm *dup; /* held; NULL if it could not be made */
} Pending_dup;

static Pending_dup *pending_of(const MPIR_Request *request)
{
    return MPIU_CONTAINER(request->ops, Pending_dup, ops);
}

static void contexts_arrived(MPID_Request *device)
{
    Pending_dup *pending = pending_of(MPIU_CONTAINER(device, MPIR_Request, device));
    comm_set_contexts(pending->dup, pending->contexts);
}

static int destroy_pending(MPIR_Request *request)
{
    Pending_dup *pending = pending_of(request);
    request->ops = pending->broadcast_ops;
    if (pending->dup)
        MPIR_Comm_release(pending->dup);
    free(pending);
    return request->ops->destroy ? request->ops->destroy(request) : MPI_SUCCESS;
}

/* Gives `pending` to the request, to be finished once the broadcast is done. */
static void finish_later(Pending_dup *pending, MPIR_Request *request)
{
    if (pending->dup)
        MPIR_Comm_hold(pending->dup);
    pending->broadcast_ops = request->ops;
    pending->ops = *request->ops;
    pending->ops.destroy = destroy_pending;
    request->ops = &pending->ops;
    request->device.on_done = contexts_arrived;
}

int MPIR_Comm_idup_with_info(MPIR_Comm *comm, const MPIR_Info *info, MPIR_Comm **out,
                             MPIR_Request **request)
{
    Pending_dup *pending = malloc(sizeof *pending);
    if (!pending)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a request");
    *pending = (Pending_dup){.contexts = mint_at_root(comm)};

    MPIR_Request *broadcast;
    int err = MPIR_Ibcast_to_all(&pending->contexts, sizeof pending->contexts, comm,
                                 comm->is_low_group, &broadcast);
    if (err) {
        free(pending);
        return err;
    }
    err = copy_locally(comm, info, &pending->dup);
    MPIR_Comm *dup = pending->dup;
    if (broadcast->device.done) {
        if (dup)
            comm_set_contexts(dup, pending->contexts);
        free(pending);
    } else {
        finish_later(pending, broadcast);
    }

    if (err) {
        MPIR_Request_abandon(broadcast);
        return err;
    }
    *out = dup;
    *request = broadcast;
    return MPI_SUCCESS;
}

int MPIR_Comm_idup(MPIR_Comm *comm, MPIR_Comm **out, MPIR_Request **request)
{
    return MPIR_Comm_idup_with_info(comm, NULL, out, request);
}

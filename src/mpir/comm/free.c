/* free.c - the end of a communicator. It lives until the last operation on it has finished. */
#include "coll/coll.h"
#include "mpir/attr.h"
#include "mpir/comm/internal.h"
#include "mpir/diagnose.h"
#include "mpir/pt2pt.h"
#include "mpir/session.h"
#include "mpir/topo.h"

#include <utlist.h>

void MPIR_Comm_delete_internal(MPIR_Comm *comm)
{
    if (comm->prev)
        DL_DELETE(comm->session->lingering, comm);
    MPIR_diagnose_leftovers(comm);
    MPIR_Coll_state_free(comm);
    for (int kind = 0; kind < MPIR_CONTEXT_KINDS; kind++)
        MPID_context_retire(comm->context + kind);

    if (comm->attributes)
        MPIR_attributes_discard(&comm->attributes);
    if (comm->hints)
        MPIR_Info_release(comm->hints);
    MPIR_Topology_release(comm->topology);
    MPIR_Errhandler_release(comm->errhandler);
    if (unlikely(comm->is_connected))
        comm_set_connected(comm, false);
    MPIR_Group_release(comm->remote_group);
    MPIR_Group_release(comm->group);

    if (comm->object.predefined)
        *comm =
            (MPIR_Comm){.object = {comm->object.handle, ~comm->object.handle, .predefined = true}};
    else
        MPIU_pool_put(&MPIR_comm_pool, &comm->object);
}

/* Ends what the user has attached. */
static int strip(MPIR_Comm *comm)
{
    if (comm->object.predefined)
        return MPIR_Error(MPI_ERR_COMM, "%s is predefined and cannot be freed",
                          comm == &MPIR_comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    if (comm->attributes)
        MPIR_TRY(MPIR_attributes_delete(comm->object.handle, &comm->attributes));
    if (comm == MPIR_comm_parent)
        MPIR_comm_parent = NULL;
    return comm->send_buffer ? MPIR_Bsend_buffer_close(&comm->send_buffer) : MPI_SUCCESS;
}

int MPIR_Comm_free(MPIR_Comm *comm)
{
    MPIR_TRY(strip(comm));
    if (comm->session)
        DL_APPEND(comm->session->lingering, comm);
    MPIR_Comm_release(comm);
    return MPI_SUCCESS;
}

/* ---- Waiting for operations that the user cannot wait for */

/* The object in a slot, if the user has its handle. */
static void *users_object_at(const MPIU_Pool *pool, unsigned slot)
{
    MPIU_Object *object = pool->slots[slot];
    return object->key == object->handle ? object : NULL;
}

static int count_users_requests(const MPIR_Comm *comm)
{
    int count = 0;
    for (unsigned slot = 0; slot < MPIR_request_pool.used; slot++) {
        const MPIR_Request *request = users_object_at(&MPIR_request_pool, slot);
        count += request && request->comm == comm;
    }
    return count;
}

/* Every operation holds its communicator. Those that the user has no request for are freed
 * requests and buffered sends. The running call must hold it too, once. */
static void settle(MPIR_Comm *comm)
{
    if (comm->object.refs == 1 + comm->object.user_refs)
        return;
    int lasting_refs = 1 + comm->object.user_refs + count_users_requests(comm);
    for (MPID_Waiter waiter = {0}; comm->object.refs > lasting_refs;)
        MPID_wait_turn(&waiter);
}

static void hold_and_settle(MPIR_Comm *comm)
{
    MPIR_Comm_hold(comm);
    settle(comm);
    MPIR_Comm_release(comm);
}

int MPIR_Comm_disconnect(MPIR_Comm *comm)
{
    MPIR_TRY(strip(comm));
    settle(comm); /* the binding holds what it frees */
    MPID_count_disconnect(+1);
    int err = MPIR_Barrier(comm);
    if (!err)
        comm_set_connected(comm, false);
    MPID_count_disconnect(-1);
    MPIR_TRY(err);
    MPIR_Comm_release(comm);
    return MPI_SUCCESS;
}

static MPIR_Comm *sessions_comm_at(const MPIR_Session *session, unsigned slot)
{
    MPIR_Comm *comm = users_object_at(&MPIR_comm_pool, slot);
    return comm && comm->session == session ? comm : NULL;
}

int comm_close_send_buffers(const MPIR_Session *session)
{
    for (unsigned slot = 0; slot < MPIR_comm_pool.used; slot++) {
        MPIR_Comm *comm = sessions_comm_at(session, slot);
        if (comm)
            MPIR_TRY(MPIR_Bsend_buffer_close(&comm->send_buffer));
    }
    return MPI_SUCCESS;
}

void comm_settle_session(MPIR_Session *session)
{
    for (unsigned slot = 0; slot < MPIR_comm_pool.used; slot++) {
        MPIR_Comm *comm = sessions_comm_at(session, slot);
        if (comm)
            hold_and_settle(comm);
    }
    while (session->lingering) {
        MPIR_Comm *comm = session->lingering;
        DL_DELETE(session->lingering, comm);
        comm->prev = NULL;
        hold_and_settle(comm);
    }
}

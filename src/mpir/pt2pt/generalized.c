/* generalized.c - requests for operations that the user carries out. */
#include "mpir/pt2pt/internal.h"

typedef struct {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
} Callbacks;

static int cancel(MPIR_Request *request)
{
    Callbacks user = *(Callbacks *)request->state;
    bool complete = request->device.done;
    MPID_unlock();
    int err = user.cancel ? user.cancel(user.extra_state, complete) : MPI_SUCCESS;
    MPID_lock();
    return err;
}

static int report(MPIR_Request *request, MPI_Status *status)
{
    Callbacks user = *(Callbacks *)request->state;
    MPI_Status answer;
    MPIR_Status_set_empty(&answer);
    MPID_unlock();
    int err = user.query ? user.query(user.extra_state, &answer) : MPI_SUCCESS;
    MPID_lock();
    if (status != MPI_STATUS_IGNORE) {
        answer.MPI_ERROR = status->MPI_ERROR;
        *status = answer;
    }
    return err;
}

static int destroy(MPIR_Request *request)
{
    Callbacks user = *(Callbacks *)request->state;
    request_free_state(request);
    MPID_unlock();
    int err = user.free ? user.free(user.extra_state) : MPI_SUCCESS;
    MPID_lock();
    return err;
}

static const MPIR_Request_ops generalized_ops = {NULL, cancel, report, destroy};

int MPIR_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                        MPIR_Request **request)
{
    Callbacks user = {query_fn, free_fn, cancel_fn, extra_state};
    MPIR_TRY(request_create_with_state(NULL, &generalized_ops, sizeof user, request));
    *(Callbacks *)(*request)->state = user;
    /* The handle stays valid for MPI_Grequest_complete, even after MPI_Request_free. */
    MPIU_handle_give(&(*request)->object);
    return MPI_SUCCESS;
}

int MPIR_Grequest_complete(MPI_Request handle)
{
    MPIR_Request *request;
    MPIR_TRY(request_find(handle, &request));
    if (request->ops != &generalized_ops || request->device.done)
        return MPIR_Error(MPI_ERR_REQUEST, "request %#x is %s", handle,
                          request->ops == &generalized_ops ? "complete already"
                                                           : "not a generalized request");
    MPIU_handle_take(&request->object);
    if (!request->object.user_refs)
        return request_destroy(request);
    MPIR_Request_complete(request, MPI_SUCCESS);
    return MPI_SUCCESS;
}

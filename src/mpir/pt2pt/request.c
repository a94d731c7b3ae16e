/* request.c - the life of a request: making, starting, cancelling and giving up. */
#include "mpir/pt2pt/internal.h"

#include "mpir/runtime.h"

#include <stdlib.h>

MPIU_Pool MPIR_request_pool = MPIU_POOL(MPIR_Request, MPI_REQUEST_NULL, MPIR_PREDEFINED_REQUESTS);

MPIR_Request MPIR_request_done = {MPIU_PREDEFINED(MPIR_REQUEST_DONE), .device.done = true};
MPIR_Request MPIR_request_from_nobody = {
    MPIU_PREDEFINED(MPIR_REQUEST_FROM_NOBODY), .is_receive = true,
    .device = {.done = true, .envelope = {.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG}}};

static thread_local MPIR_Comm *failed_comm;

int MPIR_request_init(void)
{
    MPIR_TRY(MPIU_pool_install(&MPIR_request_pool, &MPIR_request_done.object));
    return MPIU_pool_install(&MPIR_request_pool, &MPIR_request_from_nobody.object);
}

int request_invalid(MPI_Request handle)
{
    if (!MPIR_runtime_active())
        return MPIR_Error(MPI_ERR_REQUEST, "request is %#x, but MPI is not initialized", handle);
    if (handle == MPI_REQUEST_NULL)
        return MPIR_Error(MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");
    return MPIR_Error(MPI_ERR_REQUEST, "request is %#x, which is no request, or a freed one",
                      handle);
}

void request_set_failed_comm(MPIR_Comm *comm)
{
    if (comm && !failed_comm) {
        MPIR_Comm_hold(comm);
        failed_comm = comm;
    }
}

MPIR_Comm *MPIR_Request_take_failed_comm(void)
{
    MPIR_Comm *comm = failed_comm;
    failed_comm = NULL;
    return comm;
}

int MPIR_Request_create(MPIR_Comm *comm, const MPIR_Request_ops *ops, void *state,
                        MPIR_Request **out)
{
    MPIR_Request *request = MPIR_Request_plain(comm, NULL, false);
    if (!request)
        return MPIR_Request_exhausted();
    request->ops = ops;
    request->state = state;
    request->error = MPI_SUCCESS;
    request->inactive = request->device.done = ops->start != NULL;
    request->device.cancelled = false;
    *out = request;
    return MPI_SUCCESS;
}

int request_create_with_state(MPIR_Comm *comm, const MPIR_Request_ops *ops, size_t state_bytes,
                              MPIR_Request **request)
{
    void *state = malloc(state_bytes);
    if (!state)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a request of %zu bytes", state_bytes);
    int err = MPIR_Request_create(comm, ops, state, request);
    if (err)
        free(state);
    return err;
}

int request_free_state(MPIR_Request *request)
{
    free(request->state);
    return MPI_SUCCESS;
}

void MPIR_Request_complete(MPIR_Request *request, int error)
{
    request->error = error;
    MPID_complete(&request->device);
    MPID_wake_threads();
}

static int await(MPIR_Request *request, MPI_Status *status, bool blaming)
{
    MPID_wait(&request->device);
    int err = request_report(request, status);
    if (err && blaming)
        request_blame(request->comm, err);
    int destroy_err = request_destroy(request);
    return err ? err : destroy_err;
}

int MPIR_Request_await(MPIR_Request *request, MPI_Status *status)
{
    return await(request, status, false);
}

int request_await_blaming(MPIR_Request *request, MPI_Status *status)
{
    return await(request, status, true);
}

/* Abandoned requests finish inside the device, where nothing may be destroyed. */
static MPIR_Request *finished;

static void destroy_finished(MPID_Task *task [[maybe_unused]])
{
    while (finished) {
        MPIR_Request *request = finished;
        finished = request->next_finished;
        request_destroy(request);
    }
}

static void abandoned_is_done(MPID_Request *device)
{
    static MPID_Task reaper = {.run = destroy_finished};
    MPIR_Request *request = MPIU_CONTAINER(device, MPIR_Request, device);
    request->next_finished = finished;
    finished = request;
    MPID_defer(&reaper);
}

int MPIR_Request_abandon(MPIR_Request *request)
{
    if (request->device.done)
        return request_destroy(request);
    request->device.on_done = abandoned_is_done;
    return MPI_SUCCESS;
}

int MPIR_Request_free(MPI_Request *handle)
{
    MPIR_Request *request;
    MPIR_TRY(request_find(*handle, &request));
    MPIU_handle_take(&request->object);
    *handle = MPI_REQUEST_NULL;
    return MPIR_Request_abandon(request);
}

int MPIR_Start(MPI_Request *handle)
{
    MPIR_Request *request;
    MPIR_TRY(request_find(*handle, &request));
    if (unlikely(!request->inactive)) {
        bool persistent = request->ops && request->ops->start;
        return request_blame(request->comm,
                             MPIR_Error(MPI_ERR_REQUEST, "request %#x is %s", *handle,
                                        persistent ? "active already" : "not persistent"));
    }

    request->inactive = request->device.done = request->device.cancelled = false;
    request->error = MPI_SUCCESS;
    int err = request->ops->start(request);
    if (likely(!err))
        return MPI_SUCCESS;
    request->inactive = request->device.done = true;
    return request_blame(request->comm, err);
}

int MPIR_Startall(int count, MPI_Request handles[])
{
    for (int i = 0; i < count; i++)
        MPIR_TRY(MPIR_Start(&handles[i]));
    return MPI_SUCCESS;
}

int request_cancel(MPIR_Request *request, const MPIR_Request_ops *ops)
{
    if (!ops) {
        MPID_cancel(&request->device);
        return MPI_SUCCESS;
    }
    if (ops->cancel)
        return ops->cancel(request);
    return MPIR_Error(MPI_ERR_REQUEST, "request %#x is of a kind that cannot be cancelled",
                      request->object.handle);
}

int MPIR_Cancel(MPI_Request *handle)
{
    MPIR_Request *request;
    MPIR_TRY(request_find(*handle, &request));
    int err = request_cancel(request, request->ops);
    return err ? request_blame(request->comm, err) : MPI_SUCCESS;
}

/* internal.h - what the kinds of request share with the calls that complete them. */
#pragma once

#include "mpir/pt2pt.h"

enum {
    MPIR_REQUEST_DONE = MPI_REQUEST_NULL | 1 << 30 | 1,
    MPIR_REQUEST_FROM_NOBODY,
    MPIR_PREDEFINED_REQUESTS = 3
};

/* A poll may take in one packet at a time, and the wanted one may be behind others. So a call that
 * does not block polls for as long as something moves, up to this often. */
enum {
    MOST_POLLS_PER_TEST = 256
};

MPIU_COLD int request_invalid(MPI_Request handle);

/* Picks the communicator whose handler gets the call's error. The first one picked stays. */
MPIU_COLD void request_set_failed_comm(MPIR_Comm *comm);

MPIU_INLINE int request_blame(MPIR_Comm *comm, int error)
{
    request_set_failed_comm(comm);
    return error;
}

MPIU_INLINE int request_find(MPI_Request handle, MPIR_Request **request)
{
    *request = MPIU_pool_find(&MPIR_request_pool, handle);
    return likely(*request) ? MPI_SUCCESS : request_invalid(handle) | MPI_ERR_REQUEST;
}

/* The status and error of a finished device request. */
MPIU_INLINE int report_transfer(const MPID_Request *transfer, bool is_receive, MPI_Status *status)
{
    if (likely(is_receive && !transfer->cancelled))
        return MPIR_report_received(MPID_status(transfer), transfer->buffer.bytes, status);
    if (status != MPI_STATUS_IGNORE) {
        MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        MPIR_Status_set_hidden(status, 0, transfer->cancelled);
    }
    return MPI_SUCCESS;
}

/* These two act as if the request had those operations. */
int request_cancel(MPIR_Request *request, const MPIR_Request_ops *ops);

MPIU_INLINE int request_report_by(MPIR_Request *request, const MPIR_Request_ops *ops,
                                  MPI_Status *status)
{
    if (likely(!ops))
        return report_transfer(&request->device, request->is_receive, status);
    if (ops->report)
        return ops->report(request, status);
    MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    return request->error;
}

MPIU_INLINE int request_report(MPIR_Request *request, MPI_Status *status)
{
    return request_report_by(request, request->ops, status);
}

MPIU_INLINE int request_destroy(MPIR_Request *request)
{
    if (unlikely(request->object.predefined))
        return MPI_SUCCESS;
    int err = MPI_SUCCESS;
    if (unlikely(request->ops) && request->ops->destroy) {
        err = request->ops->destroy(request);
        if (err)
            request_blame(request->comm, err);
    }
    if (unlikely(request->type))
        MPIR_Datatype_release(request->type);
    if (request->comm)
        MPIR_Comm_release(request->comm);
    MPIU_pool_put(&MPIR_request_pool, &request->object);
    return err;
}

/* For kinds whose state is one allocation, which the caller fills in and `destroy` frees. */
int request_create_with_state(MPIR_Comm *comm, const MPIR_Request_ops *ops, size_t state_bytes,
                              MPIR_Request **request);
int request_free_state(MPIR_Request *request);

/* Waits for a request that no user has seen, on behalf of a call that has no communicator. */
int request_await_blaming(MPIR_Request *request, MPI_Status *status);

/* Makes a finished receive look like one from MPI_PROC_NULL. */
MPIU_INLINE void receive_from_nobody(MPID_Request *receive)
{
    *receive = MPIR_request_from_nobody.device;
}

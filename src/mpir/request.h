/* request.h - operations in flight, and the calls that complete them.
 *
 * A plain send or receive is a device request with a handle. Every other kind brings a table of
 * operations, keeps its own `state`, and calls MPIR_Request_complete.
 */
#pragma once

#include "adi/adi.h"
#include "mpir/comm.h"
#include "mpir/datatype.h"
#include "mpir/status.h"
#include "util/error.h"

typedef struct MPIR_Request MPIR_Request;

typedef struct {
    /* Only persistent requests have one. They are created inactive. */
    int (*start)(MPIR_Request *request);
    /* NULL if the kind cannot be cancelled. */
    int (*cancel)(MPIR_Request *request);
    /* Gives a completed request's status and error. NULL for an empty status and `error`. */
    int (*report)(MPIR_Request *request, MPI_Status *status);
    /* Frees `state`. May be NULL. */
    int (*destroy)(MPIR_Request *request);
} MPIR_Request_ops;

struct MPIR_Request {
    MPIU_Object object;
    bool is_receive; /* of a plain request */
    bool inactive;   /* persistent, and not started */
    const MPIR_Request_ops *ops;
    MPIR_Comm *comm;     /* held; its handler gets the request's errors. May be NULL. */
    MPIR_Datatype *type; /* held, or NULL */
    MPID_Request device; /* `device.done` says whether any kind has completed */
    void *state;
    int error;
    MPIR_Request *next_finished;
};

MPIU_EXTERN MPIU_Pool MPIR_request_pool;

/* Stands for every send and collective that was complete when its call returned. */
MPIU_EXTERN MPIR_Request MPIR_request_done;

/* Stands for every receive from MPI_PROC_NULL. */
MPIU_EXTERN MPIR_Request MPIR_request_from_nobody;

int MPIR_request_init(void);

MPIU_INLINE int MPIR_Request_exhausted(void)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory or handle for another request");
}

/* A request for the device to start, or NULL. It keeps what the transfer needs alive. */
MPIU_INLINE MPIR_Request *MPIR_Request_plain(MPIR_Comm *comm, MPIR_Datatype *type, bool is_receive)
{
    MPIR_Request *request = MPIU_pool_take(&MPIR_request_pool);
    if (unlikely(!request))
        return NULL;
    request->is_receive = is_receive;
    request->inactive = false;
    request->ops = NULL;
    request->comm = comm;
    request->type = type;
    request->device.on_done = NULL;
    if (comm)
        MPIR_Comm_hold(comm);
    if (type)
        MPIR_Datatype_hold(type);
    return request;
}

int MPIR_Request_create(MPIR_Comm *comm, const MPIR_Request_ops *ops, void *state,
                        MPIR_Request **request);
void MPIR_Request_complete(MPIR_Request *request, int error);

/* For requests that no user sees: waits for one, gives its error and destroys it. */
int MPIR_Request_await(MPIR_Request *request, MPI_Status *status);

/* Gives up a request. It is destroyed once it is complete or inactive. */
int MPIR_Request_abandon(MPIR_Request *request);

typedef enum {
    MPIR_OBSERVED_STARTING, /* only if it is persistent */
    MPIR_OBSERVED_DONE,     /* once for each start, before the program can learn of it */
    MPIR_OBSERVED_GONE
} MPIR_Observed;

typedef struct MPIR_Observer {
    /* Runs under the lock. The caller sets only this. */
    void (*tell)(struct MPIR_Observer *observer, MPIR_Observed event);
    MPIR_Request_ops ops;
    const MPIR_Request_ops *kind;
    bool active;
} MPIR_Observer;

/* For a new request, but not a generalised or partitioned one, which are known by their `ops`. */
void MPIR_Request_observe(MPI_Request handle, MPIR_Observer *observer);

/* After a call on requests has failed: a reference to the communicator to blame, or NULL. */
MPIR_Comm *MPIR_Request_take_failed_comm(void);

int MPIR_Start(MPI_Request *handle);
int MPIR_Startall(int count, MPI_Request handles[]);
int MPIR_Cancel(MPI_Request *handle);
int MPIR_Request_free(MPI_Request *handle);

int MPIR_Wait(MPI_Request *handle, MPI_Status *status);
int MPIR_Waitall(int count, MPI_Request handles[], MPI_Status *statuses);
int MPIR_Waitany(int count, MPI_Request handles[], int *index, MPI_Status *status);
int MPIR_Waitsome(int count, MPI_Request handles[], int *done, int indices[], MPI_Status *statuses);
int MPIR_Test(MPI_Request *handle, int *flag, MPI_Status *status);
int MPIR_Testall(int count, MPI_Request handles[], int *flag, MPI_Status *statuses);
int MPIR_Testany(int count, MPI_Request handles[], int *index, int *flag, MPI_Status *status);
int MPIR_Testsome(int count, MPI_Request handles[], int *done, int indices[], MPI_Status *statuses);
int MPIR_Request_get_status(MPI_Request handle, int *flag, MPI_Status *status);
int MPIR_Request_get_status_all(int count, const MPI_Request handles[], int *flag,
                                MPI_Status *statuses);
int MPIR_Request_get_status_any(int count, const MPI_Request handles[], int *index, int *flag,
                                MPI_Status *status);
int MPIR_Request_get_status_some(int count, const MPI_Request handles[], int *done, int indices[],
                                 MPI_Status *statuses);

int MPIR_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                        MPIR_Request **request);
int MPIR_Grequest_complete(MPI_Request handle);

/* observed.c - tells an observer of a request's life, by standing in for the request's kind. */
#include "mpir/pt2pt/internal.h"

static MPIR_Observer *observer_of(const MPIR_Request *request)
{
    return MPIU_CONTAINER(request->ops, MPIR_Observer, ops);
}

/* A request may be reported on many times, or never. */
static void tell_done(MPIR_Observer *observer)
{
    if (observer->active)
        observer->tell(observer, MPIR_OBSERVED_DONE);
    observer->active = false;
}

static int start(MPIR_Request *request)
{
    MPIR_Observer *observer = observer_of(request);
    observer->tell(observer, MPIR_OBSERVED_STARTING);
    observer->active = true;
    return observer->kind->start(request);
}

static int cancel_plain(MPIR_Request *request)
{
    MPID_cancel(&request->device);
    return MPI_SUCCESS;
}

static int report(MPIR_Request *request, MPI_Status *status)
{
    MPIR_Observer *observer = observer_of(request);
    request->ops = observer->kind;
    int err = request_report(request, status);
    request->ops = &observer->ops;
    tell_done(observer);
    return err;
}

static int destroy(MPIR_Request *request)
{
    MPIR_Observer *observer = observer_of(request);
    request->ops = observer->kind;
    int err = request->ops && request->ops->destroy ? request->ops->destroy(request) : MPI_SUCCESS;
    tell_done(observer);
    observer->tell(observer, MPIR_OBSERVED_GONE);
    return err;
}

void MPIR_Request_observe(MPI_Request handle, MPIR_Observer *observer)
{
    MPIR_Request *request = MPIU_pool_find(&MPIR_request_pool, handle);
    if (!request || request->object.predefined) {
        observer->tell(observer, MPIR_OBSERVED_DONE);
        observer->tell(observer, MPIR_OBSERVED_GONE);
        return;
    }
    observer->kind = request->ops;
    observer->active = !request->inactive;
    observer->ops = request->ops ? *request->ops : (MPIR_Request_ops){.cancel = cancel_plain};
    if (observer->ops.start)
        observer->ops.start = start;
    observer->ops.report = report;
    observer->ops.destroy = destroy;
    request->ops = &observer->ops;
}

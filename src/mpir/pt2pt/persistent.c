/* persistent.c - sends and receives whose arguments are given once and used at every start. */
#include "mpir/pt2pt/internal.h"

typedef enum {
    STANDARD,
    SYNCHRONOUS,
    BUFFERED,
    RECEIVE
} Mode;

typedef struct {
    void *buf;
    MPI_Count count;
    int rank, tag;
    Mode mode;
} Arguments;

static int start(MPIR_Request *request)
{
    const Arguments *call = request->state;
    MPIR_Comm *comm = request->comm;
    MPIU_Buffer buffer = MPIR_buffer(call->buf, call->count, request->type);

    if (call->rank == MPI_PROC_NULL) {
        receive_from_nobody(&request->device);
    } else if (call->mode == RECEIVE) {
        MPID_recv_start(&request->device, MPIR_envelope(comm, call->rank, call->tag), buffer);
    } else if (call->mode == BUFFERED) {
        request->device.done = true;
        return MPIR_Bsend(call->buf, call->count, request->type, call->rank, call->tag, comm);
    } else {
        int peer = MPIR_Comm_peer(comm, call->rank);
        MPID_Envelope envelope = MPIR_envelope(comm, comm->rank, call->tag);
        if (call->mode == STANDARD && MPID_send_now(peer, envelope, buffer))
            request->device.done = true;
        else
            MPID_send_start(&request->device, peer, envelope, &buffer, call->mode == SYNCHRONOUS);
    }
    return MPI_SUCCESS;
}

static int cancel(MPIR_Request *request)
{
    MPID_cancel(&request->device);
    return MPI_SUCCESS;
}

static int report(MPIR_Request *request, MPI_Status *status)
{
    return report_transfer(&request->device, request->is_receive, status);
}

static const MPIR_Request_ops persistent_ops = {start, cancel, report, request_free_state};

static int create(MPIR_SEND_PARAMETERS, Mode mode, MPIR_Request **request)
{
    MPIR_TRY(request_create_with_state(comm, &persistent_ops, sizeof(Arguments), request));
    Arguments *call = (*request)->state;
    *call = (Arguments){(void *)buf, count, dest, tag, mode};
    (*request)->is_receive = mode == RECEIVE;
    (*request)->type = type;
    MPIR_Datatype_hold(type);
    return MPI_SUCCESS;
}

int MPIR_Send_init(MPIR_SEND_PARAMETERS, MPIR_Request **request)
{
    return create(buf, count, type, dest, tag, comm, STANDARD, request);
}

int MPIR_Ssend_init(MPIR_SEND_PARAMETERS, MPIR_Request **request)
{
    return create(buf, count, type, dest, tag, comm, SYNCHRONOUS, request);
}

int MPIR_Bsend_init(MPIR_SEND_PARAMETERS, MPIR_Request **request)
{
    return create(buf, count, type, dest, tag, comm, BUFFERED, request);
}

int MPIR_Recv_init(void *buf, MPI_Count count, MPIR_Datatype *type, int source, int tag,
                   MPIR_Comm *comm, MPIR_Request **request)
{
    return create(buf, count, type, source, tag, comm, RECEIVE, request);
}

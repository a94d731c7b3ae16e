/* exchange.c - a send and a receive in one call. */
#include "mpir/pt2pt/internal.h"

/* A receive whose request completes only when the send beside it has finished too. */
typedef struct {
    MPID_Request send, receive;
    MPIR_Datatype *sendtype;
    MPIR_Request *request;
    char outgoing[]; /* a copy of the data, if the receive is about to overwrite it */
} Exchange;

static void check_both(Exchange *exchange)
{
    if (exchange->send.done && exchange->receive.done)
        MPIR_Request_complete(exchange->request, MPI_SUCCESS);
}

static void send_is_done(MPID_Request *send)
{
    check_both(MPIU_CONTAINER(send, Exchange, send));
}

static void receive_is_done(MPID_Request *receive)
{
    check_both(MPIU_CONTAINER(receive, Exchange, receive));
}

static int cancel(MPIR_Request *request [[maybe_unused]])
{
    /* Cancelling may always fail, and half an exchange cannot be taken back. */
    return MPI_SUCCESS;
}

static int report(MPIR_Request *request, MPI_Status *status)
{
    const Exchange *exchange = request->state;
    return report_transfer(&exchange->receive, true, status);
}

static int destroy(MPIR_Request *request)
{
    Exchange *exchange = request->state;
    MPIR_Datatype_release(exchange->sendtype);
    return request_free_state(request);
}

static const MPIR_Request_ops exchange_ops = {NULL, cancel, report, destroy};

typedef struct {
    void *buf;
    MPI_Count count;
    MPIR_Datatype *type;
    int rank, tag;
} Half;

/* Most exchanges are small, and then what is left of them is a plain receive. */
MPIU_INLINE bool send_at_once(const Half *out, MPIR_Comm *comm)
{
    return out->rank == MPI_PROC_NULL ||
           MPID_send_now(MPIR_Comm_peer(comm, out->rank), MPIR_envelope(comm, comm->rank, out->tag),
                         MPIR_buffer(out->buf, out->count, out->type));
}

static int start_both(const Half *out, const Half *in, bool replace, MPIR_Comm *comm,
                      MPIR_Request **request)
{
    MPIU_Buffer outgoing = MPIR_buffer(out->buf, out->count, out->type);
    size_t copied = replace && in->rank != MPI_PROC_NULL ? outgoing.bytes : 0;
    MPIR_TRY(request_create_with_state(comm, &exchange_ops, sizeof(Exchange) + copied, request));

    Exchange *exchange = (*request)->state;
    *exchange = (Exchange){.send.on_done = send_is_done,
                           .receive.on_done = receive_is_done,
                           .sendtype = out->type,
                           .request = *request};
    (*request)->type = in->type;
    MPIR_Datatype_hold(in->type);
    MPIR_Datatype_hold(out->type);
    if (copied) {
        MPIU_buffer_read(&outgoing, 0, copied, exchange->outgoing);
        outgoing = MPIU_contiguous(exchange->outgoing, copied);
    }

    if (in->rank == MPI_PROC_NULL)
        receive_from_nobody(&exchange->receive);
    else
        MPID_recv_start(&exchange->receive, MPIR_envelope(comm, in->rank, in->tag),
                        MPIR_buffer(in->buf, in->count, in->type));
    MPID_send_start(&exchange->send, MPIR_Comm_peer(comm, out->rank),
                    MPIR_envelope(comm, comm->rank, out->tag), &outgoing, false);
    return MPI_SUCCESS;
}

static int exchange(Half out, Half in, bool replace, MPIR_Comm *comm, MPI_Status *status)
{
    if (send_at_once(&out, comm))
        return MPIR_Recv(in.buf, in.count, in.type, in.rank, in.tag, comm, status);
    MPIR_Request *request;
    MPIR_TRY(start_both(&out, &in, replace, comm, &request));
    return MPIR_Request_await(request, status);
}

static int start_exchange(Half out, Half in, bool replace, MPIR_Comm *comm, MPIR_Request **request)
{
    if (send_at_once(&out, comm))
        return MPIR_Irecv(in.buf, in.count, in.type, in.rank, in.tag, comm, request);
    return start_both(&out, &in, replace, comm, request);
}

int MPIR_Sendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                  int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                  int source, int recvtag, MPIR_Comm *comm, MPI_Status *status)
{
    return exchange((Half){(void *)sendbuf, sendcount, sendtype, dest, sendtag},
                    (Half){recvbuf, recvcount, recvtype, source, recvtag}, false, comm, status);
}

int MPIR_Isendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                   int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                   int source, int recvtag, MPIR_Comm *comm, MPIR_Request **request)
{
    return start_exchange((Half){(void *)sendbuf, sendcount, sendtype, dest, sendtag},
                          (Half){recvbuf, recvcount, recvtype, source, recvtag}, false, comm,
                          request);
}

int MPIR_Sendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int sendtag,
                          int source, int recvtag, MPIR_Comm *comm, MPI_Status *status)
{
    return exchange((Half){buf, count, type, dest, sendtag},
                    (Half){buf, count, type, source, recvtag}, true, comm, status);
}

int MPIR_Isendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int sendtag,
                           int source, int recvtag, MPIR_Comm *comm, MPIR_Request **request)
{
    return start_exchange((Half){buf, count, type, dest, sendtag},
                          (Half){buf, count, type, source, recvtag}, true, comm, request);
}

/* pt2pt.h - point-to-point communication. The four commonest calls inline into their bindings. */
#pragma once

#include "mpir/info.h"
#include "mpir/request.h"

struct MPIR_Session;

MPIU_INLINE MPID_Envelope MPIR_envelope(const MPIR_Comm *comm, int source, int tag)
{
    return (MPID_Envelope){comm->context + MPIR_CONTEXT_PT2PT, source, tag};
}

MPIU_COLD int MPIR_truncation_error(MPID_Status message, size_t room);

/* The status and error of a receive that had `room` bytes for a message. */
MPIU_INLINE int MPIR_report_received(MPID_Status message, size_t room, MPI_Status *status)
{
    MPIR_Status_set(status, message.source, message.tag, MPIU_MIN(message.bytes, room));
    return unlikely(message.bytes > room) ? MPIR_truncation_error(message, room) : MPI_SUCCESS;
}

MPIU_INLINE int MPIR_send_in_mode(const void *buf, MPI_Count count, MPIR_Datatype *type, int dest,
                                  int tag, MPIR_Comm *comm, bool synchronous)
{
    if (unlikely(dest == MPI_PROC_NULL))
        return MPI_SUCCESS;
    MPID_send(MPIR_Comm_peer(comm, dest), MPIR_envelope(comm, comm->rank, tag),
              MPIR_buffer(buf, count, type), synchronous);
    return MPI_SUCCESS;
}

MPIU_INLINE int MPIR_Send(const void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int tag,
                          MPIR_Comm *comm)
{
    return MPIR_send_in_mode(buf, count, type, dest, tag, comm, false);
}

MPIU_INLINE int MPIR_Recv(void *buf, MPI_Count count, MPIR_Datatype *type, int source, int tag,
                          MPIR_Comm *comm, MPI_Status *status)
{
    if (unlikely(source == MPI_PROC_NULL)) {
        MPIR_Status_set(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        return MPI_SUCCESS;
    }
    MPIU_Buffer buffer = MPIR_buffer(buf, count, type);
    int peer = source == MPI_ANY_SOURCE ? MPID_ANY_PEER : MPIR_Comm_peer(comm, source);
    MPID_Status message = MPID_recv(peer, MPIR_envelope(comm, source, tag), buffer);
    return MPIR_report_received(message, buffer.bytes, status);
}

int MPIR_start_send(const void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int tag,
                    MPIR_Comm *comm, bool synchronous, MPIR_Request **request);

MPIU_INLINE int MPIR_Isend(const void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int tag,
                           MPIR_Comm *comm, MPIR_Request **request)
{
    if (likely(dest != MPI_PROC_NULL &&
               MPID_send_short(MPIR_Comm_peer(comm, dest), MPIR_envelope(comm, comm->rank, tag),
                               MPIR_buffer(buf, count, type)))) {
        *request = &MPIR_request_done;
        return MPI_SUCCESS;
    }
    MPIR_Request *started = NULL;
    int err = MPIR_start_send(buf, count, type, dest, tag, comm, false, &started);
    *request = started;
    return err;
}

MPIU_INLINE int MPIR_Irecv(void *buf, MPI_Count count, MPIR_Datatype *type, int source, int tag,
                           MPIR_Comm *comm, MPIR_Request **request)
{
    if (unlikely(source == MPI_PROC_NULL)) {
        *request = &MPIR_request_from_nobody;
        return MPI_SUCCESS;
    }
    MPIU_Buffer buffer = MPIR_buffer(buf, count, type);
    MPIR_Request *receive = MPIR_Request_plain(comm, unlikely(buffer.layout) ? type : NULL, true);
    if (unlikely(!receive))
        return MPIR_Request_exhausted();
    MPID_recv_start(&receive->device, MPIR_envelope(comm, source, tag), buffer);
    *request = receive;
    return MPI_SUCCESS;
}

/* ---- The other modes. A ready send is a standard one. */

#define MPIR_SEND_PARAMETERS \
    const void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int tag, MPIR_Comm *comm

int MPIR_Ssend(MPIR_SEND_PARAMETERS);
int MPIR_Bsend(MPIR_SEND_PARAMETERS);
int MPIR_Issend(MPIR_SEND_PARAMETERS, MPIR_Request **request);
int MPIR_Ibsend(MPIR_SEND_PARAMETERS, MPIR_Request **request);
int MPIR_Send_init(MPIR_SEND_PARAMETERS, MPIR_Request **request);
int MPIR_Ssend_init(MPIR_SEND_PARAMETERS, MPIR_Request **request);
int MPIR_Bsend_init(MPIR_SEND_PARAMETERS, MPIR_Request **request);
int MPIR_Recv_init(void *buf, MPI_Count count, MPIR_Datatype *type, int source, int tag,
                   MPIR_Comm *comm, MPIR_Request **request);

/* ---- Exchanges */

int MPIR_Sendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                  int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                  int source, int recvtag, MPIR_Comm *comm, MPI_Status *status);
int MPIR_Isendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                   int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                   int source, int recvtag, MPIR_Comm *comm, MPIR_Request **request);
int MPIR_Sendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int sendtag,
                          int source, int recvtag, MPIR_Comm *comm, MPI_Status *status);
int MPIR_Isendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *type, int dest, int sendtag,
                           int source, int recvtag, MPIR_Comm *comm, MPIR_Request **request);

/* ---- Probes */

/* A message that a matching probe has reserved. */
typedef struct {
    MPIU_Object object;
    MPID_Message *message;
    MPIR_Comm *comm;
} MPIR_Message;

int MPIR_Probe(int source, int tag, MPIR_Comm *comm, MPI_Status *status);
int MPIR_Iprobe(int source, int tag, MPIR_Comm *comm, int *flag, MPI_Status *status);
int MPIR_Mprobe(int source, int tag, MPIR_Comm *comm, MPIR_Message **message, MPI_Status *status);
int MPIR_Improbe(int source, int tag, MPIR_Comm *comm, int *flag, MPIR_Message **message,
                 MPI_Status *status);
int MPIR_Mrecv(void *buf, MPI_Count count, MPIR_Datatype *type, MPI_Message *message,
               MPI_Status *status);
int MPIR_Imrecv(void *buf, MPI_Count count, MPIR_Datatype *type, MPI_Message *message,
                MPIR_Request **request);

/* ---- Buffers for buffered sends */

typedef struct MPIR_Bsend_buffer MPIR_Bsend_buffer;

MPIU_EXTERN MPIR_Bsend_buffer *MPIR_process_send_buffer;

/* Waits for the buffer's messages and detaches it, if there is one. */
int MPIR_Bsend_buffer_close(MPIR_Bsend_buffer **buffer);

int MPIR_Buffer_attach(void *buffer, MPI_Count size);
int MPIR_Buffer_detach(void *buffer_addr, MPI_Count *size);
int MPIR_Buffer_flush(void);
int MPIR_Buffer_iflush(MPIR_Request **request);
int MPIR_Comm_attach_buffer(MPIR_Comm *comm, void *buffer, MPI_Count size);
int MPIR_Comm_detach_buffer(MPIR_Comm *comm, void *buffer_addr, MPI_Count *size);
int MPIR_Comm_flush_buffer(MPIR_Comm *comm);
int MPIR_Comm_iflush_buffer(MPIR_Comm *comm, MPIR_Request **request);
int MPIR_Session_attach_buffer(struct MPIR_Session *session, void *buffer, MPI_Count size);
int MPIR_Session_detach_buffer(struct MPIR_Session *session, void *buffer_addr, MPI_Count *size);
int MPIR_Session_flush_buffer(struct MPIR_Session *session);
int MPIR_Session_iflush_buffer(struct MPIR_Session *session, MPIR_Request **request);

/* ---- Partitioned communication */

int MPIR_Psend_init(const void *buf, int partitions, MPI_Count count, MPIR_Datatype *type, int dest,
                    int tag, MPIR_Comm *comm, MPIR_Info *info, MPIR_Request **request);
int MPIR_Precv_init(void *buf, int partitions, MPI_Count count, MPIR_Datatype *type, int source,
                    int tag, MPIR_Comm *comm, MPIR_Info *info, MPIR_Request **request);
int MPIR_Pready(int partition, MPI_Request handle);
int MPIR_Pready_range(int low, int high, MPI_Request handle);
int MPIR_Pready_list(int length, const int partitions[], MPI_Request handle);
int MPIR_Parrived(MPI_Request handle, int partition, int *flag);

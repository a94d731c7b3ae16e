/* send.c - sends that need a request or an answer. */
#include "mpir/pt2pt/internal.h"

int MPIR_truncation_error(MPID_Status message, size_t room)
{
    return MPIR_Error(
        MPI_ERR_TRUNCATE,
        "the message from rank %d with tag %d has %zu bytes, but the buffer holds %zu",
        message.source, message.tag, message.bytes, room);
}

int MPIR_start_send(MPIR_SEND_PARAMETERS, bool synchronous, MPIR_Request **request)
{
    MPIU_Buffer buffer = MPIR_buffer(buf, count, type);
    MPID_Envelope envelope = MPIR_envelope(comm, comm->rank, tag);
    if (dest == MPI_PROC_NULL ||
        (!synchronous && MPID_send_now(MPIR_Comm_peer(comm, dest), envelope, buffer))) {
        *request = &MPIR_request_done;
        return MPI_SUCCESS;
    }
    MPIR_Request *send = MPIR_Request_plain(comm, type, false);
    if (!send)
        return MPIR_Request_exhausted();
    MPID_send_start(&send->device, MPIR_Comm_peer(comm, dest), envelope, &buffer, synchronous);
    *request = send;
    return MPI_SUCCESS;
}

int MPIR_Ssend(MPIR_SEND_PARAMETERS)
{
    return MPIR_send_in_mode(buf, count, type, dest, tag, comm, true);
}

int MPIR_Issend(MPIR_SEND_PARAMETERS, MPIR_Request **request)
{
    return MPIR_start_send(buf, count, type, dest, tag, comm, true, request);
}

/* probe.c - looking at a message before receiving it, and reserving it for one receive. */
#include "mpir/pt2pt/internal.h"

static MPIU_Pool claims = MPIU_POOL(MPIR_Message, MPI_MESSAGE_NULL, 1);
static MPIR_Message from_nobody = {.object = MPIU_PREDEFINED(MPI_MESSAGE_NO_PROC)};

static MPID_Message *look_for(MPID_Envelope pattern, bool blocking, MPID_Status *found)
{
    MPID_Message *message;
    MPID_Waiter waiter = {0};
    if (!blocking)
        MPID_poll_begins(MPID_POLL_PROBE);
    for (int polls = 0; !(message = MPID_probe(pattern, found));) {
        if (blocking) {
            MPID_Envelope subject = pattern;
            waiter.subject = &subject;
            waiter.subject_kind = MPID_SUBJECT_PATTERN;
            MPID_wait_turn(&waiter);
        } else if (polls++ == MOST_POLLS_PER_TEST || !MPID_poll()) {
            MPID_poll_missed();
            break;
        }
    }
    return message;
}

/* Claims the message too if `claimed` is not NULL. */
static int probe(int source, int tag, MPIR_Comm *comm, bool blocking, int *flag,
                 MPIR_Message **claimed, MPI_Status *status)
{
    MPID_Status found = {MPI_PROC_NULL, MPI_ANY_TAG, 0};
    MPID_Message *message = NULL;
    if (source != MPI_PROC_NULL)
        message = look_for(MPIR_envelope(comm, source, tag), blocking, &found);
    *flag = message || source == MPI_PROC_NULL;
    if (*flag)
        MPIR_Status_set(status, found.source, found.tag, found.bytes);
    if (!claimed)
        return MPI_SUCCESS;
    if (!message) {
        *claimed = *flag ? &from_nobody : NULL;
        return MPI_SUCCESS;
    }

    MPIR_Message *claim = MPIU_pool_take(&claims);
    if (!claim)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another message handle");
    MPID_claim(message);
    MPIR_Comm_hold(comm);
    claim->message = message;
    claim->comm = comm;
    *claimed = claim;
    return MPI_SUCCESS;
}

int MPIR_Probe(int source, int tag, MPIR_Comm *comm, MPI_Status *status)
{
    int flag;
    return probe(source, tag, comm, true, &flag, NULL, status);
}

int MPIR_Iprobe(int source, int tag, MPIR_Comm *comm, int *flag, MPI_Status *status)
{
    return probe(source, tag, comm, false, flag, NULL, status);
}

int MPIR_Mprobe(int source, int tag, MPIR_Comm *comm, MPIR_Message **message, MPI_Status *status)
{
    int flag;
    return probe(source, tag, comm, true, &flag, message, status);
}

int MPIR_Improbe(int source, int tag, MPIR_Comm *comm, int *flag, MPIR_Message **message,
                 MPI_Status *status)
{
    return probe(source, tag, comm, false, flag, message, status);
}

int MPIR_Imrecv(void *buf, MPI_Count count, MPIR_Datatype *type, MPI_Message *message,
                MPIR_Request **request)
{
    if (*message == MPI_MESSAGE_NO_PROC) {
        *message = MPI_MESSAGE_NULL;
        *request = &MPIR_request_from_nobody;
        return MPI_SUCCESS;
    }
    MPIR_Message *claim = MPIU_pool_find(&claims, *message);
    if (!claim)
        return MPIR_Error(MPI_ERR_REQUEST, "message is %#x, which no matching probe is holding",
                          *message);
    MPIR_Request *receive = MPIR_Request_plain(claim->comm, type, true);
    if (!receive)
        return request_blame(claim->comm, MPIR_Request_exhausted());

    MPIU_Buffer buffer = MPIR_buffer(buf, count, type);
    MPID_recv_claimed(&receive->device, claim->message, &buffer);
    MPIR_Comm_release(claim->comm);
    MPIU_pool_put(&claims, &claim->object);
    *message = MPI_MESSAGE_NULL;
    *request = receive;
    return MPI_SUCCESS;
}

int MPIR_Mrecv(void *buf, MPI_Count count, MPIR_Datatype *type, MPI_Message *message,
               MPI_Status *status)
{
    MPIR_Request *request = &MPIR_request_from_nobody;
    MPIR_TRY(MPIR_Imrecv(buf, count, type, message, &request));
    return request_await_blaming(request, status);
}

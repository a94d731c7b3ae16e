// ranks: 1 2
// ranks: 2 with DCMF_EAGER=0
/* What each way of sending and receiving promises. */
#include "pairs.h"

static void synchronous_waits_for_its_receive(int count)
{
    MPI_Request request;
    int done;
    MPI_Issend(outgoing, count, MPI_INT, partner, 1, WORLD, &request);
    MPI_Probe(partner, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    EXPECT(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(incoming, count, MPI_INT, partner, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_incoming(0, count);
}

static void truncation_writes_only_the_buffer(int count)
{
    for (int posted_first = 0; posted_first < 2; posted_first++) {
        MPI_Request send, receive;
        MPI_Status status;
        prepare(posted_first);
        if (posted_first)
            MPI_Irecv(incoming, count / 2, MPI_INT, partner, 1, WORLD, &receive);
        MPI_Barrier(WORLD);
        MPI_Isend(outgoing, count, MPI_INT, partner, 1, WORLD, &send);
        MPI_Barrier(WORLD);
        EXPECT_CLASS(posted_first
                         ? MPI_Wait(&receive, &status)
                         : MPI_Recv(incoming, count / 2, MPI_INT, partner, 1, WORLD, &status),
                     MPI_ERR_TRUNCATE);
        EXPECT_EQ(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
        expect_status(&status, partner, 1, count / 2);
        expect_incoming(posted_first, count / 2);
    }
}

static void nobody_sends_and_receives_nothing(int count)
{
    MPI_Status statuses[4];
    MPI_Request requests[4];
    MPI_Message message;
    MPI_Sendrecv(outgoing, count, MPI_INT, MPI_PROC_NULL, 0, incoming, count, MPI_INT,
                 MPI_PROC_NULL, 0, WORLD, statuses);
    expect_status(statuses, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, statuses);
    EXPECT_EQ(message, MPI_MESSAGE_NO_PROC);

    MPI_Imrecv(incoming, count, MPI_INT, &message, &requests[0]);
    MPI_Irecv(incoming, count, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Recv_init(incoming, count, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    MPI_Start(&requests[2]);
    MPI_Issend(outgoing, count, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[3]);
    EXPECT_EQ(MPI_Waitall(4, requests, statuses), MPI_SUCCESS);
    for (int i = 0; i < 3; i++)
        expect_status(&statuses[i], MPI_PROC_NULL, MPI_ANY_TAG, 0);
    EXPECT_EQ(message, MPI_MESSAGE_NULL);
    MPI_Request_free(&requests[2]);
    expect_incoming(0, 0);
}

static void exchanges_replace(int count)
{
    MPI_Status status;
    MPI_Request request;
    memcpy(incoming, outgoing, count * sizeof(int));
    MPI_Sendrecv_replace(incoming, count, MPI_INT, partner, 4, partner, 4, WORLD, &status);
    expect_status(&status, partner, 4, count);
    expect_incoming(0, count);

    prepare(1);
    memcpy(incoming, outgoing, count * sizeof(int));
    MPI_Isendrecv_replace(incoming, count, MPI_INT, partner, 5, MPI_ANY_SOURCE, 5, WORLD, &request);
    MPI_Wait(&request, &status);
    expect_status(&status, partner, 5, count);
    expect_incoming(1, count);

    prepare(2);
    MPI_Isendrecv(outgoing, count, MPI_INT, partner, 6, NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD,
                  &request);
    MPI_Recv(incoming, count, MPI_INT, partner, 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, &status);
    expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    expect_incoming(2, count);
}

static void persistent_requests_restart(int count)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Datatype whole;
    MPI_Type_contiguous(count, MPI_INT, &whole);
    MPI_Type_commit(&whole);
    MPI_Recv_init(incoming, 1, whole, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Ssend_init(outgoing, 1, whole, partner, 7, WORLD, &requests[1]);
    MPI_Type_free(&whole);
    for (int round = 0; round < 3; round++) {
        prepare(round);
        MPI_Startall(2, requests);
        EXPECT_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
        MPI_Waitall(2, requests, statuses);
        expect_status(statuses, partner, 7, count);
        expect_incoming(round, count);
    }
    MPI_Wait(&requests[0], statuses);
    expect_status(statuses, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    EXPECT_EQ(MPI_Request_free(&requests[0]), MPI_SUCCESS);
    EXPECT_EQ(MPI_Request_free(&requests[1]), MPI_SUCCESS);
}

static void a_claimed_message_is_hidden(int count)
{
    MPI_Request send;
    MPI_Message message;
    MPI_Status status;
    int flag = 0;
    MPI_Isend(outgoing, count, MPI_INT, partner, 8, WORLD, &send);
    while (!flag)
        MPI_Improbe(MPI_ANY_SOURCE, 8, WORLD, &flag, &message, &status);
    expect_status(&status, partner, 8, count);
    MPI_Iprobe(partner, 8, WORLD, &flag, &status);
    EXPECT(!flag);
    EXPECT_CLASS(MPI_Mrecv(incoming, count - 1, MPI_INT, &message, &status), MPI_ERR_TRUNCATE);
    expect_incoming(0, count - 1);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static int wait_cancelled(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;
    EXPECT_EQ(MPI_Cancel(request), MPI_SUCCESS);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void cancelled_means_never_delivered(int count)
{
    MPI_Request request;
    int arrived;
    MPI_Irecv(incoming, count, MPI_INT, partner, 9, WORLD, &request);
    EXPECT(wait_cancelled(&request));
    MPI_Barrier(WORLD);
    MPI_Issend(outgoing, count, MPI_INT, partner, 9, WORLD, &request);
    EXPECT(wait_cancelled(&request));
    MPI_Barrier(WORLD);
    MPI_Iprobe(partner, 9, WORLD, &arrived, MPI_STATUS_IGNORE);
    EXPECT(!arrived);
    expect_incoming(0, 0);
    MPI_Barrier(WORLD);

    /* More than the ring holds, so some have left, some are leaving and some have not begun. */
    enum {
        SENDS = 400
    };
    MPI_Request sends[SENDS];
    int cancelled[SENDS], theirs[SENDS];
    for (int i = 0; i < SENDS; i++)
        MPI_Isend(outgoing, count, MPI_INT, partner, i, WORLD, &sends[i]);
    for (int i = SENDS; i-- > 0;)
        cancelled[i] = wait_cancelled(&sends[i]);
    MPI_Sendrecv(cancelled, SENDS, MPI_INT, partner, SENDS, theirs, SENDS, MPI_INT, partner, SENDS,
                 WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < SENDS; i++) {
        MPI_Iprobe(partner, i, WORLD, &arrived, MPI_STATUS_IGNORE);
        EXPECT_EQ(arrived, !theirs[i]);
        if (arrived) {
            MPI_Recv(incoming, count, MPI_INT, partner, i, WORLD, MPI_STATUS_IGNORE);
            expect_incoming(0, count);
        }
    }
}

static void buffered_sends_stay_within_their_buffer(int count)
{
    int size = count * (int)sizeof(int) + MPI_BSEND_OVERHEAD, detached_size, flushed;
    void *buffer = zeroed(size, 1), *detached;
    MPI_Request flush;
    EXPECT_CLASS(MPI_Bsend(outgoing, count, MPI_INT, partner, 1, WORLD), MPI_ERR_BUFFER);
    MPI_Buffer_attach(buffer, size);
    EXPECT_CLASS(MPI_Bsend(outgoing, count + 1, MPI_INT, partner, 1, WORLD), MPI_ERR_BUFFER);
    for (int round = 0; round < 3; round++) {
        prepare(round);
        EXPECT_EQ(MPI_Bsend(outgoing, count, MPI_INT, partner, 1, WORLD), MPI_SUCCESS);
        prepare(9);
        MPI_Buffer_iflush(&flush);
        MPI_Request_get_status(flush, &flushed, MPI_STATUS_IGNORE);
        EXPECT(!flushed || count < MOST_INTS);
        MPI_Barrier(WORLD);
        MPI_Recv(incoming, count, MPI_INT, partner, 1, WORLD, MPI_STATUS_IGNORE);
        expect_incoming(round, count);
        MPI_Wait(&flush, MPI_STATUS_IGNORE);
    }

    /* The communicator's own buffer comes first, even if it is too small. */
    MPI_Comm_attach_buffer(WORLD, buffer, MPI_BSEND_OVERHEAD);
    EXPECT_CLASS(MPI_Comm_attach_buffer(WORLD, buffer, size), MPI_ERR_BUFFER);
    EXPECT_CLASS(MPI_Bsend(outgoing, count, MPI_INT, partner, 1, WORLD), MPI_ERR_BUFFER);
    MPI_Comm_detach_buffer(WORLD, &detached, &detached_size);
    EXPECT_EQ(detached_size, MPI_BSEND_OVERHEAD);
    MPI_Buffer_detach(&detached, &detached_size);
    EXPECT(detached == buffer && detached_size == size);
    free(buffer);
}

static void a_freed_send_still_arrives(int count)
{
    MPI_Request request;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Issend(outgoing, count, MPI_INT, partner, 2, comm, &request);
    MPI_Request_free(&request);
    EXPECT_EQ(request, MPI_REQUEST_NULL);
    MPI_Irecv(incoming, count, MPI_INT, partner, 2, comm, &request);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_incoming(0, count);
}

int main(void)
{
    void (*const cases[])(int) = {
        synchronous_waits_for_its_receive, truncation_writes_only_the_buffer,
        nobody_sends_and_receives_nothing, exchanges_replace,
        persistent_requests_restart,       a_claimed_message_is_hidden,
        cancelled_means_never_delivered,   buffered_sends_stay_within_their_buffer,
        a_freed_send_still_arrives};
    return run_cases(cases, LENGTH(cases));
}

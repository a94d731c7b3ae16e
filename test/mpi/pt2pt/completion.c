// ranks: 1 2
/* The wait, test and get-status calls, and generalized requests. */
#include "pairs.h"

static void send_tag(int tag, int count)
{
    MPI_Barrier(WORLD);
    EXPECT_EQ(MPI_Send(outgoing, count, MPI_INT, partner, tag, WORLD), MPI_SUCCESS);
}

static void only_finished_requests_are_reported(int count)
{
    MPI_Request requests[4] = {MPI_REQUEST_NULL};
    MPI_Status statuses[4];
    int flag, index, done, indices[4], small[2];
    MPI_Irecv(&small[0], 1, MPI_INT, partner, 1, WORLD, &requests[1]);
    MPI_Irecv(incoming, count, MPI_INT, partner, 2, WORLD, &requests[2]);
    MPI_Irecv(&small[1], 1, MPI_INT, partner, 3, WORLD, &requests[3]);

    MPI_Testany(4, requests, &index, &flag, statuses);
    EXPECT(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(4, requests, &done, indices, statuses);
    EXPECT_EQ(done, 0);

    send_tag(2, count);
    for (flag = 0; !flag;)
        MPI_Request_get_status_any(4, requests, &index, &flag, statuses);
    EXPECT_EQ(index, 2);
    MPI_Request_get_status_some(4, requests, &done, indices, statuses);
    EXPECT(done == 1 && indices[0] == 2);
    MPI_Testall(4, requests, &flag, statuses);
    EXPECT(!flag && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &index, statuses);
    EXPECT(index == 2 && requests[2] == MPI_REQUEST_NULL);
    expect_status(statuses, partner, 2, count);

    send_tag(3, 1);
    MPI_Waitsome(4, requests, &done, indices, statuses);
    EXPECT(done == 1 && indices[0] == 3);
    expect_status(statuses, partner, 3, 1);

    send_tag(1, 1);
    for (flag = 0; !flag;)
        MPI_Request_get_status_all(4, requests, &flag, statuses);
    EXPECT(requests[1] != MPI_REQUEST_NULL);
    MPI_Testall(4, requests, &flag, statuses);
    EXPECT(flag && requests[1] == MPI_REQUEST_NULL);
    expect_status(&statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    expect_status(&statuses[1], partner, 1, 1);

    MPI_Waitany(4, requests, &index, statuses);
    MPI_Waitsome(4, requests, &done, indices, statuses);
    EXPECT(index == MPI_UNDEFINED && done == MPI_UNDEFINED);
    MPI_Testany(4, requests, &index, &flag, statuses);
    EXPECT(flag && index == MPI_UNDEFINED);
}

/* MPI_COMM_SELF's handler is fatal here, so the errors must be going to the world's. */
static void errors_are_in_the_statuses(int count)
{
    for (int fails = 0; fails < 2; fails++) {
        MPI_Request requests[3];
        MPI_Status statuses[3] = {{.MPI_ERROR = -5}, {.MPI_ERROR = -5}, {.MPI_ERROR = -5}};
        int small[2];
        MPI_Irecv(&small[0], 1, MPI_INT, partner, 0, WORLD, &requests[0]);
        MPI_Irecv(incoming, count - fails, MPI_INT, partner, 1, WORLD, &requests[1]);
        MPI_Irecv(&small[1], 1, MPI_INT, partner, 2, WORLD, &requests[2]);
        for (int tag = 0; tag < 3; tag++)
            send_tag(tag, tag == 1 ? count : 1);
        EXPECT_CLASS(MPI_Waitall(3, requests, statuses), fails ? MPI_ERR_IN_STATUS : MPI_SUCCESS);
        EXPECT_EQ(statuses[0].MPI_ERROR, fails ? MPI_SUCCESS : -5);
        EXPECT_EQ(statuses[2].MPI_ERROR, fails ? MPI_SUCCESS : -5);
        if (fails)
            EXPECT_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    }
}

typedef struct {
    int count, queries, frees, early_cancels, late_cancels, free_result;
} Job;

static int query_job(void *state, MPI_Status *status)
{
    Job *job = state;
    job->queries++;
    EXPECT_EQ(MPI_Status_set_source(status, MPI_ANY_SOURCE), MPI_SUCCESS);
    EXPECT_EQ(MPI_Status_set_tag(status, MPI_ANY_TAG), MPI_SUCCESS);
    MPI_Status_set_source(status, 11);
    MPI_Status_set_tag(status, 12);
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, job->count);
}

static int free_job(void *state)
{
    Job *job = state;
    job->frees++;
    return job->free_result;
}

static int cancel_job(void *state, int complete)
{
    Job *job = state;
    ++*(complete ? &job->late_cancels : &job->early_cancels);
    return MPI_SUCCESS;
}

static void generalized_requests_call_back(int count)
{
    Job job = {.count = count};
    MPI_Request request, copy;
    MPI_Status status;
    int flag;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Grequest_start(query_job, free_job, cancel_job, &job, &request);
    MPI_Cancel(&request);
    MPI_Test(&request, &flag, &status);
    EXPECT(!flag && job.queries == 0);
    MPI_Grequest_complete(request);
    EXPECT_CLASS(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    MPI_Cancel(&request);
    copy = request;
    MPI_Wait(&request, &status);
    expect_status(&status, 11, 12, count);
    EXPECT(job.queries == 1 && job.frees == 1 && job.early_cancels == 1 && job.late_cancels == 1);
    EXPECT_CLASS(MPI_Wait(&copy, &status), MPI_ERR_REQUEST);
    EXPECT_CLASS(MPI_Waitall(1, &copy, &status), MPI_ERR_REQUEST);

    job = (Job){.free_result = MPI_ERR_IO};
    MPI_Grequest_start(query_job, free_job, cancel_job, &job, &request);
    copy = request;
    MPI_Request_free(&request);
    EXPECT_EQ(job.frees, 0);
    EXPECT_CLASS(MPI_Grequest_complete(copy), MPI_ERR_IO);
    EXPECT(job.frees == 1 && job.queries == 0);
}

/* A program that tests seldom must not need a test for each message ahead of the answer. */
static void one_test_looks_past_other_messages(int count)
{
    enum {
        OTHERS = 20
    };
    MPI_Request request;
    MPI_Status status;
    int done, cancelled;
    for (int i = 0; i < OTHERS; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF);
    MPI_Issend(outgoing, count, MPI_INT, 0, 2, MPI_COMM_SELF, &request);
    MPI_Cancel(&request);
    MPI_Test(&request, &done, &status);
    EXPECT(done);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT(cancelled);
    for (int i = 0; i < OTHERS; i++)
        MPI_Recv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

int main(void)
{
    void (*const cases[])(int) = {only_finished_requests_are_reported, errors_are_in_the_statuses,
                                  generalized_requests_call_back,
                                  one_test_looks_past_other_messages};
    return run_cases(cases, LENGTH(cases));
}

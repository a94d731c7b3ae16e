/* Collectives in flight together: many at once, started out of order, and advanced by threads. */
// ranks: 2 5
#include "forms.h"

#include <pthread.h>
#include <sched.h>

static int sum_of_ranks(void)
{
    return world_size * (world_size - 1) / 2;
}

/* No rank leaves before the last has entered: that one sends each a message first. */
static void barriers_hold(MPI_Comm comm, int late, bool may_leave_early)
{
    for (int form = 0; form < FORMS; form++) {
        MPI_Request request;
        if (world_rank == late) {
            usleep(5000);
            for (int rank = 0; rank < world_size; rank++)
                if (rank != late)
                    MPI_Ssend(NULL, 0, MPI_INT, rank, form, MPI_COMM_WORLD);
            finish(form, &request, BEGIN(form, &request, Barrier, barrier, comm));
            continue;
        }
        int entered;
        MPI_Request notice;
        MPI_Irecv(NULL, 0, MPI_INT, late, form, MPI_COMM_WORLD, &notice);
        finish(form, &request, BEGIN(form, &request, Barrier, barrier, comm));
        MPI_Test(&notice, &entered, MPI_STATUS_IGNORE);
        EXPECT(entered || may_leave_early);
        MPI_Wait(&notice, MPI_STATUS_IGNORE);
    }
}

static void barriers(void)
{
    MPI_Comm half, inter;
    int late = world_size - 1;
    barriers_hold(MPI_COMM_WORLD, late, false);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(world_rank % 2), 9, &inter);
    barriers_hold(inter, late, world_rank % 2 == late % 2);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

/* Of several rounds each, with blocking calls between them, on a communicator freed meanwhile. */
static void many_outstanding(void)
{
    enum {
        CALLS = 3000,
        LONG = 30000
    };
    static MPI_Request requests[CALLS];
    static int *data[CALLS];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < CALLS; i++) {
        int count = i % 301 ? 1 : LONG, blocking_sum;
        data[i] = zeroed(count, sizeof(int));
        data[i][count - 1] = i + world_rank;
        if (i % 3 == 0)
            MPI_Ibcast(data[i], count, MPI_INT, i % world_size, comm, &requests[i]);
        else if (i % 3 == 1)
            MPI_Iallreduce(MPI_IN_PLACE, data[i], count, MPI_INT, MPI_SUM, comm, &requests[i]);
        else
            MPI_Iscan(MPI_IN_PLACE, data[i], count, MPI_INT, MPI_MIN, comm, &requests[i]);
        if (i % 1000 == 500) {
            MPI_Allreduce(&world_rank, &blocking_sum, 1, MPI_INT, MPI_SUM, comm);
            EXPECT_EQ(blocking_sum, sum_of_ranks());
        }
    }
    MPI_Comm_free(&comm);
    for (int turn = 0; turn < CALLS; turn++) {
        int i = world_rank % 2 ? turn : CALLS - 1 - turn;
        const int expected[] = {i + i % world_size, i * world_size + sum_of_ranks(), i};
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        EXPECT_EQ(data[i][i % 301 ? 0 : LONG - 1], expected[i % 3]);
        free(data[i]);
    }
}

/* The last request is made just as many calls after the first as a tag can count. */
static void started_in_any_order(void)
{
    enum {
        REQUESTS = 4,
        TAG_PERIOD = 1 << 16
    };
    MPI_Request requests[REQUESTS];
    int terms[REQUESTS], sums[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        for (int made = i; i == REQUESTS - 1 && made < TAG_PERIOD; made++)
            MPI_Bcast(NULL, 0, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Allreduce_init(&terms[i], &sums[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    }
    for (int round = 0; round < 20; round++) {
        for (int turn = 0; turn < REQUESTS; turn++) {
            int i = (turn + world_rank * round) % REQUESTS;
            terms[i] = world_rank + 100 * i + round;
            MPI_Start(&requests[i]);
        }
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < REQUESTS; i++)
            EXPECT_EQ(sums[i], sum_of_ranks() + (100 * i + round) * world_size);
    }
    for (int i = 0; i < REQUESTS; i++)
        MPI_Request_free(&requests[i]);
}

/* The standard forbids this reuse, but programs for MPICH get away with it. Rank 0 starts last. */
static void scans_take_short_terms_at_once(void)
{
    int term = world_rank + 1, below = 0, up_to;
    MPI_Request requests[2];
    for (int rank = 1; world_rank == 0 && rank < world_size; rank++)
        MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Iexscan(&term, &below, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    MPI_Iscan(&term, &up_to, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
    term = -1000;
    if (world_rank > 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT_EQ(below, world_rank * (world_rank + 1) / 2);
    EXPECT_EQ(up_to, below + world_rank + 1);
}

/* Calls into the library and gives way, so that its own collective's messages arrive meanwhile. */
static void add_slowly(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    sched_yield();
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

static void *reduce_in_thread(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    for (int round = 0; round < 60; round++) {
        int count = round % 10 ? 1 : 50000, *data = zeroed(count, sizeof(int));
        MPI_Request request;
        MPI_Op op;
        for (int k = 0; k < count; k++)
            data[k] = world_rank + k;
        MPI_Op_create(add_slowly, true, &op);
        int error = BEGIN(round % FORMS, &request, Allreduce, allreduce, MPI_IN_PLACE, data, count,
                          MPI_INT, op, comm);
        MPI_Op_free(&op);
        finish(round % FORMS, &request, error);
        for (int k = 0; k < count; k++)
            EXPECT_EQ(data[k], sum_of_ranks() + k * world_size);
        free(data);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t ids[3];
    MPI_Comm comms[LENGTH(ids)];
    for (int i = 0; i < LENGTH(ids); i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        EXPECT_EQ(pthread_create(&ids[i], NULL, reduce_in_thread, &comms[i]), 0);
    }
    for (int i = 0; i < LENGTH(ids); i++) {
        pthread_join(ids[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

int main(void)
{
    start_mpi(MPI_THREAD_MULTIPLE);
    barriers();
    many_outstanding();
    started_in_any_order();
    scans_take_short_terms_at_once();
    threads();
    MPI_Finalize();
    return 0;
}

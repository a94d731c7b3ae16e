// ranks: 1 2
// ranks: 2 with DCMF_EAGER=0
#include "pairs.h"

static void await_partition(MPI_Request request, int partition)
{
    for (int arrived = 0; !arrived;)
        EXPECT_EQ(MPI_Parrived(request, partition, &arrived), MPI_SUCCESS);
}

/* Four partitions are received as two: the second half arrives while the first is not ready. */
static void partitions_arrive_on_their_own(int count)
{
    int quarter = (count + 2) / 4, arrived;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Precv_init(incoming, 2, 2 * (MPI_Count)quarter, MPI_INT, partner, 3, WORLD, MPI_INFO_NULL,
                   &requests[0]);
    MPI_Psend_init(outgoing, 4, quarter, MPI_INT, partner, 3, WORLD, MPI_INFO_NULL, &requests[1]);
    EXPECT_CLASS(MPI_Pready(0, requests[1]), MPI_ERR_REQUEST);
    for (int round = 0; round < 3; round++) {
        prepare(round);
        MPI_Startall(2, requests);
        MPI_Pready_list(3, (int[]){3, 0, 2}, requests[1]);
        EXPECT_CLASS(MPI_Pready(3, requests[1]), MPI_ERR_REQUEST);
        EXPECT_CLASS(MPI_Pready(4, requests[1]), MPI_ERR_ARG);
        EXPECT_CLASS(MPI_Pready(0, requests[0]), MPI_ERR_REQUEST);
        await_partition(requests[0], 1);
        EXPECT_EQ(incoming[4 * quarter - 1], value_from(partner, round, 4 * quarter - 1));
        MPI_Parrived(requests[0], 0, &arrived);
        EXPECT(!arrived);
        MPI_Barrier(WORLD);
        MPI_Pready_range(1, 1, requests[1]);
        MPI_Waitall(2, requests, statuses);
        expect_status(statuses, partner, 3, 4 * quarter);
        expect_incoming(round, 4 * quarter);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Requests pair up in the order they were made, even when one is freed unused. The sender's
 * partitions cut the receiver's one strided element in two. */
static void pairs_form_in_order(int count)
{
    int half = count / 4 + 1;
    MPI_Datatype every_other;
    MPI_Type_vector(2 * half, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    int *spread = zeroed(4 * (size_t)half, sizeof *spread);
    MPI_Request unused, requests[2];
    MPI_Precv_init(incoming, 1, 1, MPI_INT, partner, 0, WORLD, MPI_INFO_NULL, &unused);
    MPI_Request_free(&unused);
    MPI_Precv_init(spread, 1, 1, every_other, partner, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Type_free(&every_other);
    MPI_Start(&requests[0]);
    MPI_Barrier(WORLD);

    MPI_Psend_init(outgoing, 1, 1, MPI_INT, partner, 0, WORLD, MPI_INFO_NULL, &unused);
    MPI_Request_free(&unused);
    MPI_Psend_init(outgoing, 2, half, MPI_INT, partner, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Pready_range(0, 1, requests[1]);
    for (int i = 0; i < 2; i++) {
        EXPECT_EQ(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPI_SUCCESS);
        MPI_Request_free(&requests[i]);
    }
    for (int i = 0; i < 4 * half; i++)
        EXPECT_EQ(spread[i], i % 2 ? 0 : value_from(partner, 0, i / 2));
    free(spread);
}

int main(void)
{
    void (*const cases[])(int) = {partitions_arrive_on_their_own, pairs_form_in_order};
    return run_cases(cases, LENGTH(cases));
}

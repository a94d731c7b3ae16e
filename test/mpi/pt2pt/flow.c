// ranks: 4
// ranks: 4 with DCMF_RINGS=1
/* Floods: memory stays bounded, order is kept, and a backlog does not block later messages. */
#include "../expect.h"

#include <limits.h>
#include <sys/resource.h>

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void flood_one_receiver(void)
{
    /* Over TCP each blocking send is a system call. A tenth still runs out of credit. */
    const int64_t messages = is_one_node() ? 2000000 : 200000;
    if (world_rank != 0) {
        for (int64_t i = 0; i < messages; i++)
            MPI_Send(&i, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD);
        return;
    }

    long before = peak_kib();
    sleep(1);
    for (int source = 1; source < world_size; source++) {
        for (int64_t i = 0, got; i < messages; i++) {
            MPI_Recv(&got, 1, MPI_INT64_T, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            EXPECT_EQ(got, i);
        }
    }
#ifndef __SANITIZE_ADDRESS__ /* which holds freed memory back */
    /* The rxm provider grows buffer pools of its own, at 16 KiB a message. */
    const char *provider = getenv("FI_PROVIDER");
    if (!provider || !strstr(provider, "rxm"))
        EXPECT(peak_kib() - before < 64 << 10);
#endif
    printf("the receiver grew by %ld KiB\n", peak_kib() - before);
}

static void overtake_a_backlog(void)
{
    enum {
        MESSAGES = 100000
    };
    int *values = zeroed(MESSAGES + 1, sizeof *values);
    MPI_Request *requests = zeroed(MESSAGES + 1, sizeof *requests);
    if (world_rank == 1) {
        for (int i = 0; i <= MESSAGES; i++) {
            values[i] = i;
            MPI_Isend(&values[i], 1, MPI_INT, 0, i < MESSAGES ? 1 : 2, MPI_COMM_WORLD,
                      &requests[i]);
        }
        for (int i = 0; i <= MESSAGES; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    } else if (world_rank == 0) {
        MPI_Recv(values, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT_EQ(values[0], MESSAGES);
        for (int i = 0; i < MESSAGES; i++) {
            MPI_Recv(values, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            EXPECT_EQ(values[0], i);
        }
    }
    free(values);
    free(requests);
}

/* Many programs count on modest buffering, for as long as they run. */
static void send_before_receiving(void)
{
    char data[1000] = {0};
    int partner = world_rank ^ 1;
    for (int round = 0; round < (is_one_node() ? 30 : 10); round++) {
        for (int i = 0; i < 1000; i++)
            MPI_Send(data, sizeof data, MPI_CHAR, partner, i, MPI_COMM_WORLD);
        for (int i = 0; i < 1000; i++) {
            MPI_Status status;
            MPI_Recv(data, sizeof data, MPI_CHAR, partner, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            EXPECT_EQ(status.MPI_TAG, i);
        }
    }
}

/* Rank 1 answers rank 0's stream until it hears from rank 2, who needs rank 0's large message. */
static void progress_beside_a_stream(void)
{
    enum {
        BYTES = 3000000
    };
    char *large = zeroed(BYTES, 1);
    int heard = 0;
    MPI_Request request;
    if (world_rank == 0) {
        large[BYTES - 1] = 9;
        MPI_Isend(large, BYTES, MPI_CHAR, 2, 0, MPI_COMM_WORLD, &request);
        while (!heard)
            MPI_Recv(&heard, 1, MPI_INT, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (world_rank == 1) {
        while (!heard) {
            MPI_Iprobe(2, 4, MPI_COMM_WORLD, &heard, MPI_STATUS_IGNORE);
            MPI_Send(&heard, 1, MPI_INT, 0, 3, MPI_COMM_WORLD);
        }
        MPI_Recv(NULL, 0, MPI_INT, 2, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (world_rank == 2) {
        MPI_Recv(large, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT_EQ(large[BYTES - 1], 9);
        MPI_Send(NULL, 0, MPI_INT, 1, 4, MPI_COMM_WORLD);
    }
    free(large);
}

/* Unreceived messages of a freed communicator must not pile up or reach another one. */
static void free_with_unreceived_messages(void)
{
    static char data[20000];
    for (int round = 0; round < 100; round++) {
        MPI_Comm comm;
        MPI_Request requests[2];
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        int previous = (world_rank + world_size - 1) % world_size, got;
        MPI_Isend(&round, 1, MPI_INT, (world_rank + 1) % world_size, 0, comm, &requests[0]);
        MPI_Isend(data, sizeof data, MPI_CHAR, (world_rank + 1) % world_size, 0, comm,
                  &requests[1]);
        MPI_Recv(&got, 1, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
        EXPECT_EQ(got, round);
        MPI_Probe(previous, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

static void use_all_tag_bits(void)
{
    int *upper_bound, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &upper_bound, &found);
    EXPECT(found && *upper_bound == INT_MAX);
    static const int tags[] = {1021982, INT_MAX};
    for (int i = 0; i < LENGTH(tags); i++) {
        MPI_Status status;
        MPI_Sendrecv(NULL, 0, MPI_INT, world_rank ^ 1, tags[i], NULL, 0, MPI_INT, world_rank ^ 1,
                     MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        EXPECT_EQ(status.MPI_TAG, tags[i]);
    }
}

int main(void)
{
    void (*const cases[])(void) = {flood_one_receiver,    overtake_a_backlog,
                                   send_before_receiving, progress_beside_a_stream,
                                   use_all_tag_bits,      free_with_unreceived_messages};
    start_mpi(MPI_THREAD_SINGLE);
    for (int i = 0; i < LENGTH(cases); i++) {
        cases[i]();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}

// ranks: 2
// ranks: 2 with DCMF_RANKS_PER_NODE=1
/* Transfers finish while one end is outside MPI. It stays out until the other end signals that it
 * has finished, so a lack of progress is a hang. Nothing here may change a signal's handling. */
#include "../expect.h"

#include <signal.h>

enum {
    LARGE = (16 << 20) + 13,
    BURST = 1000
};

static struct sigaction dispositions[NSIG];
static sigset_t awaited;
static int other, other_pid;

static void handler(int number)
{
    (void)number;
}

static void expect_same_dispositions(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < SIGRTMIN - 2; number++) {
        struct sigaction now;
        sigaction(number, NULL, &now);
        EXPECT(now.sa_handler == dispositions[number].sa_handler);
        EXPECT_EQ(sigismember(&mask, number), number == SIGUSR1);
    }
}

static void stay_outside(void)
{
    int number;
    EXPECT_EQ(sigwait(&awaited, &number), 0);
}

static void move_large(int busy_rank)
{
    unsigned char *data = zeroed(LARGE, 1);
    MPI_Request request;
    if (world_rank == 0) {
        for (int i = 0; i < LARGE; i++)
            data[i] = (unsigned char)(i % 251);
        MPI_Isend(data, LARGE, MPI_BYTE, other, 0, MPI_COMM_WORLD, &request);
    } else {
        MPI_Irecv(data, LARGE, MPI_BYTE, other, 0, MPI_COMM_WORLD, &request);
    }

    double start = MPI_Wtime();
    if (world_rank == busy_rank)
        stay_outside();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (world_rank != busy_rank) {
        printf("with rank %d outside MPI: %.3f s\n", busy_rank, MPI_Wtime() - start);
        kill(other_pid, SIGUSR1);
    }
    for (int i = 0; i < LARGE; i++)
        EXPECT_EQ(data[i], i % 251);
    free(data);
}

/* More than a ring holds, and over a fabric they wait to share a frame. */
static void move_burst(void)
{
    static int values[BURST];
    static MPI_Request requests[BURST];
    for (int i = 0; i < BURST; i++) {
        values[i] = world_rank == 0 ? i : -1;
        if (world_rank == 0)
            MPI_Isend(&values[i], 1, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[i]);
    }
    if (world_rank == 0)
        stay_outside();
    MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
    if (world_rank == 1)
        kill(other_pid, SIGUSR1);
    for (int i = 0; i < BURST; i++)
        EXPECT_EQ(values[i], i);
}

int main(void)
{
    static const int handled[] = {SIGSEGV, SIGBUS, SIGINT, SIGUSR2};
    for (int i = 0; i < LENGTH(handled); i++)
        signal(handled[i], handler);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &dispositions[number]);
    EXPECT(dispositions[SIGTERM].sa_handler == SIG_DFL); /* loading the library left it alone */
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_SETMASK, &awaited, NULL);

    start_mpi(MPI_THREAD_SINGLE);
    expect_same_dispositions();
    other = 1 - world_rank;
    other_pid = getpid();
    MPI_Sendrecv_replace(&other_pid, 1, MPI_INT, other, 0, other, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    move_burst();
    move_large(0);
    move_large(1);
    expect_same_dispositions();
    MPI_Finalize();
    expect_same_dispositions();
    return 0;
}

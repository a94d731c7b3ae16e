/* soak.c - mixed traffic for SECONDS, at LOAD percent of one CPU: memory must stay flat, and no
 * sleeping rank may miss its wake-up. */
#include "../mpi/pt2pt/traffic.h"

#include <malloc.h>
#include <time.h>

enum {
    PERIODS = 4,
    SLACK = 8 << 20 /* the library keeps a bounded stock of buffers, which may fill late */
};

/* A rank that is not woken looks again after half a second. */
static const double lost_after = 0.25;

static uint64_t shared_seed = 1;
static double slowest_wake;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* How long this thread has been ready to run without a CPU, which is not the library's fault. */
static double seconds_in_line(void)
{
    char line[128] = "", *rest;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (file) {
        EXPECT(fgets(line, sizeof line, file));
        fclose(file);
    }
    strtoull(line, &rest, 10);
    return (double)strtoull(rest, NULL, 10) * 1e-9;
}

/* One rank wakes another: at about the time that it falls asleep, or long after. */
static void wake(MPI_Comm pairs, double pause)
{
    int rank, size, waker = (int)random_below(&shared_seed, 2), token = 0;
    bool by_collective = random_below(&shared_seed, 2);
    MPI_Comm_rank(pairs, &rank);
    MPI_Comm_size(pairs, &size);
    if (size < 2)
        return;
    MPI_Barrier(pairs);
    double in_line = seconds_in_line();
    if (rank == waker)
        usleep((useconds_t)(pause * 1e6));
    if (by_collective)
        MPI_Bcast(&token, 1, MPI_INT, waker, pairs);
    else if (rank == waker)
        MPI_Send(&token, 1, MPI_INT, !rank, 0, pairs);
    else
        MPI_Recv(&token, 1, MPI_INT, !rank, 0, pairs, MPI_STATUS_IGNORE);
    double done = now(), sent = done;
    in_line = seconds_in_line() - in_line;

    /* The next message would make up for a lost wake-up, so it waits for the sleeper. */
    MPI_Sendrecv(NULL, 0, MPI_INT, rank == waker ? MPI_PROC_NULL : waker, 1, NULL, 0, MPI_INT,
                 rank == waker ? !rank : MPI_PROC_NULL, 1, pairs, MPI_STATUS_IGNORE);
    MPI_Bcast(&sent, 1, MPI_DOUBLE, waker, pairs);
    if (rank != waker && done - sent - in_line > slowest_wake)
        slowest_wake = done - sent - in_line;
    if (slowest_wake > lost_after)
        FAIL("a wake-up took %.3f s", slowest_wake);
}

static void run_collectives(MPI_Comm comm)
{
    int count = 1 + draw_size(&shared_seed) / 16, *values = zeroed(count, sizeof *values);
    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_vector((count + 1) / 2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < count; i++)
        values[i] = i + world_rank;
    MPI_Ibcast(values, 1, type, 0, comm, &request);
    MPI_Type_free(&type);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        EXPECT_EQ(values[i], i % 2 ? i + world_size - 1 : i);
    free(values);
}

static void run_mixture(int round, MPI_Comm pairs)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 4; i++)
        run_collectives(comm);
    run_traffic(comm, round, 1);
    for (int i = 0; i < 4; i++)
        wake(pairs, (double)random_below(&shared_seed, 4000) * 1e-6);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    double seconds = strtod(argv[1], NULL), load = strtod(argv[2], NULL) / 100;
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm pairs;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % ((world_size + 1) / 2), 0, &pairs);
    if (world_rank == 0)
        puts("running");

    long heap[PERIODS] = {0};
    double began = now(), cpu_began = (double)clock() / CLOCKS_PER_SEC;
    int round = 0;
    for (int period = 0; period < PERIODS; round++) {
        run_mixture(round, pairs);
        struct mallinfo2 used = mallinfo2();
        long bytes = (long)(used.uordblks + used.hblkhd);
        heap[period] = bytes > heap[period] ? bytes : heap[period];

        double times[] = {world_rank == 0 ? now() - began : 0,
                          (double)clock() / CLOCKS_PER_SEC - cpu_began};
        MPI_Allreduce(MPI_IN_PLACE, times, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (times[1] / load > times[0])
            wake(pairs, times[1] / load - times[0]);
        period += times[0] > seconds * (period + 1) / PERIODS;
    }

    if (heap[PERIODS - 1] > heap[0] + SLACK)
        FAIL("the heap grew from %ld to %ld bytes", heap[0], heap[PERIODS - 1]);
    MPI_Allreduce(MPI_IN_PLACE, heap, PERIODS, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &slowest_wake, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (world_rank == 0)
        printf("%d rounds; largest heap by quarter: %ld %ld %ld %ld KiB; slowest wake-up %.1f ms\n",
               round, heap[0] >> 10, heap[1] >> 10, heap[2] >> 10, heap[3] >> 10,
               slowest_wake * 1e3);
    MPI_Comm_free(&pairs);
    MPI_Finalize();
    return 0;
}

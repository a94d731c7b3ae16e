/* measure.c - times messages as programs use them: written before each send, read after each
 * receive.
 *
 * A time is the median, over several sweeps of all sizes, of the mean in one sweep. So it includes
 * the usual jitter, but not a spell in which the machine was disturbed.
 */
#include "calibrate/calibrate.h"
#include "util/clock.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST = 16 << 20,
    SWEEPS = 5,
    CALLS = 10000,
    BAR_WIDTH = 30
};

typedef struct {
    int other, bytes;
    bool leads;
    char *out, *in;
    double clock_cost;
} Pair;

static double now(void)
{
    return (double)MPIU_now() / MPIU_SECOND;
}

static void write_out(const Pair *pair, int value)
{
    memset(pair->out, value, pair->bytes);
}

static void read_in(const Pair *pair)
{
    for (int at = 0; at < pair->bytes; at += MPIU_CACHE_LINE)
        (void)((volatile char *)pair->in)[at];
}

static void send(const Pair *pair, int bytes)
{
    MPI_Send(pair->out, bytes, MPI_BYTE, pair->other, 0, MPI_COMM_WORLD);
}

static void receive(const Pair *pair)
{
    MPI_Recv(pair->in, pair->bytes, MPI_BYTE, pair->other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void round_trip(const Pair *pair, double sums[])
{
    if (!pair->leads)
        receive(pair);
    double start = pair->leads ? now() : 0;
    send(pair, pair->bytes);
    if (!pair->leads)
        return;
    double sent = now();
    receive(pair);
    sums[TIME_ONE_WAY] += (now() - start - pair->clock_cost) / 2;
    sums[TIME_SEND] += sent - start - pair->clock_cost;
}

static void exchange(const Pair *pair, double sums[])
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    double start = now();
    MPI_Irecv(pair->in, pair->bytes, MPI_BYTE, pair->other, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(pair->out, pair->bytes, MPI_BYTE, pair->other, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    sums[TIME_EXCHANGE] += now() - start - pair->clock_cost;
}

/* The leader asks for a message, and keeps out of MPI until that must have come. */
static void late_receive(const Pair *pair, double sums[], double one_way)
{
    if (!pair->leads) {
        receive(pair);
        send(pair, pair->bytes);
        return;
    }
    send(pair, 0);
    double start = now();
    for (double due = start + 3 * one_way; start < due;)
        start = now();
    receive(pair);
    sums[TIME_RECV] += now() - start - pair->clock_cost;
}

static void measure_size(const Pair *pair, int repeats, bool is_eager, double means[TIMES])
{
    double sums[TIMES] = {0}, unused[TIMES] = {0}, others;
    for (int part = 0; part < 2 + is_eager; part++)
        for (int i = -1; i < repeats; i++) {
            double *tally = i < 0 ? unused : sums;
            write_out(pair, i);
            if (part == 0)
                round_trip(pair, tally);
            else if (part == 1)
                exchange(pair, tally);
            else
                late_receive(pair, tally, sums[TIME_ONE_WAY] / repeats);
            read_in(pair);
        }
    MPI_Sendrecv(&sums[TIME_EXCHANGE], 1, MPI_DOUBLE, pair->other, 1, &others, 1, MPI_DOUBLE,
                 pair->other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    sums[TIME_EXCHANGE] = (sums[TIME_EXCHANGE] + others) / 2;
    for (Time_kind kind = 0; kind < TIMES; kind++)
        means[kind] = MPIU_MAX(sums[kind] / repeats, 1e-9);
}

/* Powers of two and, in the middle, sizes between them; and those on both sides of the limit. */
static void choose_sizes(Survey *survey, double eager_limit)
{
    double before = 0;
    for (int size = 8; size <= LARGEST;) {
        if (before < eager_limit - 1 && eager_limit <= size)
            survey->bytes[survey->sizes++] = eager_limit - 1;
        if (before < eager_limit && eager_limit < size)
            survey->bytes[survey->sizes++] = eager_limit;
        survey->bytes[survey->sizes++] = before = size;
        bool is_middling = size >= 256 && size < 1 << 20;
        size = size & (size - 1) ? size / 3 * 4 : is_middling ? size / 2 * 3 : 2 * size;
    }
    while (survey->eager_sizes < survey->sizes && survey->bytes[survey->eager_sizes] < eager_limit)
        survey->eager_sizes++;
}

/* mpiexec passes on whole lines, so each step has one. */
static void show_progress(const Survey *survey, int sweeps_done)
{
    int filled = BAR_WIDTH * sweeps_done / SWEEPS;
    fprintf(stderr, "%-14s [%.*s%*s] %3d%%\n",
            survey->way == MODEL_NODE ? "Within a node" : "Between nodes", filled,
            "##############################", BAR_WIDTH - filled, "", 100 * sweeps_done / SWEEPS);
}

static int compare_times(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

static double cost_of_clock(void)
{
    double start = now();
    for (int i = 0; i < CALLS; i++)
        now();
    return (now() - start) / CALLS;
}

static void sweep_all(Survey *survey, Pair *pair, double seconds)
{
    static double samples[TIMES][MOST_SIZES][SWEEPS];
    int repeats[MOST_SIZES];
    double means[TIMES], share = seconds / SWEEPS / survey->sizes;

    /* A first sweep warms up, and shows how many repeats each size has time for. */
    for (int sweep = -1; sweep < SWEEPS; sweep++) {
        for (int size = 0; size < survey->sizes; size++) {
            pair->bytes = (int)survey->bytes[size];
            measure_size(pair, sweep < 0 ? 2 : repeats[size], size < survey->eager_sizes, means);
            for (Time_kind kind = 0; kind < TIMES && sweep >= 0; kind++)
                samples[kind][size][sweep] = means[kind];
            repeats[size] = (int)MPIU_MIN(2 + share / (8 * means[TIME_EXCHANGE] + 1e-6), 1e6);
        }
        if (pair->leads) {
            MPI_Send(repeats, survey->sizes, MPI_INT, pair->other, 2, MPI_COMM_WORLD);
            show_progress(survey, sweep + 1);
        } else {
            MPI_Recv(repeats, survey->sizes, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    for (Time_kind kind = 0; kind < TIMES; kind++)
        for (int size = 0; size < survey->sizes; size++) {
            qsort(samples[kind][size], SWEEPS, sizeof(double), compare_times);
            survey->times[kind][size] = samples[kind][size][SWEEPS / 2];
        }
}

void survey_measure(Survey *survey, double eager_limit, double seconds)
{
    static alignas(4096) char out[LARGEST], in[LARGEST];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    choose_sizes(survey, eager_limit);
    Pair pair = {rank ? 0 : survey->partner, 0, rank == 0, out, in, cost_of_clock()};
    if (rank == 0 || rank == survey->partner)
        sweep_all(survey, &pair, seconds);
    MPI_Barrier(MPI_COMM_WORLD);
}

void measure_calls(Model_machine *machine)
{
    int flag;
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    double *costs[] = {&machine->iprobe, &machine->test, &machine->wtime};
    for (size_t call = 0; call < MPIU_LENGTH(costs); call++) {
        double start = now();
        for (int i = 0; i < CALLS; i++)
            if (call == 0)
                MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
            else if (call == 1)
                MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
            else
                MPI_Wtime();
        *costs[call] = (now() - start) / CALLS;
    }
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* main.c - times the benchmark's cases, by hand or on the orders of bench.py.
 *
 * Under bench.py a job stays alive for many measurements and sleeps in read() between them, so
 * that several libraries can take turns every few milliseconds without disturbing each other. */
#include "bench.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
    "usage: bench [-m] CASE ARGUMENT [REPEATS]   time one case, for a second or REPEATS times\n"
    "       bench [-m] serve SOCKET              take orders from bench.py\n"
    "       bench launch                         start, meet in a barrier and end\n"
    "  -m asks for MPI_THREAD_MULTIPLE. `bench.py --list` shows each row's case and argument.\n";

int rank, ranks;
MPI_Comm duplicates[THREADS];

static double resumed_at, counted_seconds;

/* Seconds, on the slowest rank. Two doubles, for MPI_Allreduce. */
typedef struct {
    double elapsed;
    double per_operation; /* without the pauses */
} Timing;

void give_up(const char *problem, const char *subject)
{
    fprintf(stderr, "bench: %s %s\n", problem, subject);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void wrong_data(void)
{
    give_up("wrong data", "arrived");
}

/* Not MPI_Wtime: every library is timed by the same clock. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void pause_clock(void)
{
    counted_seconds += now() - resumed_at;
}

void resume_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    resumed_at = now();
}

static const Case *find_case(const char *name)
{
    static const Case *const topics[] = {
        spawn_cases, pt2pt_cases, collective_cases, datatype_cases, window_cases,
        file_cases,  form_cases,  mode_cases,       fortran_cases,  NULL};
    for (const Case *const *topic = topics; *topic; topic++)
        for (const Case *candidate = *topic; candidate->name; candidate++)
            if (strcmp(candidate->name, name) == 0)
                return candidate;
    give_up("no case is called", name);
}

static Timing time_batch(const Case *subject, const char *argument, long repeats)
{
    static uint64_t serial = 1;
    long bytes = strtol(argument, NULL, 10);
    if (bytes < 0 || bytes > INT_MAX || repeats < 1)
        give_up("size or repeats out of range for", subject->name);
    Batch batch = {argument, (int)bytes, repeats, serial};
    serial += repeats;

    counted_seconds = 0;
    resume_clock();
    double start = resumed_at;
    int operations = subject->run(batch);
    pause_clock();

    Timing mine = {now() - start, counted_seconds / (double)repeats / operations}, slowest;
    MPI_Allreduce(&mine, &slowest, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return slowest;
}

/* Grows the batch until it lasts about `seconds`; the batches before the last are the warm-up.
 * All ranks see the same timings, so they agree on the repeats. */
static Timing time_for(const Case *subject, const char *argument, double seconds)
{
    long repeats = 1;
    Timing timing = time_batch(subject, argument, repeats);
    do {
        double growth = seconds / timing.elapsed;
        repeats = (long)((double)repeats * (growth > 16 ? 8 : growth)) + (growth < 2);
        timing = time_batch(subject, argument, repeats);
    } while (timing.elapsed < seconds / 2);
    return timing;
}

static FILE *connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int link = socket(AF_UNIX, SOCK_STREAM, 0);
    if (link < 0 || connect(link, (struct sockaddr *)&address, sizeof address) != 0)
        give_up("cannot connect to", path);
    return fdopen(link, "r");
}

/* Each rank says "RANK PID LIBRARY", then answers each "CASE ARGUMENT SECONDS" with the seconds
 * per operation, until the driver hangs up. */
static void serve(const char *path)
{
    FILE *orders = connect_to(path);
    char library[MPI_MAX_LIBRARY_VERSION_STRING], name[64], argument[64], seconds[64];
    int length;
    MPI_Get_library_version(library, &length);
    dprintf(fileno(orders), "%d %d %.*s\n", rank, (int)getpid(), (int)strcspn(library, ",\n"),
            library);
    while (fscanf(orders, "%63s %63s %63s", name, argument, seconds) == 3) {
        Timing timing = time_for(find_case(name), argument, strtod(seconds, NULL));
        dprintf(fileno(orders), "%g\n", timing.per_operation);
    }
    fclose(orders);
}

static void time_by_hand(const char *name, const char *argument, const char *repeats)
{
    const Case *subject = find_case(name);
    Timing timing = repeats ? time_batch(subject, argument, strtol(repeats, NULL, 10))
                            : time_for(subject, argument, 1);
    if (rank == 0)
        printf("%s %s: %.4f us\n", name, argument, timing.per_operation * 1e6);
}

static void run(char **words)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks % 2)
        give_up("needs an even number of", "ranks");
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &duplicates[i]);
    if (strcmp(words[0], "serve") == 0)
        serve(words[1]);
    else
        time_by_hand(words[0], words[1], words[2]);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&duplicates[i]);
}

int main(int argc, char **argv)
{
    bool multiple = argc > 1 && strcmp(argv[1], "-m") == 0;
    bool launch_only = argc == 2 && strcmp(argv[1], "launch") == 0;
    if (!launch_only && argc < 3 + multiple) {
        fputs(usage, stderr);
        return 2;
    }

    int provided, required = multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, required, &provided);
    if (provided < required)
        give_up("the library lacks", "MPI_THREAD_MULTIPLE");
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        greet_and_disconnect(parent);
    else if (launch_only)
        MPI_Barrier(MPI_COMM_WORLD);
    else
        run(argv + 1 + multiple);
    MPI_Finalize();
    return 0;
}

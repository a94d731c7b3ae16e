/* machine.c - correct programs for hard surroundings. The first argument names one. */
#include "../mpi/seccomp.h"

#include <pthread.h>
#include <sys/resource.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD

static void *exchange(void *tag)
{
    const int bytes = 8 << 20, other = !world_rank;
    unsigned char *out = zeroed(bytes, 1), *in = zeroed(bytes, 1);
    for (int i = 0; i < bytes; i++)
        out[i] = (unsigned char)(i % 251);
    MPI_Sendrecv(out, bytes, MPI_BYTE, other, *(int *)tag, in, bytes, MPI_BYTE, other, *(int *)tag,
                 WORLD, MPI_STATUS_IGNORE);
    EXPECT(memcmp(in, out, bytes) == 0);
    free(in);
    free(out);
    return NULL;
}

static void exchange_in_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, exchange, &(int){1});
    exchange(&(int){0});
    pthread_join(thread, NULL);
}

static void alltoall(int ints)
{
    int all = ints * world_size, *out = zeroed(all, sizeof *out), *in = zeroed(all, sizeof *in);
    for (int i = 0; i < all; i++)
        out[i] = world_rank * all + i;
    MPI_Alltoall(out, ints, MPI_INT, in, ints, MPI_INT, WORLD);
    for (int i = 0; i < all; i++)
        EXPECT_EQ(in[i], i / ints * all + world_rank * ints + i % ints);
    free(in);
    free(out);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Under a quota, the time that a waiting rank uses is taken from the one that computes. */
static void wait_for_bursts(void)
{
    MPI_Barrier(WORLD);
    double began = cpu_seconds(), used[2];
    for (int burst = 1; burst <= 50; burst++) {
        while (world_rank == 0 && cpu_seconds() < began + burst * 0.004)
            continue;
        if (world_rank == 0)
            MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        else
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Allgather(&(double){cpu_seconds() - began}, 1, MPI_DOUBLE, used, 1, MPI_DOUBLE, WORLD);
    if (world_rank == 0)
        printf("%.0f\n", 100 * used[1] / used[0]);
}

/* In KiB. */
static long memory(const char *file, const char *field)
{
    char line[256];
    long size = 0;
    FILE *fields = fopen(file, "r");
    while (fields && fgets(line, sizeof line, fields))
        if (strncmp(line, field, strlen(field)) == 0)
            size = strtol(line + strlen(field), NULL, 10);
    EXPECT(size && fclose(fields) == 0);
    return size;
}

static void exhaust_memory(void)
{
    rlim_t limit = (memory("/proc/self/status", "VmSize:") + 4096) << 10;
    setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});
    for (MPI_Comm comm;;)
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
}

/* Then the first large message needs one, for the progress thread. */
static void exhaust_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    exchange(&(int){0});
}

/* Callgrind counts this function. */
static __attribute__((noinline)) void poll_1000_times(void)
{
    for (int i = 0, flag; i < 1000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
}

/* Every rank sends rank 0 enough to ask for a ring, so that it has the most to poll. */
static void measure_footprint(void)
{
    const int sends = 20;
    alltoall(256);
    for (int i = 0; world_rank != 0 && i < sends; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, 1, WORLD);
    for (int i = 0; world_rank == 0 && i < sends * (world_size - 1); i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    if (world_rank == 0)
        poll_1000_times();
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, WORLD);

    const char *rollup = "/proc/self/smaps_rollup";
    long own = memory(rollup, "Pss_Anon:") + memory(rollup, "Pss_Shmem:"), all;
    MPI_Reduce(&own, &all, 1, MPI_LONG, MPI_SUM, 0, WORLD);
    if (world_rank == 0)
        printf("%ld\n", all / world_size);
}

static const char *name;

static bool is(const char *candidate)
{
    return strcmp(name, candidate) == 0;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    name = argv[1];
    if (is("no-permission") || is("no-call"))
        deny_attach(is("no-call") ? ENOSYS : EPERM);
    if (is("no-membarrier"))
        deny(SYS_membarrier, ENOSYS);
    start_mpi(MPI_THREAD_MULTIPLE);
    if (is("denied-later") && world_rank == 1)
        deny_attach(EPERM);

    if (is("alltoall"))
        alltoall(16 << 10);
    else if (is("barriers"))
        for (int i = 0; i < 10000; i++)
            MPI_Barrier(WORLD);
    else if (is("bursts"))
        wait_for_bursts();
    else if (is("no-memory"))
        exhaust_memory();
    else if (is("no-descriptors"))
        exhaust_descriptors();
    else if (is("footprint"))
        measure_footprint();
    else
        exchange_in_threads();
    MPI_Finalize();
    return 0;
}

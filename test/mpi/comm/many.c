/* Only memory limits communicators, and freed ones take none. */
// ranks: 2
#include "../expect.h"

#include <sys/resource.h>

enum {
    ALIVE = 100000,
    CYCLES = 1000000,
    MOST_GROWTH_KIB = 8 << 10, /* a leak of 9 bytes a cycle is more */
    CREDIT_KIB = 16 << 10      /* between nodes, rank 0 runs ahead as far as its credit goes */
};

/* AddressSanitizer keeps freed memory aside, and looks for leaks itself. */
#ifdef __SANITIZE_ADDRESS__
#define MEASURES_MEMORY false
#else
#define MEASURES_MEMORY true
#endif

static long peak_kib(void)
{
    struct rusage usage;
    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void cycle(int times)
{
    for (int i = 0; i < times; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_free(&comm);
    }
}

static void many_alive(void)
{
    MPI_Comm *comms = zeroed(ALIVE, sizeof *comms);
    for (int i = 0; i < ALIVE; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    int values[2] = {1, 2};
    if (world_rank == 0) {
        MPI_Request requests[2];
        MPI_Isend(&values[0], 1, MPI_INT, 1, 0, comms[0], &requests[0]);
        MPI_Isend(&values[1], 1, MPI_INT, 1, 0, comms[ALIVE - 1], &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else {
        MPI_Recv(&values[0], 1, MPI_INT, 0, 0, comms[ALIVE - 1], MPI_STATUS_IGNORE);
        MPI_Recv(&values[1], 1, MPI_INT, 0, 0, comms[0], MPI_STATUS_IGNORE);
        EXPECT(values[0] == 2 && values[1] == 1);
    }
    for (int i = 0; i < ALIVE; i++)
        MPI_Comm_free(&comms[i]);
    free(comms);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    cycle(CYCLES / 100);
    long before = peak_kib();
    cycle(is_one_node() ? CYCLES : CYCLES / 4);
    long growth = peak_kib() - before;
    if (MEASURES_MEMORY && growth > MOST_GROWTH_KIB + (is_one_node() ? 0 : CREDIT_KIB))
        FAIL("grew by %ld KiB", growth);
    many_alive();
    return MPI_Finalize();
}

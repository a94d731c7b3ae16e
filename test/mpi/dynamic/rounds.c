/* Nothing is left over, however many jobs come and go: no descriptor, mapping, memory or process.
 */
// ranks: 1
#include "jobs.h"

#include <dirent.h>
#include <malloc.h>

typedef struct {
    int descriptors, segments, threads, launcher_descriptors;
    long heap;
} Usage;

static int count_entries(int process, const char *folder)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, folder);
    DIR *listing = opendir(path);
    EXPECT(listing);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

/* Those of the launcher are this process, the keeper, and any that it has yet to reap. */
static bool launcher_has_other_children(void)
{
    char path[64], list[4096] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", getppid(), getppid());
    FILE *file = fopen(path, "r");
    int count = 0;
    while (file && fscanf(file, "%15s", list) == 1)
        count++;
    if (file)
        fclose(file);
    return count > 2;
}

static Usage usage(void)
{
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    return (Usage){count_entries(getpid(), "fd"),
                   count_lines_with("/proc/self/maps", "memfd:meridian"),
                   count_entries(getpid(), "task"), count_entries(getppid(), "fd"),
                   (long)mallinfo2().uordblks};
}

static void run_round(MPI_Comm inter, int round)
{
    for (int count = 0; count < 20; count++) /* enough to claim a ring */
        swap_with_all(inter, count);
    (round % 2 ? MPI_Comm_free : MPI_Comm_disconnect)(&inter);
}

/* The same two jobs meet again and again, which costs little even over the fabric. */
static void meet_often(MPI_Comm inter, bool serves)
{
    char port[MPI_MAX_PORT_NAME];
    if (serves)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, serves ? MPI_ROOT : 0, inter);
    MPI_Comm_disconnect(&inter);
    MPI_Comm kept = MPI_COMM_NULL;
    for (int round = 0; round < (getenv("TEST_BIG") ? 300 : 30); round++) {
        (serves ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                                                      &inter);
        if (kept != MPI_COMM_NULL)
            MPI_Comm_free(&kept);
        if (round % 3 != 1) {
            run_round(inter, round);
            continue;
        }
        /* One side parts while the other, still holding it, is at the next meeting already. */
        swap_with_all(inter, 1);
        if (serves == round % 2)
            kept = inter;
        else
            MPI_Comm_free(&inter);
    }
    if (serves)
        MPI_Close_port(port);
}

static void run_rounds(int rounds)
{
    if (rounds > 2)
        meet_often(spawn_role("often", 2, MPI_INFO_NULL, MPI_COMM_WORLD), true);
    for (int round = 0; round < rounds; round++)
        run_round(spawn_role(round % 2 ? "1" : "0", 2, MPI_INFO_NULL, MPI_COMM_WORLD), round);
    while (launcher_has_other_children()) {
        usage();
        usleep(1000);
    }
}

int main(int argc, char **argv)
{
    self_path = argv[0];
    start_mpi(MPI_THREAD_SINGLE);
    if (argc > 1) {
        if (strcmp(argv[1], "often") == 0)
            meet_often(parent_comm(), false);
        else
            run_round(parent_comm(), *argv[1] - '0');
        return MPI_Finalize();
    }

    /* Loading libfabric takes each new job a good part of a second. */
    int rounds = getenv("TEST_BIG") ? 300 : getenv("DCMF_RANKS_PER_NODE") ? 4 : 60;
    run_rounds(2);
    Usage before = usage(), after;
    run_rounds(rounds);
    /* The last children's goodbyes may be on their way. */
    for (int tries = 0; after = usage(), after.descriptors > before.descriptors && tries < 5000;
         tries++)
        usleep(1000);
    EXPECT(after.descriptors <= before.descriptors);
    EXPECT_EQ(after.segments, 1);
    EXPECT_EQ(after.threads, before.threads);
    EXPECT_EQ(after.launcher_descriptors, before.launcher_descriptors);
    printf("the heap grew by %ld bytes in %d rounds\n", after.heap - before.heap, rounds);
    /* malloc counts its caches as used, and libfabric 1.17 loses a little for each connection. */
    EXPECT(getenv("DCMF_RANKS_PER_NODE") || after.heap - before.heap < 48 << 10);
    return MPI_Finalize();
}

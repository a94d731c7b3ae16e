/* Splitting by hardware, on a made-up node whose first two CPUs are real ones. */
// ranks: 4 with DCMF_RANKS_PER_NODE=0
#include "members.h"

#include <sched.h>

#define TYPE_KEY "mpi_hw_resource_type"

/* Ranks 0 and 2 get one package, rank 1 the other, and rank 3 both. */
static void bind_to_packages(void)
{
    /* The launcher may have bound this process, so ask for every CPU and see which remain. */
    cpu_set_t cpus;
    memset(&cpus, 0xff, sizeof cpus);
    EXPECT(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    EXPECT(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    int first[2], found = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            first[found++] = cpu;
    if (found < 2) {
        MPI_Finalize();
        exit(EXIT_SKIPPED);
    }
    char node[128];
    snprintf(node, sizeof node, "[numa] package:2 core:1 pu:1(indexes=%d,%d)", first[0], first[1]);
    setenv("HWLOC_SYNTHETIC", node, true);
    setenv("HWLOC_THISSYSTEM", "1", true);

    CPU_ZERO(&cpus);
    CPU_SET(first[world_rank % 2], &cpus);
    if (world_rank == 3)
        CPU_SET(first[0], &cpus);
    EXPECT(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

static void expect_guided(int split_type, const char *type, Members members)
{
    MPI_Comm comm;
    MPI_Info info = info_with(TYPE_KEY, type);
    MPI_Comm_split_type(MPI_COMM_WORLD, split_type, -world_rank, info, &comm);
    MPI_Info_free(&info);
    if (comm != MPI_COMM_NULL)
        expect_hint(comm, TYPE_KEY, type);
    expect_members(comm, members);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    bind_to_packages();
    Members all = every(3, -1, 4), nobody = {0};
    Members package = world_rank % 2 ? every(1, 1, 2) : every(2, -2, 4);
    expect_guided(MPI_COMM_TYPE_HW_GUIDED, "mpi_shared_memory", all);
    expect_guided(MPI_COMM_TYPE_HW_GUIDED, "hwloc://NUMANode", all);
    expect_guided(MPI_COMM_TYPE_HW_GUIDED, "hwloc://Package", package);
    expect_guided(MPI_COMM_TYPE_RESOURCE_GUIDED, "core", package);
    expect_guided(MPI_COMM_TYPE_HW_GUIDED, "hwloc://L3Cache", nobody);
    expect_guided(MPI_COMM_TYPE_HW_GUIDED, "hwloc://Teapot", nobody);
    expect_guided(world_rank == 2 ? MPI_UNDEFINED : MPI_COMM_TYPE_HW_GUIDED, "hwloc://PU",
                  world_rank == 0 ? every(0, 1, 1) : every(1, 1, 2));

    MPI_Comm comm, smaller;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, MPI_INFO_NULL, &comm);
    EXPECT(comm == MPI_COMM_NULL);

    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, -world_rank, info, &comm);
    expect_value(info, TYPE_KEY, world_rank == 3 ? NULL : "hwloc://Package");
    MPI_Info_free(&info);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &smaller);
        EXPECT(smaller == MPI_COMM_NULL);
    }
    expect_members(comm, package);

    MPI_Get_hw_resource_info(&info);
    expect_value(info, "hwloc://NUMANode", "true");
    expect_value(info, "hwloc://Core", world_rank == 3 ? "false" : "true");
    expect_value(info, "hwloc://L3Cache", NULL);
    MPI_Info_free(&info);
    return MPI_Finalize();
}

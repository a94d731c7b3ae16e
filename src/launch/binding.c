#include "launch/binding.h"

#include "launch/values.h"

#include <hwloc.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS_PER_CORE_MAX = 8
};

static const hwloc_obj_type_t types[] = {
    [LEVEL_HWTHREAD] = HWLOC_OBJ_PU,    [LEVEL_CORE] = HWLOC_OBJ_CORE,
    [LEVEL_L1] = HWLOC_OBJ_L1CACHE,     [LEVEL_L2] = HWLOC_OBJ_L2CACHE,
    [LEVEL_L3] = HWLOC_OBJ_L3CACHE,     [LEVEL_NUMA] = HWLOC_OBJ_NUMANODE,
    [LEVEL_PACKAGE] = HWLOC_OBJ_PACKAGE};

static hwloc_topology_t topology;
static hwloc_cpuset_t *cpus; /* by rank; NULL if the ranks are not bound */
static bool requested;

/* The plugins look for PCI and GPU devices, and loading them takes longer than a whole small job.
 * Only a variable turns them off, and the ranks must not see it. */
static bool create_topology_without_plugins(void)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    char *inherited = getenv(variable) ? formatted("%s", getenv(variable)) : NULL;
    setenv(variable, "", 1);
    bool created = hwloc_topology_init(&topology) == 0;
    if (inherited)
        setenv(variable, inherited, 1);
    else
        unsetenv(variable);
    free(inherited);
    return created;
}

static bool load_topology(void)
{
    if (!create_topology_without_plugins())
        return false;
    /* It visits every CPU to run CPUID, which traps in a virtual machine. Linux knows enough. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (!requested)
        hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);

    hwloc_cpuset_t inherited = must_have(hwloc_bitmap_alloc());
    bool loaded =
        hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, inherited, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_topology_restrict(topology, inherited, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) == 0;
    hwloc_bitmap_free(inherited);
    return loaded;
}

/* Loading the topology of a large machine is slow, so small jobs should not wait for it. */
static bool surely_leaves_cores_idle(int ranks)
{
    cpu_set_t inherited;
    return sched_getaffinity(0, sizeof inherited, &inherited) == 0 &&
           ranks * THREADS_PER_CORE_MAX < CPU_COUNT(&inherited);
}

static int count_objects(Level level)
{
    int count = hwloc_get_nbobjs_by_type(topology, types[level]);
    if (count <= 0)
        die(STATUS_USAGE, "cannot place ranks by %s: this machine reports none", level_name(level));
    return count;
}

/* A core each, or else even blocks of neighbouring ranks. */
static void plan_default(int ranks)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    int cores = (int)hwloc_get_nbobjs_by_depth(topology, depth);
    if (ranks % cores && ranks % count_objects(LEVEL_HWTHREAD))
        return;

    cpus = allocate(ranks, sizeof(hwloc_cpuset_t));
    hwloc_obj_t root = hwloc_get_root_obj(topology);
    if (ranks > cores)
        hwloc_distrib(topology, &root, 1, cpus, ranks, INT_MAX, 0);
    else
        for (int rank = 0; rank < ranks; rank++)
            cpus[rank] = hwloc_get_obj_by_depth(topology, depth, rank)->cpuset;
}

/* The CPUs of the domain's `turn`th run of `width` objects, starting over when they run out. */
static hwloc_cpuset_t choose(hwloc_const_cpuset_t domain, Level level, int width, int turn)
{
    int total = count_objects(level), count = 0;
    hwloc_obj_t *candidates = allocate(total, sizeof(hwloc_obj_t));
    for (int i = 0; i < total; i++) {
        hwloc_obj_t object = hwloc_get_obj_by_type(topology, types[level], i);
        if (hwloc_bitmap_intersects(object->cpuset, domain))
            candidates[count++] = object;
    }
    if (count == 0 || width > count)
        die(STATUS_USAGE, "cannot bind a rank to %d of %s: it has %d to choose from", width,
            level_name(level), count);

    hwloc_cpuset_t chosen = must_have(hwloc_bitmap_alloc());
    for (int i = 0; i < width; i++)
        hwloc_bitmap_or(chosen, chosen, candidates[((int64_t)turn * width + i) % count]->cpuset);
    free(candidates);
    return chosen;
}

static void plan_requested(const Placement *placement, int ranks)
{
    Level map_by = placement->map_by, bind_to = placement->bind_to;
    if (!bind_to)
        bind_to = placement->width && map_by != LEVEL_HWTHREAD ? LEVEL_CORE : map_by;
    if (map_by == bind_to && placement->run <= 1)
        map_by = LEVEL_UNSAID;

    int domains = map_by ? count_objects(map_by) : 1, run = MPIU_MAX(placement->run, 1);
    cpus = allocate(ranks, sizeof(hwloc_cpuset_t));
    for (int rank = 0; rank < ranks; rank++) {
        int runs = rank / run, turn = runs / domains * run + rank % run;
        hwloc_obj_t domain = map_by ? hwloc_get_obj_by_type(topology, types[map_by], runs % domains)
                                    : hwloc_get_root_obj(topology);
        cpus[rank] = choose(domain->cpuset, bind_to, MPIU_MAX(placement->width, 1), turn);
    }
}

int binding_count(Level level)
{
    requested = true;
    must(load_topology() ? 0 : -1, "read this machine's topology");
    int count = count_objects(level);
    hwloc_topology_destroy(topology);
    return count;
}

void binding_plan(const Placement *placement, int ranks)
{
    if (placement->bind_to == LEVEL_NONE)
        return;

    requested = placement->bind_to || placement->map_by || placement->width;
    if (requested) {
        must(load_topology() ? 0 : -1, "read this machine's topology");
        plan_requested(placement, ranks);
    } else if (ranks > 1 && (placement->report || !surely_leaves_cores_idle(ranks)) &&
               load_topology()) {
        plan_default(ranks);
    }
}

bool binding_apply(int rank)
{
    return !cpus || hwloc_set_cpubind(topology, cpus[rank], HWLOC_CPUBIND_THREAD) == 0 ||
           !requested;
}

char *binding_describe(int rank)
{
    if (!cpus)
        return formatted("not bound");
    char list[1024];
    hwloc_bitmap_list_snprintf(list, sizeof list, cpus[rank]);
    return formatted("bound to CPUs %s", list);
}

/* hardware.c - which parts of its node a process is confined to, as hwloc sees it. */
#include "mpir/comm/internal.h"

#include <errno.h>
#include <hwloc.h>
#include <stdio.h>
#include <string.h>

#define PROVIDER "hwloc://"

/* Kept until the process ends. By hwloc's default it has no I/O devices. */
static hwloc_topology_t topology;

static int load_topology(void)
{
    if (topology)
        return MPI_SUCCESS;
    hwloc_topology_t loaded;
    if (hwloc_topology_init(&loaded) != 0)
        return MPIR_Error(MPI_ERR_NO_MEM, "hwloc cannot start: %s", strerror(errno));
    /* With the parts that its cgroup forbids, so that all processes number them alike. */
    if (hwloc_topology_set_flags(loaded, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        hwloc_topology_load(loaded) != 0) {
        int err = MPIR_Error(MPI_ERR_OTHER, "hwloc cannot read the topology: %s", strerror(errno));
        hwloc_topology_destroy(loaded);
        return err;
    }
    topology = loaded;
    return MPI_SUCCESS;
}

/* The smallest object that has all of this process's CPUs. The binding may change at any time. */
static int find_own_object(hwloc_obj_t *out)
{
    MPIR_TRY(load_topology());
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (!cpus)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a set of CPUs");
    hwloc_obj_t object = hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_PROCESS) == 0
                             ? hwloc_get_obj_covering_cpuset(topology, cpus)
                             : NULL;
    hwloc_bitmap_free(cpus);
    *out = object ? object : hwloc_get_root_obj(topology);
    return MPI_SUCCESS;
}

/* NUMA nodes are not ancestors, so this goes by CPUs. Of nested ones it gives the smallest. */
static hwloc_obj_t enclosing_at_depth(hwloc_obj_t own, int depth)
{
    hwloc_obj_t smallest = NULL;
    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_depth(topology, depth, part));)
        if (part->cpuset && hwloc_bitmap_isincluded(own->cpuset, part->cpuset) &&
            (!smallest ||
             hwloc_bitmap_weight(part->cpuset) < hwloc_bitmap_weight(smallest->cpuset)))
            smallest = part;
    return smallest;
}

static void name_type(hwloc_obj_t object, char name[MPI_MAX_INFO_KEY])
{
    /* Only a group's name needs a number, to tell its level. */
    if (object->type == HWLOC_OBJ_GROUP)
        snprintf(name, MPI_MAX_INFO_KEY, PROVIDER "Group%u", object->attr->group.depth);
    else
        snprintf(name, MPI_MAX_INFO_KEY, PROVIDER "%s", hwloc_obj_type_string(object->type));
}

int hardware_part_of_type(const char *type, int *number)
{
    hwloc_obj_t own, part = NULL;
    MPIR_TRY(find_own_object(&own));
    if (strncmp(type, PROVIDER, strlen(PROVIDER)) == 0)
        type += strlen(PROVIDER);
    int depth;
    if (hwloc_type_sscanf_as_depth(type, NULL, topology, &depth) == 0 &&
        depth != HWLOC_TYPE_DEPTH_UNKNOWN && depth != HWLOC_TYPE_DEPTH_MULTIPLE)
        part = enclosing_at_depth(own, depth);
    *number = part ? (int)part->logical_index : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int hardware_own_place(Place *place)
{
    hwloc_obj_t own;
    MPIR_TRY(find_own_object(&own));
    *place = (Place){own->depth, (int)own->logical_index};
    return MPI_SUCCESS;
}

static hwloc_obj_t object_at(Place place)
{
    hwloc_obj_t object = hwloc_get_obj_by_depth(topology, place.depth, place.number);
    return object ? object : hwloc_get_root_obj(topology);
}

int hardware_dividing_part(Place own, const Place places[], int count, char type[MPI_MAX_INFO_KEY])
{
    hwloc_obj_t part = object_at(own), common = part;
    for (int i = 0; i < count; i++)
        common = hwloc_get_common_ancestor_obj(topology, common, object_at(places[i]));
    if (part == common)
        return MPI_UNDEFINED;
    while (part->parent != common)
        part = part->parent;
    name_type(part, type);
    return (int)part->sibling_rank;
}

static int describe_depth(hwloc_obj_t own, int depth, MPIR_Info *info)
{
    char type[MPI_MAX_INFO_KEY];
    name_type(hwloc_get_obj_by_depth(topology, depth, 0), type);
    return MPIR_Info_set(info, type, enclosing_at_depth(own, depth) ? "true" : "false");
}

static int describe(hwloc_obj_t own, MPIR_Info *info)
{
    for (int depth = 0; depth < hwloc_topology_get_depth(topology); depth++)
        MPIR_TRY(describe_depth(own, depth, info));
    return describe_depth(own, HWLOC_TYPE_DEPTH_NUMANODE, info);
}

int MPIR_Get_hw_resource_info(MPIR_Info **out)
{
    hwloc_obj_t own;
    MPIR_Info *info;
    MPIR_TRY(find_own_object(&own));
    MPIR_TRY(MPIR_Info_create(&info));
    return MPIR_Info_finish(info, describe(own, info), out);
}

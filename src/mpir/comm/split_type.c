/* split_type.c - splitting a communicator by the hardware or process set that its members share.
 *
 * A process that passes MPI_UNDEFINED does not know the others' type. So every type starts with
 * exactly one split of the communicator, and does anything further on what that gives.
 */
#include "coll/coll.h"
#include "mpir/comm/internal.h"
#include "mpir/datatype.h"
#include "pmi/pmi.h"

#include <stdlib.h>
#include <string.h>

#define RESOURCE_KEY "mpi_hw_resource_type"
#define PSET_KEY "mpi_pset_name"
#define SHARED_MEMORY "mpi_shared_memory"

static bool is_on_own_node(const MPIR_Comm *comm, int rank)
{
    return MPID_peer_node(MPIR_Comm_peer(comm, rank)) == MPID_peer_node(MPIU_job.rank);
}

/* Nodes' numbers may be each process's own, so the colour is the node's first rank. */
static int split_by_node(MPIR_Comm *comm, int key, MPIR_Comm **out)
{
    int first = 0;
    while (!is_on_own_node(comm, first))
        first++;
    return MPIR_Comm_split(comm, first, key, out);
}

static int take_no_part(MPIR_Comm *comm, MPIR_Comm **out)
{
    return MPIR_Comm_split(comm, MPI_UNDEFINED, 0, out);
}

static int split_by_pset(MPIR_Comm *comm, const char *name, int key, MPIR_Comm **out)
{
    Pset pset;
    if (!comm->session || !session_find_pset(name, &pset))
        return take_no_part(comm, out);
    /* One name may stand for several sets, as mpi://SELF does. */
    int first = 0;
    while (MPIR_Comm_peer(comm, first) < pset.first ||
           MPIR_Comm_peer(comm, first) >= pset.first + pset.size)
        first++;
    return MPIR_Comm_split(comm, first, key, out);
}

static int split_guided(MPIR_Comm *comm, const char *type, int key, MPIR_Comm **out)
{
    if (!type)
        return take_no_part(comm, out);
    if (strcmp(type, SHARED_MEMORY) == 0)
        return split_by_node(comm, key, out);

    int part;
    MPIR_Comm *node;
    MPIR_TRY(hardware_part_of_type(type, &part));
    MPIR_TRY(split_by_node(comm, 0, &node));
    int err = MPIR_Comm_split(node, part, key, out);
    MPIR_Comm_release(node);
    return err;
}

static int find_dividing_part(MPIR_Comm *node, int *part, char type[MPI_MAX_INFO_KEY])
{
    Place own;
    MPIR_TRY(hardware_own_place(&own));
    Place *places = reallocarray(NULL, node->size, sizeof *places);
    if (!places)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to split %d processes", node->size);
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    int err = MPIR_Allgather(&own, sizeof own, byte, places, sizeof own, byte, node);
    if (!err)
        *part = hardware_dividing_part(own, places, node->size, type);
    free(places);
    return err;
}

/* At the highest level that divides the communicator, whose name goes to `type`. */
static int split_unguided(MPIR_Comm *comm, int key, char type[MPI_MAX_INFO_KEY], MPIR_Comm **out)
{
    for (int rank = 0; rank < comm->size; rank++) {
        if (!is_on_own_node(comm, rank)) {
            memcpy(type, SHARED_MEMORY, sizeof SHARED_MEMORY);
            return split_by_node(comm, key, out);
        }
    }
    int part;
    MPIR_Comm *node;
    MPIR_TRY(split_by_node(comm, 0, &node));
    int err = find_dividing_part(node, &part, type);
    if (!err)
        err = MPIR_Comm_split(node, part, key, out);
    MPIR_Comm_release(node);
    return err;
}

/* Records the type that a part was split by, if there is a part. */
static int label(MPIR_Comm *part, const char *type)
{
    return part && type ? hints_record(part, RESOURCE_KEY, type) : MPI_SUCCESS;
}

static int split_intra(MPIR_Comm *comm, int split_type, int key, MPIR_Info *info, MPIR_Comm **out)
{
    const char *type = MPIR_Info_value(info, RESOURCE_KEY);
    const char *pset = MPIR_Info_value(info, PSET_KEY);
    char found[MPI_MAX_INFO_KEY];
    MPIR_Comm *part;

    switch (split_type) {
    case MPI_UNDEFINED:
        return take_no_part(comm, out);
    case MPI_COMM_TYPE_SHARED:
        return split_by_node(comm, key, out);
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        if (pset && type)
            return MPIR_Error(MPI_ERR_INFO, "info has both " PSET_KEY " and " RESOURCE_KEY);
        if (pset)
            return split_by_pset(comm, pset, key, out);
        /* fall through */
    case MPI_COMM_TYPE_HW_GUIDED:
        MPIR_TRY(split_guided(comm, type, key, &part));
        return MPIR_Comm_deliver(part, label(part, type), out);
    case MPI_COMM_TYPE_HW_UNGUIDED:
        MPIR_TRY(split_unguided(comm, key, found, &part));
        int err = label(part, found);
        if (!err && part && info && !info->object.predefined)
            err = MPIR_Info_set(info, RESOURCE_KEY, found);
        return MPIR_Comm_deliver(part, err, out);
    default:
        return MPIR_Error(MPI_ERR_ARG, "split_type is %d, which is no MPI_COMM_TYPE_ constant",
                          split_type);
    }
}

/* The colour is where a part starts among both groups together. */
static int split_inter(MPIR_Comm *comm, int split_type, int key, MPIR_Info *info, MPIR_Comm **out)
{
    MPIR_Comm *merged, *part = NULL;
    int color = MPI_UNDEFINED;
    MPIR_TRY(MPIR_Intercomm_merge(comm, false, &merged));
    int err = split_intra(merged, split_type, 0, info, &part);
    if (!err && part) {
        err = MPIR_Group_translate_ranks(part->group, 1, (int[]){0}, merged->group, &color);
        MPIR_Comm_release(part);
    }
    MPIR_Comm_release(merged);
    return err ? err : MPIR_Comm_split(comm, color, key, out);
}

int MPIR_Comm_split_type(MPIR_Comm *comm, int split_type, int key, MPIR_Info *info, MPIR_Comm **out)
{
    MPIR_Comm *part;
    MPIR_TRY((comm->is_inter ? split_inter : split_intra)(comm, split_type, key, info, &part));
    return MPIR_Comm_deliver(part, part ? MPIR_Comm_set_info(part, info) : MPI_SUCCESS, out);
}

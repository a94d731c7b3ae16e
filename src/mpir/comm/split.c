/* split.c - splitting a communicator by colour and key, in one allgather.
 *
 * Every process mints a context id and sends it along. A new group's first member's is used.
 */
#include "coll/coll.h"
#include "mpir/comm/internal.h"
#include "mpir/datatype.h"

#include <stdlib.h>

typedef struct {
    union {
        int color;
        int rank; /* once the other colours have been dropped */
    };
    int key;
    uint64_t context;
} Wish;

enum {
    WISHES_ON_STACK = 64
};

/* The processes of one group that chose a colour. */
typedef struct {
    MPIR_Group *group;
    uint64_t context;
} Part;

static int compare_wishes(const void *first, const void *second)
{
    const Wish *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static int select_part(MPIR_Group *whole, Wish wishes[], int color, Part *part)
{
    int count = 0;
    bool in_order = true;
    for (int rank = 0; rank < whole->size; rank++) {
        if (wishes[rank].color != color)
            continue;
        in_order &= count == 0 || wishes[count - 1].key <= wishes[rank].key;
        wishes[count] = wishes[rank];
        wishes[count++].rank = rank;
    }
    if (!in_order)
        qsort(wishes, count, sizeof *wishes, compare_wishes);
    part->context = wishes[0].context;

    if (in_order && count == whole->size) {
        part->group = MPIR_Group_hold(whole);
        return MPI_SUCCESS;
    }
    MPIR_Group_builder builder = {.capacity = count};
    for (int i = 0; i < count; i++)
        MPIR_Group_add(&builder, MPIR_Group_peer(whole, wishes[i].rank));
    return MPIR_Group_build(&builder, whole->session, &part->group);
}

static int split_intra(MPIR_Comm *comm, int color, Wish wishes[], MPIR_Comm **out)
{
    Part part;
    MPIR_TRY(select_part(comm->group, wishes, color, &part));
    int err = comm_new(part.group, part.context, comm->errhandler, out);
    MPIR_Group_release(part.group);
    return err;
}

/* The remote group's wishes are followed by the local group's. */
static int split_inter(MPIR_Comm *comm, int color, Wish wishes[], MPIR_Comm **out)
{
    Part local = {0}, remote;
    MPIR_TRY(select_part(comm->remote_group, wishes, color, &remote));
    int err = select_part(comm->group, wishes + comm->remote_size, color, &local);
    if (!err && remote.group->size > 0)
        err = comm_new_inter(local.group, local.context, remote.group, remote.context,
                             comm->errhandler, out);
    else if (!err)
        *out = NULL;
    MPIR_Group_release(local.group);
    MPIR_Group_release(remote.group);
    return err;
}

static int gather_wishes(MPIR_Comm *comm, const Wish *own, Wish wishes[])
{
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    MPIR_TRY(MPIR_Allgather(own, sizeof *own, byte, wishes, sizeof *own, byte, comm));
    /* Each group of an intercommunicator now has the other's, and hands them back in its turn. */
    for (int turn = 0; comm->is_inter && turn < 2; turn++) {
        if (turn == comm->is_low_group)
            MPIR_TRY(MPIR_Bcast_to_all(wishes, comm->remote_size * sizeof *own, comm, true));
        else
            MPIR_TRY(MPIR_Bcast_to_all(wishes + comm->remote_size, comm->size * sizeof *own, comm,
                                       false));
    }
    return MPI_SUCCESS;
}

static int split(MPIR_Comm *comm, int color, int key, Wish wishes[], MPIR_Comm **out)
{
    Wish own = {.color = color, .key = key, .context = MPID_context_mint()};
    MPIR_TRY(gather_wishes(comm, &own, wishes));
    if (color == MPI_UNDEFINED) {
        *out = NULL;
        return MPI_SUCCESS;
    }
    return comm->is_inter ? split_inter(comm, color, wishes, out)
                          : split_intra(comm, color, wishes, out);
}

int MPIR_Comm_split(MPIR_Comm *comm, int color, int key, MPIR_Comm **out)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_ARG, "color is %d, which is negative and not MPI_UNDEFINED",
                          color);
    size_t count = (size_t)comm->size + (comm->is_inter ? comm->remote_size : 0);
    Wish on_stack[WISHES_ON_STACK];
    Wish *wishes = count <= WISHES_ON_STACK ? on_stack : reallocarray(NULL, count, sizeof *wishes);
    if (!wishes)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to split %zu processes", count);
    int err = split(comm, color, key, wishes, out);
    if (wishes != on_stack)
        free(wishes);
    return err;
}

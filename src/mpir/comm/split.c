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
    WISHES_ON_STACK = 256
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

/* Those of the remote group that share this process's colour. The group stays NULL without one. */
static int gather_part(MPIR_Comm *comm, const Wish *own, Part *part)
{
    Wish on_stack[WISHES_ON_STACK], *wishes = on_stack;
    if (comm->remote_size > WISHES_ON_STACK &&
        !(wishes = reallocarray(NULL, comm->remote_size, sizeof *wishes)))
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to split %d processes", comm->remote_size);

    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    int err = MPIR_Allgather(own, sizeof *own, byte, wishes, sizeof *own, byte, comm);
    if (!err && own->color != MPI_UNDEFINED)
        err = select_part(comm->remote_group, wishes, own->color, part);
    if (wishes != on_stack)
        free(wishes);
    return err;
}

static int split_intra(MPIR_Comm *comm, const Wish *own, MPIR_Comm **out)
{
    Part part = {0};
    MPIR_TRY(gather_part(comm, own, &part));
    if (!part.group) {
        *out = NULL;
        return MPI_SUCCESS;
    }
    int err = comm_new(part.group, comm->errhandler, out);
    if (!err)
        (*out)->context = part.context;
    MPIR_Group_release(part.group);
    return err;
}

static int split_inter(MPIR_Comm *comm, const Wish *own, MPIR_Comm **out)
{
    Part local = {0}, remote = {0};
    int err = gather_part(comm->local_comm, own, &local);
    if (!err)
        err = gather_part(comm, own, &remote);

    if (!err && remote.group && remote.group->size > 0)
        err = comm_join_groups(local.group, local.context, remote.group, remote.context,
                               comm->errhandler, out);
    else if (!err)
        *out = NULL;
    MPIR_Group_release(local.group);
    MPIR_Group_release(remote.group);
    return err;
}

int MPIR_Comm_split(MPIR_Comm *comm, int color, int key, MPIR_Comm **out)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_ARG, "color is %d, which is negative and not MPI_UNDEFINED",
                          color);
    Wish own = {.color = color, .key = key, .context = MPID_context_mint()};
    return comm->is_inter ? split_inter(comm, &own, out) : split_intra(comm, &own, out);
}

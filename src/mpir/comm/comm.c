/* comm.c - new communicators, the predefined ones, and what can be asked of any. */
#include "coll/coll.h"
#include "mpir/attr.h"
#include "mpir/comm/internal.h"
#include "pmi/pmi.h"

#include <string.h>

static_assert(MPIR_CONTEXT_KINDS <= 1 << MPID_CONTEXT_FREE_BITS, "each kind has its own id");

MPIU_Pool MPIR_comm_pool = MPIU_POOL(MPIR_Comm, MPI_COMM_NULL, 2);

MPIR_Comm MPIR_comm_world = {
    .object = {.handle = MPI_COMM_WORLD, .key = ~MPI_COMM_WORLD, .predefined = true}};
MPIR_Comm MPIR_comm_self = {
    .object = {.handle = MPI_COMM_SELF, .key = ~MPI_COMM_SELF, .predefined = true}};

MPIR_Comm *MPIR_comm_parent;

void comm_set_connected(MPIR_Comm *comm, bool is_connected)
{
    int change = is_connected - comm->is_connected;
    if (!change)
        return;
    comm->is_connected = is_connected;
    for (int rank = 0; rank < comm->size; rank++)
        MPID_peer_count_connection(MPIR_Group_peer(comm->group, rank), change);
    for (int rank = 0; comm->is_inter && rank < comm->remote_size; rank++)
        MPID_peer_count_connection(MPIR_Comm_peer(comm, rank), change);
}

static void set_up(MPIR_Comm *comm, MPIR_Group *group, MPIR_Group *remote_group, uint64_t context,
                   MPIR_Errhandler *errhandler)
{
    comm->rank = group->rank;
    comm->size = group->size;
    comm->remote_size = remote_group->size;
    comm->context = context;
    comm->peers = remote_group->peers;
    comm->is_inter = group != remote_group;
    comm->is_low_group = false;
    comm->group = MPIR_Group_hold(group);
    comm->remote_group = MPIR_Group_hold(remote_group);
    comm->errhandler = MPIR_Errhandler_hold(errhandler);
    comm->answers_to = comm->object.handle;
    comm->attributes = NULL;
    comm->session = group->session;
    comm->coll = NULL;
    comm->send_buffer = NULL;
    comm->topology = NULL;
    comm->hints = NULL;
    comm->prev = NULL;
    comm->name[0] = '\0';
    comm->is_connected = false;
    if (unlikely(MPIR_Comm_spans_jobs(comm)))
        comm_set_connected(comm, true);
}

static int allocate(MPIR_Group *group, MPIR_Group *remote_group, uint64_t context,
                    MPIR_Errhandler *errhandler, MPIR_Comm **out)
{
    MPIR_Comm *comm = MPIU_pool_take(&MPIR_comm_pool);
    if (unlikely(!comm))
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory or handle left for another communicator");
    set_up(comm, group, remote_group, context, errhandler);
    *out = comm;
    return MPI_SUCCESS;
}

int comm_new(MPIR_Group *group, uint64_t context, MPIR_Errhandler *errhandler, MPIR_Comm **out)
{
    return allocate(group, group, context, errhandler, out);
}

int comm_new_inter(MPIR_Group *group, uint64_t context, MPIR_Group *remote_group,
                   uint64_t remote_context, MPIR_Errhandler *errhandler, MPIR_Comm **out)
{
    MPIR_TRY(allocate(group, remote_group, MPIU_MIN(context, remote_context), errhandler, out));
    (*out)->is_low_group = context < remote_context;
    return MPI_SUCCESS;
}

int comm_new_like(const MPIR_Comm *comm, uint64_t context, MPIR_Comm **out)
{
    MPIR_TRY(allocate(comm->group, comm->remote_group, context, comm->errhandler, out));
    (*out)->is_low_group = comm->is_low_group;
    return MPI_SUCCESS;
}

/* ---- The predefined ones */

int MPIR_comm_init(void)
{
    MPIR_TRY(MPIU_pool_install(&MPIR_group_pool, &MPIR_group_empty.object));
    MPIR_TRY(MPIU_pool_install(&MPIR_comm_pool, &MPIR_comm_world.object));
    return MPIU_pool_install(&MPIR_comm_pool, &MPIR_comm_self.object);
}

static int start_predefined(MPIR_Comm *comm, int first, int size, uint64_t context,
                            const char *name)
{
    MPIR_Group *group;
    MPIR_TRY(MPIR_Group_of_peers(first, size, NULL, &group));
    set_up(comm, group, group, context, NULL);
    MPIR_Group_release(group);
    comm->object = (MPIU_Object)MPIU_PREDEFINED(comm->object.handle);
    return MPIR_Comm_set_name(comm, name);
}

int MPIR_comm_world_start(void)
{
    MPIR_TRY(start_predefined(&MPIR_comm_world, 0, MPIU_job.size, CONTEXT_WORLD, "MPI_COMM_WORLD"));
    int err = start_predefined(&MPIR_comm_self, MPIU_job.rank, 1, CONTEXT_SELF, "MPI_COMM_SELF");
    if (err)
        MPIR_Comm_release_always(&MPIR_comm_world);
    return err;
}

int MPIR_comm_world_end(void)
{
    MPIR_TRY(MPIR_attributes_delete(MPI_COMM_SELF, &MPIR_comm_self.attributes));
    MPIR_TRY(MPIR_attributes_delete(MPI_COMM_WORLD, &MPIR_comm_world.attributes));
    MPIR_TRY(comm_close_send_buffers(NULL));
    MPID_send_answers();
    MPIR_TRY(MPIR_Barrier(&MPIR_comm_world));
    if (MPIR_comm_parent && !MPIR_comm_parent->object.user_refs)
        MPIR_Comm_release(MPIR_comm_parent);
    MPIR_comm_parent = NULL;
    MPIR_Comm_release_always(&MPIR_comm_self);
    MPIR_Comm_release_always(&MPIR_comm_world);
    return MPI_SUCCESS;
}

/* ---- Queries */

int MPIR_Comm_group(const MPIR_Comm *comm, MPIR_Group **out)
{
    *out = MPIR_Group_hold(comm->group);
    return MPI_SUCCESS;
}

int MPIR_Comm_test_inter(const MPIR_Comm *comm, int *flag)
{
    *flag = comm->is_inter;
    return MPI_SUCCESS;
}

int MPIR_Comm_remote_size(const MPIR_Comm *comm, int *size)
{
    *size = comm->remote_size;
    return MPI_SUCCESS;
}

int MPIR_Comm_remote_group(const MPIR_Comm *comm, MPIR_Group **out)
{
    *out = MPIR_Group_hold(comm->remote_group);
    return MPI_SUCCESS;
}

int MPIR_Comm_compare(const MPIR_Comm *comm1, const MPIR_Comm *comm2, int *result)
{
    int local, remote;
    MPIR_TRY(MPIR_Group_compare(comm1->group, comm2->group, &local));
    MPIR_TRY(MPIR_Group_compare(comm1->remote_group, comm2->remote_group, &remote));
    if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else if (local == MPI_SIMILAR || remote == MPI_SIMILAR)
        *result = MPI_SIMILAR;
    else
        *result = comm1 == comm2 ? MPI_IDENT : MPI_CONGRUENT;
    return MPI_SUCCESS;
}

/* However often the user asks, there is one handle to free. */
int MPIR_Comm_get_parent(MPIR_Comm **out)
{
    if (MPIR_comm_parent && MPIR_comm_parent->object.user_refs)
        MPIU_handle_take(&MPIR_comm_parent->object);
    *out = MPIR_comm_parent;
    return MPI_SUCCESS;
}

/* The standard truncates long names, and holds trailing blanks to be insignificant. */
int MPIR_Comm_set_name(MPIR_Comm *comm, const char *name)
{
    size_t length = strnlen(name, sizeof comm->name - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    memcpy(comm->name, name, length);
    comm->name[length] = '\0';
    return MPI_SUCCESS;
}

int MPIR_Comm_get_name(const MPIR_Comm *comm, char *name, int *length)
{
    *length = (int)(stpcpy(name, comm ? comm->name : "MPI_COMM_NULL") - name);
    return MPI_SUCCESS;
}

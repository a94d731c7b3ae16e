/* group.c - how groups are stored, built and searched. */
#include "mpir/group.h"

#include "adi/adi.h"
#include "mpir/session.h"
#include "pmi/pmi.h"
#include "util/error.h"

#include <stdlib.h>

typedef struct MPIR_Member {
    int peer, rank;
} MPIR_Member;

MPIU_Pool MPIR_group_pool = MPIU_POOL(MPIR_Group, MPI_GROUP_NULL, 1);

MPIR_Group MPIR_group_empty = {
    .object = MPIU_PREDEFINED(MPI_GROUP_EMPTY), .rank = MPI_UNDEFINED, .peers = {.stride = 1}};

static int no_memory(int size)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a group of %d processes", size);
}

void MPIR_Group_delete_internal(MPIR_Group *group)
{
    for (int rank = 0; group->has_guests && rank < group->size; rank++)
        MPID_peer_release(MPIR_Group_peer(group, rank));
    if (group->peers.table) {
        free((void *)group->peers.table);
        free(group->by_peer);
    }
    free(group->layout);
    MPIR_Session_release(group->session);
    MPIU_pool_put(&MPIR_group_pool, &group->object);
}

/* ---- From peer to rank */

static int compare_peers(const void *a, const void *b)
{
    return ((const MPIR_Member *)a)->peer - ((const MPIR_Member *)b)->peer;
}

int MPIR_Group_index(MPIR_Group *group)
{
    if (!group->peers.table || group->by_peer)
        return MPI_SUCCESS;

    MPIR_Member *members = reallocarray(NULL, group->size, sizeof *members);
    if (!members)
        return no_memory(group->size);
    for (int rank = 0; rank < group->size; rank++)
        members[rank] = (MPIR_Member){group->peers.table[rank], rank};
    qsort(members, group->size, sizeof *members, compare_peers);
    group->by_peer = members;
    return MPI_SUCCESS;
}

int MPIR_Group_rank_of(const MPIR_Group *group, int peer)
{
    if (group->peers.table) {
        const MPIR_Member *member = bsearch(&(MPIR_Member){.peer = peer}, group->by_peer,
                                            group->size, sizeof *member, compare_peers);
        return member ? member->rank : MPI_UNDEFINED;
    }
    int offset = peer - group->peers.first;
    int rank = offset / group->peers.stride;
    bool is_member = offset % group->peers.stride == 0 && rank >= 0 && rank < group->size;
    return is_member ? rank : MPI_UNDEFINED;
}

static int own_rank(const MPIR_Group *group)
{
    if (!group->peers.table)
        return MPIR_Group_rank_of(group, MPIU_job.rank);
    /* A scan is cheaper than the index, which most groups never need. */
    for (int rank = 0; rank < group->size; rank++)
        if (group->peers.table[rank] == MPIU_job.rank)
            return rank;
    return MPI_UNDEFINED;
}

/* ---- Making groups */

static void spell_out(MPIR_Group_builder *builder)
{
    builder->table = reallocarray(NULL, builder->capacity, sizeof(int));
    builder->out_of_memory = !builder->table;
    for (int rank = 0; builder->table && rank < builder->size; rank++)
        builder->table[rank] = builder->first + rank * builder->stride;
}

void MPIR_Group_add(MPIR_Group_builder *builder, int peer)
{
    if (builder->size == 0) {
        builder->first = peer;
        builder->stride = 1;
    } else if (builder->size == 1) {
        builder->stride = peer - builder->first;
    } else if (!builder->table && !builder->out_of_memory &&
               peer != builder->first + (int64_t)builder->size * builder->stride) {
        spell_out(builder);
    }
    if (builder->table)
        builder->table[builder->size] = peer;
    builder->size++;
}

static void hold_guests(MPIR_Group *group)
{
    group->has_guests = false;
    for (int rank = 0; MPID_guests && rank < group->size; rank++) {
        int peer = MPIR_Group_peer(group, rank);
        group->has_guests |= peer >= MPIU_job.size;
        MPID_peer_hold(peer);
    }
}

int MPIR_Group_build(MPIR_Group_builder *builder, MPIR_Session *session, MPIR_Group **out)
{
    if (builder->size == 0) {
        *out = &MPIR_group_empty;
        return MPI_SUCCESS;
    }
    MPIR_Group *group = builder->out_of_memory ? NULL : MPIU_pool_take(&MPIR_group_pool);
    if (!group) {
        free(builder->table);
        return no_memory(builder->size);
    }
    int *trimmed = builder->table ? reallocarray(builder->table, builder->size, sizeof(int)) : NULL;

    group->size = builder->size;
    group->peers =
        (MPIR_Rank_map){builder->first, builder->stride, trimmed ? trimmed : builder->table};
    group->session = MPIR_Session_hold(session);
    group->by_peer = NULL;
    group->layout = NULL;
    group->rank = own_rank(group);
    hold_guests(group);
    *out = group;
    return MPI_SUCCESS;
}

int MPIR_Group_of_peers(int first, int size, MPIR_Session *session, MPIR_Group **out)
{
    MPIR_Group_builder builder = {.size = size, .first = first, .stride = 1};
    return MPIR_Group_build(&builder, session, out);
}

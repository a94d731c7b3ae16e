/* group.h - ordered sets of processes.
 *
 * Invariants:
 *  - A group never changes, so communicators share groups by reference.
 *  - Members that are evenly spaced have no table, whichever call produced them.
 *  - The only group without members is MPIR_group_empty.
 */
#pragma once

#include "util/pool.h"

#include <mpi.h>

/* From rank to the device's peer index. Strided maps take constant space. */
typedef struct {
    int first, stride;
    const int *table; /* if not NULL, used instead */
} MPIR_Rank_map;

MPIU_INLINE int MPIR_Rank_map_peer(const MPIR_Rank_map *map, int rank)
{
    return unlikely(map->table) ? map->table[rank] : map->first + rank * map->stride;
}

typedef struct MPIR_Group {
    MPIU_Object object;
    int size;
    int rank; /* of this process, or MPI_UNDEFINED */
    MPIR_Rank_map peers;
    bool has_guests;              /* processes of other jobs, which it holds */
    struct MPIR_Session *session; /* held; NULL in the world model */
    struct MPIR_Member *by_peer;  /* the table's inverse, made on first use */
    struct Coll_layout *layout;   /* made on first use */
} MPIR_Group;

MPIU_EXTERN MPIU_Pool MPIR_group_pool;
MPIU_EXTERN MPIR_Group MPIR_group_empty;

MPIU_INLINE MPIR_Group *MPIR_Group_find(MPI_Group handle)
{
    return MPIU_pool_find(&MPIR_group_pool, handle);
}

MPIU_INLINE int MPIR_Group_peer(const MPIR_Group *group, int rank)
{
    return MPIR_Rank_map_peer(&group->peers, rank);
}

MPIU_INLINE MPIR_Group *MPIR_Group_hold(MPIR_Group *group)
{
    MPIU_object_hold(&group->object);
    return group;
}

void MPIR_Group_delete_internal(MPIR_Group *group);

/* Accepts NULL. */
MPIU_INLINE void MPIR_Group_release(MPIR_Group *group)
{
    if (group && MPIU_object_drop(&group->object))
        MPIR_Group_delete_internal(group);
}

/* ---- Making groups */

/* The peers first, first + 1, ... */
int MPIR_Group_of_peers(int first, int size, struct MPIR_Session *session, MPIR_Group **out);

/* Collects distinct peers in rank order. Start from {.capacity = the most that may be added}. */
typedef struct {
    int capacity, size;
    int first, stride;
    int *table; /* once the stride has been broken */
    bool out_of_memory;
} MPIR_Group_builder;

void MPIR_Group_add(MPIR_Group_builder *builder, int peer);

/* Uses up the builder, even if it fails. */
int MPIR_Group_build(MPIR_Group_builder *builder, struct MPIR_Session *session, MPIR_Group **out);

/* ---- From peer to rank */

/* Must have succeeded before MPIR_Group_rank_of is called on the group. */
int MPIR_Group_index(MPIR_Group *group);

/* MPI_UNDEFINED for a peer that is no member. O(log size) at worst. */
int MPIR_Group_rank_of(const MPIR_Group *group, int peer);

/* How many processes are in both groups. */
int MPIR_Group_count_common(const MPIR_Group *group1, MPIR_Group *group2, int *count);

/* ---- The standard's calls */

int MPIR_Group_size(const MPIR_Group *group, int *size);
int MPIR_Group_rank(const MPIR_Group *group, int *rank);
int MPIR_Group_translate_ranks(const MPIR_Group *group1, int n, const int ranks1[],
                               MPIR_Group *group2, int ranks2[]);
int MPIR_Group_compare(const MPIR_Group *group1, MPIR_Group *group2, int *result);
int MPIR_Group_union(MPIR_Group *group1, MPIR_Group *group2, MPIR_Group **out);
int MPIR_Group_intersection(MPIR_Group *group1, MPIR_Group *group2, MPIR_Group **out);
int MPIR_Group_difference(MPIR_Group *group1, MPIR_Group *group2, MPIR_Group **out);
int MPIR_Group_incl(const MPIR_Group *group, int n, const int ranks[], MPIR_Group **out);
int MPIR_Group_excl(const MPIR_Group *group, int n, const int ranks[], MPIR_Group **out);
int MPIR_Group_range_incl(const MPIR_Group *group, int n, int ranges[][3], MPIR_Group **out);
int MPIR_Group_range_excl(const MPIR_Group *group, int n, int ranges[][3], MPIR_Group **out);
int MPIR_Group_free(MPIR_Group *group);

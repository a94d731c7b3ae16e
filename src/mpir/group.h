/* group.h - ordered sets of processes. */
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
} MPIR_Group;

MPIU_EXTERN MPIU_Pool MPIR_group_pool;

MPIU_INLINE MPIR_Group *MPIR_Group_find(MPI_Group handle)
{
    return MPIU_pool_find(&MPIR_group_pool, handle);
}

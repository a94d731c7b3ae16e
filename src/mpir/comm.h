/* comm.h - communicators. */
#pragma once

#include "mpir/group.h"

/* Added to a communicator's context id, to keep kinds of traffic apart. */
enum {
    MPIR_CONTEXT_PT2PT,
    MPIR_CONTEXT_COLLECTIVE,
    MPIR_CONTEXT_SETUP, /* for making communicators from only some members */
    MPIR_CONTEXT_PARTITIONED
};

typedef struct MPIR_Comm {
    MPIU_Object object;
    int rank;
    int size;
    int remote_size;     /* equals `size` in an intracommunicator */
    uint64_t context;    /* the same on all members, of both groups */
    MPIR_Rank_map peers; /* of the remote group */

    bool is_inter;
    MPIR_Group *group, *remote_group; /* the same in an intracommunicator */
    struct MPIR_Comm *local_comm;     /* of an intercommunicator: its own group */
    struct MPIR_Errhandler *errhandler;
    struct MPIR_Attribute *attributes;
    struct MPIR_Session *session;          /* NULL in the world model */
    struct MPIR_Coll_state *coll;          /* the collectives', made on first use */
    struct MPIR_Bsend_buffer *send_buffer; /* the buffered sends' */
    char name[MPI_MAX_OBJECT_NAME];
} MPIR_Comm;

MPIU_EXTERN MPIU_Pool MPIR_comm_pool;
MPIU_EXTERN MPIR_Comm MPIR_comm_world, MPIR_comm_self;

MPIU_INLINE MPIR_Comm *MPIR_Comm_find(MPI_Comm handle)
{
    return MPIU_pool_find(&MPIR_comm_pool, handle);
}

MPIU_INLINE int MPIR_Comm_peer(const MPIR_Comm *comm, int rank)
{
    return MPIR_Rank_map_peer(&comm->peers, rank);
}

MPIU_INLINE void MPIR_Comm_hold(MPIR_Comm *comm)
{
    MPIU_object_hold(&comm->object);
}

void MPIR_Comm_delete_internal(MPIR_Comm *comm);

MPIU_INLINE void MPIR_Comm_release(MPIR_Comm *comm)
{
    if (MPIU_object_drop(&comm->object))
        MPIR_Comm_delete_internal(comm);
}

/* comm.h - communicators.
 *
 * Invariants:
 *  - One member mints a context id and tells the rest, so threads cannot race for ids.
 *  - A process never has two communicators with one id. Those that a single call makes for
 *    disjoint groups may share theirs.
 *  - The first cache line holds all that a small message needs.
 */
#pragma once

#include "mpir/group.h"

struct MPIR_Errhandler;
struct MPIR_Info;
struct MPIR_Request;

/* Added to a communicator's context id, to keep kinds of traffic apart. */
enum {
    MPIR_CONTEXT_PT2PT,
    MPIR_CONTEXT_COLLECTIVE,
    MPIR_CONTEXT_SETUP, /* for making communicators from only some members */
    MPIR_CONTEXT_PARTITIONED,
    MPIR_CONTEXT_KINDS
};

typedef struct __attribute__((aligned(MPIU_CACHE_LINE))) MPIR_Comm {
    MPIU_Object object;
    int rank;
    int size;
    int remote_size;     /* equals `size` in an intracommunicator */
    uint64_t context;    /* the same on all members, of both groups */
    MPIR_Rank_map peers; /* of the remote group */

    bool is_inter;
    bool is_low_group;                /* true in exactly one group of an intercommunicator */
    bool is_connected;                /* it spans jobs, and has not been disconnected */
    MPIR_Group *group, *remote_group; /* the same in an intracommunicator */
    struct MPIR_Errhandler *errhandler;
    int answers_to; /* the handle that the handler gets: this one's, or that of its file */
    struct MPIR_Attribute *attributes;
    struct MPIR_Session *session;          /* NULL in the world model */
    struct MPIR_Coll_state *coll;          /* the collectives', made on first use */
    struct MPIR_Bsend_buffer *send_buffer; /* the buffered sends' */
    struct MPIR_Topology *topology;
    struct MPIR_Info *hints;       /* those that were understood; NULL if none */
    struct MPIR_Comm *prev, *next; /* among its session's lingering ones; else `prev` is NULL */
    char name[MPI_MAX_OBJECT_NAME];
} MPIR_Comm;

static_assert(offsetof(MPIR_Comm, is_inter) <= MPIU_CACHE_LINE, "the hot fields share a line");

MPIU_EXTERN MPIU_Pool MPIR_comm_pool;
MPIU_EXTERN MPIR_Comm MPIR_comm_world, MPIR_comm_self;

/* To the group that spawned this job, until it is freed. Holds it until the user has its handle. */
MPIU_EXTERN MPIR_Comm *MPIR_comm_parent;

MPIU_INLINE MPIR_Comm *MPIR_Comm_find(MPI_Comm handle)
{
    return MPIU_pool_find(&MPIR_comm_pool, handle);
}

MPIU_INLINE int MPIR_Comm_peer(const MPIR_Comm *comm, int rank)
{
    return MPIR_Rank_map_peer(&comm->peers, rank);
}

MPIU_INLINE bool MPIR_Comm_spans_jobs(const MPIR_Comm *comm)
{
    return comm->group->has_guests || comm->remote_group->has_guests;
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

/* Counts for predefined communicators too, and so ends them. */
MPIU_INLINE void MPIR_Comm_release_always(MPIR_Comm *comm)
{
    if (--comm->object.refs == 0)
        MPIR_Comm_delete_internal(comm);
}

/* Ends a constructor: hands the communicator out, or after an error releases it. */
MPIU_INLINE int MPIR_Comm_deliver(MPIR_Comm *comm, int err, MPIR_Comm **out)
{
    if (err)
        MPIR_Comm_release(comm);
    else
        *out = comm;
    return err;
}

/* For each start of the runtime. */
int MPIR_comm_init(void);

/* MPI_COMM_WORLD and MPI_COMM_SELF are valid between these. The end is collective. */
int MPIR_comm_world_start(void);
int MPIR_comm_world_end(void);

/* Collective over an intracommunicator: a communicator that inherits only the error handler. The
 * processes pass equal or disjoint subgroups, unchecked. One that is not in its group gets NULL. */
int MPIR_Comm_derive(MPIR_Comm *parent, MPIR_Group *group, MPIR_Comm **out);

/* Collective over an intracommunicator: all get the root's error, with its words, or else its data.
 */
int MPIR_Comm_tell(MPIR_Comm *comm, int root, int err, void *data, size_t bytes);

/* Collective over two intracommunicators of any jobs, whose roots have a connection. A root with an
 * error needs none, and passes that on to its own group. */
int MPIR_Intercomm_over_socket(MPIR_Comm *comm, int root, int err, int connection, MPIR_Comm **out);

/* ---- The standard's calls */

MPIU_INLINE int MPIR_Comm_rank(const MPIR_Comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

MPIU_INLINE int MPIR_Comm_size(const MPIR_Comm *comm, int *size)
{
    *size = comm->size;
    return MPI_SUCCESS;
}

int MPIR_Comm_group(const MPIR_Comm *comm, MPIR_Group **out);
int MPIR_Comm_test_inter(const MPIR_Comm *comm, int *flag);
int MPIR_Comm_remote_size(const MPIR_Comm *comm, int *size);
int MPIR_Comm_remote_group(const MPIR_Comm *comm, MPIR_Group **out);
int MPIR_Comm_compare(const MPIR_Comm *comm1, const MPIR_Comm *comm2, int *result);
int MPIR_Comm_get_parent(MPIR_Comm **out);
int MPIR_Comm_set_name(MPIR_Comm *comm, const char *name);
int MPIR_Comm_get_name(const MPIR_Comm *comm, char *name, int *length);
int MPIR_Comm_set_info(MPIR_Comm *comm, const struct MPIR_Info *info);
int MPIR_Comm_get_info(const MPIR_Comm *comm, struct MPIR_Info **out);
int MPIR_Comm_free(MPIR_Comm *comm);
int MPIR_Comm_disconnect(MPIR_Comm *comm);

int MPIR_Comm_dup(MPIR_Comm *comm, MPIR_Comm **out);
int MPIR_Comm_dup_with_info(MPIR_Comm *comm, const struct MPIR_Info *info, MPIR_Comm **out);
int MPIR_Comm_idup(MPIR_Comm *comm, MPIR_Comm **out, struct MPIR_Request **request);
int MPIR_Comm_idup_with_info(MPIR_Comm *comm, const struct MPIR_Info *info, MPIR_Comm **out,
                             struct MPIR_Request **request);
int MPIR_Comm_split(MPIR_Comm *comm, int color, int key, MPIR_Comm **out);
int MPIR_Comm_split_type(MPIR_Comm *comm, int split_type, int key, struct MPIR_Info *info,
                         MPIR_Comm **out);
int MPIR_Get_hw_resource_info(struct MPIR_Info **out);
int MPIR_Comm_create(MPIR_Comm *comm, MPIR_Group *group, MPIR_Comm **out);
int MPIR_Comm_create_group(MPIR_Comm *comm, MPIR_Group *group, int tag, MPIR_Comm **out);
int MPIR_Comm_create_from_group(MPIR_Group *group, const char *stringtag,
                                const struct MPIR_Info *info, struct MPIR_Errhandler *errhandler,
                                MPIR_Comm **out);

/* `peer_comm` and `remote_group` matter only at the local leader, and may be NULL. */
int MPIR_Intercomm_create(MPIR_Comm *local_comm, int local_leader, MPIR_Comm *peer_comm,
                          int remote_leader, int tag, MPIR_Comm **out);
int MPIR_Intercomm_create_from_groups(MPIR_Group *local_group, int local_leader,
                                      MPIR_Group *remote_group, int remote_leader,
                                      const char *stringtag, const struct MPIR_Info *info,
                                      struct MPIR_Errhandler *errhandler, MPIR_Comm **out);
int MPIR_Intercomm_merge(MPIR_Comm *comm, int high, MPIR_Comm **out);

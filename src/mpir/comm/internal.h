/* internal.h - what the files of this folder share. */
#pragma once

#include "mpir/comm.h"
#include "mpir/errhandler.h"
#include "mpir/info.h"
#include "util/buffer.h"
#include "util/error.h"

/* Predefined context ids. 0 stands for one that is not known yet. */
enum {
    CONTEXT_WORLD = 1 * MPIR_CONTEXT_KINDS,
    CONTEXT_SELF = 2 * MPIR_CONTEXT_KINDS,
    CONTEXTS_OF_STRINGTAGS = 1 << 15 /* this many, from this one on */
};

/* ---- comm.c. A new communicator takes references of its own. */

int comm_new(MPIR_Group *group, uint64_t context, MPIR_Errhandler *errhandler, MPIR_Comm **out);

/* From two groups that have each brought a new context id. */
int comm_new_inter(MPIR_Group *group, uint64_t context, MPIR_Group *remote_group,
                   uint64_t remote_context, MPIR_Errhandler *errhandler, MPIR_Comm **out);

/* With the groups and the error handler of `comm`. */
int comm_new_like(const MPIR_Comm *comm, uint64_t context, MPIR_Comm **out);

/* Tells the device whether the communicator ties this job's fate to its guests'. */
void comm_set_connected(MPIR_Comm *comm, bool is_connected);

/* ---- create.c */

/* A new context id, the same in all members of `comm`. */
int comm_agree_on_context(MPIR_Comm *comm, uint64_t *context);

/* ---- free.c */

/* Detaches the send buffers of a session's communicators, or with NULL of the world model's. */
int comm_close_send_buffers(const struct MPIR_Session *session);

/* Waits for the operations on a session's communicators that the user has no request for. */
void comm_settle_session(struct MPIR_Session *session);

/* ---- hints.c */

/* Sets the kinds of memory that are supported: the default ones and those that `info` asks for. */
int hints_set_memory_kinds(MPIR_Info *hints, const MPIR_Info *info);

int hints_record(MPIR_Comm *comm, const char *key, const char *value);

/* ---- channel.c: messages between processes that share no communicator of their own yet */

typedef struct {
    uint64_t context;
    int tag;
} Channel;

MPIU_INLINE Channel channel_within(const MPIR_Comm *comm, int tag)
{
    return (Channel){comm->context + MPIR_CONTEXT_SETUP, tag};
}

int channel_of_stringtag(const char *stringtag, Channel *channel);

/* From the group's first member to the others. */
void channel_broadcast(Channel channel, const MPIR_Group *group, MPIU_Buffer data);

/* Between two leaders. It cannot be confused with a broadcast on the same channel. */
void channel_swap(Channel channel, int peer, MPIU_Buffer mine, MPIU_Buffer theirs);

/* ---- meeting.c */

/* One group's part in making an intercommunicator. */
typedef struct {
    MPIR_Comm *comm;
    int leader;
    /* Only the leader has the rest. It shares its error so that its group does not wait. */
    int error;
    int connection;    /* a socket to the other leader, or -1 to use the next two */
    int remote_leader; /* a peer */
    Channel channel;
} Side;

int meeting_hold(const Side *side, MPIR_Comm **out);

/* ---- session.c */

/* The peers first, first + 1, ... */
typedef struct {
    int first, size;
} Pset;

bool session_find_pset(const char *name, Pset *pset);

/* ---- hardware.c. Its first use loads the node's topology. */

/* A part of the node, such as a core. `number` is the same in every process of the node. */
typedef struct {
    int depth, number;
} Place;

/* Which part of the named type this process is confined to, or MPI_UNDEFINED if to none. */
int hardware_part_of_type(const char *type, int *number);

/* The smallest part that this process is confined to. */
int hardware_own_place(Place *place);

/* The largest part that holds `own` but not all of `places`, or MPI_UNDEFINED. Sets `type` to a
 * name for hardware_part_of_type. */
int hardware_dividing_part(Place own, const Place places[], int count, char type[MPI_MAX_INFO_KEY]);

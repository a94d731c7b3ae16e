/* watch.h - each call as `mpiexec --check` and `--profile` see it.
 *
 * While anything watches, the lock has no bias. The commonest calls test only the bias, and so
 * cost no more for being watchable.
 */
#pragma once

#include "mpir/op.h"
#include "mpir/pt2pt.h"
#include "util/settings.h"

typedef struct {
    bool exists;
    int rank, tag;
} MPIR_Watched_peer;

/* `count` items, or a block for each peer: of `count` items each, unless it `varies`. */
typedef struct {
    const void *base;
    bool unused, read, written, per_peer, varies;
    int blocks;
    MPI_Count count;
    MPIR_Counts counts, displs; /* without `displs`, blocks follow each other */
    MPIR_Datatype *type, *const *types;
    MPIR_Watched_peer to, from;
} MPIR_Watched_buffer;

typedef struct {
    const char *name;
    MPIR_Comm *comm, *win_comm;
    MPIR_Op *op;
    bool is_collective, is_neighborly, is_partitioned, is_persistent, has_root;
    int root;
    int buffer_count;
    const MPIR_Watched_buffer *buffers;
    MPI_Message message;
    const int *found; /* the output of a poll that is 0 for a miss */
    /* The binding's own variables, which a watcher may change. */
    MPI_Status **status;
    MPIR_Request **new_request;
    MPIR_Message **new_message;

    /* The watchers' own. */
    struct Watch_operation *operation;
    struct Watch_tally *comm_tally;
    MPI_Status spare_status;
    double began, waited_before;
} MPIR_Watched;

MPIU_EXTERN bool MPIR_watching;

/* Around a call whose arguments are valid. `made` is the object that it hands out, or NULL. */
MPIU_COLD void MPIR_watch_begin(MPIR_Watched *call);
MPIU_COLD void MPIR_watch_end(MPIR_Watched *call, int code, void *made);

/* For each start of the runtime; for each end; and once, before the process leaves its job. */
void MPIR_watch_init(void);
void MPIR_watch_report_leaks(void);
void MPIR_watch_finish(void);

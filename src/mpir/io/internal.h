/* internal.h - what the parts of MPI-IO share.
 *
 * An offset counts bytes of the file. A position counts bytes of the view's stream.
 *
 * Invariants:
 *  - Whatever enters the file system runs without the library's lock.
 *  - The view, the hints and the atomicity change only while no access is pending.
 *  - A process runs a file's collective operations one at a time, in the order of their calls.
 *  - Holes are written back only under a lock of the file, while every write takes one.
 */
#pragma once

#include "mpir/datatype/strides.h"
#include "mpir/file.h"

#include <pthread.h>
#include <stdatomic.h>

/* In order of the care that they need. */
typedef enum {
    IO_LOCAL,    /* calls and locks are cheap */
    IO_PARALLEL, /* they are not, but clients keep their caches coherent */
    IO_NFS       /* only a lock makes a client's cache coherent */
} Io_system;

/* Where two have the same meaning, that for writing follows that for reading. */
typedef enum {
    IO_BUFFERING,
    IO_BUFFERING_WRITES,
    IO_SIEVING,
    IO_SIEVING_WRITES,
    IO_SIEVE_BYTES,
    IO_SIEVE_BYTES_WRITES,
    IO_WINDOW_BYTES,
    IO_AGGREGATORS,
    IO_STRIPE_BYTES,
    IO_HINTS
} Io_hint;

enum {
    IO_AUTOMATIC,
    IO_ENABLE,
    IO_DISABLE
};

typedef struct Io_datarep Io_datarep;

typedef struct {
    MPI_Offset disp;
    MPIR_Datatype *etype, *filetype;
    const Io_datarep *datarep;
    MPIR_Datatype *tile;       /* the filetype as it lies in the file */
    size_t etype_bytes;        /* likewise */
    MPIU_Buffer stream;        /* whose addresses are offsets */
    MPIR_Spread spread;        /* of the tile */
    int64_t run, shortest_run; /* the mean length of its runs; the least of that on any rank */
} Io_view;

/* System calls that may be left to the file's thread. */
typedef struct Io_job {
    void (*work)(struct Io_job *job);
    MPID_Task *then; /* deferred when that thread has done the work */
    bool pending;
    struct Io_job *prev, *next;
} Io_job;

typedef struct Io_file {
    MPIR_Comm *comm;
    char *path;
    int amode, descriptor;
    int folder; /* that `path` starts from, on the rank that is to delete the file; else negative */
    Io_system system;
    bool can_read; /* the descriptor, whatever the amode */
    bool atomic, dirty, closed;
    int64_t hints[IO_HINTS]; /* the same on all ranks */
    Io_view view;
    MPI_Offset pointer;        /* the individual one, in etypes */
    MPI_Offset shared_pointer; /* on rank 0 */
    MPID_Listener listener;

    int pending; /* nonblocking accesses */
    MPIR_Request *split;
    int split_how;
    struct Io_exchange *exchange;
    pthread_mutex_t locking; /* a file's locks do not keep apart the threads of one descriptor */
    int locked_writes;       /* locks.c */
    atomic_bool has_bare_mark, is_bare;
    Io_job *jobs;
    pthread_t thread;
    bool has_thread;
} Io_file;

/* One read or write. */
typedef struct Io_access {
    Io_file *file;
    bool writing;
    void *buf;
    MPI_Count count;
    MPIR_Datatype *type;
    MPIR_Datatype *stored; /* the type in the file, if `memory` is a converted copy */

    MPIU_Buffer memory;
    size_t position;
    size_t done; /* bytes of `memory` */
    int failure; /* an errno */

    MPIR_Request *request; /* NULL if the call blocks */
    bool finished;
    Io_job job;
    MPID_Task finish;
    struct Io_access *prev, *next;
} Io_access;

/* ---- file.c */

/* The error for an errno, as in "cannot `verb` the file". MPI_SUCCESS for 0. */
int io_error(int failure, const char *verb, const char *path);

/* For where other ranks are under way, and so no call can fail: ends the job if it must. */
void *io_allocate(size_t bytes);

/* Waits for this process's nonblocking accesses. */
void io_drain(Io_file *file);

/* Collective, and a barrier: fails on all ranks if any has an error, or if their values differ. */
int io_agree(Io_file *file, int err, const char *name, int64_t value);

int io_size(Io_file *file, MPI_Offset *size);

/* ---- hints.c */

void io_hints_default(Io_file *file, int64_t block_bytes);

/* Collective: rank 0's hints count, so no rank returns before that one has called. */
int io_hints_set(Io_file *file, const MPIR_Info *info);

/* ---- view.c */

void io_view_default(Io_view *view);
void io_view_release(Io_view *view);

/* The position of an offset in etypes, if `bytes` from there on have offsets that fit. */
int io_view_locate(const Io_view *view, MPI_Offset etypes, size_t bytes, size_t *position);

size_t io_view_offset(const Io_view *view, size_t position);

/* Whether a part of the stream runs forwards through the file, and never overlaps itself. */
bool io_view_ascends(const Io_view *view, size_t position, size_t bytes);

/* Within such a part, from `low` to `high`: the first position that is not before `offset`. */
size_t io_view_position(const Io_view *view, size_t offset, size_t low, size_t high);

/* Where a seek leads, in etypes. */
int io_seek(Io_file *file, MPI_Offset current, MPI_Offset offset, int whence, MPI_Offset *out);

int io_check_seekable(const Io_file *file);

/* ---- datarep.c */

MPIU_EXTERN const Io_datarep io_native;

int io_datarep_find(const char *name, const Io_datarep **out);
const char *io_datarep_name(const Io_datarep *datarep);
void io_datareps_free(void);

/* A reference to the type as it lies in a file of this representation. */
int io_stored_type(const Io_datarep *datarep, MPIR_Datatype *type, MPIR_Datatype **out);

/* Sets an access's `memory`. Unstaging undoes that even after an error, and gives the bytes of
 * the user's buffer that have been transferred. */
int io_stage(Io_access *access);
int io_unstage(Io_access *access, size_t *bytes);

/* ---- shared.c */

/* No other rank may use the pointer before rank 0 has opened it, or after it has closed it. */
void io_shared_open(Io_file *file);
void io_shared_close(Io_file *file);

/* Gives the pointer's old value. */
MPI_Offset io_shared_add(Io_file *file, MPI_Offset etypes);

/* Collective: gives each rank its share of what the pointer moves past. */
int io_shared_add_ordered(Io_file *file, MPI_Offset etypes, MPI_Offset *offset);

/* ---- posix.c: called without the lock. */

enum {
    IO_STRIDES = 1024 /* that are listed at a time */
};

/* A series of transfers. Its owner frees `sieve`. */
typedef struct {
    Io_file *file;
    bool writing;
    bool locked; /* the caller has locked all that it will touch */
    int failure; /* an errno; 0 at the end of the file */
    char *sieve;
    size_t sieve_bytes;
} Io_mover;

/* Moves packed data to or from the strides. Gives the bytes moved before the first that was not. */
size_t io_move(Io_mover *mover, const MPIR_Stride strides[], size_t count, char *packed);

/* Does an access by itself, setting `done` and `failure`. */
void io_transfer(Io_access *access);

/* Gives an errno. */
int io_measure(Io_file *file, MPI_Offset *size);

/* ---- locks.c: likewise. */

/* Whatever the atomicity. */
bool io_needs_lock(const Io_mover *mover);

/* False, with the mover's `failure`, if the system refuses. */
bool io_lock(Io_mover *mover, size_t first, size_t end);
void io_unlock(Io_mover *mover);

/* For a writer that has locked if it needs to. True stays so until it unlocks. */
bool io_may_write_holes(const Io_mover *mover);

/* While no access is pending: has writes lock again, which lets others sieve. */
void io_end_bare(Io_file *file);

/* ---- worker.c */

/* Does the job and returns, or if `bytes` are worth a thread, leaves it pending. */
void io_job_run(Io_file *file, Io_job *job, size_t bytes);
void io_worker_join(Io_file *file);

/* ---- exchange.c */

/* Does a collective access, then defers its `finish`. */
void io_exchange_start(Io_access *access);
void io_exchange_free(Io_file *file);

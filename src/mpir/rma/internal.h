/* internal.h - what the files of this folder share. */
#pragma once

#include "mpir/datatype/strides.h"
#include "mpir/win.h"

/* A member's part of the node's segment. Processors fetch lines in pairs. */
typedef struct Rma_seat {
    alignas(2 * MPIU_CACHE_LINE) _Atomic uint32_t lock; /* lock.c */
    MPID_Loan loan;                                     /* how to map its MPI_Alloc_mem memory */

    /* atomic.h */
    alignas(2 * MPIU_CACHE_LINE) _Atomic uint64_t zones;
    atomic_int mode, singles_in_a_row;
    alignas(2 * MPIU_CACHE_LINE) atomic_int updating; /* 1 + the rank that it is updating */
} Rma_seat;

/* ---- segment.c */

/* What a process brings to a new window. */
typedef struct {
    size_t size, disp_unit;
    size_t alignment;
    bool may_stand_apart; /* its memory need not adjoin the previous member's */
} Rma_wish;

/* Collective: gives the window its members, seats and any memory that it allocates. If one member
 * fails, or has an `error` already, all fail. */
int segment_set_up(MPIR_Win *win, Rma_wish wish, int error);

/* Whether loads and stores reach a member's memory, and where that begins. */
bool segment_reach(MPIR_Win *win, int rank, char **base);

/* ---- attach.c */

bool attached_covers(const MPIR_Win *win, uintptr_t start, uintptr_t end);

/* ---- Accesses */

typedef enum {
    RMA_PUT,
    RMA_GET,
    RMA_ACCUMULATE,
    RMA_FETCH, /* accumulates, and gives back what was there */
    RMA_SWAP,  /* compare and swap */
    /* Only as calls: */
    RMA_LONG_PUT, /* the data comes as a message */
    RMA_FLUSH,
    RMA_TRY_LOCK,
    RMA_UNLOCK,
    RMA_POST,
    RMA_COMPLETE
} Rma_verb;

/* A checked access that is not empty. */
typedef struct {
    Rma_verb verb;
    int rank;
    MPIU_Buffer target;         /* its bytes are those that move */
    size_t start, end;          /* the offsets in the target's memory that it lies between */
    MPIU_Buffer origin, result; /* what goes there and what comes back. Either may be empty. */
    const MPIR_Op *op;
    const MPIR_Datatype *unit;
    const void *compare;
} Rma_access;

/* The offsets that `count` runs of `length`, `step` apart, lie between. False if they overflow or
 * are negative. */
MPIU_INLINE bool rma_bounds(int64_t offset, int64_t step, int64_t length, int64_t count,
                            size_t *start, size_t *end)
{
    int64_t reach, last;
    return count > 0 && length > 0 && !ckd_mul(&reach, count - 1, step) &&
           !ckd_add(&last, offset, reach) && !ckd_add(start, MPIU_MIN(offset, last), 0) &&
           !ckd_add(end, MPIU_MAX(offset, last), length);
}

/* ---- Calls. Their data is some strides, then the origin's bytes, then any to compare with.
 *
 * Answers are plain messages on the window's communicator. One of the wrong size is a refusal. */

typedef union {
    struct {
        unsigned verb : 4, op : 4;
        unsigned unit : 8, index : 8; /* slots of named types. Only unnamed pairs have an index. */
    };
    int32_t word;
} Rma_order;

/* What the numbers of a call mean */
enum {
    RMA_ANSWER_TAG,  /* even; the data of a long put has the next one */
    RMA_STRIDE_COUNT /* if 0, `amount` is the offset of the origin's bytes, else how many move */
};

/* ---- origin.c */

/* Starts an access whose target's base is 0. Updates are complete here once it returns, but for
 * long puts. */
int origin_start(MPIR_Win *win, const Rma_access *access, MPIR_Request **request);

/* A call with no data and no answer. */
void origin_notify(MPIR_Win *win, int rank, Rma_verb verb);

/* Asks a member for its lock, and waits for the answer. */
bool origin_try_lock(MPIR_Win *win, int rank, uint64_t claim);

/* One turn of a wait that a deadlock's report calls that for a member's lock. */
void origin_wait_for_lock(const MPIR_Win *win, int rank, MPID_Waiter *waiter);

/* A call with no data, whose answer is left to origin_await. It acknowledges earlier updates. */
void origin_request_receipt(MPIR_Win *win, int rank, Rma_verb verb, uint64_t amount);

enum {
    RMA_EVERYONE = -1
};

/* Waits for the transfers that have been started with a member: all, or those that use a buffer. */
void origin_await(MPIR_Win *win, int rank, bool only_buffers);

/* Completes all accesses to a member, at both ends. */
void origin_flush(MPIR_Win *win, int rank);

/* Reports, once, that a target has refused an access. */
int origin_take_error(MPIR_Win *win);

void ranks_add(MPIR_Win_ranks *list, int rank);

/* ---- target.c */

void target_hear(MPID_Listener *listener, int peer, const MPID_Call *call, MPIU_Buffer data);

/* ---- sync.c */

MPIU_COLD int rma_bad_rank(const MPIR_Win *win, int rank);
int sync_check_assertions(int assertions);

/* Fails if an access epoch is open. MPI_Win_lock passes `locks_allowed`. */
int sync_check_no_access(const MPIR_Win *win, bool locks_allowed);
int sync_check_no_exposure(const MPIR_Win *win);

/* Does what its epoch has put off until the first access to a member. */
int sync_open(MPIR_Win *win, int rank);

/* The user has learnt where a member's memory is, so from now on epochs put nothing off. */
void sync_show_memory(MPIR_Win *win, int rank);

/* ---- lock.c. A `claim` is what an origin asks of a lock. */

void lock_for_all(MPIR_Win *win, int rank);

typedef enum {
    RMA_GRANTED,
    RMA_REFUSED,
    RMA_PARKED /* is to be refused after the next lock_serve_release */
} Rma_verdict;

Rma_verdict lock_serve_try(Rma_seat *seat, uint64_t claim);
void lock_serve_release(Rma_seat *seat, uint64_t claim);

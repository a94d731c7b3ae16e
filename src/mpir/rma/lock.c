/* lock.c - passive-target epochs.
 *
 * A member's lock is a word in its seat. Origins on its node try it with one atomic instruction,
 * and others by a call. One that fails tries again after a random pause, which doubles up to a
 * limit in proportion to the window's size: the load on a lock stays bounded however many want it,
 * and nobody queues behind a process that has lost its CPU.
 *
 * An origin whose pause has reached the limit is urgent, and marks the lock as wanted. The others
 * then hold back until they are urgent too, so readers cannot starve a writer, and a waiting writer
 * cannot block readers for good.
 *
 * A caller that has tried for long is parked: its refusal is held back until the lock is next
 * released. So a lock that is held for long causes no traffic, and a deadlock shows as one.
 */
#include "mpir/rma/internal.h"
#include "util/clock.h"

/* The lock's word; below these is the number of readers. */
enum {
    WRITTEN = 1 << 30,
    WANTED = 1 << 29,
    PARKED = 1 << 28 /* the owner must hear of the next release */
};

enum {
    CLAIM_EXCLUSIVE = 1,
    CLAIM_URGENT = 2,
    CLAIM_PATIENT = 4, /* may be parked */
    CLAIM_NOTHING = 8  /* tells of a release that has been done in memory */
};

/* Nanoseconds */
enum {
    FIRST_PAUSE = 128,
    LEAST_LIMIT = 16 * MPIU_MICROSECOND,
    LIMIT_PER_NEIGHBOUR = 250,
    LIMIT_PER_CALLER = 8 * MPIU_MICROSECOND,
    UNTIL_PARKING = 20 * MPIU_MILLISECOND
};

static bool lock_try(Rma_seat *seat, uint64_t claim)
{
    uint32_t obstacles = claim & CLAIM_EXCLUSIVE ? ~(uint32_t)(WANTED | PARKED) : WRITTEN;
    if (!(claim & CLAIM_URGENT))
        obstacles |= WANTED;
    uint32_t word = atomic_load_explicit(&seat->lock, memory_order_relaxed);
    while (!(word & obstacles))
        if (atomic_compare_exchange_weak(
                &seat->lock, &word, (word & ~WANTED) + (claim & CLAIM_EXCLUSIVE ? WRITTEN : 1)))
            return true;
    if (claim & CLAIM_URGENT && !(word & WANTED))
        atomic_fetch_or(&seat->lock, WANTED);
    return false;
}

/* True if callers may be parked. */
static bool lock_release(Rma_seat *seat, uint64_t claim)
{
    return atomic_fetch_sub(&seat->lock, claim & CLAIM_EXCLUSIVE ? WRITTEN : 1) & PARKED;
}

/* The mark comes before the try, so a release either precedes the try or sees the mark. */
Rma_verdict lock_serve_try(Rma_seat *seat, uint64_t claim)
{
    if (claim & CLAIM_PATIENT)
        atomic_fetch_or(&seat->lock, PARKED);
    return lock_try(seat, claim) ? RMA_GRANTED : claim & CLAIM_PATIENT ? RMA_PARKED : RMA_REFUSED;
}

void lock_serve_release(Rma_seat *seat, uint64_t claim)
{
    if (claim & CLAIM_NOTHING || lock_release(seat, claim))
        atomic_fetch_and(&seat->lock, ~(uint32_t)PARKED);
}

static bool attempt(MPIR_Win *win, int rank, uint64_t claim)
{
    int seat = win->members[rank].seat;
    return seat >= 0 ? lock_try(&win->seats[seat], claim) : origin_try_lock(win, rank, claim);
}

static MPIU_NOINLINE void persist(MPIR_Win *win, int rank, uint64_t claim)
{
    int64_t limit =
        LEAST_LIMIT + (int64_t)win->size *
                          (win->members[rank].seat >= 0 ? LIMIT_PER_NEIGHBOUR : LIMIT_PER_CALLER);
    int64_t pause = FIRST_PAUSE, began = MPIU_now();
    MPID_Waiter waiter = {0};
    do {
        int64_t now = MPIU_now(), until = now + pause / 2 + now % (pause / 2);
        if (MPID_simulated)
            MPID_simulated_pause((double)pause / MPIU_SECOND);
        else
            do {
                waiter.has_slept = false; /* nobody rings for a free lock: each sleep is a first */
                origin_wait_for_lock(win, rank, &waiter);
            } while (MPIU_now() < until);
        if (pause == limit)
            claim |= CLAIM_URGENT;
        pause = MPIU_MIN(2 * pause, limit);
        if (claim & CLAIM_PATIENT) { /* it has been parked, and now competes afresh */
            claim &= ~CLAIM_PATIENT;
            began = now;
        } else if (claim & CLAIM_URGENT && now - began > UNTIL_PARKING && !MPID_simulated) {
            claim |= CLAIM_PATIENT;
        }
    } while (!attempt(win, rank, claim));
}

static void acquire(MPIR_Win *win, int rank, bool exclusive)
{
    uint64_t claim = exclusive ? CLAIM_EXCLUSIVE : 0;
    if (!attempt(win, rank, claim))
        persist(win, rank, claim);
    win->states[rank] |= MPIR_WIN_OPEN | (exclusive ? MPIR_WIN_WRITE_LOCKED : MPIR_WIN_READ_LOCKED);
}

/* Starts to end the epoch with a member. True if that leaves a receipt to wait for. */
static bool release(MPIR_Win *win, int rank)
{
    unsigned state = win->states[rank];
    bool is_held = state & (MPIR_WIN_READ_LOCKED | MPIR_WIN_WRITE_LOCKED);
    uint64_t claim = state & MPIR_WIN_WRITE_LOCKED ? CLAIM_EXCLUSIVE : 0;
    int seat = win->members[rank].seat;
    bool by_call = is_held && seat < 0;
    if (by_call)
        origin_await(win, rank, false); /* gets and long puts outlast their calls */
    else
        origin_flush(win, rank);

    win->states[rank] &= ~(MPIR_WIN_OPEN | MPIR_WIN_PASSIVE | MPIR_WIN_READ_LOCKED |
                           MPIR_WIN_WRITE_LOCKED | MPIR_WIN_LOCKING);
    if (by_call) {
        origin_request_receipt(win, rank, RMA_UNLOCK, claim);
        return state & MPIR_WIN_DIRTY;
    }
    bool has_parked = is_held && lock_release(&win->seats[seat], claim);
    if (has_parked)
        origin_request_receipt(win, rank, RMA_UNLOCK, CLAIM_NOTHING);
    return has_parked;
}

static int end_epoch(MPIR_Win *win, int rank, bool receipts_are_due)
{
    if (receipts_are_due)
        origin_await(win, rank, false);
    MPIR_Win_sync(win);
    return origin_take_error(win);
}

int MPIR_Win_lock(int lock_type, int rank, int assertions, MPIR_Win *win)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return MPIR_Error(MPI_ERR_LOCKTYPE,
                          "lock_type is %d, not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", lock_type);
    MPIR_TRY(sync_check_assertions(assertions));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!rma_is(win, rank, 0))
        return rma_bad_rank(win, rank);
    MPIR_TRY(sync_check_no_access(win, true));
    if (win->states[rank] & MPIR_WIN_PASSIVE)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "this process has locked rank %d already", rank);

    win->locks++;
    win->fenced = false;
    win->states[rank] |= MPIR_WIN_PASSIVE;
    if (assertions & MPI_MODE_NOCHECK)
        win->states[rank] |= MPIR_WIN_OPEN;
    else
        acquire(win, rank, lock_type == MPI_LOCK_EXCLUSIVE);
    return MPI_SUCCESS;
}

int MPIR_Win_unlock(int rank, MPIR_Win *win)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!rma_is(win, rank, 0))
        return rma_bad_rank(win, rank);
    if (!(win->states[rank] & MPIR_WIN_PASSIVE))
        return MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_lock has not locked rank %d", rank);
    bool receipt_is_due = release(win, rank);
    win->locks--;
    return end_epoch(win, rank, receipt_is_due);
}

/* ---- All members. Each is locked at its first access, so the cost follows the use. */

void lock_for_all(MPIR_Win *win, int rank)
{
    if (!(win->states[rank] & MPIR_WIN_LOCKING)) {
        win->states[rank] |= MPIR_WIN_LOCKING;
        ranks_add(&win->targets, rank);
        acquire(win, rank, false);
        MPID_wake_threads();
    }
    for (MPID_Waiter waiter = {0}; !(win->states[rank] & MPIR_WIN_OPEN);)
        MPID_wait_turn(&waiter);
}

int MPIR_Win_lock_all(int assertions, MPIR_Win *win)
{
    MPIR_TRY(sync_check_assertions(assertions));
    MPIR_TRY(sync_check_no_access(win, false));
    win->common |= MPIR_WIN_PASSIVE;
    win->fenced = false;
    if (assertions & MPI_MODE_NOCHECK) {
        win->common |= MPIR_WIN_OPEN;
        return MPI_SUCCESS;
    }

    /* Loads and stores give no later chance. */
    for (int rank = 0; win->has_shown_memory && rank < win->size; rank++)
        if (win->members[rank].is_shared)
            lock_for_all(win, rank);
    lock_for_all(win, win->comm->rank);
    return MPI_SUCCESS;
}

int MPIR_Win_unlock_all(MPIR_Win *win)
{
    if (!(win->common & MPIR_WIN_PASSIVE))
        return MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_lock_all has not been called");
    origin_flush(win, RMA_EVERYONE);
    bool receipts_are_due = false;
    while (win->targets.count)
        receipts_are_due |= release(win, win->targets.ranks[--win->targets.count]);
    win->common &= ~(MPIR_WIN_PASSIVE | MPIR_WIN_OPEN);
    return end_epoch(win, RMA_EVERYONE, receipts_are_due);
}

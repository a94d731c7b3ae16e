/* sync.c - epochs: which may be open together, fences, post-start-complete-wait, and flushes. */
#include "coll/coll.h"
#include "mpir/rma/internal.h"

enum {
    SYNCS_PER_POLL = 128,
    SYNCS_PER_POLL_WITH_CALLS = 8
};

int rma_bad_rank(const MPIR_Win *win, int rank)
{
    return MPIR_Error(MPI_ERR_RANK, "the target's rank is %d, but the window has %d members", rank,
                      win->size);
}

void rma_poll(MPIR_Win *win)
{
    win->syncs_until_poll = win->needs_calls ? SYNCS_PER_POLL_WITH_CALLS : SYNCS_PER_POLL;
    if (!MPID_poll())
        MPID_poll_missed();
}

int sync_check_assertions(int assertions)
{
    if (assertions & ~(MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                       MPI_MODE_NOSUCCEED))
        return MPIR_Error(MPI_ERR_ASSERT,
                          "assert is %#x, which has bits of no MPI_MODE_ for windows",
                          (unsigned)assertions);
    return MPI_SUCCESS;
}

static int check_closed(bool is_open, const char *opener, const char *closer)
{
    if (is_open)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "the epoch of %s is open: call %s first", opener,
                          closer);
    return MPI_SUCCESS;
}

static bool is_in_fence_epoch(const MPIR_Win *win)
{
    return (win->common & (MPIR_WIN_OPEN | MPIR_WIN_PASSIVE)) == MPIR_WIN_OPEN;
}

int sync_check_no_access(const MPIR_Win *win, bool locks_allowed)
{
    MPIR_TRY(check_closed(win->started, "MPI_Win_start", "MPI_Win_complete"));
    MPIR_TRY(check_closed(win->locks && !locks_allowed, "MPI_Win_lock", "MPI_Win_unlock"));
    MPIR_TRY(
        check_closed(win->common & MPIR_WIN_PASSIVE, "MPI_Win_lock_all", "MPI_Win_unlock_all"));
    return check_closed(is_in_fence_epoch(win), "a fence", "MPI_Win_fence");
}

int sync_check_no_exposure(const MPIR_Win *win)
{
    return check_closed(win->posted, "MPI_Win_post", "MPI_Win_wait");
}

static void await_post(MPIR_Win *win, int rank)
{
    for (MPID_Waiter waiter = {0}; !(win->states[rank] & (MPIR_WIN_POSTED | MPIR_WIN_OPEN));)
        MPID_wait_turn(&waiter);
    win->states[rank] |= MPIR_WIN_OPEN;
}

int sync_open(MPIR_Win *win, int rank)
{
    if (win->common & MPIR_WIN_PASSIVE)
        lock_for_all(win, rank);
    else if (win->states[rank] & MPIR_WIN_STARTED)
        await_post(win, rank);
    else if (win->started || win->locks)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "rank %d is not %s", rank,
                          win->started ? "in the group of MPI_Win_start" : "locked");
    else if (win->fenced)
        win->common |= MPIR_WIN_OPEN;
    else
        return MPIR_Error(MPI_ERR_RMA_SYNC, "no epoch is open: an access must follow "
                                            "MPI_Win_fence, _start, _lock or _lock_all");
    return MPI_SUCCESS;
}

void sync_show_memory(MPIR_Win *win, int rank)
{
    win->has_shown_memory = true;
    bool is_in_epoch = win->common & MPIR_WIN_PASSIVE || win->states[rank] & MPIR_WIN_STARTED;
    if (is_in_epoch && !rma_is(win, rank, MPIR_WIN_OPEN))
        sync_open(win, rank);
}

/* ---- Fences */

/* A receipt keeps a third member from overtaking an update. Two members on different nodes have
 * none, and the barrier's message follows their calls. Only a dynamic window can refuse those. */
static void end_accesses(MPIR_Win *win)
{
    int other = 1 - win->comm->rank;
    if (win->size == 2 && win->members[other].seat < 0 && win->flavor != MPI_WIN_FLAVOR_DYNAMIC &&
        !MPID_simulated)
        win->states[other] &= ~MPIR_WIN_DIRTY;
    origin_flush(win, RMA_EVERYONE);
}

int MPIR_Win_fence(int assertions, MPIR_Win *win)
{
    MPIR_TRY(sync_check_assertions(assertions));
    if (!is_in_fence_epoch(win))
        MPIR_TRY(sync_check_no_access(win, false));
    MPIR_TRY(sync_check_no_exposure(win));

    if (win->dirty.count || win->transfers)
        end_accesses(win);
    win->common &= ~MPIR_WIN_OPEN;
    win->fenced = !(assertions & MPI_MODE_NOSUCCEED);
    MPIR_TRY(MPIR_Barrier(win->comm));
    return origin_take_error(win);
}

/* ---- Post, start, complete, wait */

static int rank_in(const MPIR_Win *win, const MPIR_Group *group, int rank)
{
    return MPIR_Group_rank_of(win->comm->group, MPIR_Group_peer(group, rank));
}

static int check_members(const MPIR_Win *win, const MPIR_Group *group)
{
    MPIR_TRY(MPIR_Group_index(win->comm->group));
    for (int i = 0; i < group->size; i++)
        if (rank_in(win, group, i) == MPI_UNDEFINED)
            return MPIR_Error(MPI_ERR_GROUP, "rank %d of the group is no member of the window", i);
    return MPI_SUCCESS;
}

int MPIR_Win_post(const MPIR_Group *group, int assertions, MPIR_Win *win)
{
    MPIR_TRY(sync_check_assertions(assertions));
    MPIR_TRY(sync_check_no_exposure(win));
    MPIR_TRY(check_closed(is_in_fence_epoch(win), "a fence", "MPI_Win_fence"));
    MPIR_TRY(check_members(win, group));
    win->posted = true;
    win->completions_due += group->size;
    for (int i = 0; i < group->size && !(assertions & MPI_MODE_NOCHECK); i++)
        origin_notify(win, rank_in(win, group, i), RMA_POST);
    return MPI_SUCCESS;
}

/* Waits for no post, unless the user can reach the targets' memory without another call. */
int MPIR_Win_start(const MPIR_Group *group, int assertions, MPIR_Win *win)
{
    MPIR_TRY(sync_check_assertions(assertions));
    MPIR_TRY(sync_check_no_access(win, false));
    MPIR_TRY(check_members(win, group));
    win->started = true;
    win->fenced = false;
    for (int i = 0; i < group->size; i++) {
        int rank = rank_in(win, group, i);
        ranks_add(&win->targets, rank);
        win->states[rank] |= MPIR_WIN_STARTED | (assertions & MPI_MODE_NOCHECK ? MPIR_WIN_OPEN : 0);
        if (win->has_shown_memory && rank != win->comm->rank)
            await_post(win, rank);
    }
    return MPI_SUCCESS;
}

/* The notice follows the updates, so only those that could be refused need a receipt. */
int MPIR_Win_complete(MPIR_Win *win)
{
    if (!win->started)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_start has not been called");
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        origin_flush(win, RMA_EVERYONE);
    origin_await(win, RMA_EVERYONE, false);
    for (int i = 0; i < win->targets.count; i++) {
        int rank = win->targets.ranks[i];
        await_post(win, rank);
        win->states[rank] &= ~(MPIR_WIN_STARTED | MPIR_WIN_POSTED | MPIR_WIN_OPEN | MPIR_WIN_DIRTY);
        origin_notify(win, rank, RMA_COMPLETE);
    }
    win->targets.count = 0;
    win->started = false;
    return origin_take_error(win);
}

static int check_posted(const MPIR_Win *win)
{
    return win->posted ? MPI_SUCCESS
                       : MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_post has not been called");
}

int MPIR_Win_wait(MPIR_Win *win)
{
    MPIR_TRY(check_posted(win));
    for (MPID_Waiter waiter = {0}; win->completions_due > 0;)
        MPID_wait_turn(&waiter);
    win->posted = false;
    return MPI_SUCCESS;
}

int MPIR_Win_test(MPIR_Win *win, int *flag)
{
    MPIR_TRY(check_posted(win));
    if (win->completions_due > 0 && !MPID_poll())
        MPID_poll_missed();
    *flag = win->completions_due <= 0;
    win->posted = !*flag;
    return MPI_SUCCESS;
}

/* ---- Flushes */

static int flush(MPIR_Win *win, int rank, bool only_locally)
{
    if (only_locally)
        origin_await(win, rank, true);
    else
        origin_flush(win, rank);
    MPIR_Win_sync(win);
    return origin_take_error(win);
}

int rma_flush(int rank, MPIR_Win *win, bool only_locally)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!rma_is(win, rank, 0))
        return rma_bad_rank(win, rank);
    if (!rma_is(win, rank, MPIR_WIN_PASSIVE))
        return MPIR_Error(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    return flush(win, rank, only_locally);
}

static int flush_everyone(MPIR_Win *win, bool only_locally)
{
    if (!win->locks && !(win->common & MPIR_WIN_PASSIVE))
        return MPIR_Error(MPI_ERR_RMA_SYNC, "no rank is locked");
    return flush(win, RMA_EVERYONE, only_locally);
}

int MPIR_Win_flush_all(MPIR_Win *win)
{
    return flush_everyone(win, false);
}

int MPIR_Win_flush_local_all(MPIR_Win *win)
{
    return flush_everyone(win, true);
}

/* lockbox.c - the pool of drawers, and waiting for another member of a lockbox. */
#include "adi/adi.h"
#include "adi/node.h"
#include "adi/sim/clock.h"
#include "adi/sim/simulation.h"
#include "adi/wait.h"

#include <sched.h>
#include <stdlib.h>

enum {
    SLEEPER_BITS = 64
};

/* A simulation must hear of every post, so there the last seat always seems to sleep. */
static uint64_t no_sleepers(void)
{
    return MPID_simulated ? UINT64_C(1) << (SLEEPER_BITS - 1) : 0;
}

/* ---- The pool */

static void note_cpu(MPID_Drawer *own)
{
    int cpu = sched_getcpu();
    if (atomic_load_explicit(&own->cpu, memory_order_relaxed) != cpu)
        atomic_store_explicit(&own->cpu, cpu, memory_order_relaxed);
}

MPID_Lockbox *MPID_lockbox_reserve(int shelf, int size, int seat, int *drawer)
{
    MPID_Drawer *pool = shm_receiver.inbox->drawers, *own = pool + (ptrdiff_t)shelf * MPID_SHELF;
    while (atomic_load(&own->users))
        if ((++own - pool) % MPID_SHELF == 0)
            return NULL;
    MPID_Lockbox *box = malloc(sizeof *box + size * sizeof *box->members);
    if (!box)
        return NULL;

    *box = (MPID_Lockbox){.size = size, .seat = seat, .round = 1, .own = own};
    for (int note = 0; note < MPID_NOTES; note++)
        atomic_store_explicit(&own->notes[note].round, 0, memory_order_relaxed);
    memset(own->slips, 0, sizeof own->slips);
    note_cpu(own);
    atomic_store(&own->finished, 0);
    atomic_store(&own->sleepers, no_sleepers());
    atomic_store(&own->users, size);
    *drawer = (int)(own - pool);
    return box;
}

void MPID_lockbox_seat(MPID_Lockbox *box, int seat, int peer, int drawer)
{
    Shm_inbox *inbox = MPID_peer(peer)->shm.inbox;
    box->members[seat].drawer = &inbox->drawers[drawer];
    box->members[seat].doorbell = &inbox->doorbell;
    if (box->size == 2 && seat == 0)
        box->slips = inbox->drawers[drawer].slips;
}

void MPID_lockbox_cancel(MPID_Lockbox *box)
{
    atomic_store(&box->own->users, 0);
    free(box);
}

void MPID_lockbox_close(MPID_Lockbox *box)
{
    for (int i = 0; i < box->size; i++)
        atomic_fetch_sub(&box->members[(box->seat + i) % box->size].drawer->users, 1);
    free(box);
}

/* ---- Waiting */

static void wake_sleepers(const MPID_Lockbox *box)
{
    uint64_t sleepers = atomic_exchange(&box->own->sleepers, no_sleepers());
    for (int seat = 0; seat < box->size; seat++)
        if (sleepers >> seat % SLEEPER_BITS & 1)
            doorbell_ring(box->members[seat].doorbell);
}

/* No other rank has run since a post, so it can be taken back until its time has come. */
static void announce_simulated(MPID_Lockbox *box, _Atomic uint64_t *word)
{
    clock_enter();
    if (word != &box->own->finished) {
        uint64_t post = atomic_exchange(word, 0);
        simulation_post(MPIU_MAX(box->slab_bytes, sizeof post));
        box->slab_bytes = 0;
        *word = post;
    }
    wake_sleepers(box);
    clock_leave();
}

void lockbox_wake(const MPID_Lockbox *box, _Atomic uint64_t *word)
{
    if (MPID_simulated)
        announce_simulated((MPID_Lockbox *)box, word);
    else
        wake_sleepers(box);
}

void lockbox_subscribe(const MPID_Lockbox *box, int seat)
{
    atomic_fetch_or(&box->members[seat].drawer->sleepers, UINT64_C(1) << box->seat % SLEEPER_BITS);
}

/* Members that never have to wait must still move other traffic now and then. */
void lockbox_attend(const MPID_Lockbox *box)
{
    note_cpu(box->own);
    MPID_poll();
}

/* Whether yielding would be in vain: all that share this CPU wait for members on other CPUs. */
static bool cpu_has_posted(const MPID_Lockbox *box)
{
    int cpu = atomic_load_explicit(&box->own->cpu, memory_order_relaxed);
    for (int seat = 0; seat < box->size; seat++)
        if (atomic_load_explicit(&box->members[seat].drawer->cpu, memory_order_relaxed) == cpu &&
            !lockbox_has_posted(box, seat))
            return false;
    return true;
}

/* Whether a member has finished a round or, if that is 0, has posted in this one. */
MPIU_INLINE bool has_got_there(const MPID_Lockbox *box, int seat, uint64_t finished)
{
    if (finished)
        return atomic_load_explicit(&box->members[seat].drawer->finished, memory_order_acquire) >=
               finished;
    return (box->slips && lockbox_has_slipped(box, seat)) || lockbox_has_posted(box, seat);
}

MPIU_INLINE void await(const MPID_Lockbox *box, int seat, uint64_t finished, bool all_post)
{
    enum {
        PAUSES = 32
    };
    if (MPID_waiting.ring_spins && !(MPID_bias.by_mutex && MPID_lock_is_contended()))
        for (int spins = PAUSES; spins; spins--) {
            if (has_got_there(box, seat, finished))
                return;
            MPIU_cpu_relax();
        }

    bool knows_cpu = all_post && MPID_waiting.crowded && box->size == MPID_placement.node_size;
    for (MPID_Waiter waiter = {0}; !has_got_there(box, seat, finished);) {
        waiter.keeps_cpu = knows_cpu && (waiter.keeps_cpu || cpu_has_posted(box));
        MPID_wait_turn(&waiter);
        if (unlikely(waiter.doorbell)) {
            lockbox_subscribe(box, seat);
            waiter.subject = &box->members[seat];
            waiter.subject_kind = MPID_SUBJECT_MEMBER;
        }
    }
}

uint64_t lockbox_await_post(const MPID_Lockbox *box, int seat, bool all_post)
{
    await(box, seat, 0, all_post);
    if (box->slips && lockbox_has_slipped(box, seat))
        return (uint16_t)atomic_load(&lockbox_slip(box, seat)->stamp);
    return lockbox_note(box, seat)->label;
}

bool lockbox_find_room(MPID_Lockbox *box, uint64_t round)
{
    uint64_t least = UINT64_MAX;
    for (int seat = 0; seat < box->size; seat++) {
        uint64_t finished = atomic_load(&box->members[seat].drawer->finished);
        if (finished < round)
            return lockbox_misses(box, seat);
        least = MPIU_MIN(least, finished);
    }
    box->all_finished = least;
    return true;
}

void lockbox_await_room(MPID_Lockbox *box, uint64_t round)
{
    for (int seat = 0; seat < box->size; seat++)
        await(box, seat, round, false);
    lockbox_find_room(box, round);
}

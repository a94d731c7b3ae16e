/* wait.c - what a thread does when a poll finds nothing: spin, then yield, then sleep. */
#include "adi/wait.h"

#include "adi/adi.h"
#include "adi/node.h"
#include "adi/sim/simulation.h"
#include "adi/standstill.h"
#include "adi/summons.h"
#include "adi/yielding.h"
#include "util/clock.h"
#include "util/cpus.h"
#include "util/settings.h"

#include <sched.h>

enum {
    RING_SPINS = 1024,
    TURNS_PER_CLOCK = 16,
    MOST_JUDGED_PER_CPU = 8, /* with more ranks, a round of their own turns makes a slow yield */
    CROWDED_SPIN = 5 * MPIU_MICROSECOND,
    RATIONED_PATIENCE = 50 * MPIU_MICROSECOND,
    SHORT_SLEEP = MPIU_MILLISECOND,
    LONG_SLEEP = MPIU_STANDSTILL_PERIOD_MS * MPIU_MILLISECOND
};

MPID_Waiting MPID_waiting;
static bool judges_yields;
static Yielding yielding;

void MPID_wait_configure(int processes, int cpus, bool rationed)
{
    bool crowded = processes > cpus;
    judges_yields = processes <= MOST_JUDGED_PER_CPU * cpus;
    yielding = yielding_among(processes / cpus, MPID_placement.many_nodes);
    int64_t spin = crowded ? 0 : MPIR_cvar.spin_time * MPIU_MICROSECOND;
    int64_t keep = MPIU_MIN(MPIR_cvar.spin_time * MPIU_MICROSECOND, CROWDED_SPIN);
    int64_t patience = spin + MPIR_cvar.yield_time * MPIU_MICROSECOND;
    if (rationed)
        patience = MPIU_MIN(patience, RATIONED_PATIENCE);
    MPID_waiting = (MPID_Waiting){.ring_spins = spin ? RING_SPINS : 0,
                                  .crowded = crowded,
                                  .keep_until = MPIU_MIN(keep, patience),
                                  .spin_until = MPIU_MIN(spin, patience),
                                  .yield_until = patience};
}

static void yield(void)
{
    MPID_unlock();
    sched_yield();
    MPID_lock();
}

static bool yield_if_worth_it(void)
{
    if (!judges_yields || yielding_is_trusted(&yielding)) {
        yield();
        return true;
    }
    int64_t began = MPIU_now();
    if (began < yielding.resumes_at)
        return false;
    yield();
    yielding_note(&yielding, began, MPIU_now());
    return true;
}

static void spin(void)
{
    MPID_unlock();
    MPIU_cpu_relax();
    MPID_lock();
}

/* Takes two turns, so that the caller's condition and a poll come between arming and sleeping. */
static MPIU_COLD void doze(MPID_Waiter *waiter)
{
    if (MPID_simulated && simulation_doze(waiter))
        return;
    Doorbell *doorbell = &shm_receiver.inbox->doorbell;
    if (!waiter->doorbell) {
        waiter->doorbell = doorbell_arm(doorbell);
        waiter->has_slept = false;
        standstill_begin();
        return;
    }
    standstill_continue(waiter);

    /* Nobody rings when a shared queue has room again. */
    bool may_miss_a_call = !waiter->has_slept || !list_is_empty(&MPID_backlogged);
    MPID_unlock();
    MPID_helper_stand_in(true);
    if (doorbell_sleep(doorbell, waiter->doorbell, may_miss_a_call ? SHORT_SLEEP : LONG_SLEEP))
        waiter->doorbell = 0;
    waiter->has_slept = true;
    MPID_helper_stand_in(false);
    MPID_lock();
    if (!waiter->doorbell)
        standstill_end();
}

MPIU_INLINE void take_turn(MPID_Waiter *waiter)
{
    if (MPID_poll()) {
        *waiter = (MPID_Waiter){.subject = waiter->subject};
        return;
    }

    summon_laggards();
    if (++waiter->idle_turns % TURNS_PER_CLOCK == 0) {
        int64_t now = MPIU_now();
        if (!waiter->idle_since)
            waiter->idle_since = now;
        waiter->idle_for = now - waiter->idle_since;
    }

    /* Threads that share the lock may well share a CPU too. */
    if (waiter->idle_for <
            (waiter->keeps_cpu ? MPID_waiting.keep_until : MPID_waiting.spin_until) &&
        !(MPID_bias.by_mutex && MPID_lock_is_contended()))
        spin();
    else if (waiter->doorbell || waiter->idle_for >= MPID_waiting.yield_until ||
             !yield_if_worth_it())
        doze(waiter);
}

static bool times_waits;
static thread_local int64_t time_waited;

/* A simulation keeps that account anyway. */
void MPID_time_waits(void)
{
    times_waits = !MPID_simulated;
    MPID_waiting.ring_spins = 0;
}

double MPID_seconds_waited(void)
{
    return MPID_simulated ? simulation_seconds_waited() : (double)time_waited / MPIU_SECOND;
}

static MPIU_COLD void take_timed_turn(MPID_Waiter *waiter)
{
    int64_t began = MPIU_now();
    take_turn(waiter);
    if (waiter->idle_turns || waiter->idle_since) /* the count of turns wraps */
        time_waited += MPIU_now() - began;
}

void MPID_wait_turn(MPID_Waiter *waiter)
{
    if (unlikely(times_waits))
        take_timed_turn(waiter);
    else
        take_turn(waiter);
}

/* A caller that polls in a tight loop is waiting; one that computes in between must not be slowed.
 * So yield after each early miss only if the CPU is shared and the caller did nothing since the
 * last, and otherwise too seldom to matter. */
void MPID_poll_missed(void)
{
    enum {
        EARLY_MISSES = 64,
        CROWDED_MISSES_PER_YIELD = 128,
        MISSES_PER_YIELD = 2048,
        IDLE_GAP = 2 * MPIU_MICROSECOND
    };
    static int64_t last_miss;

    if (unlikely(MPID_simulated)) {
        simulation_poll_missed();
        return;
    }
    summon_laggards();
    unsigned misses = ++MPID_waiting.missed_polls;
    bool shares_cpu = MPID_waiting.crowded || (MPID_bias.by_mutex && MPID_lock_is_contended());
    if (shares_cpu && misses <= EARLY_MISSES) {
        if (misses > 1 && MPIU_now() - last_miss < IDLE_GAP)
            yield();
        last_miss = MPIU_now();
    } else if (misses % (shares_cpu ? CROWDED_MISSES_PER_YIELD : MISSES_PER_YIELD) == 0) {
        yield();
    }
}

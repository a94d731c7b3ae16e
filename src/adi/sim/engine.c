#include "adi/sim/engine.h"

#include "adi/lock.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/cpus.h"

#include <errno.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BATON_AWAY,
    BATON_HERE,
    BATON_AWAITED /* by a sleeper */
};

enum {
    SPINS_PER_YIELD = 128,
    PATIENCE = 5 * MPIU_MILLISECOND, /* of a rank with a CPU of its own, before it sleeps */
    LONG_TURN_SECONDS = 30,
    LONGEST_STALL = MPIU_SECOND
};

World *world;
Rank *own_rank;
static bool has_own_cpu;

/* ---- The heap of events */

static Event *event_at(uint32_t place)
{
    return arena_at(refs_items(&world->heap)[place - 1]);
}

static bool is_before(const Event *one, const Event *other)
{
    return one->time != other->time ? one->time < other->time : one->order < other->order;
}

static void put(Event *event, uint32_t place)
{
    refs_items(&world->heap)[place - 1] = arena_ref(event);
    event->place = place;
}

static void settle(Event *event, uint32_t place)
{
    for (; place > 1 && is_before(event, event_at(place / 2)); place /= 2)
        put(event_at(place / 2), place);
    for (uint32_t child; (child = 2 * place) <= world->heap.count; place = child) {
        child += child < world->heap.count && is_before(event_at(child + 1), event_at(child));
        if (!is_before(event_at(child), event))
            break;
        put(event_at(child), place);
    }
    put(event, place);
}

void engine_schedule(Event *event, Event_kind kind, double time)
{
    event->kind = kind;
    event->time = MPIU_MAX(time, world->now);
    event->order = world->scheduled++ | (uint64_t)(kind == EVENT_TURN) << 63;
    if (!event->place)
        refs_append(&world->heap, event);
    settle(event, event->place ? event->place : world->heap.count);
}

void engine_unschedule(Event *event)
{
    if (!event->place)
        return;
    Event *last = event_at(world->heap.count--);
    if (last != event)
        settle(last, event->place);
    event->place = 0;
}

void engine_call(Rank *rank, double time)
{
    bool has_stopped = rank->state == RANK_PAUSED || rank->state == RANK_WAITING;
    if (has_stopped && (!rank->turn.place || MPIU_MAX(time, world->now) < rank->turn.time))
        engine_schedule(&rank->turn, EVENT_TURN, time);
}

/* ---- Turns */

static void give_baton(Rank *rank)
{
    uint64_t ranks = (uint64_t)MPIU_job.size, turns = world->turns / ranks + 1;
    atomic_store_explicit(&world->turns, turns * ranks + (uint64_t)(rank - world->ranks),
                          memory_order_relaxed);
    if (atomic_exchange(&rank->baton, BATON_HERE) == BATON_AWAITED)
        syscall(SYS_futex, &rank->baton, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool has_baton(void)
{
    return atomic_load_explicit(&own_rank->baton, memory_order_acquire) == BATON_HERE;
}

/* A timer makes sleeping dearer, so only the first two ranks watch for a turn that does not end. */
static void sleep_for_baton(void)
{
    uint64_t turns = world->turns;
    struct timespec limit = {LONG_TURN_SECONDS, 0};
    if (syscall(SYS_futex, &own_rank->baton, FUTEX_WAIT, BATON_AWAITED,
                MPIU_job.rank < 2 ? &limit : NULL, NULL, 0) &&
        errno == ETIMEDOUT && turns == world->turns && !atomic_exchange(&world->has_warned, true))
        fprintf(
            stderr,
            "Meridian MPI: rank %d has not waited in MPI for %d s, and in a simulation no other "
            "rank runs until it does. If it waits for one in some other way, it waits for ever.\n",
            (int)(turns % (uint64_t)MPIU_job.size), LONG_TURN_SECONDS);
}

static void await_baton(void)
{
    for (int64_t until = has_own_cpu ? MPIU_now() + PATIENCE : 0;
         until && !has_baton() && MPIU_now() < until;) {
        for (int spins = SPINS_PER_YIELD; spins && !has_baton(); spins--)
            MPIU_cpu_relax();
        if (!has_baton())
            sched_yield();
    }
    uint32_t away = BATON_AWAY;
    if (atomic_compare_exchange_strong(&own_rank->baton, &away, BATON_AWAITED))
        while (!has_baton())
            sleep_for_baton();
    atomic_store_explicit(&own_rank->baton, BATON_AWAY, memory_order_relaxed);
}

/* Nothing is scheduled. What a rank waits for may yet have come about with no call, through shared
 * memory or another thread, so all look again. If that goes on, the job is stuck. */
static void stall(void)
{
    for (Rank *rank = world->ranks; rank < world->ranks + MPIU_job.size; rank++)
        engine_call(rank, rank->clock);
    if (!world->stalled_since)
        world->stalled_since = MPIU_now();
    int64_t stalled_for = MPIU_now() - world->stalled_since;
    world->is_stuck = stalled_for > LONGEST_STALL;
    if (stalled_for > MPIU_MILLISECOND)
        nanosleep(&(struct timespec){0, MPIU_MILLISECOND}, NULL);
}

static Rank *run_to_next_turn(void)
{
    for (;;) {
        if (world->changed.count && (!world->heap.count || event_at(1)->time > world->now))
            links_share();
        if (!world->heap.count)
            stall();
        Event *event = event_at(1);
        engine_unschedule(event);
        world->now = event->time;
        if (event->kind == EVENT_TURN)
            return (Rank *)event;
        message_event(event);
    }
}

bool engine_stop(Rank_state state, double until)
{
    own_rank->state = state;
    if (state == RANK_GONE && world->ranks_gone == MPIU_job.size)
        return false;
    if (until < INFINITY)
        engine_call(own_rank, until);

    MPID_unlock();
    Rank *next = run_to_next_turn();
    next->state = RANK_RUNNING;
    if (next != own_rank) {
        give_baton(next);
        if (state != RANK_GONE)
            await_baton();
    }
    MPID_lock();
    return next != own_rank && !has_own_cpu;
}

/* Waking a process on an idle CPU takes many times as long as switching to it on this one. Under
 * the batch policy it does not push its waker aside, who is about to sleep anyway. */
static void share_one_cpu(void)
{
    if (world->cpu < 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(world->cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

void engine_begin(bool crowded)
{
    has_own_cpu = !crowded;
    if (MPIU_job.rank == 0) {
        world->cpu = sched_getcpu();
        for (Rank *rank = world->ranks + 1; rank < world->ranks + MPIU_job.size; rank++) {
            rank->state = RANK_PAUSED;
            engine_call(rank, 0);
        }
    } else {
        await_baton();
    }
    if (crowded)
        share_one_cpu();
}

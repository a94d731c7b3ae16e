#include "adi/sim/engine.h"

#include "adi/adi.h"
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
    BATON_AWAITED, /* by a sleeper */
    BATON_DOWN     /* for its rank to pick up again, or another to take */
};

enum {
    SPINS_PER_YIELD = 128,
    PATIENCE = 5 * MPIU_MILLISECOND, /* of a rank with a CPU of its own, before it sleeps */
    LONG_YIELD = 500 * MPIU_MICROSECOND,
    CONTEST = 50 * MPIU_MILLISECOND,
    CONTESTED_PATIENCE = 20 * MPIU_MICROSECOND,
    SHORT_ABSENCE = 4 * MPIU_MICROSECOND, /* is over before another rank could use it */
    /* An absent rank is taken to have its CPU. This bounds the error if it has not. */
    TRUSTED_ABSENCE = 100 * MPIU_MICROSECOND,
    WORTH_OVERLAPPING = 10 * MPIU_MICROSECOND, /* of computation, in a rank's mean turn */
    NAP = MPIU_MILLISECOND,                    /* between a sleeper's looks for an absent rank */
    MOST_NAPS = 10000,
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
    rank->was_called |= rank->is_absent;
    if ((has_stopped || rank->is_absent) &&
        (!rank->turn.place || MPIU_MAX(time, world->now) < rank->turn.time))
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

static void take_over_if_absent(int64_t now);

/* False if the time has run out. */
static bool doze(const struct timespec *limit)
{
    return !syscall(SYS_futex, &own_rank->baton, FUTEX_WAIT, BATON_AWAITED, limit, NULL, 0) ||
           errno != ETIMEDOUT;
}

/* A timer makes sleeping dearer, so only the first two ranks watch for a turn that does not end. */
static void sleep_for_baton(void)
{
    uint64_t turns = world->turns;
    for (int naps = 0; world->computing_ranks && naps < MOST_NAPS; naps++) {
        take_over_if_absent(MPIU_now());
        if (doze(&(struct timespec){0, NAP}) || turns != world->turns)
            return;
    }
    if (!doze(MPIU_job.rank < 2 ? &(struct timespec){LONG_TURN_SECONDS, 0} : NULL) &&
        turns == world->turns && !atomic_exchange(&world->has_warned, true))
        fprintf(
            stderr,
            "Meridian MPI: rank %d has not waited in MPI for %d s, and in a simulation no other "
            "rank runs until it does. If it waits for one in some other way, it waits for ever.\n",
            (int)(turns % (uint64_t)MPIU_job.size), LONG_TURN_SECONDS);
}

/* Where another program wants the CPU, a yield gives it a whole time slice, whereas a sleeper gets
 * the CPU back once it is woken. So after a long yield a rank does without for a while. */
static void spin_for_baton(void)
{
    static int64_t contested_until;
    int64_t now = MPIU_now();
    bool is_contested = now < contested_until;
    for (int64_t until = now + (is_contested ? CONTESTED_PATIENCE : PATIENCE); now < until;) {
        take_over_if_absent(now);
        for (int spins = SPINS_PER_YIELD; spins && !has_baton(); spins--)
            MPIU_cpu_relax();
        if (has_baton())
            return;
        int64_t before = MPIU_now();
        if (!is_contested)
            sched_yield();
        now = MPIU_now();
        if (now - before > LONG_YIELD) {
            contested_until = now + CONTEST;
            until = now + CONTESTED_PATIENCE;
            is_contested = true;
        }
    }
}

static void await_baton(void)
{
    if (has_own_cpu)
        spin_for_baton();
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

/* Moves an absent rank's turn to where its clock has got. False once that cannot go further. */
static bool follow(Rank *rank)
{
    int64_t left_at = rank->left_at, passed = MPIU_now() - left_at;
    if (!left_at || rank->was_called)
        return false;
    double seconds = (double)MPIU_MIN(passed, TRUSTED_ABSENCE) / MPIU_SECOND;
    if (seconds < MPID_simulated->cpu_threshold)
        seconds = 0;
    double time = rank->left_clock + seconds * MPID_simulated->compute_scale;
    if (passed >= TRUSTED_ABSENCE && time <= rank->turn.time)
        return false;
    engine_schedule(&rank->turn, EVENT_TURN, time);
    return true;
}

static Rank *run_to_next_turn(void)
{
    for (;;) {
        if (world->changed.count && (!world->heap.count || event_at(1)->time > world->now))
            links_share();
        if (!world->heap.count)
            stall();
        Event *event = event_at(1);
        Rank *rank = event->kind == EVENT_TURN ? (Rank *)event : NULL;
        if (rank && rank->is_absent && follow(rank))
            continue;
        engine_unschedule(event);
        if (!rank || !rank->is_absent)
            world->now = event->time;
        if (rank) {
            rank->state = RANK_RUNNING;
            rank->is_absent = false;
            return rank;
        }
        message_event(event);
    }
}

/* The waiting ranks look in turn, so as not to keep the cache line from its owner. */
static void take_over_if_absent(int64_t now)
{
    static int64_t next_look;
    if (now < next_look || !world->computing_ranks)
        return;
    next_look = now + (int64_t)MPIU_job.size * SHORT_ABSENCE / 2;
    Rank *rank = &world->ranks[world->turns % (uint64_t)MPIU_job.size];
    if (rank->baton != BATON_DOWN || now - rank->left_at < SHORT_ABSENCE ||
        !atomic_compare_exchange_strong(&rank->baton, &(uint32_t){BATON_DOWN}, BATON_AWAY))
        return;
    rank->is_absent = true;
    engine_schedule(&rank->turn, EVENT_TURN, rank->left_clock);
    give_baton(run_to_next_turn());
}

static bool computes_much, has_put_down;

bool engine_overlaps(void)
{
    return computes_much;
}

/* Overlapping costs tenths of a microsecond a turn, which would show in short ones. It takes
 * several long turns to move the mean, so setting a program up does not. */
static void note_computation(void)
{
    const double weight = 1.0 / 64, longest = 16.0 * WORTH_OVERLAPPING / MPIU_SECOND;
    static double before, mean;
    double computed = own_rank->spent[SPENT_COMPUTING] / MPID_simulated->compute_scale;
    mean += weight * (MPIU_MIN(computed - before, longest) - mean);
    before = computed;
    if (computes_much != (mean * MPIU_SECOND > WORTH_OVERLAPPING)) {
        computes_much = !computes_much;
        world->computing_ranks += computes_much ? 1 : -1;
    }
}

void engine_put_down(int64_t since)
{
    if (!computes_much || has_put_down || own_rank->state != RANK_RUNNING || own_rank->was_called)
        return;
    has_put_down = true;
    own_rank->left_clock = own_rank->clock;
    atomic_store_explicit(&own_rank->left_at, since, memory_order_relaxed);
    atomic_store_explicit(&own_rank->baton, BATON_DOWN, memory_order_release);
}

bool engine_pick_up(void)
{
    has_put_down = has_put_down && !atomic_compare_exchange_strong(
                                       &own_rank->baton, &(uint32_t){BATON_DOWN}, BATON_AWAY);
    return !has_put_down;
}

void engine_return(void)
{
    own_rank->left_at = 0;
    await_baton();
    has_put_down = false;
}

bool engine_stop(Rank_state state, double until)
{
    own_rank->state = state;
    if (state == RANK_GONE && world->ranks_gone == MPIU_job.size)
        return false;
    if (has_own_cpu && MPIU_job.size > 1 && MPID_simulated->compute_scale != 0)
        note_computation();
    if (until < INFINITY || own_rank->was_called)
        engine_call(own_rank, own_rank->was_called ? world->now : until);
    own_rank->was_called = false;

    MPID_unlock();
    Rank *next = run_to_next_turn();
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

/* clock.c - how a rank's time passes: computing, reading the clock, polling and waiting. */
#include "adi/sim/clock.h"

#include "adi/shm/shm.h"
#include "adi/sim/simulation.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/error.h"

#include <math.h>

enum {
    UNINTERRUPTED = 20 * MPIU_MICROSECOND, /* a stretch so short is taken to have had the CPU */
    SURELY_SHORT = 64,                     /* stops with no longer stretch between them */
    STOPS_PER_READING = 16,                /* of the CPU time, from then on */
    FREE_REPEATS = 1000                    /* of polls or readings while the clock stands still */
};

/* A listener may enter the simulator again. */
static atomic_bool is_entered;
static thread_local int own_depth;

/* ---- The stopwatch. Asking for CPU time is a system call, so short stretches go by the wall. */

static int64_t reading_cost; /* nanoseconds */
static thread_local struct {
    int64_t last;   /* reading of the wall clock; 0 on a thread that has not been here */
    int64_t lost;   /* wall time less CPU time, as of then */
    unsigned stops; /* in which it gave its CPU away, since its last long stretch */
    bool has_stopped, is_excused;
} watch;

static int64_t time_lost(void)
{
    struct timespec cpu;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return MPIU_now() - ((int64_t)cpu.tv_sec * MPIU_SECOND + cpu.tv_nsec);
}

/* The CPU time since the last lap. */
static int64_t lap(void)
{
    int64_t now = MPIU_now(), before = watch.last, passed = now - before;
    if (passed > UNINTERRUPTED || watch.has_stopped) {
        int64_t lost = time_lost();
        passed -= MPIU_MAX(lost - watch.lost, 0);
        watch.lost = lost;
        watch.has_stopped = false;
        now = MPIU_now();
    }
    watch.last = now;
    return before ? MPIU_MAX(passed - reading_cost, 0) : 0;
}

/* While stretches are short, a stop is mostly taken to have used no CPU, which saves asking. Only a
 * long stretch that also loses the CPU then counts the time of a few switches too. */
static void restart(void)
{
    watch.stops += watch.has_stopped;
    if (!watch.has_stopped || watch.stops < SURELY_SHORT || watch.stops % STOPS_PER_READING == 0) {
        lap();
        return;
    }
    int64_t now = MPIU_now();
    watch.lost += now - watch.last;
    watch.last = now;
    watch.has_stopped = false;
}

void clock_begin(void)
{
    const int tries = 10, laps = 100;
    int64_t least = INT64_MAX;
    for (int try = 0; try < tries; try++) {
        int64_t sum = 0;
        for (int i = 0; i < laps; i++)
            sum += lap();
        least = MPIU_MIN(least, sum / laps);
    }
    reading_cost = least;
}

void clock_spend(Spent kind, double seconds)
{
    own_rank->clock += seconds;
    own_rank->spent[kind] += seconds;
}

static void wait_for_world(void)
{
    if (world->now > own_rank->clock) {
        own_rank->spent[SPENT_WAITING] += world->now - own_rank->clock;
        own_rank->clock = world->now;
    }
}

/* Enough for the rank's own clock, which needs no turn. */
static void enter(void)
{
    if (own_depth++)
        return;
    bool is_inside = atomic_exchange(&is_entered, true);
    if (is_inside || world->is_stuck)
        MPIR_fatal("rank %d cannot be simulated: %s", MPIU_job.rank,
                   is_inside ? "one of its threads communicates while another waits in MPI"
                             : "another thread ended its wait long after all ranks had stopped");
    if (MPID_simulated->compute_scale == 0)
        return;
    int64_t stretch = lap();
    if (stretch > UNINTERRUPTED)
        watch.stops = 0;
    double seconds = (double)stretch / MPIU_SECOND;
    if (seconds >= MPID_simulated->cpu_threshold && !watch.is_excused)
        clock_spend(SPENT_COMPUTING, seconds * MPID_simulated->compute_scale);
}

void clock_enter(void)
{
    enter();
    if (engine_pick_up())
        return;
    engine_return();
    wait_for_world();
}

void clock_leave(void)
{
    if (--own_depth)
        return;
    is_entered = false;
    if (MPID_simulated->compute_scale != 0)
        restart();
}

/* ---- Visits */

static void need_turn(void)
{
    if (engine_pick_up())
        return;
    clock_enter();
    clock_leave();
}

static struct {
    void (*ask)(void);
    int depth;
    bool has_stopped; /* until then a visit may be a callback's, within a call that is not one */
} visits;

void MPID_simulation_offer_visits(void (*ask)(void))
{
    visits.ask = ask;
}

void MPID_simulated_visit(bool begins)
{
    if (!MPID_simulated)
        return;
    visits.depth += begins ? 1 : -1;
    if (begins)
        need_turn();
    else if (!visits.depth && visits.has_stopped && watch.last && !world->is_stuck)
        engine_put_down(watch.last);
}

static void consider_visits(void)
{
    visits.has_stopped |= visits.depth > 0;
    void (*ask)(void) = visits.ask;
    if (ask && engine_overlaps()) {
        visits.ask = NULL;
        ask();
    }
}

/* ---- Stopping */

static bool stop(Rank_state state, double until)
{
    bool has_given_way = engine_stop(state, until);
    watch.has_stopped |= has_given_way;
    wait_for_world();
    consider_visits();
    return messages_take_news();
}

static bool catch_up(void)
{
    bool has_news = false;
    world->stalled_since = 0;
    for (double until = own_rank->clock;;) {
        has_news |= stop(RANK_PAUSED, until);
        if (world->now >= until)
            return has_news;
    }
}

bool MPID_simulated_catch_up(void)
{
    clock_enter();
    bool has_news = catch_up();
    clock_leave();
    return has_news;
}

void MPID_simulated_pause(double seconds)
{
    clock_enter();
    clock_spend(SPENT_WAITING, seconds);
    catch_up();
    clock_leave();
    MPID_poll();
}

/* A doorbell holds its rank, so that ringing it can call that rank. */
bool simulation_doze(MPID_Waiter *waiter)
{
    if (!is_entered && world->is_stuck)
        return false;
    Doorbell *doorbell = &shm_receiver.inbox->doorbell;
    if (!waiter->doorbell || *doorbell != waiter->doorbell) {
        *doorbell = waiter->doorbell = 2 * (uint32_t)MPIU_job.rank + 1;
        return true;
    }

    clock_enter();
    if (!waiter->has_slept)
        world->stalled_since = 0;
    waiter->has_slept = true;
    if (stop(RANK_WAITING, INFINITY))
        waiter->has_slept = false;
    if (world->is_stuck)
        waiter->doorbell = 0;
    if (world->is_stuck && world->heap.count)
        engine_stop(RANK_GONE, INFINITY); /* the others must learn of it too */
    clock_leave();
    return true;
}

bool simulation_ring(uint32_t armed)
{
    if (world->is_stuck)
        return false;
    need_turn();
    Rank *rank = &world->ranks[armed / 2];
    if (rank != own_rank && own_rank->state == RANK_RUNNING)
        engine_call(rank, MPIU_MAX(own_rank->clock, rank->clock));
    return true;
}

void simulation_post(size_t bytes)
{
    const Model_machine *machine = MPID_simulated;
    Model_message cost = model_message(machine, MODEL_NODE, 0, (double)bytes, MODEL_SEND);
    /* Where computation counts, the copies in and out are timed as they run. */
    clock_spend(SPENT_OVERHEAD,
                machine->compute_scale != 0 ? cost.latency : model_message_time(cost));
    catch_up();
}

/* ---- Loops. One whose calls cost nothing would never end, so after a while it counts as a wait.
 */

/* How much time may pass before the loop goes round again: 0 until it has stood still for long. */
static double idle_step(void)
{
    static double stood_at, idled;
    static int repeats;
    const double shortest = 1e-6, longest = 1e-3;
    if (own_rank->clock != stood_at) {
        repeats = 0;
        idled = 0;
    }
    double step = repeats < FREE_REPEATS ? 0 : MPIU_MIN(MPIU_MAX(idled / 16, shortest), longest);
    repeats += repeats < FREE_REPEATS;
    idled += step;
    stood_at = own_rank->clock + step;
    return step;
}

double MPID_simulated_time(bool is_charged)
{
    if (!own_rank)
        return 0;
    /* Another thread may be waiting, or the simulation over. */
    if (is_entered || own_rank->state != RANK_RUNNING || world->is_stuck)
        return own_rank->clock;
    enter();
    if (is_charged) {
        clock_spend(SPENT_OVERHEAD, MPID_simulated->wtime);
        clock_spend(SPENT_WAITING, idle_step());
    }
    clock_leave();
    return own_rank->clock;
}

void MPID_simulated_excuse(bool is_excused)
{
    MPID_simulated_time(false);
    watch.is_excused = is_excused;
}

double simulation_seconds_waited(void)
{
    return own_rank->spent[SPENT_WAITING];
}

static struct {
    double misses[MPID_POLL_KINDS]; /* in a row */
    double *counter, if_missed;     /* of the call under way */
} polls;

void MPID_simulated_poll(MPID_Poll_kind kind)
{
    const Model_machine *machine = MPID_simulated;
    double cost = kind == MPID_POLL_PROBE ? machine->iprobe : machine->test;
    polls.counter = &polls.misses[kind];
    polls.if_missed = *polls.counter + 1;
    *polls.counter = 0;
    clock_enter();
    clock_spend(SPENT_OVERHEAD, machine->polls_grow ? polls.if_missed * cost : cost);
    catch_up();
    clock_leave();
}

void simulation_poll_missed(void)
{
    /* Only tests and probes announce themselves, and only their cost grows. */
    bool was_announced = polls.counter;
    if (was_announced)
        *polls.counter = polls.if_missed;
    polls.counter = NULL;

    clock_enter();
    if (!was_announced) {
        clock_spend(SPENT_OVERHEAD, MPID_simulated->test);
        catch_up();
    }
    if (world->heap.count || world->changed.count) {
        double step = idle_step();
        if (step > 0)
            stop(RANK_WAITING, own_rank->clock + step);
    }
    clock_leave();
}

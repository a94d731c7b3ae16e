#include "adi/helper.h"

#include "adi/adi.h"
#include "adi/node.h"
#include "adi/standstill.h"
#include "adi/summons.h"
#include "adi/wait.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/settings.h"
#include "util/thread.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Naps double while nothing happens. */
enum {
    SHORTEST_NAP = 25 * MPIU_MICROSECOND,
    HURRIED_NAP = MPIU_MILLISECOND,
    LONGEST_NAP = 20 * MPIU_MILLISECOND,
    LONGEST_CROWDED_NAP = 100 * MPIU_MILLISECOND,
    ATTENTIVE_SHARE = 20
};

MPID_Helper MPID_helper = {.start_at = SIZE_MAX};

static pthread_t thread;
static int64_t longest_nap;
static int alarm_bell = -1; /* an eventfd, while the thread exists */
static atomic_bool stopping, exiting, hurried, naps_long;
static atomic_int sleepers, exposures;

typedef struct {
    int64_t nanoseconds;
    int fabric;   /* a descriptor that ends the nap, or -1 */
    bool is_deaf; /* to a summons */
} Nap;

typedef enum {
    BY_ITSELF,
    BY_FABRIC,
    BY_SUMMONS
} Waking;

/* For callers without the lock. */
static bool has_fabric(void)
{
    return __atomic_load_n(&MPID_placement.many_nodes, __ATOMIC_ACQUIRE);
}

/* One call from another node is seldom the last, and its maker cannot summon this thread. */
static bool expects_calls(void)
{
    static int64_t until;
    if (atomic_exchange_explicit(&MPID_helper.was_called, false, memory_order_relaxed))
        until = MPIU_now() + MPIU_SECOND;
    return MPIU_now() < until;
}

static int64_t longer(int64_t nap, int64_t limit)
{
    return MPIU_MIN(MPIU_MAX(2 * nap, SHORTEST_NAP), limit);
}

static Waking take_nap(Nap nap)
{
    naps_long = nap.nanoseconds > HURRIED_NAP;
    if (hurried)
        nap.nanoseconds = MPIU_MIN(nap.nanoseconds, HURRIED_NAP);

    struct pollfd watched[] = {
        {alarm_bell, POLLIN, 0},
        {nap.fabric, POLLIN, 0},
        {nap.is_deaf || !nap.nanoseconds ? -1 : summons_listen(), POLLIN, 0}};
    struct timespec limit = {0, nap.nanoseconds};
    eventfd_t rings;
    ppoll(watched, MPIU_LENGTH(watched), &limit, NULL);
    if (watched[0].revents)
        eventfd_read(alarm_bell, &rings);
    if (watched[2].revents)
        summons_take();
    return watched[2].revents ? BY_SUMMONS : watched[1].revents ? BY_FABRIC : BY_ITSELF;
}

static Nap make_progress(Nap nap)
{
    if (MPID_move_packets()) {
        nap.nanoseconds = 0;
    } else if (MPID_placement.many_nodes) {
        standstill_stand_in();
        ofi_check_links();
        Ofi_rest rest = ofi_prepare_to_sleep();
        nap.fabric = rest.descriptor;
        if (rest.must_poll && (sleepers || rest.descriptor >= 0))
            nap.nanoseconds = MPIU_MIN(nap.nanoseconds, HURRIED_NAP);
    }
    return nap;
}

/* Gives the next nap, which has no length if something has moved. */
static Nap look_in(Nap last, bool seems_to_compute)
{
    bool was_called = expects_calls(), is_hurried = atomic_exchange(&hurried, false);
    bool is_attentive = !sleepers && (was_called || exposures);
    /* Between two calls of a task pool the process has polled, but mostly it computes. A crowded
     * one also leaves the lock free while it yields. */
    seems_to_compute |= is_attentive && !MPID_waiting.crowded;
    bool is_needed = sleepers ? has_fabric() : seems_to_compute && !exiting;

    Nap nap = {longer(last.nanoseconds, longest_nap), .fabric = -1};
    if (is_needed && MPID_lock_borrow()) {
        nap = make_progress(nap);
        MPID_lock_give_back();
    } else if (is_needed || is_hurried || nap.nanoseconds < HURRIED_NAP) {
        nap.nanoseconds = HURRIED_NAP;
    }
    if (is_attentive && (was_called || nap.fabric < 0))
        nap.nanoseconds = MPIU_MIN(nap.nanoseconds, longest_nap / ATTENTIVE_SHARE);
    return nap;
}

/* The process computes on the same CPU. From Linux 6.12 on, a thread that wakes with a shorter time
 * slice does not wait for the end of the other's. */
static void shorten_time_slice(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        uint32_t nice, priority;
        uint64_t slice, deadline, period;
    } attributes = {.size = sizeof attributes};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0) {
        attributes.slice = 100 * MPIU_MICROSECOND;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

/* Each waking takes the CPU from the process, so after a vain one the helper is deaf for a time. */
static void *help(void *unused)
{
    unsigned polls_seen = 0;
    int64_t deafness = 0;
    Waking waking;
    shorten_time_slice();
    for (Nap nap = {LONGEST_NAP, .fabric = -1}; waking = take_nap(nap), !stopping;) {
        unsigned polls = atomic_load_explicit(&MPID_helper.polls, memory_order_relaxed);
        bool has_polled = polls != polls_seen;
        polls_seen = polls;

        nap = look_in(nap, !has_polled || waking == BY_SUMMONS);
        if (!nap.nanoseconds) {
            deafness = 0;
        } else if (!sleepers && (waking == BY_SUMMONS || (waking == BY_FABRIC && has_polled))) {
            deafness = longer(deafness, longest_nap / ATTENTIVE_SHARE);
            nap = (Nap){deafness, -1, .is_deaf = true};
        }
    }
    return unused;
}

void MPID_helper_allow(void)
{
    if (MPID_helper_is_running())
        return;
    MPID_helper.start_at =
        MPIR_cvar.interrupts || MPID_placement.many_nodes ? MPID_flow.eager_limit : SIZE_MAX;
    if (MPID_simulated)
        MPID_helper.start_at = 0; /* it never starts, but every receive takes the slow way */
    if (MPID_placement.many_nodes)
        MPID_helper_start();
}

void MPID_helper_start(void)
{
    if (MPID_helper.start_at == SIZE_MAX || MPID_simulated)
        return;
    MPID_helper.start_at = SIZE_MAX;
    MPID_lock_expect_thread();

    longest_nap = MPID_waiting.crowded ? LONGEST_CROWDED_NAP : LONGEST_NAP;
    stopping = false;
    summons_open();
    summons_listen(); /* the thread may not get the CPU before it is summoned */
    alarm_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int failure = alarm_bell < 0 ? errno : MPIU_thread_start(&thread, "mpi-progress", help, NULL);
    if (failure)
        MPIR_fatal("cannot start the progress thread: %s (on one node, DCMF_INTERRUPTS=0 does "
                   "without it)",
                   strerror(failure));
}

void MPID_helper_watch_fabric(void)
{
    if (!MPID_helper_is_running())
        MPID_helper.start_at = 0;
    MPID_helper_start();
    __atomic_store_n(&MPID_placement.many_nodes, true, __ATOMIC_RELEASE);
}

bool MPID_helper_is_running(void)
{
    return alarm_bell >= 0;
}

void MPID_helper_stop(void)
{
    MPID_helper.start_at = SIZE_MAX;
    if (MPID_helper_is_running()) {
        stopping = true;
        eventfd_write(alarm_bell, 1);
        MPID_unlock();
        pthread_join(thread, NULL);
        MPID_lock();
        close(alarm_bell);
        alarm_bell = -1;
    }
    summons_close();
}

/* libfabric is about to be unloaded, so from now on help only a thread that waits. */
void MPID_exiting(void)
{
    exiting = true;
}

void MPID_helper_hurry(void)
{
    if (!hurried) {
        hurried = true;
        if (atomic_exchange(&naps_long, false))
            eventfd_write(alarm_bell, 1);
    }
}

void MPID_helper_expose(int change)
{
    if (atomic_fetch_add(&exposures, change) == 0 && MPID_helper_is_running())
        eventfd_write(alarm_bell, 1);
}

void MPID_helper_stand_in(bool begins)
{
    sleepers += begins ? 1 : -1;
    if (begins && has_fabric())
        eventfd_write(alarm_bell, 1);
}

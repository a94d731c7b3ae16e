#include "adi/helper.h"

#include "adi/adi.h"
#include "adi/node.h"
#include "adi/standstill.h"
#include "adi/wait.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/settings.h"
#include "util/thread.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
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
static atomic_int sleepers;

typedef struct {
    int64_t nanoseconds;
    int fabric; /* a descriptor that ends the nap, or -1 */
} Nap;

/* For callers without the lock. */
static bool has_fabric(void)
{
    return __atomic_load_n(&MPID_placement.many_nodes, __ATOMIC_ACQUIRE);
}

/* One call from a peer is seldom the last, and its maker waits for this process. */
static int64_t longer(int64_t nap)
{
    static int64_t attentive_until;
    if (atomic_exchange_explicit(&MPID_helper.was_called, false, memory_order_relaxed))
        attentive_until = MPIU_now() + MPIU_SECOND;
    bool is_attentive = !sleepers && MPIU_now() < attentive_until;
    return MPIU_MIN(MPIU_MAX(2 * nap, SHORTEST_NAP),
                    is_attentive ? longest_nap / ATTENTIVE_SHARE : longest_nap);
}

static void take_nap(Nap nap)
{
    naps_long = nap.nanoseconds > HURRIED_NAP;
    if (hurried)
        nap.nanoseconds = MPIU_MIN(nap.nanoseconds, HURRIED_NAP);

    struct pollfd watched[] = {{alarm_bell, POLLIN, 0}, {nap.fabric, POLLIN, 0}};
    struct timespec limit = {0, nap.nanoseconds};
    eventfd_t rings;
    if (ppoll(watched, MPIU_LENGTH(watched), &limit, NULL) > 0 && watched[0].revents)
        eventfd_read(alarm_bell, &rings);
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

static void *help(void *unused)
{
    unsigned polls_seen = 0;
    for (Nap nap = {LONGEST_NAP, -1}; take_nap(nap), !stopping;) {
        unsigned polls = atomic_load_explicit(&MPID_helper.polls, memory_order_relaxed);
        bool is_needed = sleepers ? has_fabric() : polls == polls_seen && !exiting;
        bool is_hurried = atomic_exchange(&hurried, false);
        polls_seen = polls;

        nap = (Nap){longer(nap.nanoseconds), -1};
        if (is_needed && MPID_lock_borrow()) {
            nap = make_progress(nap);
            MPID_lock_give_back();
        } else if (is_needed || is_hurried || nap.nanoseconds < HURRIED_NAP) {
            nap.nanoseconds = HURRIED_NAP;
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
    if (!MPID_helper_is_running())
        return;
    stopping = true;
    eventfd_write(alarm_bell, 1);
    MPID_unlock();
    pthread_join(thread, NULL);
    MPID_lock();
    close(alarm_bell);
    alarm_bell = -1;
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

void MPID_helper_stand_in(bool begins)
{
    sleepers += begins ? 1 : -1;
    if (begins && has_fabric())
        eventfd_write(alarm_bell, 1);
}

#include "adi/lock.h"

#include "util/error.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread that takes the lock this often in a row is alone again. That is long enough to repay
 * the next revocation. */
enum {
    LONELY_STREAK = 1 << 16
};

MPID_Bias MPID_bias;

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static void *first_thread, *last_thread;
static int streak = LONELY_STREAK;
static bool can_revoke;

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

void MPID_lock_expect_thread(void)
{
    if (can_revoke)
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

static void revoke_bias(void)
{
    atomic_store(&MPID_bias.owner, NULL);
    MPID_lock_expect_thread();
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        MPIR_fatal("a second thread cannot enter: membarrier: %s", strerror(errno));
    while (atomic_load_explicit(&MPID_bias.inside, memory_order_acquire))
        sched_yield();
}

void MPID_lock_mutex(void)
{
    void *self = __builtin_thread_pointer();
    pthread_mutex_lock(&mutex);
    if (unlikely(!first_thread)) {
        long commands = membarrier(MEMBARRIER_CMD_QUERY);
        can_revoke = commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
        first_thread = last_thread = self;
    }
    if (atomic_load_explicit(&MPID_bias.owner, memory_order_relaxed))
        revoke_bias();

    streak = self == last_thread ? MPIU_MIN(streak + 1, LONELY_STREAK) : 0;
    last_thread = self;
    MPID_bias.by_mutex = true;
}

void MPID_unlock_mutex(void)
{
    MPID_bias.by_mutex = false;
    /* Only the first thread may get the bias: it could be about to write `inside` at any time. */
    if (can_revoke && streak == LONELY_STREAK && last_thread == first_thread)
        atomic_store_explicit(&MPID_bias.owner, first_thread, memory_order_release);
    pthread_mutex_unlock(&mutex);
}

void MPID_lock_end_bias(void)
{
    MPID_unlock();
    MPID_lock_mutex();
    can_revoke = false;
}

bool MPID_lock_borrow(void)
{
    if (atomic_load_explicit(&MPID_bias.inside, memory_order_relaxed))
        return false;
    pthread_mutex_lock(&mutex);
    if (atomic_load_explicit(&MPID_bias.owner, memory_order_relaxed))
        revoke_bias();
    return true;
}

void MPID_lock_give_back(void)
{
    pthread_mutex_unlock(&mutex);
}

bool MPID_lock_is_contended(void)
{
    return streak < LONELY_STREAK;
}

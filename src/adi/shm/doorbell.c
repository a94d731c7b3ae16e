#include "adi/shm/doorbell.h"

#include "adi/sim/simulation.h"
#include "util/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void doorbell_wake(Doorbell *doorbell)
{
    uint32_t seen = atomic_load(doorbell);
    if (!(seen & 1) || !atomic_compare_exchange_strong(doorbell, &seen, seen + 1))
        return;
    if (!MPID_simulated || !simulation_ring(seen))
        syscall(SYS_futex, doorbell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool doorbell_sleep(Doorbell *doorbell, uint32_t armed, int64_t nanoseconds)
{
    struct timespec limit = {nanoseconds / MPIU_SECOND, nanoseconds % MPIU_SECOND};
    syscall(SYS_futex, doorbell, FUTEX_WAIT, armed, &limit, NULL, 0);
    return atomic_load(doorbell) != armed;
}

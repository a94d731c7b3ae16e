/* yielding.h - whether yielding the CPU is worth it.
 *
 * Among ranks that all wait, a yield is the fastest way to take turns. One that lands on a busy
 * process lasts that process's whole time slice, whereas a sleeper gets the CPU as soon as it is
 * woken. So while slow yields lose more than quick ones save, yielding pauses for ever longer.
 *
 * Ranks that sleep make the others' yields slow too, so pauses end at times that all ranks share.
 */
#pragma once

#include "util/clock.h"
#include "util/compiler.h"

enum {
    SLOW_YIELD = 500 * MPIU_MICROSECOND,
    YIELD_SAVES = 10 * MPIU_MICROSECOND,        /* a quick one, against a sleep and a wake-up */
    FABRIC_YIELD_SAVES = 50 * MPIU_MICROSECOND, /* there the helper thread must stand in */
    FABRIC_TURN = 200 * MPIU_MICROSECOND,       /* of a rank that wakes and sends to a few others */
    TRUSTED_SAVING = 10 * MPIU_MILLISECOND,
    TRUSTED_YIELDS_PER_TIMING = 16,
    LONGEST_YIELD_PAUSE = 256 * MPIU_MILLISECOND
};

typedef struct {
    int64_t slow, quick_saves;
    int64_t saved; /* since the last slow yield */
    int64_t pause, resumes_at;
    unsigned trusted;
} Yielding;

static inline Yielding yielding_among(int ranks_per_cpu, bool use_fabric)
{
    if (!use_fabric)
        return (Yielding){.slow = SLOW_YIELD, .quick_saves = YIELD_SAVES};
    return (Yielding){.slow = SLOW_YIELD + (int64_t)ranks_per_cpu * FABRIC_TURN,
                      .quick_saves = FABRIC_YIELD_SAVES};
}

/* After a long run of quick yields, most need not be timed. */
static inline bool yielding_is_trusted(Yielding *yielding)
{
    return yielding->saved >= TRUSTED_SAVING && ++yielding->trusted % TRUSTED_YIELDS_PER_TIMING;
}

static inline void yielding_note(Yielding *yielding, int64_t began, int64_t ended)
{
    int64_t took = ended - began;
    if (took < yielding->slow) {
        yielding->saved += yielding->quick_saves;
        return;
    }
    int64_t longer = MPIU_MIN(2 * yielding->pause + took, LONGEST_YIELD_PAUSE);
    int64_t pause = yielding->saved < took ? longer : 0;
    int64_t beat = INT64_C(1) << (63 - __builtin_clzll(pause | 1));
    *yielding = (Yielding){yielding->slow, yielding->quick_saves, .pause = pause,
                           .resumes_at = (ended + pause) / beat * beat};
}

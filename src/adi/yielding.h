/* yielding.h - whether yielding the CPU is worth it.
 *
 * Among ranks that all wait, a yield is the fastest way to take turns. One that lands on a busy
 * process lasts that process's whole time slice, whereas a sleeper gets the CPU as soon as it is
 * woken. So while slow yields lose more than quick ones save, yielding pauses for ever longer.
 */
#pragma once

#include "util/clock.h"
#include "util/compiler.h"

enum {
    SLOW_YIELD = 500 * MPIU_MICROSECOND,
    YIELD_SAVES = 10 * MPIU_MICROSECOND, /* a quick one, against a sleep and a wake-up */
    TRUSTED_SAVING = 10 * MPIU_MILLISECOND,
    TRUSTED_YIELDS_PER_TIMING = 16,
    LONGEST_YIELD_PAUSE = 256 * MPIU_MILLISECOND
};

typedef struct {
    int64_t saved; /* since the last slow yield */
    int64_t pause, resumes_at;
    unsigned trusted;
} Yielding;

/* After a long run of quick yields, most need not be timed. */
static inline bool yielding_is_trusted(Yielding *yielding)
{
    return yielding->saved >= TRUSTED_SAVING && ++yielding->trusted % TRUSTED_YIELDS_PER_TIMING;
}

static inline void yielding_note(Yielding *yielding, int64_t began, int64_t ended)
{
    int64_t took = ended - began;
    if (took < SLOW_YIELD) {
        yielding->saved += YIELD_SAVES;
        return;
    }
    int64_t longer = MPIU_MIN(2 * yielding->pause + took, LONGEST_YIELD_PAUSE);
    int64_t pause = yielding->saved < took ? longer : 0;
    *yielding = (Yielding){.pause = pause, .resumes_at = ended + pause};
}

/* simulated.h - the part of adi.h for a job that runs on a simulated machine (adi/sim/). */
#pragma once

#include "adi/request.h"
#include "model/machine.h"

/* NULL in a real run. In a simulation one rank runs at a time, and gives way only in waits and in
 * the calls below, so it must not block on another rank in any other way. */
MPIU_EXTERN const Model_machine *MPID_simulated;

/* A reading of the program's own `is_charged`. Needs no lock. */
double MPID_simulated_time(bool is_charged);

/* What the calling thread computes between `true` and `false` is a tool's work, and takes no time.
 */
void MPID_simulated_excuse(bool is_excused);

/* MPID_send_start that says what it costs, and which network it would take between nodes. */
void MPID_simulated_send(MPID_Request *request, int peer, MPID_Envelope envelope,
                         const MPIU_Buffer *buffer, Model_call call, Model_way way);

/* In place of a wait whose length is measured by the host's clock. */
void MPID_simulated_pause(double seconds);

/* An error in a simulation. */
int MPID_may_meet_other_jobs(void);

/* Each has its own count of misses. */
typedef enum {
    MPID_POLL_PROBE,
    MPID_POLL_TEST,
    MPID_POLL_TEST_MANY,
    MPID_POLL_KINDS
} MPID_Poll_kind;

void MPID_simulated_poll(MPID_Poll_kind kind);
bool MPID_simulated_catch_up(void);

/* Before a test or probe looks at anything. */
MPIU_INLINE void MPID_poll_begins(MPID_Poll_kind kind)
{
    if (unlikely(MPID_simulated))
        MPID_simulated_poll(kind);
}

/* MPID_poll alone does not let a simulation's other ranks run. True if this brought anything. */
MPIU_INLINE bool MPID_catch_up(void)
{
    return unlikely(MPID_simulated) && MPID_simulated_catch_up();
}

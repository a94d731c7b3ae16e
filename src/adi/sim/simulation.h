/* simulation.h - the device on a simulated machine, for the hooks in the rest of the device.
 *
 * Every rank is a real process with a virtual clock, and one is in MPI at a time (engine.h).
 * Messages pass through the simulator's memory and the usual matching (messages.c); lockboxes are
 * the real ones. No fast path knows of this: peers have no credit, every receive is one that calls
 * for the helper, waits have no patience, and lockboxes always seem to have a sleeper.
 */
#pragma once

#include "adi/adi.h"

/* ---- Joining: in turn, around the launcher's two barriers. All do nothing in a real run. */

/* Reads the machine file, sets MPID_simulated, and puts the machine's nodes into the plan. */
int simulation_plan(MPIU_Torus_plan *plan);
int simulation_offer(void);
int simulation_attach(void);

/* Returns when it is this rank's turn. */
void simulation_begin(void);

/* The last rank to end prints the prediction. */
void simulation_end(void);

/* An error if this rank's simulation has ended. */
int simulation_resume(void);

/* ---- Computing side by side */

/* Ranks can run at once between their MPI calls, if those are announced as visits. `ask` is called
 * once that is worth its cost, in a wait and under the lock. */
void MPID_simulation_offer_visits(void (*ask)(void));

/* At the beginning and the end of each call, under the lock. */
void MPID_simulated_visit(bool begins);

/* ---- Messages */

void simulation_call(int peer, MPID_Call call, const MPIU_Buffer *data);
void simulation_note_post(MPID_Request *receive);

/* Starts a receive on the message that came with a ticket. */
void simulation_accept(MPID_Request *receive, uint32_t ticket);

/* The same for a message that will never be received. */
void simulation_refuse(uint32_t ticket);

/* The same for one that a probe has claimed, so that its sender cannot cancel it any more. */
void simulation_claim(uint32_t ticket);

void simulation_cancel(MPID_Request *send);

/* ---- Waiting */

/* In place of a sleep. False once no rank can go on, so that the job falls asleep for real. */
bool simulation_doze(MPID_Waiter *waiter);

/* In place of waking the sleeper who armed a doorbell with this value. False likewise. */
bool simulation_ring(uint32_t armed);

void simulation_poll_missed(void);
double simulation_seconds_waited(void);

/* Lets the time pass that a lockbox's post takes to reach its readers. After clock_enter. */
void simulation_post(size_t bytes);

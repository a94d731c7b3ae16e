/* standstill.h - a process whose threads have waited for long tells mpiexec, which finds deadlocks.
 *
 * Nothing is counted while messages flow. A sleeper arms the doorbell, and whatever moves a packet
 * to or within the process rings it, so an unchanged doorbell shows that nothing has happened.
 */
#pragma once

#include "adi/adi.h"
#include "pmi/standstill.h"

/* What only the layers above know. */
typedef struct {
    /* Fills in the calling thread's call, file and address. Runs without the lock. */
    void (*find_call)(MPIU_Standstill *record);
    /* Says what it waits for, and adds doubts. MPIU_DOUBT_THREADS lapses if all threads wait. */
    void (*describe)(const MPID_Waiter *waiter, MPIU_Standstill *record);
} MPID_Narrator;

void MPID_standstill_narrate(const MPID_Narrator *narrator);

/* Brackets MPID_leave. */
void MPID_standstill_leaving(bool begins);

/* ---- What is unfinished in this process */

typedef enum {
    MPID_OPEN_RECEIVE,
    MPID_OPEN_SEND,
    MPID_OPEN_MESSAGE /* has arrived, and has no receive */
} MPID_Open_kind;

typedef struct {
    MPID_Open_kind kind;
    MPID_Envelope envelope;
    int peer; /* MPID_ANY_PEER for a receive */
    size_t bytes;
    const MPID_Request *request; /* NULL for a message */
} MPID_Open;

void MPID_visit_open(void (*visit)(const MPID_Open *open));

/* ---- For the rest of the device */

/* The calling thread has armed the doorbell; is about to sleep again after an empty poll; has been
 * woken by the doorbell. The second may release the lock. */
void standstill_begin(void);
void standstill_continue(const MPID_Waiter *waiter);
void standstill_end(void);

/* The helper has found nothing to move. */
void standstill_stand_in(void);

/* wait.h - how patient this process is, for the rest of the device. */
#pragma once

#include "util/compiler.h"

typedef struct {
    int ring_spins; /* how long a blocking receive watches its ring alone */
    unsigned missed_polls;
    bool crowded;
    int64_t keep_until;              /* spin_until for a waiter that keeps its CPU */
    int64_t spin_until, yield_until; /* nanoseconds into a wait */
} MPID_Waiting;

MPIU_EXTERN MPID_Waiting MPID_waiting;

/* Rationed processes share a quota of CPU time, which yielding uses up too. */
void MPID_wait_configure(int processes, int cpus, bool rationed);

/* From now on each thread adds up the turns of its waits in which nothing moved. */
void MPID_time_waits(void);
double MPID_seconds_waited(void);

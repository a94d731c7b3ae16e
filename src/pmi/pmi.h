/* pmi.h - how a process finds its job, and exchanges addresses before it can send messages.
 *
 * Invariants:
 *  - A process that a launcher started as one of several never runs as a singleton.
 *  - Each rank has keys of its own, and puts each once. Every rank may get it at any time after the
 *    next barrier, also when its owner has finalized.
 *  - Any thread may call, but one at a time.
 */
#pragma once

#include <stddef.h>

typedef struct {
    int rank, size;
    int appnum, universe_size; /* -1 if unknown */
} MPIU_Job;

extern MPIU_Job MPIU_job;

/* Joins the launcher's job, or makes a job of one. Does nothing if the process has joined. */
int MPIU_pmi_init(void);

/* The number of the rank's host. Hosts count from 0, in the order of their first ranks. */
int MPIU_pmi_node_of(int rank);

/* Keys have at most 40 printable characters, and no space, '=' or '#'. Values are any bytes, and
 * are read with the length that they were put with. A get of a key that was never put may hang. */
int MPIU_pmi_put(const char *key, const void *value, size_t bytes);
int MPIU_pmi_barrier(void);
int MPIU_pmi_get(int rank, const char *key, void *value, size_t bytes);

/* Afterwards the process may exit without harm to the job, or join again. Gets go on working, so a
 * launcher that lets no process return is told only when this one exits. */
void MPIU_pmi_finalize(void);

/* Ends the whole job, also before MPIU_pmi_init. A code other than 0 never gives status 0. */
[[noreturn]] void MPIU_pmi_abort(int exit_code);

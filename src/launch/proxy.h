/* proxy.h - the part of mpiexec that runs on a host: it starts the ranks, serves them PMI, reads
 * their output and sees them die. It decides nothing about the job.
 *
 * The controller gives Orders and hears back through the Uplink. Both are one-way and carry plain
 * data, with ranks numbered as in the job, so that links can come between the two: see remote.h.
 */
#pragma once

#include "launch/job.h"

typedef enum {
    PHASE_STARTED, /* has not called MPI_Init, and may never */
    PHASE_JOINED,
    PHASE_FINALIZED
} Phase;

typedef struct {
    /* A descriptor to be rank 0's stdin. The proxy closes it, unless it is our own stdin. */
    int (*open_input)(void);
    /* No bytes: the end. */
    void (*output)(int rank, Channel channel, const char *data, size_t size);
    /* A line of mpiexec's own for the user. */
    void (*note)(const char *text);

    void (*put)(const char *key, const char *value); /* for other hosts; may be NULL */
    void (*entered_barrier)(void);                   /* once per rank */

    /* An MPIU_Standstill: see stillness.h. */
    void (*standstill)(int rank, const char *data, size_t size);

    /* The job cannot go on. `what` continues a sentence that starts with the rank. */
    void (*failed)(int rank, int exit_status, const char *what);
    /* The same, but no rank is to blame. Only links report it. */
    void (*host_failed)(int exit_status, const char *text);
    /* A job that a rank spawned has ended with that status. This one may go on. */
    void (*offspring_failed)(int exit_status);
    /* Comes after all that the rank wrote or asked. Unless it failed, also after the jobs that it
     * spawned have ended. */
    void (*ended)(int rank, int wait_status, Phase phase);
    /* No process is left, and all output has ended. */
    void (*finished)(void);
} Uplink;

typedef struct {
    /* `host` is this one's number. The job and the uplink must stay. */
    void (*start)(const Job *job, int host, const Uplink *uplink);
    void (*release_barrier)(void);
    /* While paused, a rank that writes will soon block. */
    void (*pause_output)(int rank, Channel channel, bool paused);
    /* Asks for a last `standstill` of each rank. */
    void (*describe)(void);
    /* SIGKILL goes on until nothing is left. */
    void (*signal)(int signal);
    /* To be called on SIGCHLD. */
    void (*reap)(void);
} Orders;

extern const Orders proxy_orders;

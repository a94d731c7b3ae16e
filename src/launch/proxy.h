/* proxy.h - the part of mpiexec that runs on a host: it starts the ranks, serves them PMI, reads
 * their output and sees them die. It decides nothing about the job.
 *
 * The controller gives orders with the functions here and hears back through the Uplink. Both are
 * one-way and carry plain data, with ranks numbered as in the job, so that a network link can
 * come between the two. Only `open_input` is tied to the host.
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

    void (*put)(const char *key, const char *value);
    void (*get)(int rank, const char *key); /* for proxy_answer */
    void (*entered_barrier)(void);          /* once per rank, for proxy_release_barrier */

    /* The job cannot go on. `what` continues a sentence that starts with the rank. */
    void (*failed)(int rank, int exit_status, const char *what);
    /* Comes after all that the rank wrote or asked. */
    void (*ended)(int rank, int wait_status, Phase phase);
    /* No process is left, and all output has ended. */
    void (*finished)(void);
} Uplink;

typedef struct {
    const Job *job;
    const char *name;      /* of the job's key-value store */
    int first_rank, ranks; /* on this host */
    bool merge_output;     /* a rank's stderr is its stdout */
} Assignment;

/* Both arguments must outlive the job. */
void proxy_start(const Assignment *assignment, const Uplink *uplink);

/* NULL if there is no such key. */
void proxy_answer(int rank, const char *value);
void proxy_release_barrier(void);

/* While paused, a rank that writes will soon block. */
void proxy_pause_output(int rank, Channel channel, bool paused);

/* SIGKILL goes on until nothing is left. */
void proxy_signal(int signal);

/* To be called on SIGCHLD. */
void proxy_reap(void);

/* spawn.h - starts a rank: its program, directory, environment, CPUs and descriptors. */
#pragma once

#include "launch/job.h"

typedef struct {
    int rank, local_rank, appnum;
    int input_fd; /* or -1 for none */
} Spawn_request;

/* mpiexec's ends, which do not block. */
typedef struct {
    int pmi, output[CHANNELS]; /* -1 for a channel that is merged into the first */
} Spawn_result;

/* A child that cannot become the program sends this PMI command, with `exitcode` and `message`. */
#define SPAWN_FAILED_COMMAND "spawn_failed"

/* Ends mpiexec if one of the host's programs or directories is missing, or descriptors are short.
 */
void spawn_prepare(const Job *job, int host, int local_size);

/* In a new process: gives back the limits and signals that mpiexec was started with. */
void spawn_restore_inheritance(void);

/* False, with errno, if there is no new process. */
bool spawn_rank(const Spawn_request *request, Spawn_result *result);

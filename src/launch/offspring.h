/* offspring.h - the jobs that this host's ranks have spawned. Each is run by another mpiexec, which
 * is a child of the proxy: see pmi/request.h. */
#pragma once

#include "launch/job.h"

#include <sys/types.h>

/* False, with errno, if there is no new process. */
bool offspring_start(const Job *job, int rank, int ranks, int socket);

/* For any child that has been reaped. Gives the rank that spawned it, or -1. */
int offspring_forget(pid_t child);

bool offspring_is_running(int rank);
void offspring_signal(int signal);

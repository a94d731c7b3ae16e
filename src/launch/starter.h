/* starter.h - runs the command that starts a proxy: ssh or its stand-in, srun, or the proxy itself.
 *
 * The command line holds only host names, numbers and mpiexec's own path, which must be the same
 * on every host. The job follows on the command's stdin.
 */
#pragma once

#include "launch/job.h"

#include <sys/types.h>

/* `mpiexec --proxy FIRST COUNT` serves those hosts. Without numbers it serves its Slurm node. */
#define PROXY_OPTION "--proxy"

/* It leads a process group, so the terminal's signals miss it, and gets SIGTERM if we die. */
typedef struct {
    pid_t pid;
    int input, output, errors; /* our ends; the last two do not block */
} Starter;

/* For `count` hosts from `first` on. Under Slurm each gets a proxy; else the first does. */
Starter starter_run(const Job *job, Launcher_kind kind, int first, int count);

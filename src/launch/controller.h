/* controller.h - the part of mpiexec that owns the job: its barriers, output and outcome.
 *
 * Invariants:
 *  - The first failure sets the exit status, and at most one message says why the job ended.
 *  - That message comes after all the ranks' output.
 *  - mpiexec exits when no process is left and the output is written. Only a signal cuts that
 *    wait short.
 */
#pragma once

#include "launch/job.h"

/* Runs the job and returns the exit status, or dies of the signal that ended the job. */
int controller_run(Job *job);

/* binding.h - chooses the CPUs of each rank on this host, inside the set that mpiexec inherited.
 *
 * By default ranks are bound only if there are at least two and they leave no core idle. Then
 * the kernel has no better place to move one to, and nor would another job have. With cores to
 * spare the kernel places the ranks, since it alone sees the other jobs and the ranks' threads.
 */
#pragma once

#include "launch/job.h"

/* Ranks are numbered within the host. Ends mpiexec if an explicit request cannot be met. */
void binding_plan(const Placement *placement, int ranks);

/* Binds the calling process. False, with errno, if the user asked for it and it failed. */
bool binding_apply(int rank);

/* "bound to CPUs 0-3" or "not bound". The caller frees it. */
char *binding_describe(int rank);

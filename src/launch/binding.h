/* binding.h - chooses the CPUs of each rank on this host, inside the set that mpiexec inherited.
 *
 * By default ranks are bound only if there are at least two and they fill the cores evenly. Then
 * there is no better place to move one to, whatever else runs. Otherwise the kernel places them:
 * it alone sees other jobs and the ranks' threads, and it can share out a remainder over time.
 */
#pragma once

#include "launch/job.h"

/* The objects of a level that ranks could use on this host. */
int binding_count(Level level);

/* Ranks are numbered within the host. Ends mpiexec if an explicit request cannot be met. */
void binding_plan(const Placement *placement, int ranks);

/* Binds the calling process. False, with errno, if the user asked for it and it failed. */
bool binding_apply(int rank);

/* "bound to CPUs 0-3" or "not bound". The caller frees it. */
char *binding_describe(int rank);

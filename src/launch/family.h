/* family.h - the job's processes on this host: the ranks and whatever they start.
 *
 * Invariants:
 *  - Each rank leads a process group, so a signal reaches the program under a wrapper script,
 *    and the terminal's signals reach only mpiexec. All stay in mpiexec's session, because the
 *    kernel may schedule sessions apart, and sched_yield would then not hand over the CPU.
 *  - mpiexec adopts orphans, so it finds those that left their group too.
 *  - If mpiexec is killed, a keeper process kills the groups.
 *  - Children that mpiexec inherited through exec, such as a shell's `>(tee log)`, are spared.
 */
#pragma once

#include <sys/types.h>

/* Ranks are numbered within the host. Call before opening pipes, or the keeper holds them open. */
void family_start(int ranks);

enum {
    FAMILY_NO_RANK = -1
};

/* fork, for a rank or another child that must not outlive mpiexec. */
pid_t family_fork(int rank);

/* Collects a dead child, with its rank or FAMILY_NO_RANK and its wait status. 0 when done. */
pid_t family_reap(int *rank, int *status);

/* SIGKILL also goes to orphans outside the groups. Their death makes new orphans, so repeat it. */
void family_signal(int signal);

bool family_is_alive(void);

/* Dismisses the keeper. */
void family_end(void);

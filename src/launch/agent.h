/* agent.h - `mpiexec --proxy`: the far end of a link, which is its stdin and stdout.
 *
 * Given one host, it runs the proxy there and turns the Uplink's calls into frames. Given more, it
 * is a relay: it starts a tree of its own, with a second process for the host that it is on. So no
 * process has both ranks and starters for children, and what ssh leaves running is never the job's.
 *
 * Invariant: when its link ends, for whatever reason, it ends all below it and exits.
 */
#pragma once

/* Takes the words after the option, and returns the exit status. */
int agent_run(char **arguments);

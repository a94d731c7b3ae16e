/* tree.h - the links from mpiexec, or from a relay, to the proxies below it.
 *
 * A link is the stdin and stdout of the command that started the proxy. It leads to a range of
 * hosts: the first is at its end, and relays for the others.
 *
 * Invariants:
 *  - Links are always read, so news of a failure never waits for a slow reader of the output.
 *    Grants bound the output on its way.
 *  - A link can speak only for its own hosts.
 *  - Until the tree is closed, a link that ends, falls silent or talks nonsense is reported once,
 *    as a FRAME_HOST_FAILED for all its hosts.
 */
#pragma once

#include "launch/frame.h"

enum {
    BEATS_PER_TIMEOUT = 6
};

/* A proxy says something at least this often. */
static inline int tree_beat_ms(const Job *job)
{
    return job->launcher.timeout * 1000 / BEATS_PER_TIMEOUT;
}

/* Starts `count` hosts from `first` on. Host `here`, if among them, needs no remote command. */
void tree_start(const Job *job, int first, int count, int here, void (*deliver)(const Frame *));

/* Leaves at the end of the event loop's turn, or at once if it is a signal. */
void tree_send(const Frame *frame);

/* To be called on SIGCHLD. */
void tree_reap(void);

/* At the end of its link a proxy kills what is left, and exits. */
void tree_close(void);

/* No starter is running. */
bool tree_is_gone(void);

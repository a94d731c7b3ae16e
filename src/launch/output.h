/* output.h - merges the ranks' output into mpiexec's stdout and stderr, in whole lines.
 *
 * An unfinished line may be a prompt, so it is shown after a moment. Its rank then has the floor:
 * the others wait for the rest of the line, but not for long.
 *
 * Invariants:
 *  - Each rank's bytes keep their order. Without labels, none is added or changed.
 *  - Memory is bounded: ranks whose output cannot go out are paused.
 */
#pragma once

#include "launch/job.h"

/* Returns whether a rank's stdout and stderr may as well be one pipe, which keeps their order. */
bool output_start(const Job *job, void (*pause)(int rank, Channel channel, bool paused));

/* No bytes: the end. */
void output_add(int rank, Channel channel, const char *data, size_t size);

/* A line of mpiexec's own, on stderr. */
void output_note(const char *text);

bool output_is_written(void);

/* The errno of a write that failed, else 0. */
int output_error(void);

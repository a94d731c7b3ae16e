/* input.h - mpiexec's stdin, for rank 0.
 *
 * A file or pipe is handed over as it is, so what the rank does not read stays unread. The
 * controlling terminal is copied through a pipe, since only the foreground group may read it.
 */
#pragma once

/* The descriptor for rank 0 to read. */
int input_open(void);

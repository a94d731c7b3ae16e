/* signals.h - turns mpiexec's signals into events, and undoes that for a child. */
#pragma once

/* From now on `handler` gets, from the event loop, SIGCHLD and the signals meant for the job.
 * A broken pipe or a terminal that is not ours shows only as a failed call. */
void signals_start(void (*handler)(int signal));

/* Between fork and exec. */
void signals_prepare_child(void);

/* Lets the signal have its default effect on mpiexec now. */
void signals_suffer(int signal);

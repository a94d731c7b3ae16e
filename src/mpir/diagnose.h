/* diagnose.h - says what a blocked thread waits for, in the program's own terms. */
#pragma once

#include "mpir/comm.h"

/* The call that this thread is in, or NULL, for a watcher to set. The compiler moves the watched
 * path out of the call's function, and then the stack does not show its name. */
void MPIR_diagnose_name_call(const char *name);

/* From now on, long waits are described to mpiexec. */
void MPIR_diagnose_init(void);

/* The program has MPI_THREAD_MULTIPLE; has opened a session. */
void MPIR_diagnose_expect_threads(void);
void MPIR_diagnose_expect_sessions(void);

/* Lets mpiexec name the program's line when this thread now aborts the job. Needs no lock. */
void MPIR_diagnose_abort(void);

/* At a communicator's end: warns of a collective's message that nobody took. */
void MPIR_diagnose_leftovers(const MPIR_Comm *comm);

/* runtime.h - starting and ending the library. The world model and each session use one runtime. */
#pragma once

#include "mpir/comm.h"

/* Between the first acquire and the last release. It may start again afterwards. */
bool MPIR_runtime_active(void);
bool MPIR_runtime_has_started(void); /* ever */
int MPIR_runtime_acquire(void);
void MPIR_runtime_release(void);

int MPIR_Init(int *argc, char ***argv);
int MPIR_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPIR_Finalize(void);
int MPIR_Initialized(int *flag);
int MPIR_Finalized(int *flag);
int MPIR_Query_thread(int *provided);
int MPIR_Is_thread_main(int *flag);

/* Ends the whole job and those connected to it, whatever the communicator, which may be NULL. */
[[noreturn]] int MPIR_Abort(MPIR_Comm *comm, int errorcode);

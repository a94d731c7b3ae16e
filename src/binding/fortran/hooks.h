/* hooks.h - what libmpifort needs of libmpi besides the standard's calls. */
#pragma once

#include "mpir/dialect.h"

struct MPIR_Observer;

#pragma GCC visibility push(default)

/* As MPIR_dialect_lend. */
void MPIR_F_lend_dialect(const MPIR_Dialect *dialect, intptr_t subject);

/* As MPIR_Request_observe. */
void MPIR_F_observe(MPI_Request request, struct MPIR_Observer *observer);

/* Raises an error on a communicator, window or file, and gives the code to return. */
int MPIR_F_fail(const char *call, int error_class, const char *problem, MPIR_Owner_kind kind,
                MPI_Fint owner);

#pragma GCC visibility pop

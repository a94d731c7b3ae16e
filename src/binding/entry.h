/* entry.h - what an exported function needs besides checks: its two names, and ways to fail. */
#pragma once

#include "adi/lock.h"
#include "mpir/errhandler.h"
#include "mpir/file.h"
#include "mpir/info.h"
#include "mpir/request.h"
#include "mpir/session.h"
#include "mpir/watch.h"

#include <mpix.h>

#define MPIB_EXPORT __attribute__((visibility("default")))

/* The MPI_ name is weak, so that a tool can define it and call the PMPI_ one. */
#define MPIB_WEAK_TWIN(name) \
    extern MPIB_EXPORT typeof(P##name) name __attribute__((weak, alias("P" #name)))

/* Stores an MPI_Count in a narrower output, or MPI_UNDEFINED if it does not fit. */
#define MPIB_NARROW(output, value) \
    do { \
        if (ckd_add(output, value, 0)) \
            *(output) = MPI_UNDEFINED; \
    } while (0)

/* C, in the MPICH ABI. */
MPIU_EXTERN const MPIR_Dialect MPIB_dialect;

/* Each of these names the call in the error, runs an error handler, releases the lock, and gives
 * the code to return. Where the handle is not valid, the handler is that of MPI_COMM_SELF. */
MPIU_COLD int MPIB_fail_comm(const char *call, int code, MPI_Comm handle);
MPIU_COLD int MPIB_fail_session(const char *call, int code, MPI_Session handle);
MPIU_COLD int MPIB_fail_win(const char *call, int code, MPI_Win handle);
/* Where the handle is not valid, the handler is that of MPI_FILE_NULL. */
MPIU_COLD int MPIB_fail_file(const char *call, int code, MPI_File handle);
/* The handler of the group's session. */
MPIU_COLD int MPIB_fail_group(const char *call, int code, MPI_Group handle);
/* For calls that are given the handler of the object that they make. */
MPIU_COLD int MPIB_fail_errhandler(const char *call, int code, MPI_Errhandler handle);
/* The handler of the failed request's communicator. */
MPIU_COLD int MPIB_fail_request(const char *call, int code);
/* For MPI_T, which has no handler and gives only its own classes. */
MPIU_COLD int MPIB_fail_return(const char *call, int code);

/* Takes the lock, and gives the error of a call that is not built. */
MPIU_COLD int MPIB_enter_unbuilt(void);

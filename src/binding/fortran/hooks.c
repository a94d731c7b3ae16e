/* hooks.c - the one part of the Fortran binding that is in libmpi. */
#include "binding/fortran/hooks.h"

#include "binding/entry.h"

void MPIR_F_lend_dialect(const MPIR_Dialect *dialect, intptr_t subject)
{
    MPIR_dialect_lend(dialect, subject);
}

void MPIR_F_observe(MPI_Request request, MPIR_Observer *observer)
{
    MPID_lock();
    MPIR_Request_observe(request, observer);
    MPID_unlock();
}

int MPIR_F_fail(const char *call, int error_class, const char *problem, MPIR_Owner_kind kind,
                MPI_Fint owner)
{
    MPID_lock();
    int code = MPIR_Error(error_class, "%s", problem);
    if (kind == MPIR_OWNER_FILE)
        return MPIB_fail_file(call, code, MPIR_File_f2c(owner));
    return (kind == MPIR_OWNER_WIN ? MPIB_fail_win : MPIB_fail_comm)(call, code, owner);
}

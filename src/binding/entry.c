#include "binding/entry.h"

#include "binding/check.h"
#include "mpir/win.h"

/* Errors that have no object belong to MPI_COMM_SELF. Before MPI 4.0 they belonged to
 * MPI_COMM_WORLD, so that one still serves programs that never give the former a handler. */
static const MPIR_Comm *comm_of_stray_errors(void)
{
    const MPIR_Comm *self = MPIR_Comm_find(MPI_COMM_SELF);
    return self && self->errhandler ? self : MPIR_Comm_find(MPI_COMM_WORLD);
}

/* With no communicator at all, errors go to the initial handler, which is fatal. */
static int raise_on_comm(const MPIR_Comm *comm, const char *call, int code)
{
    if (!comm)
        comm = comm_of_stray_errors();
    return comm ? MPIR_Errhandler_invoke(comm->errhandler, comm->answers_to, call, code)
                : MPIR_Errhandler_invoke(NULL, MPI_COMM_NULL, call, code);
}

static int leave(int code)
{
    MPID_unlock();
    return code;
}

int MPIB_fail_comm(const char *call, int code, MPI_Comm handle)
{
    return leave(raise_on_comm(MPIR_Comm_find(handle), call, code));
}

int MPIB_fail_session(const char *call, int code, MPI_Session handle)
{
    const MPIR_Session *session = MPIR_Session_find(handle);
    return leave(session ? MPIR_Errhandler_invoke(session->errhandler, handle, call, code)
                         : raise_on_comm(NULL, call, code));
}

int MPIB_fail_win(const char *call, int code, MPI_Win handle)
{
    const MPIR_Win *win = MPIR_Win_find(handle);
    return leave(raise_on_comm(win ? win->comm : NULL, call, code));
}

int MPIB_fail_file(const char *call, int code, MPI_File handle)
{
    return leave(MPIR_File_raise(MPIR_File_find(handle), call, code));
}

int MPIB_fail_group(const char *call, int code, MPI_Group handle)
{
    const MPIR_Group *group = MPIR_Group_find(handle);
    bool has_session = group && group->session;
    return MPIB_fail_session(call, code,
                             has_session ? group->session->object.handle : MPI_SESSION_NULL);
}

int MPIB_fail_errhandler(const char *call, int code, MPI_Errhandler handle)
{
    MPIR_Errhandler *errhandler = MPIR_Errhandler_find(handle);
    if (!errhandler)
        return leave(raise_on_comm(NULL, call, code));
    int nobody = errhandler->kind == MPIR_OWNER_SESSION ? MPI_SESSION_NULL : MPI_COMM_NULL;
    return leave(MPIR_Errhandler_invoke(errhandler, nobody, call, code));
}

int MPIB_fail_request(const char *call, int code)
{
    MPIR_Comm *comm = MPIR_Request_take_failed_comm();
    code = raise_on_comm(comm, call, MPIR_runtime_active() ? code : MPIB_inactive());
    if (comm)
        MPIR_Comm_release(comm);
    return leave(code);
}

int MPIB_fail_return(const char *call [[maybe_unused]], int code)
{
    int error_class = code & MPIR_ERROR_CLASS_MASK;
    return leave(error_class == code             ? code
                 : error_class == MPI_ERR_NO_MEM ? MPI_T_ERR_MEMORY
                                                 : MPI_T_ERR_INVALID);
}

int MPIB_enter_unbuilt(void)
{
    MPID_lock();
    return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION, "Meridian MPI does not provide this call");
}

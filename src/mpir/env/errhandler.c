/* errhandler.c - error handlers: making them, attaching them, and running them. */
#include "mpir/errhandler.h"

#include "adi/lock.h"
#include "mpir/file.h"
#include "mpir/runtime.h"
#include "mpir/session.h"
#include "mpir/win.h"
#include "pmi/pmi.h"
#include "util/error.h"

#include <stdio.h>

MPIU_Pool MPIR_errhandler_pool = MPIU_POOL(MPIR_Errhandler, MPI_ERRHANDLER_NULL, 0);
MPIR_Errhandler MPIR_errors_are_fatal = {.object = MPIU_PREDEFINED(MPI_ERRORS_ARE_FATAL)};
MPIR_Errhandler MPIR_errors_return = {.object = MPIU_PREDEFINED(MPI_ERRORS_RETURN)};
MPIR_Errhandler MPIR_errors_abort = {.object = MPIU_PREDEFINED(MPI_ERRORS_ABORT)};

MPIR_Errhandler *MPIR_Errhandler_find(MPI_Errhandler handle)
{
    switch (handle) {
    case MPI_ERRORS_ARE_FATAL:
        return &MPIR_errors_are_fatal;
    case MPI_ERRORS_RETURN:
        return &MPIR_errors_return;
    case MPI_ERRORS_ABORT:
        return &MPIR_errors_abort;
    default:
        return MPIU_pool_find(&MPIR_errhandler_pool, handle);
    }
}

[[noreturn]] static void end_job(const char *call, int code)
{
    char rank[32] = "";
    if (MPIR_runtime_active())
        snprintf(rank, sizeof rank, "rank %d: ", MPIU_job.rank);

    char cause[MPI_MAX_ERROR_STRING];
    int error_class = MPIR_error_describe(code, cause);
    fflush(stdout);
    fprintf(stderr, "Meridian MPI: %s%s: %s\n", rank, call, cause);
    MPIR_Abort(NULL, error_class);
}

static bool is_fatal(const MPIR_Errhandler *errhandler)
{
    return !errhandler || errhandler == &MPIR_errors_are_fatal || errhandler == &MPIR_errors_abort;
}

static int run(const MPIR_Errhandler *errhandler, int owner, const char *call, int code)
{
    if (is_fatal(errhandler))
        end_job(call, code);
    if (errhandler == &MPIR_errors_return)
        return code;

    MPIR_Errhandler copy = *errhandler; /* the callback may free it */
    MPID_unlock();
    code = copy.dialect->handle_error(copy.function, copy.kind, owner, code);
    MPID_lock();
    return code;
}

int MPIR_Errhandler_invoke(MPIR_Errhandler *errhandler, int owner, const char *call, int code)
{
    if (!is_fatal(errhandler)) /* those name the call themselves */
        code = MPIR_error_in_call(call, code);
    return run(errhandler, owner, call, code);
}

int MPIR_Errhandler_check_kind(const MPIR_Errhandler *errhandler, MPIR_Owner_kind kind)
{
    if (!errhandler || errhandler->object.predefined || errhandler->kind == kind)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_ARG, "errhandler is 0x%x, which was made for a %s, not a %s",
                      (unsigned)errhandler->object.handle, MPIR_owner_noun(errhandler->kind),
                      MPIR_owner_noun(kind));
}

static int create(MPIR_Owner_kind kind, MPIR_Callback *function, const MPIR_Dialect *dialect,
                  MPIR_Errhandler **out)
{
    MPIR_Errhandler *errhandler = MPIU_pool_take(&MPIR_errhandler_pool);
    if (!errhandler)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another error handler");
    errhandler->kind = kind;
    errhandler->function = function;
    errhandler->dialect = MPIR_dialect_take((intptr_t)function, dialect);
    *out = errhandler;
    return MPI_SUCCESS;
}

static int attach(MPIR_Errhandler **field, MPIR_Owner_kind kind, MPIR_Errhandler *errhandler)
{
    MPIR_TRY(MPIR_Errhandler_check_kind(errhandler, kind));
    MPIR_Errhandler *old = *field;
    *field = MPIR_Errhandler_hold(errhandler);
    MPIR_Errhandler_release(old);
    return MPI_SUCCESS;
}

static int share(MPIR_Errhandler *field, MPIR_Errhandler **out)
{
    *out = field ? MPIR_Errhandler_hold(field) : &MPIR_errors_are_fatal;
    return MPI_SUCCESS;
}

int MPIR_Errhandler_free(MPIR_Errhandler *errhandler)
{
    MPIR_Errhandler_release(errhandler);
    return MPI_SUCCESS;
}

int MPIR_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPIR_Errhandler **out,
                                const MPIR_Dialect *dialect)
{
    return create(MPIR_OWNER_COMM, (MPIR_Callback *)function, dialect, out);
}

int MPIR_Comm_set_errhandler(MPIR_Comm *comm, MPIR_Errhandler *errhandler)
{
    return attach(&comm->errhandler, MPIR_OWNER_COMM, errhandler);
}

int MPIR_Comm_get_errhandler(MPIR_Comm *comm, MPIR_Errhandler **out)
{
    return share(comm->errhandler, out);
}

int MPIR_Comm_call_errhandler(MPIR_Comm *comm, int code)
{
    run(comm->errhandler, comm->object.handle, "MPI_Comm_call_errhandler", code);
    return MPI_SUCCESS;
}

int MPIR_Session_create_errhandler(MPI_Session_errhandler_function *function, MPIR_Errhandler **out,
                                   const MPIR_Dialect *dialect)
{
    return create(MPIR_OWNER_SESSION, (MPIR_Callback *)function, dialect, out);
}

int MPIR_Session_set_errhandler(MPIR_Session *session, MPIR_Errhandler *errhandler)
{
    return attach(&session->errhandler, MPIR_OWNER_SESSION, errhandler);
}

int MPIR_Session_get_errhandler(MPIR_Session *session, MPIR_Errhandler **out)
{
    return share(session->errhandler, out);
}

int MPIR_Session_call_errhandler(MPIR_Session *session, int code)
{
    run(session->errhandler, session->object.handle, "MPI_Session_call_errhandler", code);
    return MPI_SUCCESS;
}

int MPIR_File_create_errhandler(MPI_File_errhandler_function *function, MPIR_Errhandler **out,
                                const MPIR_Dialect *dialect)
{
    return create(MPIR_OWNER_FILE, (MPIR_Callback *)function, dialect, out);
}

int MPIR_File_set_errhandler(MPIR_File *file, MPIR_Errhandler *errhandler)
{
    return attach(MPIR_File_errhandler(file), MPIR_OWNER_FILE, errhandler);
}

int MPIR_File_get_errhandler(MPIR_File *file, MPIR_Errhandler **out)
{
    return share(*MPIR_File_errhandler(file), out);
}

int MPIR_File_call_errhandler(MPIR_File *file, int code)
{
    run(*MPIR_File_errhandler(file), file ? file->object.handle : 0, "MPI_File_call_errhandler",
        code);
    return MPI_SUCCESS;
}

int MPIR_Win_create_errhandler(MPI_Win_errhandler_function *function, MPIR_Errhandler **out,
                               const MPIR_Dialect *dialect)
{
    return create(MPIR_OWNER_WIN, (MPIR_Callback *)function, dialect, out);
}

int MPIR_Win_set_errhandler(MPIR_Win *win, MPIR_Errhandler *errhandler)
{
    return attach(&win->comm->errhandler, MPIR_OWNER_WIN, errhandler);
}

int MPIR_Win_get_errhandler(MPIR_Win *win, MPIR_Errhandler **out)
{
    return share(win->comm->errhandler, out);
}

int MPIR_Win_call_errhandler(MPIR_Win *win, int code)
{
    run(win->comm->errhandler, win->object.handle, "MPI_Win_call_errhandler", code);
    return MPI_SUCCESS;
}

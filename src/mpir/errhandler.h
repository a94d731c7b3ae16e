/* errhandler.h - error handlers, and the classes and strings of error codes.
 *
 * An object's `errhandler` field owns a reference. NULL there stands for MPI_ERRORS_ARE_FATAL, and
 * hold and release accept it.
 */
#pragma once

#include "mpir/dialect.h"
#include "util/pool.h"

#include <mpi.h>

struct MPIR_Comm;
struct MPIR_Session;

typedef struct MPIR_Errhandler {
    MPIU_Object object;
    /* The rest is for users' handlers. */
    MPIR_Owner_kind kind;
    MPIR_Callback *function;
    const MPIR_Dialect *dialect;
} MPIR_Errhandler;

MPIU_EXTERN MPIU_Pool MPIR_errhandler_pool;
MPIU_EXTERN MPIR_Errhandler MPIR_errors_are_fatal, MPIR_errors_return, MPIR_errors_abort;

/* Works before the runtime has started. */
MPIR_Errhandler *MPIR_Errhandler_find(MPI_Errhandler handle);

MPIU_INLINE MPIR_Errhandler *MPIR_Errhandler_hold(MPIR_Errhandler *errhandler)
{
    if (errhandler)
        MPIU_object_hold(&errhandler->object);
    return errhandler;
}

MPIU_INLINE void MPIR_Errhandler_release(MPIR_Errhandler *errhandler)
{
    if (errhandler && MPIU_object_drop(&errhandler->object))
        MPIU_pool_put(&MPIR_errhandler_pool, &errhandler->object);
}

/* Fails if the handler was made for another kind of object. */
int MPIR_Errhandler_check_kind(const MPIR_Errhandler *errhandler, MPIR_Owner_kind kind);

/* Runs the handler of the object with handle `owner`, for an error in the named call. Returns only
 * if the handler does, and gives the code with the call's name in its message. */
int MPIR_Errhandler_invoke(MPIR_Errhandler *errhandler, int owner, const char *call, int code);

int MPIR_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPIR_Errhandler **out,
                                const MPIR_Dialect *dialect);
int MPIR_Comm_set_errhandler(struct MPIR_Comm *comm, MPIR_Errhandler *errhandler);
int MPIR_Comm_get_errhandler(struct MPIR_Comm *comm, MPIR_Errhandler **out);
int MPIR_Comm_call_errhandler(struct MPIR_Comm *comm, int code);

int MPIR_Session_create_errhandler(MPI_Session_errhandler_function *function, MPIR_Errhandler **out,
                                   const MPIR_Dialect *dialect);
int MPIR_Session_set_errhandler(struct MPIR_Session *session, MPIR_Errhandler *errhandler);
int MPIR_Session_get_errhandler(struct MPIR_Session *session, MPIR_Errhandler **out);
int MPIR_Session_call_errhandler(struct MPIR_Session *session, int code);

int MPIR_Errhandler_free(MPIR_Errhandler *errhandler);

/* The same error, with the call's name before its message. A code with no message is kept. */
int MPIR_error_in_call(const char *call, int code);

/* Words any integer as an error, and gives a predefined class for it that is not MPI_SUCCESS. */
int MPIR_error_describe(int code, char text[MPI_MAX_ERROR_STRING]);

/* The value of the attribute MPI_LASTUSEDCODE. */
MPIU_EXTERN int MPIR_last_used_class;

int MPIR_Error_class(int code, int *error_class);
int MPIR_Error_string(int code, char *string, int *length);
int MPIR_Add_error_class(int *error_class);
int MPIR_Add_error_code(int error_class, int *code);
int MPIR_Add_error_string(int code, const char *string);
int MPIR_Remove_error_class(int error_class);
int MPIR_Remove_error_code(int code);
int MPIR_Remove_error_string(int code);

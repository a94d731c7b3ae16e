/* dialect.h - the language and ABI that a stored callback or attribute came from.
 *
 * Each binding defines a dialect and passes it along with a callback. The core never calls the
 * callback itself: it asks the dialect, without the lock, and names objects by their pool handles.
 */
#pragma once

#include "util/compiler.h"

#include <mpi.h>

/* The kinds of object that carry attributes or an error handler. */
typedef enum {
    MPIR_OWNER_COMM,
    MPIR_OWNER_DATATYPE,
    MPIR_OWNER_FILE,
    MPIR_OWNER_SESSION,
    MPIR_OWNER_WIN
} MPIR_Owner_kind;

MPIU_INLINE const char *MPIR_owner_noun(MPIR_Owner_kind kind)
{
    return (const char *[]){"communicator", "datatype", "file", "session", "window"}[kind];
}

/* A user's function, whose true type only its dialect knows. */
typedef void MPIR_Callback(void);

typedef struct {
    /* Gives the code that the handler has left in its argument. */
    int (*handle_error)(MPIR_Callback *callback, MPIR_Owner_kind kind, int owner, int code);
    int (*copy_attribute)(MPIR_Callback *callback, int owner, int keyval, void *state, void *value,
                          void **copy, int *keep);
    int (*delete_attribute)(MPIR_Callback *callback, int owner, int keyval, void *value,
                            void *state);
    /* For a data representation. `large` says that it was registered with the _c form. */
    int (*convert_data)(MPIR_Callback *callback, bool large, void *user, int datatype,
                        MPI_Count count, void *file, MPI_Offset position, void *state);
    int (*file_extent)(MPIR_Callback *callback, int datatype, MPI_Aint *extent, void *state);
    /* `count` points to the kind of integer that the callback takes. */
    void (*reduce)(MPIR_Callback *callback, void *in, void *inout, void *count, int datatype);
    /* The user's values for an MPI_T_cb_safety and an error code. NULL if they are ours. */
    int (*spell_safety)(int safety);
    int (*spell_error)(int code);
    /* The bytes of an attribute's value where that is an integer, as in Fortran; else 0. */
    int integer_size;
} MPIR_Dialect;

/* Fortran calls the C functions, so that tools see its calls. It lends its dialect to this thread's
 * next call on `subject`, a key or a callback, which leaves a tool's own calls alone. */
void MPIR_dialect_lend(const MPIR_Dialect *dialect, intptr_t subject);

/* The dialect that was lent for `subject`, else `own`. */
const MPIR_Dialect *MPIR_dialect_take(intptr_t subject, const MPIR_Dialect *own);

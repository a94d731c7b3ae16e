/* dialect.c - calls C callbacks in the MPICH ABI, where a pool handle is the user's handle too.
 *
 * Handles of communicators, datatypes, sessions and windows are all int, so the communicator's
 * callback types serve for each.
 */
#include "binding/entry.h"

static void handle_error(MPIR_Callback *callback, int owner, int code)
{
    ((MPI_Comm_errhandler_function *)callback)(&owner, &code);
}

static int copy_attribute(MPIR_Callback *callback, int owner, int keyval, void *state, void *value,
                          void **copy, int *keep)
{
    return ((MPI_Comm_copy_attr_function *)callback)(owner, keyval, state, value, copy, keep);
}

static int delete_attribute(MPIR_Callback *callback, int owner, int keyval, void *value,
                            void *state)
{
    return ((MPI_Comm_delete_attr_function *)callback)(owner, keyval, value, state);
}

const MPIR_Dialect MPIB_dialect = {handle_error, copy_attribute, delete_attribute};

/* MPI_COMM_DUP_FN and its like. */
int MPIR_Dup_fn(MPIU_UNUSED MPI_Comm comm, MPIU_UNUSED int keyval, MPIU_UNUSED void *state,
                void *value, void *copy, int *flag)
{
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}

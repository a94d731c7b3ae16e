/* dialect.c - calls C callbacks in the MPICH ABI, where a pool handle is the user's handle too.
 *
 * Handles of communicators, datatypes, sessions and windows are all int, so the communicator's
 * callback types serve for each.
 */
#include "binding/entry.h"

static int handle_error(MPIR_Callback *callback, MPIR_Owner_kind kind, int owner, int code)
{
    if (kind == MPIR_OWNER_FILE)
        ((MPI_File_errhandler_function *)callback)(&(MPI_File){MPIR_File_f2c(owner)}, &code);
    else
        ((MPI_Comm_errhandler_function *)callback)(&owner, &code);
    return code;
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

static int convert_data(MPIR_Callback *callback, bool large, void *user, int datatype,
                        MPI_Count count, void *file, MPI_Offset position, void *state)
{
    if (large)
        return ((MPI_Datarep_conversion_function_c *)callback)(user, datatype, count, file,
                                                               position, state);
    return ((MPI_Datarep_conversion_function *)callback)(user, datatype, (int)count, file, position,
                                                         state);
}

static int file_extent(MPIR_Callback *callback, int datatype, MPI_Aint *extent, void *state)
{
    return ((MPI_Datarep_extent_function *)callback)(datatype, extent, state);
}

static void reduce(MPIR_Callback *callback, void *in, void *inout, void *count, int datatype)
{
    ((MPI_User_function *)callback)(in, inout, count, &datatype);
}

const MPIR_Dialect MPIB_dialect = {.handle_error = handle_error,
                                   .copy_attribute = copy_attribute,
                                   .delete_attribute = delete_attribute,
                                   .convert_data = convert_data,
                                   .file_extent = file_extent,
                                   .reduce = reduce};

/* MPI_COMM_DUP_FN and its like. */
int MPIR_Dup_fn([[maybe_unused]] MPI_Comm comm, [[maybe_unused]] int keyval,
                [[maybe_unused]] void *state, void *value, void *copy, int *flag)
{
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}

#include "binding/check.h"

#include <stdio.h>
#include <stdlib.h>

/* Room for "name[index]". */
typedef struct {
    char text[64];
} Element_name;

static Element_name element_name(const char *name, MPI_Count index)
{
    Element_name element;
    snprintf(element.text, sizeof element.text, "%s[%lld]", name, index);
    return element;
}

int MPIB_inactive(void)
{
    int finalized;
    MPIR_Finalized(&finalized);
    return MPIR_Error(MPI_ERR_OTHER, "called %s",
                      finalized ? "after MPI_Finalize" : "before MPI_Init, with no session open");
}

int MPIB_null_pointer(const char *name)
{
    return MPIR_Error(MPI_ERR_ARG, "%s is NULL", name);
}

int MPIB_negative(const char *name, MPI_Count value, int error_class)
{
    return MPIR_Error(error_class, "%s is %lld, but must not be negative", name, value);
}

int MPIB_check_elements(const char *name, MPIR_Counts values, MPI_Count length, int error_class)
{
    for (MPI_Count i = 0; i < length; i++)
        if (unlikely(MPIR_counts_at(values, i) < 0))
            return MPIB_negative(element_name(name, i).text, MPIR_counts_at(values, i),
                                 error_class);
    return MPI_SUCCESS;
}

int MPIB_bad_handle(const char *name, int handle, int error_class)
{
    static const struct {
        const char *noun, *null_name;
        int null;
        bool outlives_runtime;
    } kinds[] = {
        [MPI_ERR_COMM] = {"a communicator", "MPI_COMM_NULL", MPI_COMM_NULL},
        [MPI_ERR_GROUP] = {"a group", "MPI_GROUP_NULL", MPI_GROUP_NULL},
        [MPI_ERR_TYPE] = {"a datatype", "MPI_DATATYPE_NULL", MPI_DATATYPE_NULL},
        [MPI_ERR_OP] = {"an operation", "MPI_OP_NULL", MPI_OP_NULL},
        [MPI_ERR_SESSION] = {"a session", "MPI_SESSION_NULL", MPI_SESSION_NULL},
        [MPI_ERR_FILE] = {"a file", "MPI_FILE_NULL", 0},
        [MPI_ERR_INFO] = {"an info object", "MPI_INFO_NULL", MPI_INFO_NULL, true},
        [MPI_ERR_ERRHANDLER] = {"an error handler", "MPI_ERRHANDLER_NULL", MPI_ERRHANDLER_NULL,
                                true},
    };
    if (!MPIR_runtime_active() && !kinds[error_class].outlives_runtime)
        return MPIB_inactive();
    if (handle == kinds[error_class].null)
        return MPIR_Error(error_class, "%s is %s", name, kinds[error_class].null_name);
    if (error_class == MPI_ERR_COMM && (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF))
        return MPIR_Error(error_class,
                          "%s is %s, which exists only between MPI_Init and MPI_Finalize", name,
                          handle == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    return MPIR_Error(error_class, "%s is 0x%x, which is not %s, or has been freed", name,
                      (unsigned)handle, kinds[error_class].noun);
}

int MPIB_check_intracomm(const char *name, const MPIR_Comm *comm)
{
    if (comm->is_inter)
        return MPIR_Error(MPI_ERR_COMM, "%s is an intercommunicator, but must not be", name);
    return MPI_SUCCESS;
}

int MPIB_check_intercomm(const char *name, const MPIR_Comm *comm)
{
    if (!comm->is_inter)
        return MPIR_Error(MPI_ERR_COMM, "%s is not an intercommunicator, but must be", name);
    return MPI_SUCCESS;
}

int MPIB_bad_rank(const char *name, int rank, const MPIR_Comm *comm, int error_class)
{
    return MPIR_Error(error_class, "%s is %d, but the %s has ranks 0 to %d", name, rank,
                      comm->is_inter ? "remote group" : "communicator", comm->remote_size - 1);
}

int MPIB_bad_datatype(const char *name, MPI_Datatype handle)
{
    const MPIR_Datatype *type = MPIR_Datatype_find(handle);
    if (!type)
        return MPIB_bad_handle(name, handle, MPI_ERR_TYPE);
    return MPIR_Error(MPI_ERR_TYPE, "%s is 0x%x (%s), which is not committed", name,
                      (unsigned)handle, MPIR_Datatype_label(type));
}

int MPIB_too_long(const char *name, MPI_Count count, const MPIR_Datatype *type)
{
    return MPIR_Error(MPI_ERR_COUNT,
                      "%s is %lld, and so many items of %lld bytes overflow MPI_Aint", name, count,
                      type->size);
}

int MPIB_bad_buffer(const char *name, const void *buffer)
{
    if (buffer == MPI_IN_PLACE)
        return MPIR_Error(MPI_ERR_BUFFER, "%s is MPI_IN_PLACE, which it must not be", name);
    return MPIR_Error(MPI_ERR_BUFFER, "%s is NULL, but must hold data", name);
}

int MPIB_aliased(const char *name, const char *other_name, const void *buffer)
{
    return MPIR_Error(MPI_ERR_BUFFER, "%s and %s are both %p, but must not overlap", name,
                      other_name, buffer);
}

int MPIB_own_block(const char *name, const char *other_name)
{
    return MPIR_Error(MPI_ERR_BUFFER, "%s is this rank's block of %s: pass MPI_IN_PLACE instead",
                      name, other_name);
}

bool MPIB_blocks_start_at_base(int blocks, MPIR_Counts counts, MPIR_Counts displs,
                               MPIR_Datatype *const types[], bool type_per_block)
{
    for (int i = 0; i < blocks; i++)
        if ((!displs.values || MPIR_counts_at(displs, i) == 0) &&
            MPIB_starts_at_base(MPIR_counts_at(counts, i), types[type_per_block ? i : 0]))
            return true;
    return false;
}

int MPIB_check_in_place(const char *name, const MPIR_Comm *comm, int root)
{
    if (comm->is_inter)
        return MPIR_Error(MPI_ERR_BUFFER, "%s is MPI_IN_PLACE on an intercommunicator", name);
    if (comm->rank != root)
        return MPIR_Error(MPI_ERR_BUFFER, "%s is MPI_IN_PLACE on rank %d, but the root is %d", name,
                          comm->rank, root);
    return MPI_SUCCESS;
}

void MPIB_types_free(MPIB_Types *types)
{
    if (types->items != types->few)
        free(types->items);
}

int MPIB_types_reserve(MPIB_Types *types, MPI_Count length)
{
    if (length <= (MPI_Count)MPIU_LENGTH(types->few))
        types->items = memset(types->few, 0, sizeof types->few);
    else if (!(types->items = calloc((size_t)length, sizeof(MPIR_Datatype *))))
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a list of %lld datatypes", length);
    return MPI_SUCCESS;
}

int MPIB_types_find(const char *name, const MPI_Datatype handles[], MPI_Count length,
                    const MPIR_Counts *counts, MPIB_Types *types)
{
    MPIR_TRY(MPIB_types_reserve(types, length));
    for (MPI_Count i = 0; i < length; i++) {
        MPIR_Datatype *type = types->items[i] = MPIR_Datatype_find(handles[i]);
        if (likely(type && (!counts || type->committed)))
            continue;
        if (!counts || MPIR_counts_at(*counts, i) > 0)
            return MPIB_bad_datatype(element_name(name, i).text, handles[i]);
        types->items[i] = MPIR_Datatype_builtin(MPI_BYTE); /* programs leave unused ones unset */
    }
    return MPI_SUCCESS;
}

void MPIB_types_give(const MPIB_Types *types, MPI_Count length, MPI_Datatype handles[])
{
    for (MPI_Count i = 0; i < length && types->items[i]; i++)
        handles[i] = MPIU_handle_give(&types->items[i]->object);
}

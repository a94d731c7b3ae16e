/* check.h - the argument checks that generated code calls.
 *
 * Each takes the parameter's name first and returns an error code. What a correct call runs is
 * inline; wording an error is not.
 */
#pragma once

#include "mpir/comm.h"
#include "mpir/counts.h"
#include "mpir/op.h"
#include "mpir/runtime.h"
#include "mpir/topo.h"
#include "util/error.h"

/* Tells the compiler that a code is not MPI_SUCCESS, so that the error path never rejoins. */
MPIU_INLINE int MPIB_failed(int code)
{
    if (code == MPI_SUCCESS)
        unreachable();
    return code;
}

MPIU_COLD int MPIB_inactive(void);
MPIU_COLD int MPIB_null_pointer(const char *name);
MPIU_COLD int MPIB_negative(const char *name, MPI_Count value, int error_class);
MPIU_COLD int MPIB_bad_handle(const char *name, int handle, int error_class);
MPIU_COLD int MPIB_bad_rank(const char *name, int rank, const MPIR_Comm *comm, int error_class);
MPIU_COLD int MPIB_bad_datatype(const char *name, MPI_Datatype handle);
MPIU_COLD int MPIB_too_long(const char *name, MPI_Count count, const MPIR_Datatype *type);
MPIU_COLD int MPIB_bad_buffer(const char *name, const void *buffer);
MPIU_COLD int MPIB_aliased(const char *name, const char *other_name, const void *buffer);
MPIU_COLD int MPIB_own_block(const char *name, const char *other_name);

#define MPIB_UNLESS(condition, error) (likely(condition) ? MPI_SUCCESS : MPIB_failed(error))

MPIU_INLINE int MPIB_check_active(void)
{
    return MPIB_UNLESS(MPIR_runtime_active(), MPIB_inactive());
}

/* Scalars and arrays */

MPIU_INLINE int MPIB_check_pointer(const char *name, bool usable)
{
    return MPIB_UNLESS(usable, MPIB_null_pointer(name));
}

MPIU_INLINE int MPIB_check_not_negative(const char *name, MPI_Count value, int error_class)
{
    return MPIB_UNLESS(value >= 0, MPIB_negative(name, value, error_class));
}

int MPIB_check_elements(const char *name, MPIR_Counts values, MPI_Count length, int error_class);

MPIU_INLINE int MPIB_check_any_tag(const char *name, int tag)
{
    static_assert(MPI_ANY_TAG + 1 == 0, "one comparison covers tags and the wildcard");
    return MPIB_UNLESS(tag >= MPI_ANY_TAG, MPIB_negative(name, tag, MPI_ERR_TAG));
}

MPIU_INLINE int MPIB_check_status(const char *name, const MPI_Status *status)
{
    return MPIB_UNLESS(status != MPI_STATUS_IGNORE,
                       MPIR_Error(MPI_ERR_ARG, "%s is MPI_STATUS_IGNORE", name));
}

/* Handles */

MPIU_INLINE int MPIB_check_handle(const char *name, int handle, bool found, int error_class)
{
    return MPIB_UNLESS(found, MPIB_bad_handle(name, handle, error_class));
}

int MPIB_check_intracomm(const char *name, const MPIR_Comm *comm);
int MPIB_check_intercomm(const char *name, const MPIR_Comm *comm);

/* Programs written for MPICH send empty messages of MPI_DATATYPE_NULL. */
MPIU_INLINE int MPIB_find_committed(const char *name, MPI_Datatype handle, MPI_Count count,
                                    MPIR_Datatype **type)
{
    *type = MPIR_Datatype_find(handle);
    if (likely(*type && (*type)->committed))
        return MPI_SUCCESS;
    *type = MPIR_Datatype_builtin(MPI_BYTE);
    return MPIB_UNLESS(count == 0 && handle == MPI_DATATYPE_NULL, MPIB_bad_datatype(name, handle));
}

/* Ranks */

MPIU_INLINE int MPIB_check_dest(const char *name, int rank, const MPIR_Comm *comm)
{
    static_assert(MPI_PROC_NULL + 1 == 0, "one comparison covers the ranks and the null process");
    return MPIB_UNLESS((unsigned)rank + 1 <= (unsigned)comm->remote_size,
                       MPIB_bad_rank(name, rank, comm, MPI_ERR_RANK));
}

MPIU_INLINE int MPIB_check_source(const char *name, int rank, const MPIR_Comm *comm)
{
    static_assert(MPI_ANY_SOURCE + 2 == 0 && MPI_PROC_NULL + 1 == 0, "the special ranks adjoin 0");
    return MPIB_UNLESS((unsigned)rank + 2 < (unsigned)comm->remote_size + 2,
                       MPIB_bad_rank(name, rank, comm, MPI_ERR_RANK));
}

MPIU_INLINE int MPIB_check_root(const char *name, int root, const MPIR_Comm *comm)
{
    return MPIB_UNLESS(likely((unsigned)root < (unsigned)comm->remote_size) ||
                           (comm->is_inter && (root == MPI_ROOT || root == MPI_PROC_NULL)),
                       MPIB_bad_rank(name, root, comm, MPI_ERR_ROOT));
}

/* This process's part in a rooted collective. An intracommunicator's root is also a leaf. */

MPIU_INLINE bool MPIB_is_root(const MPIR_Comm *comm, int root)
{
    return root == (comm->is_inter ? MPI_ROOT : comm->rank);
}

MPIU_INLINE bool MPIB_is_leaf([[maybe_unused]] const MPIR_Comm *comm, int root)
{
    return root >= 0;
}

MPIU_INLINE bool MPIB_is_active([[maybe_unused]] const MPIR_Comm *comm, int root)
{
    return root != MPI_PROC_NULL;
}

/* Buffers */

MPIU_INLINE int MPIB_check_total(const char *name, MPI_Count count, const MPIR_Datatype *type)
{
    MPI_Aint bytes;
    return MPIB_UNLESS(!ckd_mul(&bytes, count, type->size), MPIB_too_long(name, count, type));
}

MPIU_INLINE int MPIB_check_bytes(const char *name, const void *buffer, MPI_Count size)
{
    return MPIB_UNLESS(buffer || size == 0, MPIB_bad_buffer(name, buffer));
}

/* MPI_IN_PLACE or NULL, which is also MPI_BOTTOM. */
MPIU_INLINE bool MPIB_is_special(const void *buffer)
{
    return unlikely((uintptr_t)buffer + 1 <= 1);
}

/* Whether data lies at the buffer's very address. Only then is it certain that a null buffer is
 * wrong, or that two buffers with one address overlap. */
MPIU_INLINE bool MPIB_starts_at_base(MPI_Count count, const MPIR_Datatype *type)
{
    return count > 0 && type->size > 0 && type->true_lb == 0;
}

bool MPIB_blocks_start_at_base(int blocks, MPIR_Counts counts, MPIR_Counts displs,
                               MPIR_Datatype *const types[], bool type_per_block);

MPIU_INLINE int MPIB_check_special(const char *name, const void *buffer, bool starts_at_base)
{
    return MPIB_UNLESS(!buffer && !starts_at_base, MPIB_bad_buffer(name, buffer));
}

/* Whether `single` is the block that lies `displ` items into `blocks`. */
MPIU_INLINE bool MPIB_is_block_of(const void *single, const void *blocks, uintptr_t displ,
                                  const MPIR_Datatype *type)
{
    return unlikely((uintptr_t)single == (uintptr_t)blocks + displ * (uintptr_t)type->extent);
}

/* A collective with no root passes its own rank. */
int MPIB_check_in_place(const char *name, const MPIR_Comm *comm, int root);

/* Arrays of datatypes, converted for the length of a call */

typedef struct {
    MPIR_Datatype **items;
    MPIR_Datatype *few[32];
} MPIB_Types;

#define MPIB_TYPES(name) \
    __attribute__((cleanup(MPIB_types_free))) MPIB_Types name; \
    name.items = NULL

void MPIB_types_free(MPIB_Types *types);

/* Makes room for `length` types, all NULL. */
int MPIB_types_reserve(MPIB_Types *types, MPI_Count length);

/* With `counts` the types describe messages, and must be committed. */
int MPIB_types_find(const char *name, const MPI_Datatype handles[], MPI_Count length,
                    const MPIR_Counts *counts, MPIB_Types *types);

/* Passes the types that the core has stored to the user. */
void MPIB_types_give(const MPIB_Types *types, MPI_Count length, MPI_Datatype handles[]);

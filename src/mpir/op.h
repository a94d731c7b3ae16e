/* op.h - reduction operations: which types they allow, and applying them. */
#pragma once

#include "mpir/datatype.h"
#include "mpir/dialect.h"

enum {
    MPIR_OP_SLOTS = 16 /* in the table of predefined operations */
};

#define MPIR_OP_SLOT(handle) ((handle) & (MPIR_OP_SLOTS - 1))

typedef struct MPIR_Op {
    MPIU_Object object;
    bool commutative;
    uint8_t slot;      /* 0 for a user's operation */
    unsigned families; /* a bit for each MPIR_Family that it can reduce */
    const char *name;
    /* The rest is for users' operations. */
    MPIR_Callback *function;
    bool large; /* it counts in MPI_Count */
    const MPIR_Dialect *dialect;
} MPIR_Op;

/* out[i] = left[i] op right[i]. `out` may be either input but not overlap one otherwise.
 * The arrays need no alignment. */
typedef void MPIR_Kernel(void *out, const void *left, const void *right, size_t count);

MPIU_EXTERN MPIR_Op MPIR_predefined_ops[MPIR_OP_SLOTS];
MPIU_EXTERN MPIU_Pool MPIR_op_pool;
MPIU_EXTERN MPIR_Kernel *const MPIR_kernels[MPIR_FORMATS][MPIR_OP_SLOTS];

#define MPIR_Op_builtin(handle) (&MPIR_predefined_ops[MPIR_OP_SLOT(handle)])

MPIU_INLINE MPIR_Op *MPIR_Op_find(MPI_Op handle)
{
    MPIR_Op *predefined = MPIR_Op_builtin(handle);
    if (likely(predefined->object.key == handle))
        return predefined;
    return MPIU_pool_find(&MPIR_op_pool, handle);
}

MPIU_INLINE void MPIR_Op_hold(MPIR_Op *op)
{
    MPIU_object_hold(&op->object);
}

MPIU_INLINE void MPIR_Op_release(MPIR_Op *op)
{
    if (MPIU_object_drop(&op->object))
        MPIU_pool_put(&MPIR_op_pool, &op->object);
}

MPIU_COLD int MPIR_Op_refuse(const MPIR_Op *op, const MPIR_Datatype *type);

/* Whether `op` can reduce `type`. MPI_REPLACE and MPI_NO_OP reduce nothing. */
MPIU_INLINE int MPIR_Op_check(const MPIR_Op *op, const MPIR_Datatype *type)
{
    return likely(op->families >> type->family & 1) ? MPI_SUCCESS : MPIR_Op_refuse(op, type);
}

/* The kernel of a checked operation, or NULL if it needs MPIR_Op_apply: a user's operation, a
 * derived type or an unnamed pair. A kernel takes items as they lie in user memory, `extent` apart,
 * which for pairs such as MPI_DOUBLE_INT is more than their size. It never writes the padding. */
MPIU_INLINE MPIR_Kernel *MPIR_Op_kernel(const MPIR_Op *op, const MPIR_Datatype *type)
{
    return MPIR_kernels[type->format][op->slot];
}

/* inout = in op inout, for a checked operation, MPI_REPLACE or MPI_NO_OP. Both buffers are laid out
 * by `type`. A user's operation runs with the lock released. */
void MPIR_Op_apply(const MPIR_Op *op, MPIR_Datatype *type, const void *in, void *inout,
                   MPI_Count count);

/* The same for a predefined operation and two streams of `unit`, each with a layout of its own.
 * `inout` may be the longer. */
void MPIR_Op_apply_streams(const MPIR_Op *op, const MPIR_Datatype *unit, const MPIU_Buffer *in,
                           const MPIU_Buffer *inout);

int MPIR_Op_create(MPI_User_function *function, int commute, MPIR_Op **out,
                   const MPIR_Dialect *dialect);
int MPIR_Op_create_c(MPI_User_function_c *function, int commute, MPIR_Op **out,
                     const MPIR_Dialect *dialect);
int MPIR_Op_free(MPIR_Op *op);
int MPIR_Op_commutative(MPIR_Op *op, int *commute);
int MPIR_Reduce_local(const void *in, void *inout, MPI_Count count, MPIR_Datatype *type,
                      MPIR_Op *op);

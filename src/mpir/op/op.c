/* op.c - operations as objects: the predefined ones, and the life of a user's. */
#include "mpir/op.h"

#include "util/error.h"

#define BIT(family) (1u << MPIR_FAMILY_##family)

enum {
    INTEGERS = BIT(C_INTEGER) | BIT(FORTRAN_INTEGER),
    ORDERED = BIT(EMPTY) | INTEGERS | BIT(FLOATING),
    NUMBERS = ORDERED | BIT(COMPLEX),
    TRUTHS = BIT(EMPTY) | BIT(C_INTEGER) | BIT(LOGICAL),
    BITS = BIT(EMPTY) | INTEGERS | BIT(BYTE),
    PAIRS = BIT(EMPTY) | BIT(PAIR)
};

#define PREDEFINED(handle, allowed) \
    [MPIR_OP_SLOT(handle)] = {.object = MPIU_PREDEFINED(handle), \
                              .commutative = (allowed) != 0, \
                              .slot = MPIR_OP_SLOT(handle), \
                              .families = (allowed), \
                              .name = #handle}

MPIR_Op MPIR_predefined_ops[MPIR_OP_SLOTS] = {
    [0] = {.object.key = -1}, /* so that 0 is no handle */
    PREDEFINED(MPI_MAX, ORDERED),  PREDEFINED(MPI_MIN, ORDERED),  PREDEFINED(MPI_SUM, NUMBERS),
    PREDEFINED(MPI_PROD, NUMBERS), PREDEFINED(MPI_LAND, TRUTHS),  PREDEFINED(MPI_LOR, TRUTHS),
    PREDEFINED(MPI_LXOR, TRUTHS),  PREDEFINED(MPI_BAND, BITS),    PREDEFINED(MPI_BOR, BITS),
    PREDEFINED(MPI_BXOR, BITS),    PREDEFINED(MPI_MINLOC, PAIRS), PREDEFINED(MPI_MAXLOC, PAIRS),
    PREDEFINED(MPI_REPLACE, 0),    PREDEFINED(MPI_NO_OP, 0),
};

MPIU_Pool MPIR_op_pool = MPIU_POOL(MPIR_Op, MPI_OP_NULL, 0);

int MPIR_Op_refuse(const MPIR_Op *op, const MPIR_Datatype *type)
{
    const char *label = MPIR_Datatype_label(type);
    if (!op->families)
        return MPIR_Error(MPI_ERR_OP, "%s is for one-sided calls only, and cannot reduce %s",
                          op->name, label);
    if (type->unit && type->unit != type)
        return MPIR_Error(MPI_ERR_OP, "%s is not defined for %s, of which %s is made", op->name,
                          MPIR_Datatype_label(type->unit), label);
    return MPIR_Error(MPI_ERR_OP, "%s is not defined for %s%s", op->name, label,
                      !type->unit && type->size ? ", which mixes predefined types" : "");
}

static int create(MPIR_Callback *function, bool large, int commute, const MPIR_Dialect *dialect,
                  MPIR_Op **out)
{
    MPIR_Op *op = MPIU_pool_take(&MPIR_op_pool);
    if (!op)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another operation");
    *op = (MPIR_Op){.object = op->object,
                    .commutative = commute,
                    .families = ~0u,
                    .name = "a user's operation",
                    .function = function,
                    .large = large,
                    .dialect = dialect};
    *out = op;
    return MPI_SUCCESS;
}

int MPIR_Op_create(MPI_User_function *function, int commute, MPIR_Op **out,
                   const MPIR_Dialect *dialect)
{
    return create((MPIR_Callback *)function, false, commute, dialect, out);
}

int MPIR_Op_create_c(MPI_User_function_c *function, int commute, MPIR_Op **out,
                     const MPIR_Dialect *dialect)
{
    return create((MPIR_Callback *)function, true, commute, dialect, out);
}

int MPIR_Op_free(MPIR_Op *op)
{
    if (op->object.predefined)
        return MPIR_Error(MPI_ERR_OP, "%s is predefined and cannot be freed", op->name);
    MPIR_Op_release(op);
    return MPI_SUCCESS;
}

int MPIR_Op_commutative(MPIR_Op *op, int *commute)
{
    *commute = op->commutative;
    return MPI_SUCCESS;
}

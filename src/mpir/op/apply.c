/* apply.c - applies any operation to any datatype that it allows. */
#include "mpir/op.h"

#include "adi/lock.h"
#include "mpir/attr.h"
#include "mpir/op/kernels.h"

#include <limits.h>

enum {
    STAGE_BYTES = 4096
};

static void call_user(const MPIR_Op *op, MPI_Datatype handle, MPI_Count extent, uintptr_t in,
                      uintptr_t inout, MPI_Count count)
{
    if (op->large) {
        op->dialect->reduce(op->function, (void *)in, (void *)inout, &count, handle);
        return;
    }
    for (MPI_Count done = 0; done < count; done += INT_MAX) {
        int piece = (int)MPIU_MIN(count - done, INT_MAX);
        op->dialect->reduce(op->function, (void *)(in + done * extent),
                            (void *)(inout + done * extent), &piece, handle);
    }
}

/* The function may use the handle that it is given, though the user has freed the type. */
static void apply_user(const MPIR_Op *op, MPIR_Datatype *type, const void *in, void *inout,
                       MPI_Count count)
{
    MPIR_Op copy = *op;
    MPIR_Datatype_hold(type);
    MPI_Datatype handle = MPIU_handle_give(&type->object);
    MPID_unlock();
    call_user(&copy, handle, type->extent, (uintptr_t)in, (uintptr_t)inout, count);
    MPID_lock();
    /* If another thread freed its handle meanwhile, this was the last. */
    if (type->object.user_refs == 1 && !type->object.predefined)
        MPIR_attributes_delete(handle, &type->attributes);
    MPIU_handle_take(&type->object);
    MPIR_Datatype_release(type);
}

/* MPI_MINLOC and MPI_MAXLOC on unnamed pairs, which are too many to have a kernel each. */
static void locate(const MPIR_Op *op, const MPIR_Datatype *type, const char *in, char *inout,
                   size_t count)
{
    MPIR_Pair pair = MPIR_Datatype_pair(type);
    MPIR_Less *value_less = MPIR_less[pair.value->format],
              *index_less = MPIR_less[pair.index->format];
    bool least = op == MPIR_Op_builtin(MPI_MINLOC);
    for (; count; count--, in += type->extent, inout += type->extent) {
        const char *in_index = in + pair.index_offset;
        char *inout_index = inout + pair.index_offset;
        bool less = value_less(in, inout), greater = value_less(inout, in);
        if (less == greater ? index_less(in_index, inout_index) : less == least) {
            memcpy(inout, in, pair.value->size);
            memcpy(inout_index, in_index, pair.index->size);
        }
    }
}

static void apply_to_array(const MPIR_Op *op, const MPIR_Datatype *unit, const void *in,
                           void *inout, size_t count)
{
    MPIR_Kernel *kernel = MPIR_Op_kernel(op, unit);
    if (kernel)
        kernel(inout, in, inout, count);
    else
        locate(op, unit, in, inout, count);
}

/* Reads a part of a stream into an array of its units. Only pairs with padding need two steps. */
static void gather(const MPIU_Buffer *stream, size_t offset, const MPIU_Buffer *array, char *packed)
{
    MPIU_buffer_read(stream, offset, array->bytes, array->layout ? packed : array->base);
    if (array->layout)
        MPIU_buffer_write(array, 0, array->bytes, packed);
}

static void scatter(const MPIU_Buffer *stream, size_t offset, const MPIU_Buffer *array,
                    char *packed)
{
    if (array->layout)
        MPIU_buffer_read(array, 0, array->bytes, packed);
    MPIU_buffer_write(stream, offset, array->bytes, array->layout ? packed : array->base);
}

static void apply_staged(const MPIR_Op *op, const MPIR_Datatype *unit, const MPIU_Buffer *in,
                         const MPIU_Buffer *inout)
{
    alignas(MPIU_CACHE_LINE) char left[STAGE_BYTES], right[STAGE_BYTES], packed[STAGE_BYTES];
    size_t size = unit->size, units = in->bytes / size, per_stage = STAGE_BYTES / unit->extent;
    for (size_t done = 0; done < units; done += per_stage) {
        MPI_Count count = (MPI_Count)MPIU_MIN(per_stage, units - done);
        MPIU_Buffer lefts = MPIR_buffer(left, count, unit);
        MPIU_Buffer rights = MPIR_buffer(right, count, unit);
        gather(in, done * size, &lefts, packed);
        gather(inout, done * size, &rights, packed);
        apply_to_array(op, unit, left, right, count);
        scatter(inout, done * size, &rights, packed);
    }
}

void MPIR_Op_apply_streams(const MPIR_Op *op, const MPIR_Datatype *unit, const MPIU_Buffer *in,
                           const MPIU_Buffer *inout)
{
    if (op == MPIR_Op_builtin(MPI_NO_OP) || in->bytes == 0)
        return;
    if (op == MPIR_Op_builtin(MPI_REPLACE))
        MPIU_buffer_copy(inout, in, in->bytes);
    else if (!in->layout && !inout->layout && unit->size == unit->extent)
        apply_to_array(op, unit, in->base, inout->base, in->bytes / unit->size);
    else
        apply_staged(op, unit, in, inout);
}

static void apply_predefined(const MPIR_Op *op, const MPIR_Datatype *type, const void *in,
                             void *inout, MPI_Count count)
{
    MPIU_Buffer from = MPIR_buffer(in, count, type), to = MPIR_buffer(inout, count, type);
    if (op->families && type == type->unit)
        apply_to_array(op, type, in, inout, count);
    else
        MPIR_Op_apply_streams(op, type->unit, &from, &to);
}

void MPIR_Op_apply(const MPIR_Op *op, MPIR_Datatype *type, const void *in, void *inout,
                   MPI_Count count)
{
    MPIR_Kernel *kernel = MPIR_Op_kernel(op, type);
    if (likely(kernel))
        kernel(inout, in, inout, count);
    else if (op->slot)
        apply_predefined(op, type, in, inout, count);
    else if (count)
        apply_user(op, type, in, inout, count);
}

int MPIR_Reduce_local(const void *in, void *inout, MPI_Count count, MPIR_Datatype *type,
                      MPIR_Op *op)
{
    MPIR_Op_apply(op, type, in, inout, count);
    return MPI_SUCCESS;
}

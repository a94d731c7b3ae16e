/* elements.c - the size of a message as items, as basic elements and as bytes. */
#include "mpir/datatype/recipe.h"
#include "mpir/status.h"
#include "util/error.h"

typedef enum {
    BYTES,
    ELEMENTS
} Measure;

static MPI_Count measure(const MPIR_Datatype *type, Measure how)
{
    return how == BYTES ? type->size : type->elements;
}

/* Takes up to `most` whole items off `*left`, and gives their amount in the other measure. */
static MPI_Count take_items(const MPIR_Datatype *type, MPI_Count most, MPI_Count *left,
                            Measure from)
{
    MPI_Count items = MPIU_MIN(most, *left / measure(type, from));
    *left -= items * measure(type, from);
    return items * measure(type, from == BYTES ? ELEMENTS : BYTES);
}

/* Measures the start of a stream the other way. MPI_UNDEFINED if it ends inside an element. */
static MPI_Count convert(const MPIR_Datatype *type, MPI_Count left, Measure from)
{
    if (!type->size)
        return left ? MPI_UNDEFINED : 0;

    MPI_Count result = take_items(type, left, &left, from);
    while (left && type->recipe) { /* what is left ends inside one item of `type` */
        const MPIR_Map *map = &type->recipe->map;
        if (!map->types) {
            type = map->type;
            result += take_items(type, left, &left, from);
            continue;
        }
        for (MPI_Count i = 0;; i++) {
            MPIR_Block block = MPIR_map_block(map, i);
            if (!block.type->size)
                continue;
            type = block.type;
            bool ends_here = left < block.length * measure(type, from);
            result += take_items(type, block.length, &left, from);
            if (ends_here)
                break;
        }
    }
    return left ? MPI_UNDEFINED : result;
}

int MPIR_Get_count(const MPI_Status *status, MPIR_Datatype *type, MPI_Count *count)
{
    MPI_Count bytes = MPIR_Status_bytes(status);
    if (!type->size)
        *count = bytes ? MPI_UNDEFINED : 0;
    else
        *count = bytes % type->size ? MPI_UNDEFINED : bytes / type->size;
    return MPI_SUCCESS;
}

int MPIR_Get_elements(const MPI_Status *status, MPIR_Datatype *type, MPI_Count *count)
{
    *count = convert(type, MPIR_Status_bytes(status), BYTES);
    return MPI_SUCCESS;
}

int MPIR_Status_set_elements(MPI_Status *status, MPIR_Datatype *type, MPI_Count count)
{
    MPI_Count bytes = 0;
    if (type->size) {
        MPI_Count rest = convert(type, count % type->elements, ELEMENTS);
        if (ckd_mul(&bytes, count / type->elements, type->size) || ckd_add(&bytes, bytes, rest))
            return MPIR_Error(MPI_ERR_COUNT, "the size of %lld elements of %s overflows", count,
                              MPIR_Datatype_label(type));
    }
    MPIR_Status_set_bytes(status, bytes);
    return MPI_SUCCESS;
}

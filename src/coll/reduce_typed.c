/* reduce_typed.c - reduces streams with an operation that wants its items laid out by the datatype.
 *
 * Where a stream is not already so, a batch of its items is unpacked into working memory.
 */
#include "coll/builder.h"
#include "coll/memory.h"
#include "coll/run.h"

/* Working memory for items as the datatype lays them out. */
typedef struct {
    char *memory;
    size_t bytes;
    void *origin; /* what the operation is given */
} Stage;

static size_t stride_of(const MPIR_Datatype *type)
{
    return (size_t)(type->extent < 0 ? -type->extent : type->extent);
}

/* An operation may touch all of an item's extent, as by assigning a struct with its padding. */
static Stage stage_take(const Coll_call *call, size_t items)
{
    const MPIR_Datatype *type = call->type;
    MPI_Count last = ((MPI_Count)items - 1) * type->extent;
    MPI_Count low = MPIU_MIN(type->true_lb, type->lb) + MPIU_MIN(last, 0);
    MPI_Count high =
        MPIU_MAX(type->true_lb + type->true_extent, type->lb + type->extent) + MPIU_MAX(last, 0);
    low &= -(MPI_Count)MPIU_CACHE_LINE; /* keeps the items' alignment */

    Stage stage = {.bytes = (size_t)(high - low)};
    stage.memory = coll_memory_take(call->kind, stage.bytes);
    stage.origin = (void *)((uintptr_t)stage.memory - (uintptr_t)low);
    return stage;
}

/* Items of a span, `packed` being where they lie in one piece, if they do. */
typedef struct {
    const MPIU_Buffer *area;
    size_t offset;
    char *packed;
} Operand;

static Operand operand_at(const Coll_call *call, const Span *span, size_t offset)
{
    const MPIU_Buffer *area = &call->areas[span->area];
    offset += span->offset;
    return (Operand){area, offset, area->layout ? NULL : area->base + offset};
}

/* A scattered area is the user's, and so has the reduction's own datatype. */
static MPIU_Buffer stream_of(const Operand *operand, const MPIR_Datatype *type, size_t bytes)
{
    if (operand->packed)
        return MPIU_contiguous(operand->packed, bytes);
    MPI_Count item = (MPI_Count)operand->offset / type->size;
    return (MPIU_Buffer){operand->area->base + item * type->extent, bytes, operand->area->layout};
}

static void *load(const Stage *stage, const Operand *operand, const MPIR_Datatype *type,
                  size_t items)
{
    MPIU_Buffer staged = MPIR_buffer(stage->origin, (MPI_Count)items, type);
    MPIU_Buffer stream = stream_of(operand, type, staged.bytes);
    MPIU_buffer_copy(&staged, &stream, staged.bytes);
    return stage->origin;
}

/* Whether a stream in one piece is also an array of items. */
static bool is_dense(const MPIR_Datatype *type)
{
    return type->size == type->extent && type->start == 0 && type->lb == 0 &&
           type->max_in_piece > 1;
}

static void reduce_batch(const Coll_call *call, const Coll_step *step, size_t first, size_t items,
                         const Stage stages[2])
{
    MPIR_Datatype *type = call->type;
    size_t offset = first * type->size, bytes = items * type->size;
    Operand out = operand_at(call, &step->data, offset);
    Operand left = operand_at(call, &step->left, offset);
    Operand right = operand_at(call, &step->right, offset);

    bool dense = is_dense(type) && out.packed && left.packed && right.packed;
    const void *in = dense ? left.packed : load(&stages[0], &left, type, items);
    if (dense && out.packed != left.packed) {
        if (out.packed != right.packed)
            memcpy(out.packed, right.packed, bytes);
        MPIR_Op_apply(call->op, type, in, out.packed, (MPI_Count)items);
        return;
    }
    void *inout = load(&stages[1], &right, type, items);
    MPIR_Op_apply(call->op, type, in, inout, (MPI_Count)items);
    MPIU_Buffer result = MPIR_buffer(inout, (MPI_Count)items, type);
    MPIU_Buffer stream = stream_of(&out, type, bytes);
    MPIU_buffer_copy(&stream, &result, bytes);
}

void coll_reduce_typed(Coll_call *call, const Coll_step *step)
{
    const MPIR_Datatype *type = call->type;
    size_t batch = COLL_SEGMENT / MPIU_MAX(stride_of(type), (size_t)type->size);
    batch = MPIU_MIN(MPIU_MAX(batch, 1), step->items);

    Stage stages[2] = {stage_take(call, batch), stage_take(call, batch)};
    if (stages[0].memory && stages[1].memory) {
        for (size_t first = 0; first < step->items; first += batch)
            reduce_batch(call, step, first, MPIU_MIN(batch, step->items - first), stages);
    } else {
        coll_fail(call, coll_out_of_memory());
    }
    for (int i = 0; i < 2; i++)
        coll_memory_give(call->kind, stages[i].memory, stages[i].bytes);
}

/* access.c - puts, gets and accumulates: checks them, then does them or hands them to origin.c. */
#include "mpir/rma/atomic.h"

/* The target's side of an access, as the user gave it. */
typedef struct {
    int rank;
    MPI_Aint disp;
    MPI_Count count;
    const MPIR_Datatype *type;
} Target;

/* Gives the access its target's stream, from displacement 0. */
static int describe_target(Target *target, Rma_access *access)
{
    MPI_Aint bytes;
    if (!target->type && !target->count)
        target->type = MPIR_Datatype_builtin(MPI_BYTE);
    if (!target->type || !target->type->committed)
        return MPIR_Error(MPI_ERR_TYPE, "target_datatype is %s",
                          target->type ? "not committed" : "MPI_DATATYPE_NULL");
    if (ckd_mul(&bytes, target->count, target->type->size))
        return MPIR_Error(MPI_ERR_COUNT, "target_count is %lld, which is more than memory holds",
                          target->count);
    access->rank = target->rank;
    access->target = MPIR_buffer(NULL, target->count, target->type);
    return MPI_SUCCESS;
}

/* As with a message, the receiving side may be longer than the sending one. */
static int check_fit(const char *from, size_t bytes, const char *to, size_t room)
{
    if (bytes > room)
        return MPIR_Error(MPI_ERR_TRUNCATE, "the %s has %zu bytes, but the %s holds only %zu", from,
                          bytes, to, room);
    return MPI_SUCCESS;
}

/* Moves the target's stream to its offset in the member's memory. Only the owner of a dynamic
 * window knows what is attached. */
static int place(const MPIR_Win *win, Target target, Rma_access *access)
{
    const MPIR_Win_member *member = &win->members[target.rank];
    const MPIR_Datatype *type = target.type;
    bool is_dynamic = win->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    if (target.disp < 0 && !is_dynamic)
        return MPIR_Error(MPI_ERR_DISP, "target_disp is %ld, which is negative", target.disp);

    int64_t offset = (int64_t)(uintptr_t)target.disp, first;
    if (!is_dynamic && (ckd_mul(&offset, target.disp, member->disp_unit) ||
                        ckd_add(&first, offset, type->true_lb) ||
                        !rma_bounds(first, type->extent, type->true_extent, target.count,
                                    &access->start, &access->end) ||
                        access->end > member->size))
        return MPIR_Error(MPI_ERR_RMA_RANGE,
                          "%lld of %s at displacement %ld, in units of %zu bytes, do not lie "
                          "within the %zu bytes that rank %d has in the window",
                          target.count, MPIR_Datatype_label(type), target.disp, member->disp_unit,
                          member->size, target.rank);
    access->target.base = (char *)((uintptr_t)access->target.base + (uintptr_t)offset);
    return MPI_SUCCESS;
}

static int perform(MPIR_Win *win, Target target, Rma_access *access, MPIR_Request **request)
{
    if (request)
        *request = &MPIR_request_done;
    if (target.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!rma_is(win, target.rank, 0))
        return rma_bad_rank(win, target.rank);
    if (access->target.bytes)
        MPIR_TRY(place(win, target, access));
    if (!rma_is(win, target.rank, MPIR_WIN_OPEN))
        MPIR_TRY(sync_open(win, target.rank));
    if (!access->target.bytes)
        return MPI_SUCCESS;

    char *base;
    if (!segment_reach(win, target.rank, &base))
        return origin_start(win, access, request);
    access->target.base = (char *)((uintptr_t)base + (uintptr_t)access->target.base);
    if (access->verb == RMA_PUT)
        MPIU_buffer_copy(&access->target, &access->origin, access->target.bytes);
    else if (access->verb == RMA_GET)
        MPIU_buffer_copy(&access->result, &access->target, access->target.bytes);
    else
        atomic_update(win, access);
    if (request && access->result.bytes)
        rma_count_sync(win); /* its wait will not poll, and may be all that a loop calls */
    return MPI_SUCCESS;
}

static int give(Target target, Rma_access *access, const void *origin, MPI_Count count,
                const MPIR_Datatype *type)
{
    access->origin = MPIR_buffer(origin, count, type);
    if (target.rank != MPI_PROC_NULL)
        MPIR_TRY(check_fit("origin", access->origin.bytes, "target", access->target.bytes));
    access->target.bytes = access->origin.bytes;
    return MPI_SUCCESS;
}

static int take(Target target, Rma_access *access, void *result, MPI_Count count,
                const MPIR_Datatype *type)
{
    access->result = MPIR_buffer(result, count, type);
    if (target.rank != MPI_PROC_NULL)
        MPIR_TRY(check_fit("target", access->target.bytes,
                           access->verb == RMA_GET ? "origin" : "result", access->result.bytes));
    access->result.bytes = access->target.bytes;
    return MPI_SUCCESS;
}

int MPIR_Rput(const void *origin, MPI_Count count, MPIR_Datatype *type, int rank, MPI_Aint disp,
              MPI_Count target_count, MPIR_Datatype *target_type, MPIR_Win *win,
              MPIR_Request **request)
{
    Target target = {rank, disp, target_count, target_type};
    Rma_access access = {.verb = RMA_PUT};
    MPIR_TRY(describe_target(&target, &access));
    MPIR_TRY(give(target, &access, origin, count, type));
    return perform(win, target, &access, request);
}

int MPIR_Rget(void *origin, MPI_Count count, MPIR_Datatype *type, int rank, MPI_Aint disp,
              MPI_Count target_count, MPIR_Datatype *target_type, MPIR_Win *win,
              MPIR_Request **request)
{
    Target target = {rank, disp, target_count, target_type};
    Rma_access access = {.verb = RMA_GET};
    MPIR_TRY(describe_target(&target, &access));
    MPIR_TRY(take(target, &access, origin, count, type));
    return perform(win, target, &access, request);
}

/* ---- Accumulates */

MPIU_INLINE bool is_allowed(const MPIR_Op *op, const MPIR_Datatype *unit)
{
    return op->slot && (!op->families || op->families >> unit->family & 1);
}

/* Gives the access its operation and unit. */
static int describe_update(Target target, const MPIR_Op *op, Rma_access *access)
{
    access->op = op;
    access->unit = target.type->unit;
    if (!op->slot)
        return MPIR_Error(MPI_ERR_OP, "op is a user's operation, but must be predefined");
    if (!access->target.bytes)
        return MPI_SUCCESS;
    if (!access->unit)
        return MPIR_Error(MPI_ERR_TYPE, "the target's datatype, %s, mixes predefined types",
                          MPIR_Datatype_label(target.type));
    return is_allowed(op, access->unit) ? MPI_SUCCESS : MPIR_Op_refuse(op, target.type);
}

/* Types that only differ in name, such as MPI_INT and MPI_INT32_T, go together. */
static int check_unit(const char *side, MPI_Count count, const MPIR_Datatype *type,
                      const Rma_access *access)
{
    const MPIR_Datatype *unit = access->unit, *own = type->unit;
    if (own == unit || !count || !type->size || !access->target.bytes ||
        (own && own->format && own->format == unit->format))
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_TYPE, "the %s is made of %s, but the target of %s", side,
                      own ? MPIR_Datatype_label(own) : "several types", MPIR_Datatype_label(unit));
}

MPIU_INLINE bool try_item(MPIR_Win *win, int rank, MPI_Aint disp, const MPIR_Datatype *unit,
                          const MPIR_Op *op, const void *operand, const void *compare, void *result)
{
    char *at;
    return rma_is_at_hand(win, rank, disp, (size_t)unit->size, &at) &&
           atomic_update_item(win, rank, at, unit, op, operand, compare, result);
}

int MPIR_Raccumulate(const void *origin, MPI_Count count, MPIR_Datatype *type, int rank,
                     MPI_Aint disp, MPI_Count target_count, MPIR_Datatype *target_type,
                     const MPIR_Op *op, MPIR_Win *win, MPIR_Request **request)
{
    if (count == 1 && target_count == 1 && type == target_type && !request &&
        is_allowed(op, type) && try_item(win, rank, disp, type, op, origin, NULL, NULL))
        return MPI_SUCCESS;

    Target target = {rank, disp, target_count, target_type};
    Rma_access access = {.verb = RMA_ACCUMULATE};
    MPIR_TRY(describe_target(&target, &access));
    MPIR_TRY(describe_update(target, op, &access));
    MPIR_TRY(check_unit("origin", count, type, &access));
    MPIR_TRY(give(target, &access, origin, count, type));
    if (op == MPIR_Op_builtin(MPI_NO_OP))
        access.target.bytes = 0;
    return perform(win, target, &access, request);
}

int MPIR_Rget_accumulate(const void *origin, MPI_Count count, MPIR_Datatype *type, void *result,
                         MPI_Count result_count, MPIR_Datatype *result_type, int rank,
                         MPI_Aint disp, MPI_Count target_count, MPIR_Datatype *target_type,
                         const MPIR_Op *op, MPIR_Win *win, MPIR_Request **request)
{
    Target target = {rank, disp, target_count, target_type};
    Rma_access access = {.verb = RMA_FETCH};
    MPIR_TRY(describe_target(&target, &access));
    MPIR_TRY(describe_update(target, op, &access));
    MPIR_TRY(check_unit("result", result_count, result_type, &access));
    MPIR_TRY(take(target, &access, result, result_count, result_type));
    if (op != MPIR_Op_builtin(MPI_NO_OP)) {
        /* A shorter origin updates the first items, and all are fetched. */
        size_t fetched = access.target.bytes;
        MPIR_TRY(check_unit("origin", count, type, &access));
        MPIR_TRY(give(target, &access, origin, count, type));
        access.target.bytes = fetched;
    }
    return perform(win, target, &access, request);
}

/* ---- Single items. Programs often pass one variable as an input and as the result. */

typedef struct {
    alignas(max_align_t) char bytes[64];
} Item;

static int check_pointer(const char *name, const void *pointer, int rank)
{
    if (!pointer && rank != MPI_PROC_NULL)
        return MPIR_Error(MPI_ERR_BUFFER, "%s is a null pointer", name);
    return MPI_SUCCESS;
}

static int copy_item(const char *name, const void *from, const MPIR_Datatype *type, int rank,
                     Item *item)
{
    MPIR_TRY(check_pointer(name, from, rank));
    if (from)
        memcpy(item, from, (size_t)type->true_extent);
    return MPI_SUCCESS;
}

static MPIU_NOINLINE int fetch_and_op(const void *origin, void *result, MPIR_Datatype *type,
                                      int rank, MPI_Aint disp, const MPIR_Op *op, MPIR_Win *win)
{
    Item operand;
    if (!type->object.predefined)
        return MPIR_Error(MPI_ERR_TYPE, "datatype is %s, but must be predefined",
                          MPIR_Datatype_label(type));
    MPIR_TRY(check_pointer("result_addr", result, rank));
    if (op != MPIR_Op_builtin(MPI_NO_OP))
        MPIR_TRY(copy_item("origin_addr", origin, type, rank, &operand));
    return MPIR_Rget_accumulate(&operand, 1, type, result, 1, type, rank, disp, 1, type, op, win,
                                NULL);
}

int MPIR_Fetch_and_op(const void *origin, void *result, MPIR_Datatype *type, int rank,
                      MPI_Aint disp, const MPIR_Op *op, MPIR_Win *win)
{
    if (likely(result && (origin || op == MPIR_Op_builtin(MPI_NO_OP)) && is_allowed(op, type)) &&
        try_item(win, rank, disp, type, op, origin, NULL, result))
        return MPI_SUCCESS;
    return fetch_and_op(origin, result, type, rank, disp, op, win);
}

static bool is_comparable(const MPIR_Datatype *type)
{
    return type->object.predefined &&
           (type->family == MPIR_FAMILY_C_INTEGER || type->family == MPIR_FAMILY_FORTRAN_INTEGER ||
            type->family == MPIR_FAMILY_LOGICAL || type->family == MPIR_FAMILY_BYTE);
}

int MPIR_Compare_and_swap(const void *origin, const void *compare, void *result,
                          MPIR_Datatype *type, int rank, MPI_Aint disp, MPIR_Win *win)
{
    const MPIR_Op *op = MPIR_Op_builtin(MPI_REPLACE);
    if (!is_comparable(type))
        return MPIR_Error(MPI_ERR_TYPE,
                          "datatype is %s, but must be a predefined integer, logical or byte",
                          MPIR_Datatype_label(type));
    if (origin && compare && result && try_item(win, rank, disp, type, op, origin, compare, result))
        return MPI_SUCCESS;

    Item operand, expected;
    MPIR_TRY(copy_item("origin_addr", origin, type, rank, &operand));
    MPIR_TRY(copy_item("compare_addr", compare, type, rank, &expected));
    MPIR_TRY(check_pointer("result_addr", result, rank));
    Target target = {rank, disp, 1, type};
    Rma_access access = {.verb = RMA_SWAP,
                         .origin = MPIR_buffer(&operand, 1, type),
                         .result = MPIR_buffer(result, 1, type),
                         .op = op,
                         .unit = type->unit,
                         .compare = &expected};
    MPIR_TRY(describe_target(&target, &access));
    return perform(win, target, &access, NULL);
}

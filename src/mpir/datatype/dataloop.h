/* dataloop.h - a type's map, compiled into loops over runs of bytes.
 *
 * Invariants:
 *  - A loop's origin is the first byte of its stream, so its first item is at offset 0.
 *  - No loop and no item is empty.
 *  - Loops never change once built. They may point into the dataloops of the types that theirs was
 *    made from, which is why memory follows the description.
 *  - Addresses are integers, since with MPI_BOTTOM or a file view they point into no object.
 */
#pragma once

#include "mpir/datatype.h"

typedef struct MPIR_Loop MPIR_Loop;

/* Moves `count` whole items of a loop, from `first` on, between memory and `packed`. */
typedef void MPIR_Mover(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                        char *packed, bool unpacking);

/* A sequence of items. Where an array is NULL, the scalar beside it serves every item. */
struct MPIR_Loop {
    size_t count;
    size_t size; /* of its stream */
    size_t runs; /* that it expands to, at most */
    ptrdiff_t stride;
    const ptrdiff_t *offsets;
    size_t item_size;
    const size_t *starts;   /* where each item is in the stream, and then the size */
    const MPIR_Loop *child; /* NULL for an item that is one run */
    const MPIR_Loop *const *children;
    MPIR_Mover *mover; /* NULL if the walker must go into each item */
    const struct MPIR_Windows *windows;
};

MPIU_INLINE uintptr_t MPIR_item_offset(const MPIR_Loop *loop, size_t i)
{
    return loop->offsets ? (uintptr_t)loop->offsets[i] : i * (uintptr_t)loop->stride;
}

MPIU_INLINE size_t MPIR_item_start(const MPIR_Loop *loop, size_t i)
{
    return loop->starts ? loop->starts[i] : i * loop->item_size;
}

MPIU_INLINE size_t MPIR_item_size(const MPIR_Loop *loop, size_t i)
{
    return loop->starts ? loop->starts[i + 1] - loop->starts[i] : loop->item_size;
}

MPIU_INLINE const MPIR_Loop *MPIR_item_loop(const MPIR_Loop *loop, size_t i)
{
    return loop->children ? loop->children[i] : loop->child;
}

/* Whether every item is a run. */
MPIU_INLINE bool MPIR_loop_is_flat(const MPIR_Loop *loop)
{
    return !loop->child && !loop->children;
}

/* The last of `count` ascending starts that is not past `offset`. The first is 0. */
MPIU_INLINE size_t MPIR_search_starts(const size_t *starts, size_t count, size_t offset)
{
    size_t found = 0;
    for (; count > 1; count -= count / 2)
        found += starts[found + count / 2] <= offset ? count / 2 : 0;
    return found;
}

/* A loop, or a run if that is NULL, at some displacement. A size of 0 means no data. */
typedef struct {
    ptrdiff_t offset;
    size_t size;
    const MPIR_Loop *loop;
} MPIR_Piece;

typedef struct MPIR_Dataloop {
    MPIR_Piece item;
    const MPIR_Loop *stream; /* items without end, an extent apart; NULL if they form one run */
    struct MPIR_Allocation *allocations;
} MPIR_Dataloop;

/* Gives the type its dataloop, its layout and the rest of what MPIR_buffer reads. */
int MPIR_dataloop_compile(MPIR_Datatype *type);
void MPIR_dataloop_free(MPIR_Dataloop *dataloop);

/* Memory that is freed with the dataloop, or NULL. */
void *MPIR_dataloop_allocate(MPIR_Dataloop *dataloop, size_t count, size_t size);

/* walk.c */
extern const MPIU_Layout MPIR_dataloop_layout;

/* Packs or unpacks a part of a loop's stream, or of a run if the loop is NULL. */
void MPIR_loop_move(const MPIR_Loop *loop, uintptr_t origin, size_t offset, size_t bytes,
                    char *packed, bool unpacking);

/* As MPIR_buffer_iovec, for the first `bytes` of a loop at address 0. Returns the count. */
size_t MPIR_loop_runs(const MPIR_Loop *loop, size_t bytes, struct iovec runs[], size_t room);

/* movers.c: the best mover for any CPU, or NULL. */
MPIR_Mover *MPIR_mover_for(const MPIR_Loop *loop);

/* windows.c: gives the loop a faster mover where the CPU has one that suits it. */
void MPIR_windows_offer(MPIR_Dataloop *dataloop, MPIR_Loop *loop);

enum {
    MPIR_FEW_RUNS = 32 /* a loop of no more than this is always flat */
};

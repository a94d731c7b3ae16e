/* atomic.h - updates of window memory that are atomic against each other, item by item.
 *
 * One aligned word is updated by an atomic instruction, which scales to any number of processes.
 * Anything else runs at the speed of vector code while it holds the zones, 64ths of the target's
 * memory, that it lies in. The two ways would not exclude each other, so a target has a mode:
 *
 *  - A process says in its own seat whom it is updating, and then uses an instruction only if the
 *    mode is OPEN.
 *  - One that holds zones closes the mode, and waits until no seat names the target.
 *  - After a run of single words under zones, the holder of all of them opens the mode again.
 *
 * Nobody waits for anything else while it holds zones or names a target.
 */
#pragma once

#include "mpir/rma/internal.h"

/* Carries out an accumulate, fetch or swap on memory that this process reaches. */
void atomic_update(MPIR_Win *win, const Rma_access *access);

enum {
    MODE_OPEN,
    MODE_CLOSING,
    MODE_CLOSED
};

#define WORD_UPDATER(name, Word) \
    MPIU_INLINE void name(void *place, const MPIR_Datatype *unit, const MPIR_Op *op, \
                          const void *operand, const void *compare, void *result) \
    { \
        _Atomic Word *word = place; \
        Word old, given = 0, wanted; \
        if (op != MPIR_Op_builtin(MPI_NO_OP)) \
            memcpy(&given, operand, sizeof given); \
        if (compare) { \
            memcpy(&old, compare, sizeof old); \
            atomic_compare_exchange_strong(word, &old, given); \
        } else if (op == MPIR_Op_builtin(MPI_SUM) && unit->format <= MPIR_FORMAT_UINT64) { \
            old = atomic_fetch_add(word, given); \
        } else if (op == MPIR_Op_builtin(MPI_REPLACE)) { \
            old = atomic_exchange(word, given); \
        } else if (op == MPIR_Op_builtin(MPI_NO_OP)) { \
            old = atomic_load(word); \
        } else { \
            old = atomic_load_explicit(word, memory_order_relaxed); \
            do { \
                wanted = old; \
                MPIR_Op_kernel(op, unit)(&wanted, &given, &wanted, 1); \
            } while (!atomic_compare_exchange_weak(word, &old, wanted)); \
        } \
        if (result) \
            memcpy(result, &old, sizeof old); \
    }

WORD_UPDATER(update_32_bits, uint32_t)
WORD_UPDATER(update_64_bits, uint64_t)

MPIU_INLINE bool is_word(const char *place, const MPIR_Datatype *unit)
{
    return (unit->size == sizeof(uint64_t) || unit->size == sizeof(uint32_t)) &&
           unit->extent == unit->size && unit->format && !((uintptr_t)place & (unit->size - 1));
}

/* Updates one item with one instruction, or does nothing and gives false. `compare` makes it a
 * swap, and `result` may be NULL. */
MPIU_INLINE bool atomic_update_item(MPIR_Win *win, int rank, char *place, const MPIR_Datatype *unit,
                                    const MPIR_Op *op, const void *operand, const void *compare,
                                    void *result)
{
    if (unlikely(!is_word(place, unit)))
        return false;
    atomic_int *updating = &win->own_seat->updating;
    atomic_store(updating, 1 + rank);
    bool is_open = atomic_load(&win->seats[win->members[rank].seat].mode) == MODE_OPEN;
    if (likely(is_open) && unit->size == sizeof(uint64_t))
        update_64_bits(place, unit, op, operand, compare, result);
    else if (likely(is_open))
        update_32_bits(place, unit, op, operand, compare, result);
    atomic_store_explicit(updating, 0, memory_order_release);
    return is_open;
}

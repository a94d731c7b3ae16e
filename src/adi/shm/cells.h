/* cells.h - buffers for a packet's data that stay with whoever received them last.
 *
 * Reading a cell pulls its lines into the reader's cache, so it is the cheapest place for that
 * process to write its own next data. Traffic that flows both ways thus moves each line once, not
 * twice. A process that has no cell uses the ring's own data area.
 *
 * Invariant: a cell is at home, in one process's stack, or in one packet.
 */
#pragma once

#include "adi/shm/ring.h"

enum {
    CELLS_PER_PROCESS = 16 /* both at home at first, and kept at most */
};

/* A process's part of the node's cells. */
typedef struct {
    alignas(2 * MPIU_CACHE_LINE) _Atomic uint32_t away; /* a bit for each */
    alignas(4096) char cells[CELLS_PER_PROCESS][RING_MAX_DATA];
} Cell_home;

typedef struct {
    Cell_home *homes; /* by seat */
    uint32_t own_seat;
    unsigned count, top; /* the stack wraps around, so that its bottom can drop out */
    uint32_t stack[CELLS_PER_PROCESS];
} Cell_holder;

MPIU_EXTERN Cell_holder cell_holder;

/* Cells are numbered from 1. */
MPIU_INLINE char *cell_data(uint32_t cell)
{
    return cell_holder.homes[(cell - 1) / CELLS_PER_PROCESS].cells[(cell - 1) % CELLS_PER_PROCESS];
}

MPIU_INLINE void cell_keep(uint32_t cell)
{
    uint32_t *place = &cell_holder.stack[cell_holder.top++ % CELLS_PER_PROCESS];
    if (cell_holder.count < CELLS_PER_PROCESS)
        cell_holder.count++;
    else
        atomic_fetch_and(&cell_holder.homes[(*place - 1) / CELLS_PER_PROCESS].away,
                         ~(1u << (*place - 1) % CELLS_PER_PROCESS));
    *place = cell;
}

/* The one that was received last, else one from home, else 0. */
MPIU_INLINE uint32_t cell_take(void)
{
    if (likely(cell_holder.count)) {
        cell_holder.count--;
        return cell_holder.stack[--cell_holder.top % CELLS_PER_PROCESS];
    }
    _Atomic uint32_t *away = &cell_holder.homes[cell_holder.own_seat].away;
    uint32_t index = (uint32_t)__builtin_ctz(~atomic_load_explicit(away, memory_order_acquire));
    if (index == CELLS_PER_PROCESS)
        return 0;
    atomic_fetch_or(away, 1u << index);
    return 1 + cell_holder.own_seat * CELLS_PER_PROCESS + index;
}

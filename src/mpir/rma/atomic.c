/* atomic.c - updates under zones. */
#include "mpir/rma/atomic.h"

#include <sched.h>

enum {
    ZONES = 64,
    SINGLES_TO_REOPEN = 256, /* enough to repay the next look at all seats */
    SPINS_PER_YIELD = 64
};

/* Whoever is waited for may have lost its CPU. */
static void pause_once(unsigned *spins)
{
    if (++*spins % SPINS_PER_YIELD == 0)
        sched_yield();
    else
        MPIU_cpu_relax();
}

static uint64_t zones_of(const MPIR_Win_member *member, const Rma_access *access)
{
    int shift = 64 - __builtin_clzll((member->size - 1) / ZONES | 1);
    return UINT64_MAX << (access->start >> shift) &
           UINT64_MAX >> (ZONES - 1 - ((access->end - 1) >> shift));
}

static bool try_to_take(Rma_seat *seat, uint64_t zones)
{
    uint64_t taken = atomic_load_explicit(&seat->zones, memory_order_relaxed);
    return !(taken & zones) && atomic_compare_exchange_strong(&seat->zones, &taken, taken | zones);
}

static void enter(MPIR_Win *win, int rank, Rma_seat *seat, uint64_t zones)
{
    unsigned spins = 0;
    while (!try_to_take(seat, zones))
        pause_once(&spins);
    if (atomic_load(&seat->mode) == MODE_CLOSED)
        return;
    atomic_store(&seat->mode, MODE_CLOSING);
    for (int i = 0; i < win->seat_count; i++)
        while (atomic_load(&win->seats[i].updating) == 1 + rank)
            pause_once(&spins);
    atomic_store(&seat->mode, MODE_CLOSED);
}

/* The count of singles is only a guide, so races may lose some of it. */
static void leave(Rma_seat *seat, uint64_t zones, bool was_single)
{
    int singles = atomic_load_explicit(&seat->singles_in_a_row, memory_order_relaxed) + 1;
    if (was_single && singles >= SINGLES_TO_REOPEN && try_to_take(seat, ~zones)) {
        atomic_store(&seat->mode, MODE_OPEN);
        zones = UINT64_MAX;
        singles = 0;
    }
    atomic_store_explicit(&seat->singles_in_a_row, was_single ? singles : 0, memory_order_relaxed);
    atomic_fetch_and(&seat->zones, ~zones);
}

static void update(const Rma_access *access)
{
    const MPIU_Buffer *target = &access->target;
    bool differs = access->compare && memcmp(target->base, access->compare, target->bytes) != 0;
    if (access->result.bytes)
        MPIU_buffer_copy(&access->result, target, target->bytes);
    if (!differs)
        MPIR_Op_apply_streams(access->op, access->unit, &access->origin, target);
}

void atomic_update(MPIR_Win *win, const Rma_access *access)
{
    /* Memory that is not shared is updated only by its owner, under the library's lock. */
    const MPIR_Win_member *member = &win->members[access->rank];
    if (!member->is_shared) {
        update(access);
        return;
    }

    const MPIU_Buffer *origin = &access->origin, *result = &access->result;
    const MPIR_Op *op = origin->bytes ? access->op : MPIR_Op_builtin(MPI_NO_OP);
    char *place = access->target.base;
    bool is_single = access->target.bytes == (size_t)access->unit->size && !access->target.layout &&
                     !origin->layout && !result->layout && is_word(place, access->unit);
    if (is_single && atomic_update_item(win, access->rank, place, access->unit, op, origin->base,
                                        access->compare, result->bytes ? result->base : NULL))
        return;

    Rma_seat *seat = &win->seats[member->seat];
    uint64_t zones = zones_of(member, access);
    enter(win, access->rank, seat, zones);
    update(access);
    leave(seat, zones, is_single);
}

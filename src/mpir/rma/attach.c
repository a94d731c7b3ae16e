/* attach.c - the memory attached to a dynamic window. Only its owner knows of it. */
#include "mpir/rma/internal.h"

#include <stdlib.h>

/* Regions do not overlap, but an empty one may lie anywhere. */
typedef struct Rma_region {
    uintptr_t start, end;
} Region;

/* How many regions start at or before an address. */
static size_t count_up_to(const MPIR_Win *win, uintptr_t address)
{
    size_t low = 0, high = win->region_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (win->regions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The end of the last region that has memory and starts at or before an address, or 0. */
static uintptr_t reach_from(const MPIR_Win *win, uintptr_t address)
{
    for (size_t i = count_up_to(win, address); i--;)
        if (win->regions[i].end > win->regions[i].start)
            return win->regions[i].end;
    return 0;
}

bool attached_covers(const MPIR_Win *win, uintptr_t start, uintptr_t end)
{
    for (uintptr_t reach; start < end; start = reach)
        if ((reach = reach_from(win, start)) <= start)
            return false;
    return true;
}

static int check_dynamic(const MPIR_Win *win)
{
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return MPIR_Error(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic");
    return MPI_SUCCESS;
}

int MPIR_Win_attach(MPIR_Win *win, void *base, MPI_Aint size)
{
    MPIR_TRY(check_dynamic(win));
    Region region = {(uintptr_t)base, (uintptr_t)base + (uintptr_t)size};
    if (size && (!base || region.end < region.start))
        return MPIR_Error(MPI_ERR_BASE, "base is %p, where %ld bytes cannot lie", base, size);
    if (size && reach_from(win, region.end - 1) > region.start)
        return MPIR_Error(MPI_ERR_RMA_ATTACH, "the %ld bytes at %p overlap attached memory", size,
                          base);

    if (win->region_count == win->region_capacity) {
        size_t capacity = 2 * win->region_capacity + 8;
        Region *regions = realloc(win->regions, capacity * sizeof region);
        if (!regions)
            return MPIR_Error(MPI_ERR_RMA_ATTACH, "no memory to note another attached region");
        win->regions = regions;
        win->region_capacity = capacity;
    }
    size_t at = count_up_to(win, region.start);
    memmove(&win->regions[at + 1], &win->regions[at], (win->region_count++ - at) * sizeof region);
    win->regions[at] = region;
    return MPI_SUCCESS;
}

int MPIR_Win_detach(MPIR_Win *win, const void *base)
{
    MPIR_TRY(check_dynamic(win));
    size_t past = count_up_to(win, (uintptr_t)base);
    if (!past || win->regions[past - 1].start != (uintptr_t)base)
        return MPIR_Error(MPI_ERR_BASE, "base is %p, where no attached memory begins", base);
    memmove(&win->regions[past - 1], &win->regions[past],
            (win->region_count-- - past) * sizeof(Region));
    return MPI_SUCCESS;
}

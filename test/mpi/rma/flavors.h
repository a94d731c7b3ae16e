/* flavors.h - a window over the world on each kind of memory, since each is reached its own way. */
#pragma once

#include "../expect.h"

typedef enum {
    ALLOCATED,
    SHARED,
    FROM_MALLOC,
    FROM_ALLOC_MEM,
    MIXED, /* the last two, by turns */
    ATTACHED,
    FLAVORS
} Flavor;

typedef struct {
    MPI_Win handle;
    Flavor flavor;
    void *base, *block;
    MPI_Aint *starts; /* the displacement of each rank's first byte; the unit is a byte */
} Window;

static inline bool uses_alloc_mem(Flavor flavor)
{
    return flavor == FROM_ALLOC_MEM || (flavor == MIXED && world_rank % 2 == 0);
}

/* Zeroed, and no epoch is open. */
static inline Window open_window(Flavor flavor, MPI_Aint bytes)
{
    const MPI_Aint lead = 4096 + 48;
    Window w = {.flavor = flavor, .starts = zeroed(world_size, sizeof(MPI_Aint))};
    if (flavor == SHARED && is_one_node()) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.base, &w.handle);
    } else if (flavor <= SHARED) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.base, &w.handle);
    } else if (flavor == ATTACHED) {
        MPI_Aint start;
        w.base = w.block = zeroed(bytes, 1);
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &w.handle);
        MPI_Win_attach(w.handle, w.base, bytes);
        MPI_Get_address(w.base, &start);
        MPI_Allgather(&start, 1, MPI_AINT, w.starts, 1, MPI_AINT, MPI_COMM_WORLD);
    } else {
        if (uses_alloc_mem(flavor))
            MPI_Alloc_mem(lead + bytes, MPI_INFO_NULL, &w.block);
        else
            w.block = zeroed(lead + bytes, 1);
        w.base = (char *)w.block + lead;
        MPI_Win_create(w.base, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.handle);
    }
    memset(w.base, 0, bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    return w;
}

static inline void close_window(Window *w)
{
    EXPECT_EQ(MPI_Win_free(&w->handle), MPI_SUCCESS);
    EXPECT(w->handle == MPI_WIN_NULL);
    if (uses_alloc_mem(w->flavor))
        MPI_Free_mem(w->block);
    else
        free(w->block);
    free(w->starts);
}

static inline MPI_Group group_of_world(void)
{
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    return group;
}

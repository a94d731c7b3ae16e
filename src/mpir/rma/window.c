/* window.c - the life of a window, and its properties. */
#include "adi/memory.h"
#include "coll/coll.h"
#include "mpir/env.h"
#include "mpir/rma/internal.h"

#include <limits.h>

MPIU_Pool MPIR_win_pool = MPIU_POOL(MPIR_Win, MPI_WIN_NULL, 0);

/* ---- Hints. Only one changes what a window does. */

#define NONCONTIGUOUS_KEY "alloc_shared_noncontig"

static bool is_boolean(const char *value)
{
    return strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
}

static bool is_ordering(const char *value)
{
    if (strcmp(value, "none") == 0)
        return true;
    for (; strspn(value, "rw") == 1 && value[1] == 'a' && strspn(value + 2, "rw") == 1; value += 4)
        if (value[3] != ',')
            return !value[3];
    return false;
}

static bool is_set_of_operations(const char *value)
{
    return strcmp(value, "same_op") == 0 || strcmp(value, "same_op_no_op") == 0;
}

static bool is_number(const char *value)
{
    return *value && !value[strspn(value, "0123456789")];
}

static const struct {
    const char *key, *usual;
    bool (*is_valid)(const char *value);
    bool only_at_creation;
} known_hints[] = {
    {"no_locks", "false", is_boolean, false},
    {"accumulate_ordering", "rar,raw,war,waw", is_ordering, false},
    {"accumulate_ops", "same_op_no_op", is_set_of_operations, false},
    {"mpi_accumulate_granularity", "0", is_number, false},
    {"same_size", "false", is_boolean, false},
    {"same_disp_unit", "false", is_boolean, false},
    {NONCONTIGUOUS_KEY, "false", is_boolean, true},
};

static int take_hints(MPIR_Win *win, const MPIR_Info *info, bool at_creation)
{
    for (size_t i = 0; i < MPIU_LENGTH(known_hints); i++) {
        const char *key = known_hints[i].key, *value = MPIR_Info_value(info, key);
        if (!value || !known_hints[i].is_valid(value))
            value = at_creation ? known_hints[i].usual : NULL;
        if (value && (at_creation || !known_hints[i].only_at_creation))
            MPIR_TRY(MPIR_Info_set(win->hints, key, value));
    }
    return MPIR_Comm_set_info(win->comm, info);
}

int MPIR_Win_set_info(MPIR_Win *win, const MPIR_Info *info)
{
    return take_hints(win, info, false);
}

/* The hints about kinds of memory are kept by the communicator. */
static int describe(const MPIR_Win *win, MPIR_Info *used)
{
    static const char *const keys[] = {"mpi_memory_alloc_kinds", "mpi_assert_memory_alloc_kinds"};
    MPIR_Info *all;
    MPIR_TRY(MPIR_Comm_get_info(win->comm, &all));
    int err = MPI_SUCCESS;
    for (size_t i = 0; i < MPIU_LENGTH(keys) && !err; i++)
        if (MPIR_Info_value(all, keys[i]))
            err = MPIR_Info_set(used, keys[i], MPIR_Info_value(all, keys[i]));
    MPIR_Info_release(all);
    return err;
}

int MPIR_Win_get_info(const MPIR_Win *win, MPIR_Info **out)
{
    MPIR_Info *used;
    MPIR_TRY(MPIR_Info_dup(win->hints, &used));
    return MPIR_Info_finish(used, describe(win, used), out);
}

static bool may_stand_apart(const MPIR_Win *win)
{
    return win->flavor != MPI_WIN_FLAVOR_SHARED ||
           strcmp(MPIR_Info_value(win->hints, NONCONTIGUOUS_KEY), "true") == 0;
}

/* ---- Making and ending */

void MPIR_Win_release(MPIR_Win *win)
{
    if (!MPIU_object_drop(&win->object))
        return;
    MPID_listen(win->comm->context, NULL);
    MPID_mapping_end(&win->shared);
    MPID_mapping_end(&win->borrowed);
    MPIR_attributes_discard(&win->attributes);
    MPIR_Info_release(win->hints);
    MPIR_Comm_release(win->comm);
    free(win->states);
    free(win->targets.ranks);
    free(win->dirty.ranks);
    free(win->regions);
    MPIU_pool_put(&MPIR_win_pool, &win->object);
}

static bool spans_nodes(const MPIR_Win *win)
{
    return win->seat_count < win->size;
}

static int make_wish(MPIR_Win *win, MPI_Count disp_unit, const MPIR_Info *info, Rma_wish *wish)
{
    if (disp_unit <= 0)
        return MPIR_Error(MPI_ERR_DISP, "disp_unit is %lld, but must be positive", disp_unit);
    win->disp_unit = disp_unit <= INT_MAX ? (int)disp_unit : MPI_UNDEFINED;
    MPIR_TRY(MPIR_Info_create(&win->hints));
    MPIR_TRY(take_hints(win, info, true));
    *wish = (Rma_wish){.size = (size_t)win->own_size,
                       .disp_unit = (size_t)disp_unit,
                       .may_stand_apart = may_stand_apart(win)};
    if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE || win->flavor == MPI_WIN_FLAVOR_SHARED)
        return MPIR_requested_alignment(info, &wish->alignment);
    return MPI_SUCCESS;
}

static int create(int flavor, void *base, MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info,
                  MPIR_Comm *parent, MPIR_Win **out)
{
    MPIR_Comm *comm;
    MPIR_TRY(MPIR_Comm_derive(parent, parent->group, &comm));
    MPIR_Win *win = MPID_require(MPIU_pool_take_zeroed(&MPIR_win_pool), sizeof *win, "a window");
    win->comm = comm;
    win->size = comm->size;
    win->states = MPID_allocate_zeroed(comm->size * sizeof *win->states, "a window");
    win->syncs_until_poll = 1;
    win->flavor = flavor;
    win->base = base;
    win->own_size = size;
    win->has_shown_memory = flavor == MPI_WIN_FLAVOR_SHARED;

    /* No call is made before all members are ready, but it may come before this one knows that. */
    win->listener.hear = target_hear;
    MPID_listen(comm->context, &win->listener);
    Rma_wish wish = {0};
    int err = make_wish(win, disp_unit, info, &wish);
    err = segment_set_up(win, wish, err);
    if (err) {
        MPIR_Win_release(win);
        return err;
    }

    if (win->needs_calls && win->size > 1)
        MPID_helper_start();
    if (spans_nodes(win))
        MPID_helper_expose(+1);
    comm->answers_to = win->object.handle;
    MPIR_Errhandler_release(comm->errhandler);
    comm->errhandler = NULL;
    *out = win;
    return MPI_SUCCESS;
}

int MPIR_Win_create(void *base, MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info,
                    MPIR_Comm *comm, MPIR_Win **out)
{
    return create(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, out);
}

int MPIR_Win_create_dynamic(const MPIR_Info *info, MPIR_Comm *comm, MPIR_Win **out)
{
    return create(MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, comm, out);
}

static int allocate(int flavor, MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info,
                    MPIR_Comm *comm, void **base_out, MPIR_Win **out)
{
    MPIR_TRY(create(flavor, NULL, size, disp_unit, info, comm, out));
    *base_out = (*out)->base;
    return MPI_SUCCESS;
}

int MPIR_Win_allocate(MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info, MPIR_Comm *comm,
                      void *base_out, MPIR_Win **out)
{
    return allocate(MPI_WIN_FLAVOR_ALLOCATE, size, disp_unit, info, comm, base_out, out);
}

int MPIR_Win_allocate_shared(MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info,
                             MPIR_Comm *comm, void *base_out, MPIR_Win **out)
{
    return allocate(MPI_WIN_FLAVOR_SHARED, size, disp_unit, info, comm, base_out, out);
}

int MPIR_Win_free(MPIR_Win *win)
{
    MPIR_TRY(sync_check_no_access(win, false));
    MPIR_TRY(sync_check_no_exposure(win));
    MPIR_TRY(MPIR_attributes_delete(win->object.handle, &win->attributes));
    origin_await(win, RMA_EVERYONE, false);
    MPIR_TRY(MPIR_Barrier(win->comm));
    if (spans_nodes(win))
        MPID_helper_expose(-1);
    MPIR_Win_release(win);
    return MPI_SUCCESS;
}

/* ---- Properties */

/* The first member whose memory can be reached and is not empty; failing that, this one. */
static int first_with_memory(MPIR_Win *win)
{
    char *base;
    for (int rank = 0; rank < win->size; rank++)
        if (win->members[rank].size && segment_reach(win, rank, &base))
            return rank;
    return win->comm->rank;
}

int MPIR_Win_shared_query(MPIR_Win *win, int rank, MPI_Aint *size, MPI_Count *disp_unit,
                          void *base_out)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return MPIR_Error(MPI_ERR_RMA_FLAVOR, "the window is from MPI_Win_create_dynamic");
    if (rank == MPI_PROC_NULL)
        rank = first_with_memory(win);
    if (!rma_is(win, rank, 0))
        return rma_bad_rank(win, rank);
    char *base;
    bool is_reached = segment_reach(win, rank, &base);
    *size = is_reached ? (MPI_Aint)win->members[rank].size : 0;
    *disp_unit = (MPI_Count)win->members[rank].disp_unit;
    /* In a contiguous window even an empty part has its place. */
    *(void **)base_out = *size || !may_stand_apart(win) ? base : NULL;
    if (is_reached && rank != win->comm->rank)
        sync_show_memory(win, rank);
    return MPI_SUCCESS;
}

bool MPIR_Win_predefined_attr(MPIR_Win *win, int keyval, void **value)
{
    static int model = MPI_WIN_UNIFIED;
    switch (keyval) {
    case MPI_WIN_BASE:
        *value = win->base;
        return true;
    case MPI_WIN_SIZE:
        *value = &win->own_size;
        return true;
    case MPI_WIN_DISP_UNIT:
        *value = &win->disp_unit;
        return true;
    case MPI_WIN_CREATE_FLAVOR:
        *value = &win->flavor;
        return true;
    case MPI_WIN_MODEL:
        *value = &model;
        return true;
    default:
        return false;
    }
}

int MPIR_Win_get_group(const MPIR_Win *win, MPIR_Group **out)
{
    return MPIR_Comm_group(win->comm, out);
}

int MPIR_Win_set_name(MPIR_Win *win, const char *name)
{
    return MPIR_Comm_set_name(win->comm, name);
}

int MPIR_Win_get_name(const MPIR_Win *win, char *name, int *length)
{
    *length = (int)(stpcpy(name, win ? win->comm->name : "MPI_WIN_NULL") - name);
    return MPI_SUCCESS;
}

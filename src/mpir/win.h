/* win.h - windows for one-sided communication.
 *
 * Memory that this process has mapped is reached by loads, stores and atomics. Any other is reached
 * by calls that its owner serves inside the device.
 *
 * Invariants:
 *  - A process reaches a given target in one of the two ways throughout, which keeps its
 *    accumulates in order.
 *  - What is known of the members is kept once for each node. A process has only a word of state
 *    for each.
 */
#pragma once

#include "mpir/attr.h"
#include "mpir/errhandler.h"
#include "mpir/info.h"
#include "mpir/op.h"
#include "mpir/request.h"

typedef struct {
    size_t offset; /* of its memory within the window's `memory`, if it is shared */
    size_t size, disp_unit;
    int seat; /* its number among the members on this node, or -1 */
    bool is_shared;
} MPIR_Win_member;

/* This process's dealings with a member. */
enum {
    MPIR_WIN_OPEN = 1 << 0,    /* may be accessed now */
    MPIR_WIN_PASSIVE = 1 << 1, /* is in a passive-target epoch */
    MPIR_WIN_MAPPED = 1 << 2,
    MPIR_WIN_UNMAPPABLE = 1 << 3,
    MPIR_WIN_READ_LOCKED = 1 << 4,
    MPIR_WIN_WRITE_LOCKED = 1 << 5,
    MPIR_WIN_LOCKING = 1 << 6,
    MPIR_WIN_STARTED = 1 << 7, /* is in the group of MPI_Win_start */
    MPIR_WIN_POSTED = 1 << 8,  /* has posted, and this process has not completed since */
    MPIR_WIN_DIRTY = 1 << 9,   /* has been sent updates that it has not acknowledged */
    MPIR_WIN_LISTED = 1 << 10, /* is in the list `dirty` */
    MPIR_WIN_STRAYED = 1 << 11 /* has tried to update memory that this process has not attached */
};

typedef struct {
    int *ranks;
    int count, capacity;
} MPIR_Win_ranks;

typedef struct __attribute__((aligned(MPIU_CACHE_LINE))) MPIR_Win {
    MPIU_Object object;
    int size;
    uint16_t common; /* bits of state that hold for every member */
    uint16_t syncs_until_poll;
    uint16_t *states;
    const MPIR_Win_member *members;
    char *memory;

    struct Rma_seat *seats, *own_seat;
    int seat_count;
    MPIR_Comm *comm; /* its own duplicate, which has the window's error handler */
    MPID_Listener listener;
    MPID_Mapping shared, borrowed; /* the node's segment; room for others' MPI_Alloc_mem memory */
    bool needs_calls;              /* some access may need its target's help */
    bool has_shown_memory;         /* the user knows where other members' memory is mapped */

    /* The predefined attributes */
    void *base;
    MPI_Aint own_size;
    int disp_unit, flavor;

    /* Epochs */
    bool fenced;  /* an access would begin a fence's epoch */
    bool started; /* between MPI_Win_start and MPI_Win_complete */
    bool posted;  /* between MPI_Win_post and MPI_Win_wait */
    int locks;    /* by MPI_Win_lock */
    int completions_due;
    MPIR_Win_ranks targets; /* of MPI_Win_start, or those that MPI_Win_lock_all has locked */

    /* Calls that this process has made */
    MPIR_Win_ranks dirty;
    struct Rma_transfer *transfers;
    uint64_t serial;
    int refused_by; /* 1 + a member that refused an access, until that is reported */

    struct Rma_chore *parked;   /* callers that wait for this process's lock */
    struct Rma_region *regions; /* attached to a dynamic window, in order of address */
    size_t region_count, region_capacity;

    MPIR_Attribute *attributes;
    MPIR_Info *hints;
} MPIR_Win;

MPIU_EXTERN MPIU_Pool MPIR_win_pool;

MPIU_INLINE MPIR_Win *MPIR_Win_find(MPI_Win handle)
{
    return MPIU_pool_find(&MPIR_win_pool, handle);
}

MPIU_INLINE void MPIR_Win_hold(MPIR_Win *win)
{
    MPIU_object_hold(&win->object);
}

void MPIR_Win_release(MPIR_Win *win);

/* ---- Making and ending */

int MPIR_Win_create(void *base, MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info,
                    MPIR_Comm *comm, MPIR_Win **out);
int MPIR_Win_allocate(MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info, MPIR_Comm *comm,
                      void *base_out, MPIR_Win **out);
int MPIR_Win_allocate_shared(MPI_Aint size, MPI_Count disp_unit, const MPIR_Info *info,
                             MPIR_Comm *comm, void *base_out, MPIR_Win **out);
int MPIR_Win_create_dynamic(const MPIR_Info *info, MPIR_Comm *comm, MPIR_Win **out);
int MPIR_Win_attach(MPIR_Win *win, void *base, MPI_Aint size);
int MPIR_Win_detach(MPIR_Win *win, const void *base);
int MPIR_Win_free(MPIR_Win *win);

/* ---- Properties */

int MPIR_Win_shared_query(MPIR_Win *win, int rank, MPI_Aint *size, MPI_Count *disp_unit,
                          void *base_out);
int MPIR_Win_get_group(const MPIR_Win *win, MPIR_Group **out);
int MPIR_Win_set_name(MPIR_Win *win, const char *name);
int MPIR_Win_get_name(const MPIR_Win *win, char *name, int *length);
int MPIR_Win_set_info(MPIR_Win *win, const MPIR_Info *info);
int MPIR_Win_get_info(const MPIR_Win *win, MPIR_Info **out);

/* False if the key is not one of MPI_WIN_BASE and its like. */
bool MPIR_Win_predefined_attr(MPIR_Win *win, int keyval, void **value);

int MPIR_Win_create_keyval(MPI_Win_copy_attr_function *copy, MPI_Win_delete_attr_function *erase,
                           int *keyval, void *state, const MPIR_Dialect *dialect);
int MPIR_Win_free_keyval(int *keyval);
int MPIR_Win_set_attr(MPIR_Win *win, int keyval, void *value, const MPIR_Dialect *dialect);
int MPIR_Win_get_attr(MPIR_Win *win, int keyval, void *value, int *flag);
int MPIR_Win_delete_attr(MPIR_Win *win, int keyval);

int MPIR_Win_create_errhandler(MPI_Win_errhandler_function *function, MPIR_Errhandler **out,
                               const MPIR_Dialect *dialect);
int MPIR_Win_set_errhandler(MPIR_Win *win, MPIR_Errhandler *errhandler);
int MPIR_Win_get_errhandler(MPIR_Win *win, MPIR_Errhandler **out);
int MPIR_Win_call_errhandler(MPIR_Win *win, int code);

/* ---- Synchronisation */

int MPIR_Win_fence(int assertions, MPIR_Win *win);
int MPIR_Win_post(const MPIR_Group *group, int assertions, MPIR_Win *win);
int MPIR_Win_start(const MPIR_Group *group, int assertions, MPIR_Win *win);
int MPIR_Win_complete(MPIR_Win *win);
int MPIR_Win_wait(MPIR_Win *win);
int MPIR_Win_test(MPIR_Win *win, int *flag);
int MPIR_Win_lock(int lock_type, int rank, int assertions, MPIR_Win *win);
int MPIR_Win_unlock(int rank, MPIR_Win *win);
int MPIR_Win_lock_all(int assertions, MPIR_Win *win);
int MPIR_Win_unlock_all(MPIR_Win *win);
int MPIR_Win_flush_all(MPIR_Win *win);
int MPIR_Win_flush_local_all(MPIR_Win *win);

/* Whether `rank` is a member with all of these bits of state. */
MPIU_INLINE bool rma_is(const MPIR_Win *win, int rank, unsigned bits)
{
    return likely((unsigned)rank < (unsigned)win->size) &&
           likely(((win->states[rank] | win->common) & bits) == bits);
}

void rma_poll(MPIR_Win *win);
int rma_flush(int rank, MPIR_Win *win, bool only_locally);

/* Programs wait by synchronising in a loop, so that has to make progress now and then. */
MPIU_INLINE void rma_count_sync(MPIR_Win *win)
{
    if (unlikely(--win->syncs_until_poll == 0))
        rma_poll(win);
}

MPIU_INLINE int MPIR_Win_sync(MPIR_Win *win)
{
    __sync_synchronize();
    rma_count_sync(win);
    return MPI_SUCCESS;
}

MPIU_INLINE int MPIR_Win_flush(int rank, MPIR_Win *win)
{
    return rma_is(win, rank, MPIR_WIN_PASSIVE | MPIR_WIN_MAPPED) ? MPIR_Win_sync(win)
                                                                 : rma_flush(rank, win, false);
}

MPIU_INLINE int MPIR_Win_flush_local(int rank, MPIR_Win *win)
{
    if (!rma_is(win, rank, MPIR_WIN_PASSIVE | MPIR_WIN_MAPPED))
        return rma_flush(rank, win, true);
    rma_count_sync(win);
    return MPI_SUCCESS;
}

/* ---- Accesses. A target's datatype may be NULL, or not committed. With a null `request` each of
 * the request-based calls is its plain form. */

int MPIR_Rput(const void *origin, MPI_Count count, MPIR_Datatype *type, int rank, MPI_Aint disp,
              MPI_Count target_count, MPIR_Datatype *target_type, MPIR_Win *win,
              MPIR_Request **request);
int MPIR_Rget(void *origin, MPI_Count count, MPIR_Datatype *type, int rank, MPI_Aint disp,
              MPI_Count target_count, MPIR_Datatype *target_type, MPIR_Win *win,
              MPIR_Request **request);
int MPIR_Raccumulate(const void *origin, MPI_Count count, MPIR_Datatype *type, int rank,
                     MPI_Aint disp, MPI_Count target_count, MPIR_Datatype *target_type,
                     const MPIR_Op *op, MPIR_Win *win, MPIR_Request **request);
int MPIR_Rget_accumulate(const void *origin, MPI_Count count, MPIR_Datatype *type, void *result,
                         MPI_Count result_count, MPIR_Datatype *result_type, int rank,
                         MPI_Aint disp, MPI_Count target_count, MPIR_Datatype *target_type,
                         const MPIR_Op *op, MPIR_Win *win, MPIR_Request **request);
int MPIR_Fetch_and_op(const void *origin, void *result, MPIR_Datatype *type, int rank,
                      MPI_Aint disp, const MPIR_Op *op, MPIR_Win *win);
int MPIR_Compare_and_swap(const void *origin, const void *compare, void *result,
                          MPIR_Datatype *type, int rank, MPI_Aint disp, MPIR_Win *win);

#define MPIR_Accumulate(...) MPIR_Raccumulate(__VA_ARGS__, NULL)
#define MPIR_Get_accumulate(...) MPIR_Rget_accumulate(__VA_ARGS__, NULL)

/* Finds `bytes` of a member's memory, if they are mapped and may be accessed now. */
MPIU_INLINE bool rma_is_at_hand(const MPIR_Win *win, int rank, MPI_Aint disp, size_t bytes,
                                char **place)
{
    if (!rma_is(win, rank, MPIR_WIN_OPEN | MPIR_WIN_MAPPED))
        return false;
    const MPIR_Win_member *member = &win->members[rank];
    size_t offset, end;
    if (unlikely(ckd_mul(&offset, (size_t)disp, member->disp_unit)) ||
        unlikely(ckd_add(&end, offset, bytes)) || unlikely(end > member->size))
        return false;
    *place = win->memory + member->offset + offset;
    return true;
}

/* Whether both sides are the same piece of memory, beginning at the buffer's address. */
MPIU_INLINE bool rma_is_plain(MPI_Count count, const MPIR_Datatype *type, MPI_Count target_count,
                              const MPIR_Datatype *target_type)
{
    return likely(type == target_type) && likely(count == target_count) &&
           likely(count <= type->max_in_piece) && likely(type->start == 0);
}

MPIU_INLINE int MPIR_Put(const void *origin, MPI_Count count, MPIR_Datatype *type, int rank,
                         MPI_Aint disp, MPI_Count target_count, MPIR_Datatype *target_type,
                         MPIR_Win *win)
{
    size_t bytes = (size_t)count * (size_t)type->size;
    char *place;
    if (!rma_is_plain(count, type, target_count, target_type) ||
        !rma_is_at_hand(win, rank, disp, bytes, &place))
        return MPIR_Rput(origin, count, type, rank, disp, target_count, target_type, win, NULL);
    MPIU_copy(place, origin, bytes);
    return MPI_SUCCESS;
}

MPIU_INLINE int MPIR_Get(void *origin, MPI_Count count, MPIR_Datatype *type, int rank,
                         MPI_Aint disp, MPI_Count target_count, MPIR_Datatype *target_type,
                         MPIR_Win *win)
{
    size_t bytes = (size_t)count * (size_t)type->size;
    char *place;
    if (!rma_is_plain(count, type, target_count, target_type) ||
        !rma_is_at_hand(win, rank, disp, bytes, &place))
        return MPIR_Rget(origin, count, type, rank, disp, target_count, target_type, win, NULL);
    MPIU_copy(origin, place, bytes);
    return MPI_SUCCESS;
}

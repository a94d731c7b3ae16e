#include "binding/abi/translate.h"

#include "binding/check.h"

#include <stdatomic.h>

/* Handles */

#define ELEMENT(standard, ours) [standard] = (ours),
const int MPIA_predefined[MPIA_PREDEFINED_LIMIT] = {[ABI_MESSAGE_NULL] = MPI_MESSAGE_NULL,
                                                    MPIA_PREDEFINED_HANDLES(ELEMENT)};

MPIA_Handle MPIA_handle_out(int handle)
{
#define CASE(standard, ours) \
    case ours: \
        return standard;
    switch (handle) {
        MPIA_PREDEFINED_HANDLES(CASE)
    default:
        return handle;
    }
}

/* Errors. The standard ABI leaves 14 bits for our codes, so the ticket of a message gives way to a
 * slot that remembers the whole code. The class, in the low bits, outlives the slot. */

enum {
    CLASSES = MPIR_ERROR_CLASS_MASK + 1,
    FIRST_SLOT = 1024 / CLASSES, /* past the ABI's classes */
    SLOTS = ABI_ERR_LASTCODE / CLASSES - FIRST_SLOT,
    USER_CODE_SHIFT = MPI_ERR_LASTCODE - ABI_ERR_LASTCODE
};

static atomic_int recent_codes[SLOTS];

int MPIA_error_in(int code)
{
    if (code >= ABI_ERR_LASTCODE)
        return code <= INT32_MAX - USER_CODE_SHIFT ? code + USER_CODE_SHIFT : INT32_MAX;
    int slot = code / CLASSES - FIRST_SLOT;
    if (slot < 0 || slot >= SLOTS)
        return MPIA_class_in(code);
    int whole = recent_codes[slot];
    return whole % CLASSES == code % CLASSES ? whole : code % CLASSES;
}

int MPIA_error_out(int code)
{
    if (code >= MPI_ERR_LASTCODE)
        return code - USER_CODE_SHIFT;
    char message[MPI_MAX_ERROR_STRING];
    if (!MPIR_error_message(code, message))
        return MPIA_class_out(code < FIRST_SLOT * CLASSES ? code : code % CLASSES);
    /* Tools compare results with the classes themselves. */
    if (MPIA_class_out(code % CLASSES) >= ABI_T_ERR_CANNOT_INIT)
        return MPIA_class_out(code % CLASSES);
    int slot = code / CLASSES % SLOTS;
    recent_codes[slot] = code;
    return (FIRST_SLOT + slot) * CLASSES + code % CLASSES;
}

/* Statuses */

void MPIA_status_store(MPIA_Status *to, const MPI_Status *from)
{
    if (likely(from->MPI_SOURCE != MPIA_UNSET)) {
        to->source = MPIA_rank_out(from->MPI_SOURCE);
        to->tag = MPIA_tag_out(from->MPI_TAG);
    }
    if (likely(from->count_hi_and_cancelled != MPIA_UNSET)) {
        to->count_lo = from->count_lo;
        to->count_hi_and_cancelled = from->count_hi_and_cancelled;
    }
    if (unlikely(from->MPI_ERROR != MPIA_UNSET))
        to->error = MPIA_result(from->MPI_ERROR);
}

MPI_Status MPIA_status_copy_in(const MPIA_Status *from)
{
    if (!from)
        return MPIA_STATUS_UNSET;
    return (MPI_Status){from->count_lo, from->count_hi_and_cancelled, from->source, from->tag,
                        from->error};
}

void MPIA_status_copy_out(MPIA_Status *to, const MPI_Status *from)
{
    if (to)
        *to = (MPIA_Status){from->MPI_SOURCE,
                            from->MPI_TAG,
                            from->MPI_ERROR,
                            from->count_lo,
                            from->count_hi_and_cancelled,
                            {0}};
}

/* Arrays */

void MPIA_ints_clear(MPIA_Array *array)
{
    int *items = array->items;
    for (size_t i = 0; i < array->length; i++)
        items[i] = MPIA_UNSET;
}

void MPIA_ints_in(MPIA_Array *to, const int from[], int (*translate)(int))
{
    int *items = to->items;
    for (size_t i = 0; i < to->length; i++)
        items[i] = translate(from[i]);
}

void MPIA_ints_out(int to[], const MPIA_Array *from, int (*translate)(int))
{
    const int *items = from->items;
    for (size_t i = 0; i < from->length; i++)
        if (items[i] != MPIA_UNSET)
            to[i] = translate(items[i]);
}

void MPIA_handles_out(MPIA_Handle to[], const MPIA_Array *from)
{
    const int *items = from->items;
    for (size_t i = 0; i < from->length; i++)
        if (items[i] != MPIA_UNSET)
            to[i] = MPIA_handle_out(items[i]);
}

void MPIA_statuses_clear(MPIA_Array *array)
{
    MPI_Status *items = array->items;
    for (size_t i = 0; i < array->length; i++)
        items[i] = MPIA_STATUS_UNSET;
}

void MPIA_statuses_out(MPIA_Status to[], const MPIA_Array *from)
{
    const MPI_Status *items = from->items;
    for (size_t i = 0; i < from->length; i++)
        MPIA_status_store(&to[i], &items[i]);
}

typedef struct {
    int peers;
    MPIR_Neighbors neighbors;
    bool is_root;
} Shape;

static Shape shape_of(MPIA_Handle handle, int root)
{
    Shape shape = {0};
    MPID_lock();
    MPIR_Comm *comm = MPIR_Comm_find(MPIA_handle_in(handle));
    if (comm) {
        shape.peers = comm->remote_size;
        shape.is_root = MPIB_is_root(comm, MPIA_rank_in(root));
        if (comm->topology)
            shape.neighbors = comm->topology->neighbors;
    }
    MPID_unlock();
    return shape;
}

int MPIA_peers(MPIA_Handle comm)
{
    return shape_of(comm, 0).peers;
}

int MPIA_in_neighbors(MPIA_Handle comm)
{
    return shape_of(comm, 0).neighbors.indegree;
}

int MPIA_out_neighbors(MPIA_Handle comm)
{
    return shape_of(comm, 0).neighbors.outdegree;
}

bool MPIA_is_root(MPIA_Handle comm, int root)
{
    return shape_of(comm, root).is_root;
}

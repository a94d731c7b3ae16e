/* translate.h - between the standard ABI and MPICH's, which the rest of the library speaks.
 *
 * `in` turns the program's value into ours, and `out` turns ours into the program's.
 *
 * Invariants:
 *  - A handle that is not predefined is our own, sign-extended, so that `toint` is a cast.
 *  - A status in the program's memory holds the program's values.
 *  - An output starts as MPIA_UNSET, so one that the call leaves alone stays as it was.
 */
#pragma once

#include "binding/entry.h"
#include "binding/generated/abi_values.h"

#include <stdlib.h>

typedef intptr_t MPIA_Handle;

typedef struct {
    int source, tag, error;
    int count_lo, count_hi_and_cancelled, unused[3];
} MPIA_Status;

enum {
    MPIA_UNSET = -0x1000000, /* no handle, rank, tag or error, nor the high word of a count */
    MPIA_PREDEFINED_LIMIT = 1024
};

/* The namesake of an exported function in the MPICH ABI. */
#define MPIA_NAMESAKE(name) MPIU_EXTERN typeof(P##name) MPIB_##name

/* Starts an exported function. mpi.h has declared its names with other types, so it gets them only
 * in assembly. The linker prefers them to the namesake's, because they come first. */
#define MPIA_ENTRY(type, name, ...) \
    MPIA_NAMESAKE(name); \
    MPIB_EXPORT type MPIA_P##name(__VA_ARGS__) __asm__("P" #name); \
    MPIB_EXPORT type MPIA_##name(__VA_ARGS__) __asm__(#name) \
        __attribute__((weak, alias("P" #name))); \
    type MPIA_P##name(__VA_ARGS__)

/* Handles */

MPIU_EXTERN const int MPIA_predefined[MPIA_PREDEFINED_LIMIT];

MPIU_INLINE int MPIA_handle_in(MPIA_Handle handle)
{
    return (uintptr_t)handle < MPIA_PREDEFINED_LIMIT ? MPIA_predefined[handle] : (int)handle;
}

MPIA_Handle MPIA_handle_out(int handle);

MPIU_INLINE MPIA_Handle MPIA_request_out(int handle)
{
    return handle == MPI_REQUEST_NULL ? ABI_REQUEST_NULL : handle;
}

MPIU_INLINE MPIA_Handle MPIA_message_out(int handle)
{
    return handle == MPI_MESSAGE_NULL ? ABI_MESSAGE_NULL : MPIA_handle_out(handle);
}

/* Errors */

int MPIA_error_in(int code);
MPIU_COLD int MPIA_error_out(int code);

MPIU_INLINE int MPIA_result(int code)
{
    return likely(code == MPI_SUCCESS) ? code : MPIA_error_out(code);
}

/* Special addresses */

MPIU_INLINE void *MPIA_data(const void *buffer)
{
    return (intptr_t)buffer == ABI_IN_PLACE ? MPI_IN_PLACE : (void *)buffer;
}

MPIU_INLINE void *MPIA_attached(void *buffer)
{
    return (intptr_t)buffer == ABI_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : buffer;
}

MPIU_INLINE int *MPIA_weights(const int *weights)
{
    if ((intptr_t)weights == 10)
        return MPI_UNWEIGHTED;
    return (intptr_t)weights == 11 ? MPI_WEIGHTS_EMPTY : (int *)weights;
}

MPIU_INLINE MPI_Offset MPIA_displacement(MPI_Offset displacement)
{
    return displacement == ABI_DISPLACEMENT_CURRENT ? MPI_DISPLACEMENT_CURRENT : displacement;
}

MPIU_INLINE MPI_T_pvar_handle MPIA_pvar_handle(MPI_T_pvar_handle handle)
{
    return (intptr_t)handle == 1 ? MPI_T_PVAR_ALL_HANDLES : handle;
}

/* Statuses. The program's may be null. */

#define MPIA_STATUS_UNSET ((MPI_Status){0, MPIA_UNSET, MPIA_UNSET, MPIA_UNSET, MPIA_UNSET})

void MPIA_status_store(MPIA_Status *to, const MPI_Status *from);

MPIU_INLINE void MPIA_status_out(MPIA_Status *to, const MPI_Status *from)
{
    if (to)
        MPIA_status_store(to, from);
}

/* These two change only the layout. */
MPI_Status MPIA_status_copy_in(const MPIA_Status *from);
void MPIA_status_copy_out(MPIA_Status *to, const MPI_Status *from);

/* Arrays, translated for the length of a call */

typedef struct {
    void *items; /* null if the program's array is */
    size_t length;
    bool on_heap;
    alignas(MPI_Status) char few[128 * sizeof(MPI_Status)];
} MPIA_Array;

#define MPIA_ARRAY(name, given, length, type) \
    __attribute__((cleanup(MPIA_array_free))) MPIA_Array name; \
    MPIA_array_reserve(&(name), given, length, sizeof(type))

MPIU_INLINE void MPIA_array_reserve(MPIA_Array *array, const void *given, MPI_Count length,
                                    size_t item_bytes)
{
    array->length = given && length > 0 ? MPIU_MIN(length, INT32_MAX) : 0;
    array->items = given ? array->few : NULL;
    array->on_heap = array->length * item_bytes > sizeof array->few;
    if (unlikely(array->on_heap) && !(array->items = malloc(array->length * item_bytes)))
        MPIR_fatal("no memory to translate an array of %zu elements", array->length);
}

MPIU_INLINE void MPIA_array_free(MPIA_Array *array)
{
    if (unlikely(array->on_heap))
        free(array->items);
}

void MPIA_ints_clear(MPIA_Array *array);
void MPIA_ints_in(MPIA_Array *to, const int from[], int (*translate)(int));
void MPIA_ints_out(int to[], const MPIA_Array *from, int (*translate)(int));

static inline void MPIA_handles_in(MPIA_Array *to, const MPIA_Handle from[])
{
    int *items = to->items;
    for (size_t i = 0; i < to->length; i++)
        items[i] = MPIA_handle_in(from[i]);
}

void MPIA_handles_out(MPIA_Handle to[], const MPIA_Array *from);

/* All that a call does to a request's handle is to make it null. */
MPIU_INLINE void MPIA_requests_out(MPIA_Handle to[], const MPIA_Array *from)
{
    const int *items = from->items;
    for (size_t i = 0, length = from->length; i < length; i++)
        if (items[i] == MPI_REQUEST_NULL)
            to[i] = ABI_REQUEST_NULL;
}

void MPIA_statuses_clear(MPIA_Array *array);
void MPIA_statuses_out(MPIA_Status to[], const MPIA_Array *from);

/* Their lengths, and whether they matter. All give 0 for a communicator that will be refused. */
int MPIA_peers(MPIA_Handle comm);
int MPIA_in_neighbors(MPIA_Handle comm);
int MPIA_out_neighbors(MPIA_Handle comm);
bool MPIA_is_root(MPIA_Handle comm, int root);

/* Calls that need more than their rows say (calls.c) */

void MPIA_version_out(int *major, int *minor);
void MPIA_attribute_out(int keyval, int **value, bool found);
void MPIA_detached(void **buffer);
void MPIA_contents_out(MPIA_Handle datatype, int integers[]);
int MPIA_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *state, MPI_Request *request);

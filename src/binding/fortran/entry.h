/* entry.h - what a Fortran entry point needs to turn its arguments into those of a C call.
 *
 * The conventions are gfortran's: everything is passed by address, an absent argument is null, the
 * lengths of strings follow the last argument, and mpi_f08 passes buffers as descriptors. Handles,
 * statuses and logical values are as in C, so arrays of them are never copied.
 */
#pragma once

#include "binding/fortran/hooks.h"

#include <mpix.h>

#define MPIF_EXPORT __attribute__((visibility("default")))

/* Exports a function under a name, which may be that of a macro. A tool may define it too. */
#define MPIF_ALIAS(function, name) MPIF_ALIAS_AT(function, #name, __COUNTER__)
#define MPIF_ALIAS_AT(function, name, number) MPIF_ALIAS_NUMBERED(function, name, number)
#define MPIF_ALIAS_NUMBERED(function, name, number) \
    extern MPIF_EXPORT typeof(function) alias_##number __asm__(name) \
        __attribute__((weak, alias(#function)))

/* Exports a function as mpi_NAME and pmpi_NAME, in each spelling that compilers' options give. */
#define MPIF_SPELLINGS(function, lower, upper) \
    MPIF_SPELLINGS_OF(function, "mpi_" #lower, "MPI_" #upper); \
    MPIF_SPELLINGS_OF(function, "pmpi_" #lower, "PMPI_" #upper)
#define MPIF_SPELLINGS_OF(function, lower, upper) \
    MPIF_ALIAS_AT(function, lower, __COUNTER__); \
    MPIF_ALIAS_AT(function, lower "_", __COUNTER__); \
    MPIF_ALIAS_AT(function, lower "__", __COUNTER__); \
    MPIF_ALIAS_AT(function, upper, __COUNTER__)

/* ---- Special arguments, known by their addresses. A program's own copies displace ours. */

/* The common blocks of mpif.h and `use mpi`. */
extern MPIF_EXPORT struct MPIF_Common1 {
    MPI_Fint bottom, in_place;
    MPI_Status status_ignore;
} mpipriv1_;
extern MPIF_EXPORT struct MPIF_Common2 {
    MPI_Status statuses_ignore;
    MPI_Fint errcodes_ignore;
} mpipriv2_;
extern MPIF_EXPORT struct MPIF_CommonC {
    char argvs_null, argv_null;
} mpiprivc_;
extern MPIF_EXPORT MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_;
#define MPIF_unweighted mpifcmb5_
#define MPIF_weights_empty mpifcmb9_
#define MPIF_buffer_automatic mpifcmba_

/* The variables of mpi_f08. */
#define MPIF_VARIABLE(type, name) \
    extern type MPIF_f08_##name __asm__("__mpi_f08_link_constants_MOD_mpi_" #name)
extern MPI_Fint MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
MPIF_VARIABLE(char, argv_null);
MPIF_VARIABLE(char, argvs_null);
MPIF_VARIABLE(MPI_Fint, buffer_automatic);
MPIF_VARIABLE(MPI_Fint, errcodes_ignore);
MPIF_VARIABLE(MPI_Fint, unweighted);
MPIF_VARIABLE(MPI_Fint, weights_empty);

MPIU_INLINE void *MPIF_buffer(void *buffer)
{
    if (buffer == &mpipriv1_.in_place)
        return MPI_IN_PLACE;
    return buffer == &mpipriv1_.bottom ? MPI_BOTTOM : buffer;
}

MPIU_INLINE void *MPIF_f08_buffer(void *buffer)
{
    if (buffer == &MPIR_F08_MPI_IN_PLACE)
        return MPI_IN_PLACE;
    return buffer == &MPIR_F08_MPI_BOTTOM ? MPI_BOTTOM : buffer;
}

MPIU_INLINE void *MPIF_attached(void *buffer)
{
    bool automatic = buffer == &MPIF_buffer_automatic || buffer == &MPIF_f08_buffer_automatic;
    return automatic ? MPI_BUFFER_AUTOMATIC : buffer;
}

MPIU_INLINE void *MPIF_detached(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? &MPIF_f08_buffer_automatic : buffer;
}

MPIU_INLINE MPI_Status *MPIF_status(MPI_Status *status)
{
    bool ignore = status == &mpipriv1_.status_ignore || status == &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
    return ignore ? MPI_STATUS_IGNORE : status;
}

/* Programs often pass MPI_STATUS_IGNORE here, which has room for just one. */
MPIU_INLINE MPI_Status *MPIF_statuses(MPI_Status *statuses)
{
    if (statuses == &mpipriv2_.statuses_ignore || statuses == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
        return MPI_STATUSES_IGNORE;
    return MPIF_status(statuses);
}

MPIU_INLINE int *MPIF_errcodes(MPI_Fint *codes)
{
    bool ignore = codes == &mpipriv2_.errcodes_ignore || codes == &MPIF_f08_errcodes_ignore;
    return ignore ? MPI_ERRCODES_IGNORE : codes;
}

MPIU_INLINE int *MPIF_weights(MPI_Fint *weights)
{
    if (weights == &MPIF_unweighted || weights == &MPIF_f08_unweighted)
        return MPI_UNWEIGHTED;
    bool empty = weights == &MPIF_weights_empty || weights == &MPIF_f08_weights_empty;
    return empty ? MPI_WEIGHTS_EMPTY : weights;
}

/* Fortran counts requests from 1. A negative count or index is MPI_UNDEFINED. */
MPIU_INLINE void MPIF_count_from_one(MPI_Fint indices[], int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] >= 0;
}

/* ---- Conversions that take memory, or can fail */

typedef struct {
    struct MPIF_Held *held; /* to release when the call, or its request, ends */
    const char *problem;    /* if set, the C call must not be made */
} MPIF_Call;

/* Memory that the call holds, or NULL with a problem. */
void *MPIF_hold(MPIF_Call *call, size_t bytes);

MPIU_COLD int MPIF_fail(const MPIF_Call *call, const char *name, MPIR_Owner_kind kind,
                        MPI_Fint owner);

/* Needed only if something is held. `request` is the one that the call has made, or NULL. */
void MPIF_release(MPIF_Call *call, const MPI_Request *request);

/* For the calls of MPI 1 that take displacements as default integers. */
MPI_Aint *MPIF_widen(MPIF_Call *call, const MPI_Fint values[], int count);

/* ---- Strings */

enum {
    MPIF_LONGEST = MPI_MAX_LIBRARY_VERSION_STRING /* room for any string that C gives */
};

/* Without trailing blanks; without leading ones too. */
char *MPIF_string(MPIF_Call *call, const char *text, size_t length);
char *MPIF_stripped(MPIF_Call *call, const char *text, size_t length);

void MPIF_give_string(char *text, size_t length, const char *from);

/* The strings of a spawn call. Only the root's are read, since only those need exist. */
bool MPIF_is_root(int root, MPI_Comm comm);
char **MPIF_commands(MPIF_Call *call, const char *text, size_t length, int count);
char **MPIF_argv(MPIF_Call *call, const char *text, size_t length);
char ***MPIF_argvs(MPIF_Call *call, const char *text, size_t length, int count);

/* ---- The buffers of mpi_f08 */

enum {
    MPIF_MOST_DIMS = 15
};

typedef struct {
    ptrdiff_t stride, lower, upper;
} MPIF_Dim;

/* As gfortran has described arrays since version 8. A scalar has neither `span` nor `dims`. */
typedef struct {
    char *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;                /* the bytes in a stride of 1 */
    MPIF_Dim dims[MPIF_MOST_DIMS]; /* only `rank` of them exist */
} MPIF_Array;

/* Fills in `array` from a CFI_cdesc_t, and returns it. */
MPIF_Array *MPIF_from_c(const void *descriptor, MPIF_Array *array);

/* What a call does with a buffer. */
enum {
    MPIF_WRITES = 1,
    MPIF_UNTIL_REQUEST = 2, /* uses it until its request completes */
    MPIF_UNTIL_LATER = 4,   /* uses it after returning, and no request marks the end */
};

/* The count and datatype that describe just one buffer, and so may be exchanged for others. */
typedef struct {
    MPI_Count count;
    MPI_Datatype datatype;
} MPIF_Items;

/* The address to give C for any array. `items` may be NULL. */
void *MPIF_section(MPIF_Call *call, const MPIF_Array *array, int use, MPIF_Items *items);

/* A quick test that finds scalars and contiguous vectors. */
MPIU_INLINE bool MPIF_is_plain(const MPIF_Array *array)
{
    return array->rank == 0 || (array->rank == 1 && array->dims[0].stride == 1 &&
                                array->span == (ptrdiff_t)array->element_bytes);
}

/* ---- Callbacks and attributes */

/* The old one is for MPI 1's attribute calls, whose values are default integers. */
MPIU_EXTERN const MPIR_Dialect MPIF_dialect, MPIF_old_dialect;

/* Fortran's predefined keys are C's plus one. */
int MPIF_c_keyval(MPI_Fint keyval);
MPI_Aint MPIF_attribute(MPI_Fint keyval, void *value);

/* NULL for MPI_CONVERSION_FN_NULL. */
void *MPIF_conversion(void *function);

/* A generalised request's C callbacks, and their state, which the second one frees. */
MPI_Grequest_query_function MPIF_query_fn;
MPI_Grequest_free_function MPIF_free_fn;
MPI_Grequest_cancel_function MPIF_cancel_fn;
void *MPIF_grequest_state(MPIF_Call *call, void *query, void *release, void *cancel,
                          MPI_Aint *extra_state);

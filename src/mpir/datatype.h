/* datatype.h - datatypes: what they cover, and how their data becomes a stream of bytes.
 *
 * Invariants:
 *  - A type's map never changes. A derived type holds a reference to each type it was made from.
 *  - Every size and bound of a type fits an MPI_Aint.
 *  - Only a committed type may be given to MPIR_buffer.
 */
#pragma once

#include "mpir/counts.h"
#include "util/buffer.h"
#include "util/pool.h"

#include <mpi.h>
#include <sys/uio.h>

struct MPIR_Comm;

enum {
    MPIR_DATATYPE_MAX_DEPTH = 1000, /* of constructors applied to each other's results */
    MPIR_DATATYPE_SLOTS = 128,      /* in the table of named types */
    MPIR_DATATYPE_FIRST_PAIR_SLOT = 120
};

/* The standard's groups of types, which decide the operations that are allowed. */
typedef enum {
    MPIR_FAMILY_NONE, /* for user operations only */
    MPIR_FAMILY_C_INTEGER,
    MPIR_FAMILY_FORTRAN_INTEGER,
    MPIR_FAMILY_FLOATING,
    MPIR_FAMILY_COMPLEX,
    MPIR_FAMILY_LOGICAL,
    MPIR_FAMILY_BYTE,
    MPIR_FAMILY_PAIR,
    MPIR_FAMILY_EMPTY /* derived, with no data: every operation is allowed */
} MPIR_Family;

/* How the machine represents a predefined type. Types of one format share their kernels. */
typedef enum {
    MPIR_FORMAT_NONE,
    /* Integers are in order of width. */
    MPIR_FORMAT_INT8,
    MPIR_FORMAT_INT16,
    MPIR_FORMAT_INT32,
    MPIR_FORMAT_INT64,
    MPIR_FORMAT_INT128,
    MPIR_FORMAT_UINT8,
    MPIR_FORMAT_UINT16,
    MPIR_FORMAT_UINT32,
    MPIR_FORMAT_UINT64,
    MPIR_FORMAT_UINT128,
    MPIR_FORMAT_BFLOAT,
    MPIR_FORMAT_HALF,
    MPIR_FORMAT_FLOAT,
    MPIR_FORMAT_DOUBLE,
    MPIR_FORMAT_LONG_DOUBLE,
    MPIR_FORMAT_QUAD,
    MPIR_FORMAT_COMPLEX_HALF,
    MPIR_FORMAT_COMPLEX_FLOAT,
    MPIR_FORMAT_COMPLEX_DOUBLE,
    MPIR_FORMAT_COMPLEX_LONG_DOUBLE,
    MPIR_FORMAT_COMPLEX_QUAD,
    MPIR_FORMAT_SHORT_INT,
    MPIR_FORMAT_INT_INT,
    MPIR_FORMAT_LONG_INT,
    MPIR_FORMAT_FLOAT_INT,
    MPIR_FORMAT_DOUBLE_INT,
    MPIR_FORMAT_LONG_DOUBLE_INT,
    MPIR_FORMAT_FLOAT_FLOAT,
    MPIR_FORMAT_DOUBLE_DOUBLE,
    MPIR_FORMATS
} MPIR_Format;

typedef struct MPIR_Datatype MPIR_Datatype;
struct __attribute__((aligned(MPIU_CACHE_LINE))) MPIR_Datatype {
    /* What a message needs is in the first cache line. */
    MPIU_Object object;
    MPI_Count size, extent;
    MPI_Count start;        /* displacement of the stream's first byte; set by commit */
    MPI_Count max_in_piece; /* the largest count whose data is one piece; set by commit */
    bool committed;
    uint8_t family; /* MPIR_Family */
    uint8_t format; /* MPIR_Format; none unless predefined */

    MPIU_Layout layout; /* its base is the stream's first byte */
    MPI_Count lb, true_lb, true_extent;
    bool sticky_lb, sticky_ub; /* set by a marker or by resizing, not by the data */
    int padding;               /* the part of the extent that alignment added */
    int leading_alignment;     /* of a C struct that starts with this type */
    int alignment;             /* of a C struct that has it anywhere else */

    MPI_Count elements;      /* basic ones, of which a pair has two */
    MPI_Count external_size; /* in external32 */
    MPIR_Datatype *unit;     /* the one predefined type that all of its data has, or NULL */
    int depth;

    struct MPIR_Recipe *recipe;     /* how it was made; NULL if basic */
    struct MPIR_Dataloop *dataloop; /* the compiled map; NULL if basic or not compiled yet */
    struct MPIR_Attribute *attributes;
    char name[MPI_MAX_OBJECT_NAME];
};

MPIU_EXTERN MPIR_Datatype MPIR_named_datatypes[MPIR_DATATYPE_SLOTS];
MPIU_EXTERN MPIU_Pool MPIR_datatype_pool;

/* The ABI numbers most named types in their low bits, and five pairs like derived types. */
#define MPIR_DATATYPE_SLOT(handle) \
    (((handle) & (MPIR_DATATYPE_SLOTS - 1)) + ((handle) < 0 ? MPIR_DATATYPE_FIRST_PAIR_SLOT : 0))

#define MPIR_Datatype_builtin(handle) (&MPIR_named_datatypes[MPIR_DATATYPE_SLOT(handle)])

MPIU_INLINE MPIR_Datatype *MPIR_Datatype_find(MPI_Datatype handle)
{
    MPIR_Datatype *named = &MPIR_named_datatypes[handle & (MPIR_DATATYPE_SLOTS - 1)];
    if (likely(named->object.key == handle))
        return named;
    return MPIU_pool_find(&MPIR_datatype_pool, handle);
}

void MPIR_Datatype_destroy(MPIR_Datatype *type);

MPIU_INLINE void MPIR_Datatype_hold(MPIR_Datatype *type)
{
    MPIU_object_hold(&type->object);
}

MPIU_INLINE void MPIR_Datatype_release(MPIR_Datatype *type)
{
    if (MPIU_object_drop(&type->object))
        MPIR_Datatype_destroy(type);
}

/* For messages: never empty. */
MPIU_INLINE const char *MPIR_Datatype_label(const MPIR_Datatype *type)
{
    return type->name[0] ? type->name : "an unnamed datatype";
}

/* The stream of `count` items at `buf`, which may be MPI_BOTTOM. It lives as long as the type. */
MPIU_INLINE MPIU_Buffer MPIR_buffer(const void *buf, MPI_Count count, const MPIR_Datatype *type)
{
    return (MPIU_Buffer){.base = (char *)((uintptr_t)buf + (uintptr_t)type->start),
                         .bytes = (size_t)count * (size_t)type->size,
                         .layout = likely(count <= type->max_in_piece) ? NULL : &type->layout};
}

/* The type behind a buffer's layout, for holding it while the buffer is in use. */
MPIU_INLINE MPIR_Datatype *MPIR_Datatype_of_layout(const MPIU_Layout *layout)
{
    return MPIU_CONTAINER(layout, MPIR_Datatype, layout);
}

/* Lists the memory that holds `bytes` of the stream from `offset` on, joining adjacent pieces.
 * `*count` is the room in `pieces`, then how many were filled. Returns the bytes that they cover.
 * No memory is touched, so with a null `buf` the pieces are displacements, as in a file view. */
size_t MPIR_buffer_iovec(const MPIU_Buffer *buffer, size_t offset, size_t bytes,
                         struct iovec pieces[], size_t *count);

/* The members of a type of the pair family that is its own unit. */
typedef struct {
    const MPIR_Datatype *value, *index;
    MPI_Count index_offset;
} MPIR_Pair;

MPIR_Pair MPIR_Datatype_pair(const MPIR_Datatype *type);

int MPIR_datatype_init(void);
void MPIR_datatype_finalize(void);

/* Constructors. `large` says that the call was the _c form, which shows in the envelope. */
int MPIR_Type_contiguous(MPI_Count count, MPIR_Datatype *old, MPIR_Datatype **out, bool large);
int MPIR_Type_vector(MPI_Count count, MPI_Count length, MPI_Count stride, MPIR_Datatype *old,
                     MPIR_Datatype **out, bool large);
int MPIR_Type_create_hvector(MPI_Count count, MPI_Count length, MPI_Count stride,
                             MPIR_Datatype *old, MPIR_Datatype **out, bool large);
int MPIR_Type_indexed(MPI_Count count, MPIR_Counts lengths, MPIR_Counts places, MPIR_Datatype *old,
                      MPIR_Datatype **out, bool large);
int MPIR_Type_create_hindexed(MPI_Count count, MPIR_Counts lengths, MPIR_Counts places,
                              MPIR_Datatype *old, MPIR_Datatype **out, bool large);
int MPIR_Type_create_indexed_block(MPI_Count count, MPI_Count length, MPIR_Counts places,
                                   MPIR_Datatype *old, MPIR_Datatype **out, bool large);
int MPIR_Type_create_hindexed_block(MPI_Count count, MPI_Count length, MPIR_Counts places,
                                    MPIR_Datatype *old, MPIR_Datatype **out, bool large);
int MPIR_Type_create_struct(MPI_Count count, MPIR_Counts lengths, MPIR_Counts places,
                            MPIR_Datatype *const types[], MPIR_Datatype **out, bool large);
int MPIR_Type_create_resized(MPIR_Datatype *old, MPI_Count lb, MPI_Count extent,
                             MPIR_Datatype **out, bool large);
int MPIR_Type_create_subarray(int ndims, MPIR_Counts sizes, MPIR_Counts subsizes,
                              MPIR_Counts starts, int order, MPIR_Datatype *old,
                              MPIR_Datatype **out, bool large);
int MPIR_Type_create_darray(int size, int rank, int ndims, MPIR_Counts gsizes, const int distribs[],
                            const int dargs[], const int psizes[], int order, MPIR_Datatype *old,
                            MPIR_Datatype **out, bool large);
int MPIR_Type_dup(MPIR_Datatype *old, MPIR_Datatype **out);
int MPIR_Type_commit(MPIR_Datatype *type);
int MPIR_Type_free(MPIR_Datatype *type);

/* Predefined types that are asked for by their properties */
int MPIR_Type_create_f90_integer(int range, MPIR_Datatype **out);
int MPIR_Type_create_f90_real(int precision, int range, MPIR_Datatype **out);
int MPIR_Type_create_f90_complex(int precision, int range, MPIR_Datatype **out);
int MPIR_Type_match_size(int typeclass, int size, MPIR_Datatype **out);
int MPIR_Type_get_value_index(MPIR_Datatype *value, MPIR_Datatype *index, MPIR_Datatype **out);

/* Queries. Only the _c forms have the arguments for large counts; the others pass 0 and NULL. */
int MPIR_Type_size(MPIR_Datatype *type, MPI_Count *size);
int MPIR_Type_get_extent(MPIR_Datatype *type, MPI_Count *lb, MPI_Count *extent);
int MPIR_Type_get_true_extent(MPIR_Datatype *type, MPI_Count *true_lb, MPI_Count *true_extent);
int MPIR_Type_extent(MPIR_Datatype *type, MPI_Count *extent);
int MPIR_Type_lb(MPIR_Datatype *type, MPI_Count *lb);
int MPIR_Type_ub(MPIR_Datatype *type, MPI_Count *ub);
int MPIR_Type_get_name(MPIR_Datatype *type, char *name, int *length);
int MPIR_Type_set_name(MPIR_Datatype *type, const char *name);
int MPIR_Type_get_envelope(MPIR_Datatype *type, MPI_Count *integers, MPI_Count *addresses,
                           MPI_Count *large_counts, MPI_Count *types, int *combiner);
int MPIR_Type_get_contents(MPIR_Datatype *type, MPI_Count max_integers, MPI_Count max_addresses,
                           MPI_Count max_large_counts, MPI_Count max_types, int integers[],
                           MPI_Aint addresses[], MPI_Count large_counts[], MPIR_Datatype *types[]);

/* The size of a message, in items or in basic elements */
int MPIR_Get_count(const MPI_Status *status, MPIR_Datatype *type, MPI_Count *count);
int MPIR_Get_elements(const MPI_Status *status, MPIR_Datatype *type, MPI_Count *count);
int MPIR_Status_set_elements(MPI_Status *status, MPIR_Datatype *type, MPI_Count count);

/* Packing */
int MPIR_Pack(const void *data, MPI_Count count, MPIR_Datatype *type, void *packed, MPI_Count size,
              MPI_Count *position, struct MPIR_Comm *comm);
int MPIR_Unpack(const void *packed, MPI_Count size, MPI_Count *position, void *data,
                MPI_Count count, MPIR_Datatype *type, struct MPIR_Comm *comm);
int MPIR_Pack_size(MPI_Count count, MPIR_Datatype *type, struct MPIR_Comm *comm, MPI_Count *size);
int MPIR_Pack_external(const char *datarep, const void *data, MPI_Count count, MPIR_Datatype *type,
                       void *packed, MPI_Count size, MPI_Count *position);
int MPIR_Unpack_external(const char *datarep, const void *packed, MPI_Count size,
                         MPI_Count *position, void *data, MPI_Count count, MPIR_Datatype *type);
int MPIR_Pack_external_size(const char *datarep, MPI_Count count, MPIR_Datatype *type,
                            MPI_Count *size);

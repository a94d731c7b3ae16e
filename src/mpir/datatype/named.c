/* named.c - the table of datatypes that mpi.h names. Sizes and alignments are the compiler's. */
#include "mpir/datatype.h"
#include "mpir/datatype/scalars.h"

#include <limits.h>
#include <mpix.h>
#include <wchar.h>

/* Some ABIs align a struct by its first member more strictly than by the same member further on,
 * and some align members less than variables. So real structs are asked, in both orders. */
#define STRUCT_OF(First, Second) \
    struct { \
        First first; \
        Second second; \
    }
#define LEADING_ALIGNMENT(Type) (sizeof(STRUCT_OF(Type, char)) - sizeof(Type))
#define ALIGNMENT(Type) offsetof(STRUCT_OF(char, Type), second)

#define WIDTH(Type) (sizeof(Type) < 8 ? sizeof(Type) / 2 : sizeof(Type) / 8 + 2)
#define SIGNED(Type) (MPIR_FORMAT_INT8 + WIDTH(Type))
#define UNSIGNED(Type) (MPIR_FORMAT_UINT8 + WIDTH(Type))
#define FAMILY_IF(have, family) ((have) ? MPIR_FAMILY_##family : MPIR_FAMILY_NONE)

#define HEADER(handle, text) .object = MPIU_PREDEFINED(handle), .committed = true, .name = text

#define BASIC(handle, text, Type, its_family, its_format, external) \
    [MPIR_DATATYPE_SLOT(handle)] = { \
        HEADER(handle, text),         .size = sizeof(Type), \
        .extent = sizeof(Type),       .true_extent = sizeof(Type), \
        .max_in_piece = LLONG_MAX,    .family = (its_family), \
        .format = (its_format),       .leading_alignment = LEADING_ALIGNMENT(Type), \
        .alignment = ALIGNMENT(Type), .elements = 1, \
        .external_size = (external),  .unit = MPIR_Datatype_builtin(handle)}

/* The last argument of each is the size in external32. */
#define OPAQUE(handle, Type, external) \
    BASIC(handle, #handle, Type, MPIR_FAMILY_NONE, UNSIGNED(Type), external)
#define C_INTEGER(handle, Type, external) \
    BASIC(handle, #handle, Type, MPIR_FAMILY_C_INTEGER, \
          (Type) - 1 < 1 ? SIGNED(Type) : UNSIGNED(Type), external)
#define FORTRAN_INTEGER(handle, Type, external) \
    BASIC(handle, #handle, Type, FAMILY_IF(external < 16 || MPIR_HAVE_INT128, FORTRAN_INTEGER), \
          SIGNED(Type), external)
#define LOGICAL(handle, Type, external) \
    BASIC(handle, #handle, Type, FAMILY_IF(external < 16 || MPIR_HAVE_INT128, LOGICAL), \
          UNSIGNED(Type), external)
#define FLOATING(handle, Type, format, have, external) \
    BASIC(handle, #handle, Type, FAMILY_IF(have, FLOATING), MPIR_FORMAT_##format, external)
#define COMPLEX(handle, Type, format, have, external) \
    BASIC(handle, #handle, Type, FAMILY_IF(have, COMPLEX), MPIR_FORMAT_COMPLEX_##format, external)

#define MARKER(handle, bound) \
    [MPIR_DATATYPE_SLOT(handle)] = {HEADER(handle, #handle), .max_in_piece = LLONG_MAX, \
                                    .bound = true}

/* MPIR_datatype_init builds the rest of a pair, as it would a user's struct. */
#define PAIR(handle, its_format) \
    [MPIR_DATATYPE_SLOT(handle)] = { \
        .object = MPIU_PREDEFINED(handle), .name = #handle, .format = MPIR_FORMAT_##its_format}

MPIR_Datatype MPIR_named_datatypes[MPIR_DATATYPE_SLOTS] = {
    [0] = {.object.key = -1}, /* so that 0 is no handle */

    BASIC(MPI_BYTE, "MPI_BYTE", uint8_t, MPIR_FAMILY_BYTE, MPIR_FORMAT_UINT8, 1),
    OPAQUE(MPI_PACKED, uint8_t, 1),
    OPAQUE(MPI_WCHAR, wchar_t, 2),
    OPAQUE(MPI_CHARACTER, char, 1),
    MARKER(MPI_LB, sticky_lb),
    MARKER(MPI_UB, sticky_ub),

    /* The standard does not reduce MPI_CHAR, nor the next three logically, but programs do. */
    C_INTEGER(MPI_CHAR, char, 1),
    C_INTEGER(MPI_AINT, MPI_Aint, 8),
    C_INTEGER(MPI_OFFSET, MPI_Offset, 8),
    C_INTEGER(MPI_COUNT, MPI_Count, 8),
    C_INTEGER(MPI_SIGNED_CHAR, signed char, 1),
    C_INTEGER(MPI_UNSIGNED_CHAR, unsigned char, 1),
    C_INTEGER(MPI_SHORT, short, 2),
    C_INTEGER(MPI_UNSIGNED_SHORT, unsigned short, 2),
    C_INTEGER(MPI_INT, int, 4),
    C_INTEGER(MPI_UNSIGNED, unsigned, 4),
    C_INTEGER(MPI_LONG, long, 4),
    C_INTEGER(MPI_UNSIGNED_LONG, unsigned long, 4),
    C_INTEGER(MPI_LONG_LONG_INT, long long, 8),
    C_INTEGER(MPI_UNSIGNED_LONG_LONG, unsigned long long, 8),
    C_INTEGER(MPI_INT8_T, int8_t, 1),
    C_INTEGER(MPI_INT16_T, int16_t, 2),
    C_INTEGER(MPI_INT32_T, int32_t, 4),
    C_INTEGER(MPI_INT64_T, int64_t, 8),
    C_INTEGER(MPI_UINT8_T, uint8_t, 1),
    C_INTEGER(MPI_UINT16_T, uint16_t, 2),
    C_INTEGER(MPI_UINT32_T, uint32_t, 4),
    C_INTEGER(MPI_UINT64_T, uint64_t, 8),

    FORTRAN_INTEGER(MPI_INTEGER, MPI_Fint, 4),
    FORTRAN_INTEGER(MPI_INTEGER1, int8_t, 1),
    FORTRAN_INTEGER(MPI_INTEGER2, int16_t, 2),
    FORTRAN_INTEGER(MPI_INTEGER4, int32_t, 4),
    FORTRAN_INTEGER(MPI_INTEGER8, int64_t, 8),
    FORTRAN_INTEGER(MPI_INTEGER16, MPIR_Int128, 16),

    LOGICAL(MPI_C_BOOL, bool, 1),
    LOGICAL(MPI_CXX_BOOL, bool, 1),
    LOGICAL(MPI_LOGICAL, MPI_Fint, 4),
    LOGICAL(MPI_LOGICAL1, int8_t, 1),
    LOGICAL(MPI_LOGICAL2, int16_t, 2),
    LOGICAL(MPI_LOGICAL4, int32_t, 4),
    LOGICAL(MPI_LOGICAL8, int64_t, 8),
    LOGICAL(MPI_LOGICAL16, MPIR_Int128, 16),

    FLOATING(MPIX_BFLOAT16, uint16_t, BFLOAT, true, 2),
    FLOATING(MPIX_C_FLOAT16, MPIR_Half, HALF, MPIR_HAVE_HALF, 2),
    FLOATING(MPI_FLOAT, float, FLOAT, true, 4),
    FLOATING(MPI_DOUBLE, double, DOUBLE, true, 8),
    FLOATING(MPI_LONG_DOUBLE, long double, LONG_DOUBLE, true, 16),
    FLOATING(MPI_REAL, float, FLOAT, true, 4),
    FLOATING(MPI_DOUBLE_PRECISION, double, DOUBLE, true, 8),
    FLOATING(MPI_REAL2, MPIR_Half, HALF, MPIR_HAVE_HALF, 2),
    FLOATING(MPI_REAL4, float, FLOAT, true, 4),
    FLOATING(MPI_REAL8, double, DOUBLE, true, 8),
    FLOATING(MPI_REAL16, MPIR_Quad, QUAD, MPIR_HAVE_QUAD, 16),

    COMPLEX(MPI_C_COMPLEX, float _Complex, FLOAT, true, 8),
    COMPLEX(MPI_C_DOUBLE_COMPLEX, double _Complex, DOUBLE, true, 16),
    COMPLEX(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex, LONG_DOUBLE, true, 32),
    COMPLEX(MPI_CXX_FLOAT_COMPLEX, float _Complex, FLOAT, true, 8),
    COMPLEX(MPI_CXX_DOUBLE_COMPLEX, double _Complex, DOUBLE, true, 16),
    COMPLEX(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex, LONG_DOUBLE, true, 32),
    COMPLEX(MPI_COMPLEX, float _Complex, FLOAT, true, 8),
    COMPLEX(MPI_DOUBLE_COMPLEX, double _Complex, DOUBLE, true, 16),
    COMPLEX(MPI_COMPLEX4, MPIR_COMPLEX(MPIR_Half), HALF, MPIR_HAVE_HALF, 4),
    COMPLEX(MPI_COMPLEX8, float _Complex, FLOAT, true, 8),
    COMPLEX(MPI_COMPLEX16, double _Complex, DOUBLE, true, 16),
    COMPLEX(MPI_COMPLEX32, MPIR_COMPLEX(MPIR_Quad), QUAD, MPIR_HAVE_QUAD, 32),

    PAIR(MPI_SHORT_INT, SHORT_INT),
    PAIR(MPI_2INT, INT_INT),
    PAIR(MPI_LONG_INT, LONG_INT),
    PAIR(MPI_FLOAT_INT, FLOAT_INT),
    PAIR(MPI_DOUBLE_INT, DOUBLE_INT),
    PAIR(MPI_LONG_DOUBLE_INT, LONG_DOUBLE_INT),
    PAIR(MPI_2INTEGER, INT_INT),
    PAIR(MPI_2REAL, FLOAT_FLOAT),
    PAIR(MPI_2DOUBLE_PRECISION, DOUBLE_DOUBLE),
};

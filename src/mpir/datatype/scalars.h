/* scalars.h - C types for the predefined datatypes that ISO C has no name for.
 *
 * Where the compiler has no such arithmetic, a stand-in of the right size lets the data move.
 */
#pragma once

#include <float.h>
#include <stdint.h>

#ifdef __SIZEOF_INT128__
#define MPIR_HAVE_INT128 1
typedef __int128 MPIR_Int128;
typedef unsigned __int128 MPIR_Uint128;
#else
#define MPIR_HAVE_INT128 0
typedef struct {
    uint64_t halves[2];
} MPIR_Int128;
#endif

#ifdef __FLT16_MANT_DIG__
#define MPIR_HAVE_HALF 1
typedef _Float16 MPIR_Half;
#else
#define MPIR_HAVE_HALF 0
typedef uint16_t MPIR_Half;
#endif

/* IEEE binary128, which is Fortran's REAL*16 */
#if LDBL_MANT_DIG == 113
#define MPIR_HAVE_QUAD 1
typedef long double MPIR_Quad;
#elif defined __SIZEOF_FLOAT128__
#define MPIR_HAVE_QUAD 1
typedef __float128 MPIR_Quad;
#else
#define MPIR_HAVE_QUAD 0
typedef MPIR_Int128 MPIR_Quad;
#endif

#define MPIR_COMPLEX(Part) \
    struct { \
        Part re; \
        Part im; \
    }

#define MPIR_PAIR(Value, Index) \
    struct { \
        Value value; \
        Index index; \
    }

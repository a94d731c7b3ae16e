/* kernels.c - the predefined operations on arrays of each format.
 *
 * Invariant: a result has the same bits whichever clone, and whichever part of its loop, made it.
 */
#include "mpir/op/kernels.h"

#include "mpir/datatype/scalars.h"

#define WIDEST MPIU_CLONED("avx512f", "avx2")
#define UNFUSED MPIU_CLONED("avx2") /* has no fused multiply-add */
#define SCALAR                      /* for formats that vector units lack */

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Defines a kernel from a statement that sets `*o` from `l` and `r`. A block of a fixed length is
 * vectorised even at -O2, and with no test for overlap. */
#define KERNEL(clones, name, Type, ...) \
    clones static void name(void *out, const void *left, const void *right, size_t count) \
    { \
        typedef Type __attribute__((aligned(1), may_alias)) Item; \
        enum { \
            BLOCK = 64 / sizeof(Item) \
        }; \
        Item *o = out; \
        const Item *lefts = left, *rights = right; \
        for (; count >= BLOCK; count -= BLOCK) { \
            INDEPENDENT for (int i = 0; i < BLOCK; i++, o++) \
            { \
                const Item l = *lefts++, r = *rights++; \
                __VA_ARGS__; \
            } \
        } \
        for (; count; count--, o++) { \
            const Item l = *lefts++, r = *rights++; \
            __VA_ARGS__; \
        } \
    }

#define LESS(name, Type, value_of) \
    static bool less_##name(const void *left, const void *right) \
    { \
        typedef Type __attribute__((aligned(1), may_alias)) Item; \
        return value_of(*(const Item *)left) < value_of(*(const Item *)right); \
    }

#define ORDER_KERNELS(clones, name, Type) \
    LESS(name, Type, +) \
    KERNEL(clones, max_##name, Type, *o = l > r ? l : r) \
    KERNEL(clones, min_##name, Type, *o = l < r ? l : r)

/* Signed integers use the unsigned kernels where the bits are the same, and so wrap around.
 * 1u keeps the product of two short ones from being a signed int. */
#define INTEGER_KERNELS(clones, bits, Signed, Unsigned) \
    ORDER_KERNELS(clones, int##bits, Signed) \
    ORDER_KERNELS(clones, uint##bits, Unsigned) \
    KERNEL(clones, sum_##bits, Unsigned, *o = l + r) \
    KERNEL(clones, prod_##bits, Unsigned, *o = 1u * l * r) \
    KERNEL(clones, land_##bits, Unsigned, *o = (l != 0) & (r != 0)) \
    KERNEL(clones, lor_##bits, Unsigned, *o = (l | r) != 0) \
    KERNEL(clones, lxor_##bits, Unsigned, *o = (l != 0) ^ (r != 0)) \
    KERNEL(clones, band_##bits, Unsigned, *o = l & r) \
    KERNEL(clones, bor_##bits, Unsigned, *o = l | r) \
    KERNEL(clones, bxor_##bits, Unsigned, *o = l ^ r)

#define FLOATING_KERNELS(clones, complex_clones, name, Type) \
    ORDER_KERNELS(clones, name, Type) \
    KERNEL(clones, sum_##name, Type, *o = l + r) \
    KERNEL(clones, prod_##name, Type, *o = l * r) \
    KERNEL(clones, sum_complex_##name, MPIR_COMPLEX(Type), o->re = l.re + r.re, \
           o->im = l.im + r.im) \
    KERNEL(complex_clones, prod_complex_##name, MPIR_COMPLEX(Type), \
           o->re = l.re * r.re - l.im * r.im, o->im = l.re * r.im + l.im * r.re)

/* Of equal values, the one with the lower index wins. A table picks it, as a branch would often be
 * guessed wrong. The kernel's pointers are already one item on. */
#define LOCATION_KERNEL(name, Value, Index, beats) \
    KERNEL(SCALAR, name, MPIR_PAIR(Value, Index), \
           bool is_left = (l.value beats r.value) | ((l.value == r.value) & (l.index < r.index)); \
           const Item *winner = (const Item *[]){rights, lefts}[is_left] - 1; \
           o->value = winner->value, o->index = winner->index)
#define PAIR_KERNELS(name, Value, Index) \
    LOCATION_KERNEL(maxloc_##name, Value, Index, >) \
    LOCATION_KERNEL(minloc_##name, Value, Index, <)

/* A bfloat is the upper half of a float. */
typedef union {
    float value;
    uint32_t bits;
} Float;

MPIU_INLINE float widen(uint16_t bfloat)
{
    return (Float){.bits = (uint32_t)bfloat << 16}.value;
}

/* To nearest, ties to even. Arithmetic on bfloats makes no NaN with low bits that could carry. */
MPIU_INLINE uint16_t narrow(float value)
{
    uint32_t bits = (Float){value}.bits;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* clang-format off */
INTEGER_KERNELS(WIDEST, 8, int8_t, uint8_t)
INTEGER_KERNELS(WIDEST, 16, int16_t, uint16_t)
INTEGER_KERNELS(WIDEST, 32, int32_t, uint32_t)
INTEGER_KERNELS(WIDEST, 64, int64_t, uint64_t)
#if MPIR_HAVE_INT128
INTEGER_KERNELS(SCALAR, 128, MPIR_Int128, MPIR_Uint128)
#endif

FLOATING_KERNELS(WIDEST, UNFUSED, float, float)
FLOATING_KERNELS(WIDEST, UNFUSED, double, double)
FLOATING_KERNELS(SCALAR, SCALAR, long_double, long double)
#if MPIR_HAVE_HALF
FLOATING_KERNELS(SCALAR, SCALAR, half, MPIR_Half)
#endif
#if MPIR_HAVE_QUAD
FLOATING_KERNELS(SCALAR, SCALAR, quad, MPIR_Quad)
#endif

LESS(bfloat, uint16_t, widen)
KERNEL(WIDEST, max_bfloat, uint16_t, *o = widen(l) > widen(r) ? l : r)
KERNEL(WIDEST, min_bfloat, uint16_t, *o = widen(l) < widen(r) ? l : r)
KERNEL(WIDEST, sum_bfloat, uint16_t, *o = narrow(widen(l) + widen(r)))
KERNEL(WIDEST, prod_bfloat, uint16_t, *o = narrow(widen(l) * widen(r)))

PAIR_KERNELS(short_int, short, int)
PAIR_KERNELS(int_int, int, int)
PAIR_KERNELS(long_int, long, int)
PAIR_KERNELS(float_int, float, int)
PAIR_KERNELS(double_int, double, int)
PAIR_KERNELS(long_double_int, long double, int)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)

#define FOR(op) [MPIR_OP_SLOT(MPI_##op)]
#define ORDER(name) FOR(MAX) = max_##name, FOR(MIN) = min_##name
#define ARITHMETIC(name) FOR(SUM) = sum_##name, FOR(PROD) = prod_##name
#define LOGIC(bits) \
    FOR(LAND) = land_##bits, FOR(LOR) = lor_##bits, FOR(LXOR) = lxor_##bits, \
    FOR(BAND) = band_##bits, FOR(BOR) = bor_##bits, FOR(BXOR) = bxor_##bits
#define INTEGER_ROWS(bits) \
    [MPIR_FORMAT_INT##bits] = {ORDER(int##bits), ARITHMETIC(bits), LOGIC(bits)}, \
    [MPIR_FORMAT_UINT##bits] = {ORDER(uint##bits), ARITHMETIC(bits), LOGIC(bits)}
#define FLOATING_ROWS(FORMAT, name) \
    [MPIR_FORMAT_##FORMAT] = {ORDER(name), ARITHMETIC(name)}, \
    [MPIR_FORMAT_COMPLEX_##FORMAT] = {ARITHMETIC(complex_##name)}
#define PAIR_ROW(FORMAT, name) \
    [MPIR_FORMAT_##FORMAT] = {FOR(MAXLOC) = maxloc_##name, FOR(MINLOC) = minloc_##name}
/* clang-format on */

MPIR_Kernel *const MPIR_kernels[MPIR_FORMATS][MPIR_OP_SLOTS] = {
    INTEGER_ROWS(8),
    INTEGER_ROWS(16),
    INTEGER_ROWS(32),
    INTEGER_ROWS(64),
#if MPIR_HAVE_INT128
    INTEGER_ROWS(128),
#endif
    FLOATING_ROWS(FLOAT, float),
    FLOATING_ROWS(DOUBLE, double),
    FLOATING_ROWS(LONG_DOUBLE, long_double),
#if MPIR_HAVE_HALF
    FLOATING_ROWS(HALF, half),
#endif
#if MPIR_HAVE_QUAD
    FLOATING_ROWS(QUAD, quad),
#endif
    [MPIR_FORMAT_BFLOAT] = {ORDER(bfloat), ARITHMETIC(bfloat)},
    PAIR_ROW(SHORT_INT, short_int),
    PAIR_ROW(INT_INT, int_int),
    PAIR_ROW(LONG_INT, long_int),
    PAIR_ROW(FLOAT_INT, float_int),
    PAIR_ROW(DOUBLE_INT, double_int),
    PAIR_ROW(LONG_DOUBLE_INT, long_double_int),
    PAIR_ROW(FLOAT_FLOAT, float_float),
    PAIR_ROW(DOUBLE_DOUBLE, double_double),
};

#define INTEGER_LESS(bits) \
    [MPIR_FORMAT_INT##bits] = less_int##bits, [MPIR_FORMAT_UINT##bits] = less_uint##bits

MPIR_Less *const MPIR_less[MPIR_FORMATS] = {
    INTEGER_LESS(8),
    INTEGER_LESS(16),
    INTEGER_LESS(32),
    INTEGER_LESS(64),
#if MPIR_HAVE_INT128
    INTEGER_LESS(128),
#endif
    [MPIR_FORMAT_BFLOAT] = less_bfloat,
    [MPIR_FORMAT_FLOAT] = less_float,
    [MPIR_FORMAT_DOUBLE] = less_double,
    [MPIR_FORMAT_LONG_DOUBLE] = less_long_double,
#if MPIR_HAVE_HALF
    [MPIR_FORMAT_HALF] = less_half,
#endif
#if MPIR_HAVE_QUAD
    [MPIR_FORMAT_QUAD] = less_quad,
#endif
};

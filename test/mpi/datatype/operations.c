/* Every predefined operation on every predefined type against scalar C, then derived types,
 * unnamed pairs and users' operations. */
// ranks: 2
#include "../expect.h"

#include <complex.h>
#include <float.h>
#include <mpix.h>
#include <stddef.h>

#if LDBL_MANT_DIG == 113
typedef long double Quad;
#else
typedef __float128 Quad;
#endif

static const MPI_Op ops[] = {MPI_MAX,    MPI_MIN,    MPI_SUM,     MPI_PROD, MPI_LAND,
                             MPI_LOR,    MPI_LXOR,   MPI_BAND,    MPI_BOR,  MPI_BXOR,
                             MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP};
enum { /* bits for `ops` */
    ORDER = 0x3,
    ARITHMETIC = 0xc,
    LOGIC = 0x70,
    BITWISE = 0x380,
    LOCATION = 0xc00,
    FORTRAN_INTEGER = ORDER | ARITHMETIC | BITWISE,
    C_INTEGER = FORTRAN_INTEGER | LOGIC,
    REAL = ORDER | ARITHMETIC
};

static uint64_t seed;

static int small(int limit)
{
    return (int)random_below(&seed, 2 * limit + 1) - limit;
}

static unsigned __int128 random_bits(void)
{
    unsigned __int128 high = random_below(&seed, UINT64_MAX);
    return small(1) ? high << 64 | random_below(&seed, UINT64_MAX) : (unsigned __int128)small(1);
}

/* A model draws one pair of operands and gives the result. Padding is left as it was. */
typedef void Model(MPI_Op op, void *in, void *inout, void *result);

#define INTEGER_MODEL(name, Type) \
    static void name(MPI_Op op, void *in, void *inout, void *result) \
    { \
        Type a = *(Type *)in = (Type)random_bits(), b = *(Type *)inout = (Type)random_bits(); \
        unsigned __int128 wide = (unsigned __int128)a; \
        *(Type *)result = op == MPI_MAX    ? (a > b ? a : b) \
                          : op == MPI_MIN  ? (a < b ? a : b) \
                          : op == MPI_SUM  ? (Type)(wide + b) \
                          : op == MPI_PROD ? (Type)(wide * b) \
                          : op == MPI_LAND ? (Type)(a && b) \
                          : op == MPI_LOR  ? (Type)(a || b) \
                          : op == MPI_LXOR ? (Type)(!a != !b) \
                          : op == MPI_BAND ? (Type)(a & b) \
                          : op == MPI_BOR  ? (Type)(a | b) \
                                           : (Type)(a ^ b); \
    }

/* Sevenths are inexact, so a kernel of too little precision shows. */
#define REAL_MODEL(name, Type) \
    static void name(MPI_Op op, void *in, void *inout, void *result) \
    { \
        Type a = *(Type *)in = (Type)small(99) / 7, b = *(Type *)inout = (Type)small(99) / 7; \
        *(Type *)result = op == MPI_SUM                ? a + b \
                          : op == MPI_PROD             ? a * b \
                          : (a > b) == (op == MPI_MAX) ? a \
                                                       : b; \
    } \
    static void name##_complex(MPI_Op op, void *in, void *inout, void *result) \
    { \
        int parts[] = {small(9) | 1, 2 * small(9) | 2, small(9) | 1, small(9) | 1}; \
        double complex a = parts[0] + parts[1] * I, b = parts[2] + parts[3] * I; \
        double complex c = op == MPI_SUM ? a + b : a * b; \
        for (int i = 0; i < 2; i++) { \
            ((Type *)in)[i] = (Type)parts[i]; \
            ((Type *)inout)[i] = (Type)parts[2 + i]; \
            ((Type *)result)[i] = (Type)(i ? cimag(c) : creal(c)); \
        } \
    }

#define PAIR_MODEL(name, Value, Index) \
    static void name(MPI_Op op, void *in, void *inout, void *result) \
    { \
        struct { \
            Value value; \
            Index index; \
        } *a = in, *b = inout, *c = result, *winner; \
        a->value = (Value)small(2), a->index = (Index)small(50); \
        b->value = (Value)small(2), b->index = (Index)small(50); \
        if (a->value == b->value) \
            winner = a->index < b->index ? a : b; \
        else \
            winner = (a->value < b->value) == (op == MPI_MINLOC) ? a : b; \
        c->value = winner->value, c->index = winner->index; \
    }

/* clang-format off */
INTEGER_MODEL(i8, int8_t) INTEGER_MODEL(i16, int16_t) INTEGER_MODEL(i32, int32_t)
INTEGER_MODEL(i64, int64_t) INTEGER_MODEL(i128, __int128) INTEGER_MODEL(plain_char, char)
INTEGER_MODEL(u8, uint8_t) INTEGER_MODEL(u16, uint16_t) INTEGER_MODEL(u32, uint32_t)
INTEGER_MODEL(u64, uint64_t)
REAL_MODEL(f32, float) REAL_MODEL(f64, double) REAL_MODEL(extended, long double)
REAL_MODEL(f128, Quad)
#ifdef __FLT16_MANT_DIG__
REAL_MODEL(f16, _Float16)
#endif
PAIR_MODEL(short_int, short, int) PAIR_MODEL(int_int, int, int) PAIR_MODEL(long_int, long, int)
PAIR_MODEL(float_int, float, int) PAIR_MODEL(double_int, double, int)
PAIR_MODEL(extended_int, long double, int) PAIR_MODEL(float_float, float, float)
PAIR_MODEL(double_double, double, double) PAIR_MODEL(u8_u64, uint8_t, uint64_t)
PAIR_MODEL(double_short, double, short)

static void bfloat(MPI_Op op, void *in, void *inout, void *result)
{
    float a = (float)(small(15) | 1), b = (float)(small(15) | 1); /* 8 bits hold every result */
    float all[] = {a, b, op == MPI_SUM ? a + b : op == MPI_PROD ? a * b : (a > b) == (op == MPI_MAX) ? a : b};
    uint32_t bits[3];
    memcpy(bits, all, sizeof bits);
    *(uint16_t *)in = bits[0] >> 16;
    *(uint16_t *)inout = bits[1] >> 16;
    *(uint16_t *)result = bits[2] >> 16;
}

typedef struct {
    int allowed;
    Model *model;
    MPI_Datatype types[7];
} Row;

static const Row rows[] = {
    {C_INTEGER, plain_char, {MPI_CHAR}},
    {C_INTEGER, i8, {MPI_SIGNED_CHAR, MPI_INT8_T}},
    {C_INTEGER, i16, {MPI_SHORT, MPI_INT16_T}},
    {C_INTEGER, i32, {MPI_INT, MPI_INT32_T}},
    {C_INTEGER, i64, {MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_AINT, MPI_OFFSET, MPI_COUNT}},
    {C_INTEGER, u8, {MPI_UNSIGNED_CHAR, MPI_UINT8_T}},
    {C_INTEGER, u16, {MPI_UNSIGNED_SHORT, MPI_UINT16_T}},
    {C_INTEGER, u32, {MPI_UNSIGNED, MPI_UINT32_T}},
    {C_INTEGER, u64, {MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T}},
    {FORTRAN_INTEGER, i8, {MPI_INTEGER1}},
    {FORTRAN_INTEGER, i16, {MPI_INTEGER2}},
    {FORTRAN_INTEGER, i32, {MPI_INTEGER4, MPI_INTEGER}},
    {FORTRAN_INTEGER, i64, {MPI_INTEGER8}},
    {FORTRAN_INTEGER, i128, {MPI_INTEGER16}},
    {LOGIC, u8, {MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL1}},
    {LOGIC, u16, {MPI_LOGICAL2}},
    {LOGIC, u32, {MPI_LOGICAL4, MPI_LOGICAL}},
    {LOGIC, u64, {MPI_LOGICAL8}},
    {LOGIC, i128, {MPI_LOGICAL16}},
    {BITWISE, u8, {MPI_BYTE}},
    {0, u8, {MPI_PACKED, MPI_CHARACTER, MPI_WCHAR}},
    {REAL, bfloat, {MPIX_BFLOAT16}},
    {REAL, f32, {MPI_FLOAT, MPI_REAL, MPI_REAL4}},
    {REAL, f64, {MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8}},
    {REAL, extended, {MPI_LONG_DOUBLE}},
    {REAL, f128, {MPI_REAL16}},
    {ARITHMETIC, f32_complex, {MPI_C_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8}},
    {ARITHMETIC, f64_complex,
     {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16}},
    {ARITHMETIC, extended_complex, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}},
    {ARITHMETIC, f128_complex, {MPI_COMPLEX32}},
#ifdef __FLT16_MANT_DIG__
    {REAL, f16, {MPI_REAL2, MPIX_C_FLOAT16}},
    {ARITHMETIC, f16_complex, {MPI_COMPLEX4}},
#endif
    {LOCATION, short_int, {MPI_SHORT_INT}},
    {LOCATION, int_int, {MPI_2INT, MPI_2INTEGER}},
    {LOCATION, long_int, {MPI_LONG_INT}},
    {LOCATION, float_int, {MPI_FLOAT_INT}},
    {LOCATION, double_int, {MPI_DOUBLE_INT}},
    {LOCATION, extended_int, {MPI_LONG_DOUBLE_INT}},
    {LOCATION, float_float, {MPI_2REAL}},
    {LOCATION, double_double, {MPI_2DOUBLE_PRECISION}},
};
/* clang-format on */

/* Reduces `count` items of `type`, which are every `step`th of an array of `unit`. */
static void check_reduction(MPI_Op op, Model *model, MPI_Datatype unit, int units, int step,
                            MPI_Datatype type, int count)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(unit, &lb, &extent);
    size_t bytes = (units * step + 1) * extent;
    char *in = zeroed(bytes, 1), *inout = zeroed(bytes, 1), *expected = zeroed(bytes, 1);
    memset(in, 0x55, bytes); /* shows if padding or a gap is copied or combined */
    for (int i = 0; i < units * step; i += step)
        model(op, in + i * extent, inout + i * extent, expected + i * extent);
    EXPECT_EQ(MPI_Reduce_local(in, inout, count, type, op), MPI_SUCCESS);

    /* The x87 format leaves the last 6 of its 16 bytes undefined. */
    bool x87 = LDBL_MANT_DIG == 64 &&
               (model == extended || model == extended_complex || model == extended_int);
    for (size_t b = 0; b < bytes; b++)
        if (inout[b] != expected[b] && !(x87 && b % 16 >= 10))
            FAIL("op %#x on type %#x: byte %zu of %d units is wrong", op, unit, b, units);
    free(in);
    free(inout);
    free(expected);
}

static void check_type(MPI_Datatype unit, Model *model, int allowed)
{
    MPI_Datatype dense, sparse;
    MPI_Type_contiguous(7, unit, &dense);
    MPI_Type_vector(600, 1, 2, unit, &sparse);
    MPI_Type_commit(&dense);
    MPI_Type_commit(&sparse);
    for (int o = 0; o < LENGTH(ops); o++) {
        if (allowed >> o & 1) {
            for (int count = 0; count < 200; count = 2 * count + 1)
                check_reduction(ops[o], model, unit, count, 1, unit, count);
            check_reduction(ops[o], model, unit, 21, 1, dense, 3);
            check_reduction(ops[o], model, unit, 600, 2, sparse, 1);
        } else {
            char in[256], inout[256];
            EXPECT_CLASS(MPI_Reduce_local(in, inout, 1, unit, ops[o]), MPI_ERR_OP);
            EXPECT_CLASS(MPI_Reduce_local(in, inout, 1, dense, ops[o]), MPI_ERR_OP);
        }
    }
    MPI_Type_free(&dense);
    MPI_Type_free(&sparse);
}

static void check_unnamed(void)
{
    MPI_Datatype type, again;
    MPI_Type_get_value_index(MPI_UINT8_T, MPI_UINT64_T, &type);
    check_type(type, u8_u64, LOCATION);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_SHORT, &type);
    check_type(type, double_short, LOCATION);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_SHORT, &again);
    EXPECT_EQ(again, type);
    MPI_Type_create_f90_integer(15, &type);
    check_type(type, i64, FORTRAN_INTEGER);
    MPI_Type_create_f90_real(30, MPI_UNDEFINED, &type);
    check_type(type, f128, REAL);
    MPI_Type_create_f90_complex(MPI_UNDEFINED, 100, &type);
    check_type(type, f64_complex, ARITHMETIC);
}

/* Between ranks, the greatest unsigned value is not taken for -1. */
static void check_unsigned_extremes(MPI_Datatype type, int count)
{
    static uint8_t mine[1025 * 8], result[1025 * 8];
    int size;
    MPI_Type_size(type, &size);
    for (int b = 0; b < count * size; b++)
        mine[b] = (b / size + world_rank) % 2 ? 0xff : 0;
    for (int max = 0; max < 2; max++) {
        MPI_Allreduce(mine, result, count, type, max ? MPI_MAX : MPI_MIN, MPI_COMM_WORLD);
        for (int b = 0; b < count * size; b++)
            EXPECT_EQ(result[b], max ? 0xff : 0);
    }
}

/* Writes the digits of `in` before those of `inout`, in the first int of each item. */
static void prepend_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    MPI_Aint lb, extent;
    EXPECT_EQ(MPI_Type_get_extent(*type, &lb, &extent), MPI_SUCCESS);
    for (MPI_Count i = 0; i < *count; i++)
        *(int *)((char *)inout + i * extent) += 10 * *(int *)((char *)in + i * extent);
}

static void prepend(void *in, void *inout, int *count, MPI_Datatype *type)
{
    prepend_c(in, inout, &(MPI_Count){*count}, type);
}

static void check_user_operation(bool large)
{
    MPI_Op op;
    MPI_Datatype type;
    MPI_Request request;
    int commute, mine[] = {world_rank + 1, -1, world_rank + 5}, result[] = {0, -2, 0}, size;
    large ? MPI_Op_create_c(prepend_c, 0, &op) : MPI_Op_create(prepend, 0, &op);
    MPI_Op_commutative(op, &commute);
    EXPECT(!commute);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type);
    MPI_Type_commit(&type);

    /* Both are freed before the operation can run on rank 0. */
    MPI_Datatype stale = type;
    if (world_rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Iallreduce(mine, result, 2, type, op, MPI_COMM_WORLD, &request);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    EXPECT_EQ(op, MPI_OP_NULL);
    if (world_rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(result[0] == 12 && result[1] == -2 && result[2] == 56);
    EXPECT_CLASS(MPI_Type_size(stale, &size), MPI_ERR_TYPE);
}

static MPI_Count items_seen;

static void expect_next_items(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    EXPECT(*count > 0);
    EXPECT_EQ((uintptr_t)in, 4096 + 2 * items_seen);
    EXPECT_EQ((uintptr_t)inout, 8192 + 2 * items_seen);
    items_seen += *count;
}

/* The function touches no memory, so the buffers need not exist. */
static void check_more_than_int(void)
{
    MPI_Op op;
    MPI_Op_create(expect_next_items, 1, &op);
    MPI_Reduce_local_c((void *)4096, (void *)8192, 5000000000, MPI_SHORT, op);
    EXPECT_EQ(items_seen, 5000000000);
    MPI_Op_free(&op);
}

static void check_refusals(void)
{
    char text[MPI_MAX_ERROR_STRING];
    double in[2] = {0}, inout[2] = {0};
    int length;
    MPI_Error_string(MPI_Reduce_local(in, inout, 1, MPI_DOUBLE, MPI_BXOR), text, &length);
    EXPECT(strstr(text, "MPI_BXOR") && strstr(text, "MPI_DOUBLE"));

    MPI_Datatype mixed;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &mixed);
    MPI_Type_commit(&mixed);
    EXPECT_CLASS(MPI_Reduce_local(in, inout, 1, mixed, MPI_SUM), MPI_ERR_OP);
    MPI_Type_free(&mixed);
    EXPECT_CLASS(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    seed = world_rank;
    for (const Row *row = rows; row < rows + LENGTH(rows); row++) {
        for (const MPI_Datatype *type = row->types; *type; type++) {
            check_type(*type, row->model, row->allowed);
            bool is_unsigned =
                row->model == u8 || row->model == u16 || row->model == u32 || row->model == u64;
            for (int c = 0; c < 3 && is_unsigned && row->allowed == C_INTEGER; c++)
                check_unsigned_extremes(*type, (int[]){2, 33, 1025}[c]);
        }
    }
    check_unnamed();
    check_user_operation(false);
    check_user_operation(true);
    check_more_than_int();
    check_refusals();
    return MPI_Finalize();
}

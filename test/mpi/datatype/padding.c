/* Compares datatypes with the C structs that padding.sh generates. It is built from the engine's
 * sources alone, so that it can be built for another ABI than the library. */
#include "../expect.h"
#include "mpir/attr.h"
#include "mpir/datatype.h"

#include <wchar.h>

/* No attribute is set here, and their code would bring in the rest of the library. */
void MPIR_attributes_discard(MPIR_Attribute **list)
{
    EXPECT(!*list);
}

typedef struct {
    MPIR_Datatype *type;
    MPI_Aint offset;
    int length;
    size_t data, end; /* of one item: its bytes of data, and where the last of them ends */
} Member;

typedef struct {
    MPIR_Datatype *type;
    size_t data, end;
} Known;

static Known check(size_t size, int count, const Member members[])
{
    int lengths[8];
    MPI_Aint offsets[8];
    MPIR_Datatype *types[8];
    Known known = {0};
    for (int i = 0; i < count; i++) {
        lengths[i] = members[i].length;
        offsets[i] = members[i].offset;
        types[i] = members[i].type;
        known.data += members[i].length * members[i].data;
    }
    known.end = members[count - 1].end;
    EXPECT_EQ(MPIR_Type_create_struct(count, MPIR_COUNTS(lengths), MPIR_COUNTS(offsets), types,
                                      &known.type, false),
              MPI_SUCCESS);
    const MPIR_Datatype *type = known.type;
    EXPECT_EQ(type->extent, size);
    EXPECT_EQ(type->size, known.data);
    EXPECT_EQ(type->true_extent, known.end);
    EXPECT_EQ(type->padding, size - known.end);
    EXPECT(type->lb == 0 && type->true_lb == 0 && !type->sticky_lb && !type->sticky_ub);
    return known;
}

#define BASIC(Type, handle) ((Known){MPIR_Datatype_builtin(handle), sizeof(Type), sizeof(Type)})
#define PAIR(Type, handle) \
    ((Known){MPIR_Datatype_builtin(handle), sizeof((Type *)0)->value + sizeof(int), \
             offsetof(Type, index) + sizeof(int)})
#define MEMBER(Struct, name, length, known) \
    {(known).type, offsetof(Struct, name), (length), (known).data, \
     offsetof(Struct, name[(length) - 1]) + (known).end}
#define CHECK(Struct, ...) \
    check(sizeof(Struct), LENGTH(((Member[]){__VA_ARGS__})), (Member[]){__VA_ARGS__})

#define PAIR_STRUCT(Value) \
    struct { \
        Value value; \
        int index; \
    }
typedef PAIR_STRUCT(short) ShortInt;
typedef PAIR_STRUCT(double) DoubleInt;
typedef PAIR_STRUCT(long double) LongDoubleInt;

/* As on AIX, where a double aligns a struct to 8 bytes only as its first member. */
static void check_leading_member(void)
{
    MPIR_Datatype *real = MPIR_Datatype_builtin(MPI_DOUBLE);
    Member number = {real, 0, 1, 8, 8}, letter = {MPIR_Datatype_builtin(MPI_CHAR), 8, 1, 1, 9};
    real->leading_alignment = 8;
    real->alignment = 4;
    check(16, 2, (Member[]){number, letter});
    letter.offset = 0;
    number.offset = 4;
    number.end = 12;
    check(12, 2, (Member[]){letter, number});
}

int main(void)
{
    EXPECT_EQ(MPIR_datatype_init(), MPI_SUCCESS);
#if __has_include("structs.inc")
#include "structs.inc"
#else
    FAIL("padding.sh generates the structs");
#endif
    check_leading_member();
    return 0;
}

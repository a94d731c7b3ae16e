/* What random types do not reach: limits, bad arguments, absolute addresses, unmapped gaps,
 * external32's conversions, and the types that are asked for by their properties. */
// ranks: 1
// ranks: 1 with DCMF_PACK_AVX512=0
#include "../expect.h"

#include <limits.h>
#include <stddef.h>
#include <sys/mman.h>
#include <wchar.h>

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Aint at, MPI_Datatype second, MPI_Aint then)
{
    MPI_Datatype type;
    EXPECT_EQ(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){at, then},
                                     (MPI_Datatype[]){first, second}, &type),
              MPI_SUCCESS);
    return type;
}

static MPI_Count size_of(MPI_Datatype type)
{
    MPI_Count size = -1;
    MPI_Type_size_x(type, &size);
    return size;
}

static void copy(const void *from, int count, MPI_Datatype type, void *to, int to_count,
                 MPI_Datatype to_type)
{
    EXPECT_EQ(MPI_Sendrecv(from, count, type, 0, 0, to, to_count, to_type, 0, 0, MPI_COMM_SELF,
                           MPI_STATUS_IGNORE),
              MPI_SUCCESS);
}

static void test_misaligned_copies(void)
{
    MPI_Datatype type;
    MPI_Aint lb, extent;
    MPI_Type_create_hvector(2, 1, 9, MPI_INT, &type);
    MPI_Type_get_extent(type, &lb, &extent);
    EXPECT_EQ(extent, 9 + sizeof(int));
    MPI_Type_free(&type);
}

static void test_padded_struct(void)
{
    typedef struct {
        char first;
        long double middle;
        char last;
    } Padded;
    Padded sent[3] = {{'a', 1.5L, 'x'}, {'b', -2.5L, 'y'}, {'c', 1e300L, 'z'}}, got[3] = {{0}};
    MPI_Datatype type;
    MPI_Aint lb, extent;
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){0, offsetof(Padded, middle), offsetof(Padded, last)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_LONG_DOUBLE, MPI_CHAR}, &type);
    MPI_Type_commit(&type);
    MPI_Type_get_extent(type, &lb, &extent);
    EXPECT_EQ(extent, sizeof(Padded));
    EXPECT_EQ(size_of(type), sizeof(long double) + 2);
    copy(sent, 3, type, got, 3, type);
    for (int i = 0; i < 3; i++)
        EXPECT(got[i].first == sent[i].first && got[i].middle == sent[i].middle &&
               got[i].last == sent[i].last);
    MPI_Type_free(&type);
}

static void test_bottom(void)
{
    static int far;
    int near = 0;
    MPI_Aint near_at, far_at;
    MPI_Get_address(&near, &near_at);
    MPI_Get_address(&far, &far_at);
    MPI_Datatype type = pair_of(MPI_INT, near_at, MPI_INT, far_at);
    MPI_Type_commit(&type);
    copy((int[]){7, 8}, 2, MPI_INT, MPI_BOTTOM, 1, type);
    EXPECT(near == 7 && far == 8);
    MPI_Type_free(&type);
}

/* Data that runs up to inaccessible pages, on both sides and in both buffers. */
static void test_unmapped_neighbours(void)
{
    int page = (int)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 5 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *data = pages + page, *packed_end = pages + 4 * page;
    EXPECT(pages != MAP_FAILED && mprotect(data, page, PROT_READ | PROT_WRITE) == 0 &&
           mprotect(packed_end - page, page, PROT_READ | PROT_WRITE) == 0);
    for (int length = 1; length < 140; length++) {
        int stride = length + 1 + length % 5, count = (page - length) / stride + 1;
        int bytes = count * length;
        MPI_Datatype type;
        MPI_Type_vector(count, length, stride, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        for (int at_end = 0; at_end < 2; at_end++) {
            char *start = data + at_end * ((page - length) % stride);
            memset(data, length, page);
            MPI_Pack(start, 1, type, packed_end - bytes, bytes, &(int){0}, MPI_COMM_SELF);
            memset(data, 0, page);
            MPI_Unpack(packed_end - bytes, bytes, &(int){0}, start, 1, type, MPI_COMM_SELF);
            EXPECT_EQ((uint8_t)start[(count - 1) * stride + length - 1], length);
        }
        MPI_Type_free(&type);
    }
    munmap(pages, 5 * page);
}

/* Each of these would take exabytes or years if anything expanded it. */
static void test_huge_types(void)
{
    MPI_Datatype type = pair_of(MPI_CHAR, 0, MPI_SHORT, 2), larger;
    for (int level = 0; level < 56; level++) {
        MPI_Datatype other = pair_of(type, 0, MPI_CHAR, -1);
        larger = pair_of(type, 0, other, (MPI_Aint)8 << level);
        MPI_Type_free(&type);
        MPI_Type_free(&other);
        type = larger;
    }
    EXPECT_EQ(MPI_Type_commit(&type), MPI_SUCCESS);
    EXPECT_EQ(size_of(type), (4ll << 56) - 1);
    int size;
    MPI_Type_size(type, &size);
    EXPECT_EQ(size, MPI_UNDEFINED);
    MPI_Pack_size(1, type, MPI_COMM_SELF, &size);
    EXPECT_EQ(size, MPI_UNDEFINED);

    MPI_Status status = {0};
    MPI_Count elements;
    MPI_Status_set_elements_x(&status, MPI_BYTE, size_of(type) - 1);
    MPI_Get_elements_c(&status, type, &elements);
    EXPECT_EQ(elements, (3ll << 56) - 2);
    EXPECT_CLASS(MPI_Type_contiguous(64, type, &larger), MPI_ERR_VALUE_TOO_LARGE);
    EXPECT_CLASS(MPI_Pack_size_c(64, type, MPI_COMM_SELF, &elements), MPI_ERR_COUNT);
    MPI_Type_free(&type);

    MPI_Type_vector_c(1ll << 40, 1 << 20, 1 << 21, MPI_SHORT, &type);
    EXPECT_EQ(MPI_Type_commit(&type), MPI_SUCCESS);
    EXPECT_EQ(size_of(type), 1ll << 61);
    EXPECT_CLASS(MPI_Type_get_envelope(type, &size, &size, &size, &size), MPI_ERR_TYPE);
    MPI_Type_free(&type);

    MPI_Type_create_darray_c(6, 5, 2, (MPI_Count[]){(1ll << 30) + 1, 3ll << 28},
                             (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC}, (int[]){2, 1},
                             (int[]){2, 3}, MPI_ORDER_C, MPI_INT, &type);
    EXPECT_EQ(MPI_Type_commit(&type), MPI_SUCCESS);
    EXPECT_EQ(size_of(type), 4ll << 57);
    MPI_Type_free(&type);
}

static void test_overflow(void)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const MPI_Count sizes[] = {1ll << 32, 1ll << 32}, ones[] = {1, 1};
    int codes[] = {
        MPI_Type_create_hvector(3, 1, LONG_MAX / 2 + 1, MPI_CHAR, &type),
        MPI_Type_create_hvector(3, 1, LONG_MIN / 2, MPI_CHAR, &type),
        MPI_Type_create_hvector_c(1ll << 40, 1ll << 40, 0, MPI_CHAR, &type),
        MPI_Type_vector_c(2, 1, LLONG_MAX / 4, MPI_DOUBLE, &type),
        MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){LONG_MAX - 2}, MPI_INT, &type),
        MPI_Type_create_resized(MPI_INT, LONG_MAX, 1, &type),
        MPI_Type_create_subarray_c(2, sizes, ones, ones, MPI_ORDER_C, MPI_CHAR, &type),
    };
    for (int i = 0; i < LENGTH(codes); i++)
        EXPECT_CLASS(codes[i], MPI_ERR_VALUE_TOO_LARGE);
    EXPECT_EQ(type, MPI_DATATYPE_NULL);
    EXPECT_CLASS(MPI_Status_set_elements_c(&(MPI_Status){0}, MPI_INT, LLONG_MAX / 2),
                 MPI_ERR_COUNT);
}

/* Each level adds a byte before the others, so that no two loops can merge. */
static void test_nesting_limit(void)
{
    enum {
        LIMIT = 1000
    };
    MPI_Datatype type = pair_of(MPI_CHAR, 2, MPI_CHAR, 0), deeper;
    for (int depth = 2; depth <= LIMIT; depth++) {
        deeper = pair_of(MPI_CHAR, 2 * depth, type, 0);
        MPI_Type_free(&type);
        type = deeper;
    }
    EXPECT_CLASS(MPI_Type_dup(type, &deeper), MPI_ERR_TYPE);
    MPI_Type_commit(&type);
    uint8_t data[2 * LIMIT + 1], packed[LIMIT + 1];
    for (int i = 0; i < LENGTH(data); i++)
        data[i] = i % 251;
    copy(data, 1, type, packed, LIMIT + 1, MPI_CHAR);
    for (int i = 0; i <= LIMIT; i++)
        EXPECT_EQ(packed[i], data[2 * (LIMIT - i)]);
    MPI_Type_free(&type);
}

static int subarray(int size, int subsize, int start, int order)
{
    return MPI_Type_create_subarray(1, &size, &subsize, &start, order, MPI_INT, &(MPI_Datatype){0});
}

static int darray(int size, int rank, int distrib, int darg, int psize)
{
    return MPI_Type_create_darray(size, rank, 1, (int[]){10}, &distrib, &darg, &psize, MPI_ORDER_C,
                                  MPI_INT, &(MPI_Datatype){0});
}

static void test_bad_arguments(void)
{
    int data[4] = {0}, packed[4] = {0}, position = 4;
    MPI_Datatype type, part;
    int codes[] = {subarray(4, 5, 0, MPI_ORDER_C),
                   subarray(4, 2, 3, MPI_ORDER_C),
                   subarray(4, 2, 1, 0),
                   MPI_Type_create_subarray(0, data, data, data, MPI_ORDER_C, MPI_INT, &type),
                   darray(2, 2, MPI_DISTRIBUTE_CYCLIC, 1, 2),
                   darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 1, 3),
                   darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 1, 0),
                   darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 0, 2),
                   darray(2, 0, MPI_DISTRIBUTE_BLOCK, 4, 2),
                   darray(2, 0, 0, 1, 2),
                   MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type),
                   MPI_Type_match_size(-1, 4, &type),
                   MPI_Type_create_f90_integer(39, &type),
                   MPI_Type_create_f90_real(34, 1, &type),
                   MPI_Type_create_f90_complex(MPI_UNDEFINED, MPI_UNDEFINED, &type),
                   MPI_Pack(data, 1, MPI_INT, packed, 16, &(int){-1}, MPI_COMM_SELF)};
    for (int i = 0; i < LENGTH(codes); i++)
        EXPECT_CLASS(codes[i], MPI_ERR_ARG);

    EXPECT_CLASS(MPI_Pack(data, 4, MPI_INT, packed, 16, &position, MPI_COMM_SELF),
                 MPI_ERR_TRUNCATE);
    EXPECT_CLASS(MPI_Unpack(packed, 16, &position, data, 4, MPI_INT, MPI_COMM_SELF),
                 MPI_ERR_TRUNCATE);
    EXPECT_EQ(position, 4);
    EXPECT_CLASS(MPI_Pack_external_size("native", 1, MPI_INT, &(MPI_Aint){0}),
                 MPI_ERR_UNSUPPORTED_DATAREP);
    EXPECT_CLASS(MPI_Type_free(&(MPI_Datatype){MPI_DOUBLE_INT}), MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_Type_size(0, &position), MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_Type_get_contents(MPI_2INT, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE);

    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    EXPECT_CLASS(MPI_Pack(data, 1, type, packed, 16, &position, MPI_COMM_SELF), MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_Type_get_contents(type, 2, 0, 1, data, NULL, &part), MPI_ERR_ARG);
    MPI_Type_free(&type);
}

static void check_external(MPI_Datatype type, const void *value, int compared, MPI_Aint size,
                           const char *bytes)
{
    char packed[32], back[32];
    MPI_Aint position = 0;
    MPI_Pack_external("external32", value, 1, type, packed, size, &position);
    EXPECT(position == size && memcmp(packed, bytes, size) == 0);
    memset(back, 0x33, sizeof back);
    MPI_Unpack_external("external32", packed, size, &(MPI_Aint){0}, back, 1, type);
    EXPECT(memcmp(back, value, compared) == 0);
}

static void test_external_conversions(void)
{
    check_external(MPI_LONG, &(long){-2}, sizeof(long), 4, "\xff\xff\xff\xfe");
    check_external(MPI_UNSIGNED_LONG, &(long){0x80000001}, sizeof(long), 4, "\x80\0\0\1");
    check_external(MPI_WCHAR, L"\xac01", sizeof(wchar_t), 2, "\xac\1");
    check_external(MPI_LONG_INT, (long[]){-3, 0}, sizeof(long), 8, "\xff\xff\xff\xfd\0\0\0\0");
    check_external(MPI_LONG_DOUBLE, &(long double){-1 - 0x1p-60L}, 10, 16,
                   "\xbf\xff\0\0\0\0\0\0\0\x10\0\0\0\0\0\0");
    check_external(MPI_C_LONG_DOUBLE_COMPLEX, (long double[]){1.5L, 2}, 10, 32,
                   "\x3f\xff\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0");
    EXPECT_CLASS(MPI_Pack_external("external32", &(long){1l << 31}, 1, MPI_LONG, (char[4]){0}, 4,
                                   &(MPI_Aint){0}),
                 MPI_ERR_CONVERSION);
}

static void test_by_properties(void)
{
    MPI_Datatype type, again, parts[2];
    int integers, addresses, types, combiner, arguments[2];
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
    EXPECT(type == again && size_of(type) == 8);
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    EXPECT(integers == 2 && addresses == 0 && types == 0 && combiner == MPI_COMBINER_F90_REAL);
    MPI_Type_get_contents(type, 2, 0, 0, arguments, NULL, NULL);
    EXPECT(arguments[0] == 7 && arguments[1] == MPI_UNDEFINED);
    EXPECT_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    MPI_Type_create_f90_integer(3, &type);
    MPI_Type_get_contents(type, 1, 0, 0, arguments, NULL, NULL);
    EXPECT(arguments[0] == 3 && size_of(type) == 2);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
    EXPECT_EQ(type, MPI_COMPLEX16);

    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    EXPECT_EQ(type, MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_INT, MPI_FLOAT, &type);
    EXPECT_EQ(type, MPI_DATATYPE_NULL);
    MPI_Type_get_value_index(MPI_FLOAT, MPI_COUNT, &type);
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    EXPECT(integers == 0 && addresses == 0 && types == 2 && combiner == MPI_COMBINER_VALUE_INDEX);
    MPI_Type_get_contents(type, 0, 0, 2, NULL, NULL, parts);
    EXPECT(parts[0] == MPI_FLOAT && parts[1] == MPI_COUNT);
}

static int deletions;

static int count_deletion(MPI_Datatype type, int keyval, void *value, void *state)
{
    (void)keyval, (void)value, (void)state;
    EXPECT_EQ(size_of(type), 8);
    deletions++;
    return MPI_SUCCESS;
}

static int refuse_copy(MPI_Datatype type, int keyval, void *state, void *value, void *copy,
                       int *flag)
{
    (void)type, (void)keyval, (void)state, (void)value, (void)copy, (void)flag;
    return MPI_ERR_OTHER;
}

/* The copy that was made before the failure is deleted. One is, in whichever order they are made.
 */
static void test_failed_dup(void)
{
    int keyvals[3];
    MPI_Datatype type, dup = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(2, MPI_INT, &type);
    for (int i = 0; i < LENGTH(keyvals); i++) {
        MPI_Type_create_keyval(i == 1 ? refuse_copy : MPI_TYPE_DUP_FN, count_deletion, &keyvals[i],
                               NULL);
        MPI_Type_set_attr(type, keyvals[i], NULL);
        MPI_Type_free_keyval(&keyvals[i]);
    }
    deletions = 0;
    EXPECT_CLASS(MPI_Type_dup(type, &dup), MPI_ERR_OTHER);
    EXPECT(dup == MPI_DATATYPE_NULL && deletions == 1);
    MPI_Type_free(&type);
}

static void test_names_and_attributes(void)
{
    char name[2 * MPI_MAX_OBJECT_NAME] = {0};
    int length, keyval, found;
    void *value;
    MPI_Datatype type, dup, old;
    MPI_Type_get_name(MPI_LONG_DOUBLE_INT, name, &length);
    EXPECT(strcmp(name, "MPI_LONG_DOUBLE_INT") == 0 && length == 19);
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    EXPECT(strcmp(name, "MPI_DATATYPE_NULL") == 0 && length == 17);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_name(type, memset(name, 'x', sizeof name - 1));
    MPI_Type_get_name(type, name, &length);
    EXPECT(length == MPI_MAX_OBJECT_NAME - 1 && !name[length]);

    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &keyval, NULL);
    MPI_Type_set_attr(type, keyval, name);
    MPI_Type_dup(type, &dup);
    MPI_Type_get_attr(dup, keyval, &value, &found);
    EXPECT(found && value == name);
    MPI_Type_get_name(dup, name, &length);
    EXPECT_EQ(length, 0);
    MPI_Type_get_contents(dup, 0, 0, 1, NULL, NULL, &old);
    MPI_Type_free(&old);
    EXPECT_EQ(deletions, 0);
    MPI_Type_free(&type);
    EXPECT_EQ(deletions, 1);
    MPI_Type_get_contents(dup, 0, 0, 1, NULL, NULL, &old);
    EXPECT_EQ(size_of(old), 8);
    MPI_Type_free(&old);
    MPI_Type_free(&dup);
    EXPECT_EQ(deletions, 2);
    MPI_Type_free_keyval(&keyval);
}

static void test_removed_calls(void)
{
    MPI_Datatype marked, type;
    MPI_Aint lb, ub, extent;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6},
                    (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &marked);
    MPI_Type_hvector(2, 2, 100, marked, &type);
    MPI_Type_free(&marked);
    marked = type;
    MPI_Type_hindexed(1, (int[]){1}, (MPI_Aint[]){1000}, marked, &type);
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_extent(type, &extent);
    EXPECT(lb == 997 && ub == 1115 && extent == 118);
    MPI_Type_free(&marked);
    MPI_Type_free(&type);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    test_padded_struct();
    test_misaligned_copies();
    test_bottom();
    test_unmapped_neighbours();
    test_huge_types();
    test_overflow();
    test_nesting_limit();
    test_bad_arguments();
    test_external_conversions();
    test_by_properties();
    test_names_and_attributes();
    test_failed_dup();
    test_removed_calls();
    return MPI_Finalize();
}

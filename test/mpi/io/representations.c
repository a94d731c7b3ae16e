/* representations.c - external32 and a user's representation, checked byte by byte in the file. */
// ranks: 1 3
#include "files.h"

#include <stddef.h>

static MPI_Aint extent_in(MPI_File file, MPI_Datatype type, bool then_free)
{
    MPI_Aint extent;
    OK(MPI_File_get_type_extent(file, type, &extent));
    if (then_free)
        MPI_Type_free(&type);
    return extent;
}

/* A long has 4 bytes there, so the view shrinks with it. */
static void test_external32_view(void)
{
    MPI_File file = open_with("", SCRATCH, NULL);
    interleave(file, MPI_LONG, 1, "external32");
    long data[] = {world_rank + 1, -2}, found[3] = {0, 0, 77};
    MPI_Status status;
    OK(MPI_File_write_all(file, data, 2, MPI_LONG, &status));
    EXPECT_EQ(count_of(&status, MPI_LONG), 2);
    uint8_t bytes[64];
    EXPECT_EQ(peek(bytes, sizeof bytes), 8 * world_size);
    EXPECT(memcmp(bytes + 4L * world_rank, (uint8_t[]){0, 0, 0, world_rank + 1}, 4) == 0);
    EXPECT(memcmp(bytes + 4L * (world_size + world_rank), "\xff\xff\xff\xfe", 4) == 0);
    OK(MPI_File_read_at_all(file, 0, found, 3, MPI_LONG, &status));
    EXPECT(count_of(&status, MPI_LONG) == 2 && found[0] == data[0] && found[1] == -2 &&
           found[2] == 77);
    if (sizeof(long) > 4)
        EXPECT_CLASS(MPI_File_write(file, &(long){LONG_MAX}, 1, MPI_LONG, &status),
                     MPI_ERR_CONVERSION);

    MPI_Datatype type;
    MPI_Type_vector(3, 2, 5, MPI_LONG, &type);
    EXPECT_EQ(extent_in(file, type, true), 12 * 4);
    MPI_Type_create_hvector(3, 2, 50, MPI_LONG, &type);
    EXPECT_EQ(extent_in(file, type, true), 100 + 2 * 4);
    EXPECT_EQ(extent_in(file, MPI_DOUBLE_INT, false), 12);
    OK(MPI_File_close(&file));
}

/* The file ends inside the double of the second record. */
static void test_external32_end_of_file(void)
{
    typedef struct {
        short tag;
        double value;
    } Record;
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(Record, value)},
                           (MPI_Datatype[]){MPI_SHORT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_File file = open_with("", SCRATCH, NULL);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    Record data[] = {{1, 1.0}, {2, -2.0}}, found[] = {{0, 0}, {0, 9}};
    MPI_Status status;
    OK(MPI_File_write(file, data, world_rank ? 0 : 2, type, &status));
    OK(MPI_File_set_size(file, 15));
    uint8_t bytes[15];
    peek(bytes, sizeof bytes);
    EXPECT(memcmp(bytes, "\0\1\x3f\xf0\0\0\0\0\0\0\0\2\xc0\0\0", sizeof bytes) == 0);
    OK(MPI_File_read_at(file, 0, found, 2, type, &status));
    EXPECT(count_of(&status, type) == 3 && found[0].value == 1 && found[1].tag == 2 &&
           found[1].value == 9);
    MPI_Type_free(&type);
    OK(MPI_File_close(&file));
}

/* ---- Ints as three decimal digits. The user's type is a run of ints. */

static int digits_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = *(int *)state;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int read_digits(void *user, MPI_Datatype type, MPI_Count count, void *file,
                       MPI_Offset position, void *state)
{
    int size;
    MPI_Type_size(type, &size); /* is valid even if the program has freed it */
    for (const char *digits = file; count--; digits += *(int *)state)
        ((int *)user)[position++] =
            (digits[0] - '0') * 100 + (digits[1] - '0') * 10 + digits[2] - '0';
    return MPI_SUCCESS;
}

static int write_digits(void *user, MPI_Datatype type, MPI_Count count, void *file,
                        MPI_Offset position, void *state)
{
    for (char *digits = file; count--; digits += *(int *)state) {
        int value = ((int *)user)[position++];
        if (value > 999 || type != MPI_INT)
            return MPI_ERR_ARG;
        memcpy(digits,
               (char[]){(char)('0' + value / 100), (char)('0' + value / 10 % 10),
                        (char)('0' + value % 10)},
               3);
    }
    return MPI_SUCCESS;
}

static void test_user_representation(void)
{
    static int width = 3;
    OK(MPI_Register_datarep_c("digits", read_digits, write_digits, digits_extent, &width));
    EXPECT_CLASS(MPI_Register_datarep("digits", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL,
                                      digits_extent, &width),
                 MPI_ERR_DUP_DATAREP);
    MPI_File file = open_with("", SCRATCH, NULL);
    interleave(file, MPI_INT, 1, "digits");
    int data[] = {100 + world_rank, 7}, found[2] = {0};
    MPI_Status status;
    OK(MPI_File_write_all(file, data, 2, MPI_INT, &status));
    char text[32] = "";
    peek(text, sizeof text);
    EXPECT(strcmp(text, world_size == 1 ? "100007" : "100101102007007007") == 0);

    MPI_Datatype pair;
    MPI_Request request;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    OK(MPI_File_iread_at_all(file, 0, found, 1, pair, &request));
    MPI_Type_free(&pair);
    OK(MPI_Wait(&request, &status));
    EXPECT(count_of(&status, MPI_INT) == 2 && memcmp(data, found, sizeof data) == 0);
    EXPECT_CLASS(MPI_File_write_all(file, &(int){1000}, 1, MPI_INT, &status), MPI_ERR_CONVERSION);
    EXPECT_CLASS(MPI_File_write(file, text, 1, MPI_FLOAT, &status), MPI_ERR_CONVERSION);
    OK(MPI_File_close(&file));
}

int main(void)
{
    start_files(MPI_THREAD_SINGLE);
    test_external32_view();
    test_external32_end_of_file();
    test_user_representation();
    return end_files();
}

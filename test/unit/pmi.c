/* pmi.c - the PMI-1 codec and the parser of process mappings. */
#include "pmi/mapping.h"
#include "pmi/wire.h"
#include "run.h"
#include "util/compiler.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static MPIU_Wire_reader reader;
static MPIU_Wire_message message;

static void feed(const char *bytes, size_t size)
{
    size_t room;
    char *space = MPIU_wire_space(&reader, &room);
    ck_assert_uint_ge(room, size);
    memcpy(space, bytes, size);
    MPIU_wire_filled(&reader, size);
}

static MPIU_Wire_result parse(const char *bytes, size_t size)
{
    reader = (MPIU_Wire_reader){0};
    feed(bytes, size);
    return MPIU_wire_next(&reader, &message);
}

#define PARSE(literal) parse(literal, sizeof(literal) - 1)

START_TEST(fields_come_in_any_order_and_spacing)
{
    ck_assert_int_eq(PARSE("  rc=0   cmd=put empty= value=a=b text=two  words \n"),
                     MPIU_WIRE_MESSAGE);
    ck_assert_str_eq(message.command, "put");
    ck_assert_str_eq(MPIU_wire_field(&message, "rc"), "0");
    ck_assert_str_eq(MPIU_wire_field(&message, "empty"), "");
    ck_assert_str_eq(MPIU_wire_field(&message, "value"), "a=b");
    ck_assert_str_eq(MPIU_wire_field(&message, "text"), "two  words");
    ck_assert_ptr_null(MPIU_wire_field(&message, "val"));
}

START_TEST(a_stream_may_be_cut_anywhere)
{
    char stream[8000] = "";
    size_t size = 0, piece = _i;
    for (int i = 0; i < 500; i++)
        size += sprintf(stream + size, "cmd=c n=%d\n", i);

    int seen = 0, number;
    reader = (MPIU_Wire_reader){0};
    for (size_t at = 0; at < size; at += piece) {
        feed(stream + at, MPIU_MIN(piece, size - at));
        while (MPIU_wire_next(&reader, &message) == MPIU_WIRE_MESSAGE) {
            ck_assert(MPIU_wire_number(MPIU_wire_field(&message, "n"), &number));
            ck_assert_int_eq(number, seen++);
        }
    }
    ck_assert_int_eq(seen, 500);
}

static MPIU_PRINTF(2) size_t format(char *line, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    size_t size = MPIU_wire_format(line, text, arguments);
    va_end(arguments);
    return size;
}

START_TEST(malformed_and_oversized_lines_are_refused)
{
    ck_assert_int_eq(PARSE("cmd=init"), MPIU_WIRE_INCOMPLETE);
    ck_assert_int_eq(PARSE("\n"), MPIU_WIRE_MALFORMED);
    ck_assert_int_eq(PARSE("rc=0\n"), MPIU_WIRE_MALFORMED);
    ck_assert_int_eq(PARSE("word cmd=init\n"), MPIU_WIRE_MALFORMED);
    ck_assert_int_eq(PARSE("cmd=init\0 rc=0\n"), MPIU_WIRE_MALFORMED);
    ck_assert_int_eq(PARSE("cmd=c a= b= c= d= e= f= g= h= i= j= k= l= m= n= o=\n"),
                     MPIU_WIRE_MESSAGE);
    ck_assert_int_eq(PARSE("cmd=c a= b= c= d= e= f= g= h= i= j= k= l= m= n= o= p=\n"),
                     MPIU_WIRE_MALFORMED);

    char line[MPIU_WIRE_LINE_MAX];
    ck_assert_uint_eq(format(line, "cmd=%05000d", 0), sizeof line);
    ck_assert_int_eq(parse(line, sizeof line), MPIU_WIRE_MESSAGE);
    line[sizeof line - 1] = '0';
    ck_assert_int_eq(parse(line, sizeof line), MPIU_WIRE_MALFORMED);
}

START_TEST(numbers_are_whole_ints)
{
    int number;
    ck_assert(MPIU_wire_number("-2147483648", &number) && number == INT_MIN);
    ck_assert(MPIU_wire_number("2147483647", &number) && number == INT_MAX);
    const char *bad[] = {NULL, "", "-", " 1", "1 ", "0x1", "2147483648", "99999999999999999999"};
    for (size_t i = 0; i < MPIU_LENGTH(bad); i++)
        ck_assert(!MPIU_wire_number(bad[i], &number));
}

START_TEST(hex_carries_every_byte)
{
    for (int value = 0; value < 256; value++) {
        unsigned char bytes[] = {value, 255 - value}, back[2];
        char hex[5], expected[8];
        snprintf(expected, sizeof expected, "%02x%02x", bytes[0], bytes[1]);
        MPIU_wire_to_hex(hex, bytes, 2);
        ck_assert_str_eq(hex, expected);
        ck_assert(MPIU_wire_from_hex(back, 2, hex));
        ck_assert_mem_eq(back, bytes, 2);
    }
    const char *bad[] = {"", "001", "00112", "001122", "00g1", "0011 "};
    for (size_t i = 0; i < MPIU_LENGTH(bad); i++)
        ck_assert(!MPIU_wire_from_hex((char[2]){0}, 2, bad[i]));
}

/* A digit is a rank's host. */
static const struct {
    const char *text, *hosts;
} mappings[] = {
    {"(vector,(0,2,2))", "0011"},
    {"(vector,(0,2,2))", "001"},
    {"(vector,(0,2,1))", "01010"},
    {"(vector,(0,2,3),(2,1,1))", "0001112"},
    {"(vector,(0,1,3),1)", "00010001"},
    {"(vector,[(0,2,1)]x2,0)", "01010010"},
    {"(vector,2,[0,[1]x2]x2,(3,0,5),3)", "20110113"},
    {"(vector,[[(0,2000000000,2000000000)]x2000000000]x2000000000)", "000"},
};

START_TEST(mappings_place_ranks)
{
    int size = (int)strlen(mappings[_i].hosts), *nodes = calloc(size, sizeof *nodes);
    ck_assert(MPIU_mapping_parse(mappings[_i].text, nodes, size));
    for (int rank = 0; rank < size; rank++)
        ck_assert_int_eq(nodes[rank], mappings[_i].hosts[rank] - '0');
    free(nodes);
}

static const char *const bad_mappings[] = {"",
                                           "(vector,)",
                                           "(vector,(0,0,0))",
                                           "(vector,(0,2))",
                                           "(vector,(0,1,4)",
                                           "(vector,(0,1,4))x",
                                           "(vector,(-1,1,4))",
                                           "(vector,(2147483647,2,1))",
                                           "(vector,4294967296)",
                                           "(vector,[0]x)",
                                           "(vector,[0]x0)",
                                           "(vector,[[[[[[[[[0]x1]x1]x1]x1]x1]x1]x1]x1]x1)"};

START_TEST(bad_mappings_are_refused)
{
    int nodes[4];
    ck_assert(!MPIU_mapping_parse(bad_mappings[_i], nodes, 4));
}

int main(void)
{
    TCase *tests = tcase_create("pmi");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, fields_come_in_any_order_and_spacing);
    tcase_add_loop_test(tests, a_stream_may_be_cut_anywhere, 1, 30);
    tcase_add_test(tests, malformed_and_oversized_lines_are_refused);
    tcase_add_test(tests, numbers_are_whole_ints);
    tcase_add_test(tests, hex_carries_every_byte);
    tcase_add_loop_test(tests, mappings_place_ranks, 0, MPIU_LENGTH(mappings));
    tcase_add_loop_test(tests, bad_mappings_are_refused, 0, MPIU_LENGTH(bad_mappings));
    return run_test_case(tests);
}

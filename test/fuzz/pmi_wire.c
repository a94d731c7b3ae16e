/* pmi_wire.c - a stream of PMI-1 lines, and the numbers and hex in their fields. */
#include "fuzz.h"
#include "pmi/wire.h"
#include "util/compiler.h"

#include <inttypes.h>

static uint64_t add_to_digest(uint64_t digest, const char *text)
{
    do
        digest = digest * 131 + (unsigned char)*text;
    while (*text++);
    return digest;
}

static void check_value(const char *text)
{
    int number;
    if (MPIU_wire_number(text, &number))
        REQUIRE(number == strtoimax(text, NULL, 10) && !text[strspn(text, "-0123456789")]);

    char bytes[MPIU_WIRE_LINE_MAX / 2], hex[MPIU_WIRE_LINE_MAX + 1];
    size_t size = strlen(text) / 2;
    REQUIRE(!MPIU_wire_from_hex(bytes, size + 1, text));
    if (MPIU_wire_from_hex(bytes, size, text)) {
        MPIU_wire_to_hex(hex, bytes, size);
        REQUIRE(strcmp(hex, text) == 0);
    }
}

static uint64_t check_message(const MPIU_Wire_message *message, uint64_t digest)
{
    REQUIRE(message->field_count >= 1 && message->field_count <= MPIU_WIRE_FIELDS_MAX);
    REQUIRE(message->command && message->command == MPIU_wire_field(message, "cmd"));
    for (int i = 0; i < message->field_count; i++) {
        const char *name = message->fields[i].name, *value = message->fields[i].value;
        REQUIRE(!strpbrk(name, " =\n") && !strchr(value, '\n'));
        check_value(value);
        digest = add_to_digest(add_to_digest(digest, name), value);
    }
    return digest;
}

/* A digest of what the stream says when it arrives in pieces of that size. */
static uint64_t read_stream(const uint8_t *data, size_t size, size_t piece)
{
    MPIU_Wire_reader reader = {0};
    uint64_t digest = 0;
    for (size_t at = 0; at < size;) {
        size_t room;
        char *space = MPIU_wire_space(&reader, &room);
        REQUIRE(room > 0);
        size_t bytes = MPIU_MIN(MPIU_MIN(piece, room), size - at);
        memcpy(space, data + at, bytes);
        MPIU_wire_filled(&reader, bytes);
        at += bytes;

        MPIU_Wire_message message;
        MPIU_Wire_result result;
        while ((result = MPIU_wire_next(&reader, &message)) == MPIU_WIRE_MESSAGE)
            digest = check_message(&message, digest);
        if (result == MPIU_WIRE_MALFORMED)
            return ~digest;
    }
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(read_stream(data, size, SIZE_MAX) == read_stream(data, size, size % 61 + 1));
    return 0;
}

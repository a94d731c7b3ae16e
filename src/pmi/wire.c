#include "pmi/wire.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *MPIU_wire_space(MPIU_Wire_reader *reader, size_t *room)
{
    reader->end -= reader->start;
    memmove(reader->bytes, reader->bytes + reader->start, reader->end);
    reader->start = 0;
    *room = sizeof reader->bytes - reader->end;
    return reader->bytes + reader->end;
}

void MPIU_wire_filled(MPIU_Wire_reader *reader, size_t bytes)
{
    reader->end += bytes;
}

/* Cuts the line into terminated names and values, in place. */
static bool split_fields(char *line, MPIU_Wire_message *message)
{
    char *value_end = NULL;
    message->field_count = 0;
    for (char *word = line + strspn(line, " "); *word;) {
        char *word_end = word + strcspn(word, " ");
        char *equals = memchr(word, '=', word_end - word);
        if (equals) {
            if (message->field_count == MPIU_WIRE_FIELDS_MAX)
                return false;
            if (value_end)
                *value_end = '\0';
            *equals = '\0';
            message->fields[message->field_count].name = word;
            message->fields[message->field_count++].value = equals + 1;
        } else if (!value_end) {
            return false;
        }
        value_end = word_end;
        word = word_end + strspn(word_end, " ");
    }
    if (value_end)
        *value_end = '\0';
    message->command = MPIU_wire_field(message, "cmd");
    return message->command;
}

MPIU_Wire_result MPIU_wire_next(MPIU_Wire_reader *reader, MPIU_Wire_message *message)
{
    char *line = reader->bytes + reader->start;
    size_t available = reader->end - reader->start;
    char *newline = memchr(line, '\n', available);
    if (!newline)
        return available == sizeof reader->bytes ? MPIU_WIRE_MALFORMED : MPIU_WIRE_INCOMPLETE;

    *newline = '\0';
    reader->start += newline + 1 - line;
    bool is_text = line + strlen(line) == newline;
    return is_text && split_fields(line, message) ? MPIU_WIRE_MESSAGE : MPIU_WIRE_MALFORMED;
}

const char *MPIU_wire_field(const MPIU_Wire_message *message, const char *name)
{
    for (int i = 0; i < message->field_count; i++)
        if (strcmp(message->fields[i].name, name) == 0)
            return message->fields[i].value;
    return NULL;
}

bool MPIU_wire_number(const char *text, int *number)
{
    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    char *end;
    long long value = strtoll(text, &end, 10);
    if (*end || value < INT_MIN || value > INT_MAX)
        return false;
    *number = (int)value;
    return true;
}

size_t MPIU_wire_format(char line[static MPIU_WIRE_LINE_MAX], const char *format, va_list arguments)
{
    vsnprintf(line, MPIU_WIRE_LINE_MAX, format, arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    return length + 1;
}

static const char digits[] = "0123456789abcdef";

void MPIU_wire_to_hex(char *hex, const void *value, size_t bytes)
{
    const unsigned char *from = value;
    for (size_t i = 0; i < bytes; i++) {
        *hex++ = digits[from[i] >> 4];
        *hex++ = digits[from[i] & 0xf];
    }
    *hex = '\0';
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

bool MPIU_wire_from_hex(void *value, size_t bytes, const char *hex)
{
    if (strspn(hex, digits) != 2 * bytes || hex[2 * bytes])
        return false;
    unsigned char *to = value;
    for (size_t i = 0; i < bytes; i++)
        to[i] = digit_value(hex[2 * i]) << 4 | digit_value(hex[2 * i + 1]);
    return true;
}

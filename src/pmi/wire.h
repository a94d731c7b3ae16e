/* wire.h - the PMI-1 wire format, for the library and the launcher alike. Does no I/O.
 *
 * A message is one line of name=value fields, in any order, one of them named "cmd". A word
 * without '=' continues the value before it.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

enum {
    /* The maxima that PMI-1 servers state. Each counts a terminator. */
    MPIU_WIRE_NAME_MAX = 256,
    MPIU_WIRE_KEY_MAX = 64,
    MPIU_WIRE_VALUE_MAX = 1024,

    MPIU_WIRE_LINE_MAX = 2048, /* with its newline */
    MPIU_WIRE_FIELDS_MAX = 16
};

/* How the name of a store begins if our mpiexec serves it. */
#define MPIU_WIRE_OUR_STORE "meridian-"

typedef struct {
    const char *command;
    int field_count;
    struct {
        const char *name, *value;
    } fields[MPIU_WIRE_FIELDS_MAX];
} MPIU_Wire_message;

/* Cuts a byte stream into messages. Starts zeroed. */
typedef struct {
    size_t start, end; /* of the bytes not parsed yet */
    char bytes[MPIU_WIRE_LINE_MAX];
} MPIU_Wire_reader;

typedef enum {
    MPIU_WIRE_MESSAGE,
    MPIU_WIRE_INCOMPLETE,
    MPIU_WIRE_MALFORMED /* or past a limit */
} MPIU_Wire_result;

/* Where the next bytes go. There is room whenever MPIU_wire_next has said "incomplete". */
char *MPIU_wire_space(MPIU_Wire_reader *reader, size_t *room);
void MPIU_wire_filled(MPIU_Wire_reader *reader, size_t bytes);

/* The message points into the reader, and is valid until the next MPIU_wire_space. */
MPIU_Wire_result MPIU_wire_next(MPIU_Wire_reader *reader, MPIU_Wire_message *message);

/* NULL if absent. */
const char *MPIU_wire_field(const MPIU_Wire_message *message, const char *name);

/* False unless all of the text, which may be NULL, is a decimal int. */
bool MPIU_wire_number(const char *text, int *number);

/* Writes a message and its newline, cut to fit, and gives the length. Adds no terminator. */
size_t MPIU_wire_format(char line[static MPIU_WIRE_LINE_MAX], const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Writes 2 * bytes digits and a terminator. */
void MPIU_wire_to_hex(char *hex, const void *value, size_t bytes);

/* False unless the text is exactly 2 * bytes digits. */
bool MPIU_wire_from_hex(void *value, size_t bytes, const char *hex);

/* The exit status for an abort's code: its low byte, or 1 where that would hide a failure. */
static inline int MPIU_wire_exit_status(int code)
{
    return code && !(code & 0xff) ? 1 : code & 0xff;
}

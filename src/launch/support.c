#include "launch/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*reporter)(int status, const char *text);

void die_through(void (*report)(int status, const char *text))
{
    reporter = report;
}

void die(int status, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    auto report = reporter;
    reporter = NULL; /* it may die too */
    if (report)
        report(status, text);
    fprintf(stderr, "mpiexec: %s\n", text);
    _exit(status);
}

int must(int result, const char *action)
{
    if (result < 0)
        die(STATUS_FAILED, "cannot %s: %s", action, strerror(errno));
    return result;
}

void *must_have(void *memory)
{
    if (!memory)
        die(STATUS_FAILED, "out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return must_have(calloc(count, size));
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(length < 0 ? NULL : text);
}

void bytes_append(Bytes *bytes, const char *data, size_t size)
{
    size_t needed = bytes->size + size;
    if (!bytes->storage || bytes->data - bytes->storage + needed > bytes->capacity) {
        char *storage = must_have(malloc(2 * needed + 1));
        if (bytes->size)
            memcpy(storage, bytes->data, bytes->size);
        free(bytes->storage);
        bytes->data = bytes->storage = storage;
        bytes->capacity = 2 * needed;
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size = needed;
}

void bytes_consume(Bytes *bytes, size_t size)
{
    bytes->size -= size;
    bytes->data = bytes->size ? bytes->data + size : bytes->storage;
}

void strings_append(Strings *strings, char *item)
{
    strings->items = must_have(reallocarray(strings->items, strings->count + 1, sizeof item));
    strings->items[strings->count++] = item;
}

/* support.h - fatal errors, memory and byte strings, for every part of mpiexec. */
#pragma once

#include "util/compiler.h"

/* mpiexec's own exit statuses, as a shell has them. */
enum {
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_TIMED_OUT = 124,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128 /* plus the signal */
};

/* Prints the message and exits. Any ranks die with mpiexec. */
[[noreturn]] MPIU_PRINTF(2) void die(int status, const char *format, ...);

/* From now on `die` first calls this, which may exit instead. NULL undoes that. */
void die_through(void (*report)(int status, const char *text));

/* Dies, naming the action, if a system call gave a negative result. Else returns the result. */
int must(int result, const char *action);

/* These die when memory runs out. */
void *must_have(void *memory);
void *allocate(size_t count, size_t size);
MPIU_PRINTF(1) char *formatted(const char *format, ...);

/* A queue of bytes. Starts zeroed. */
typedef struct {
    char *data;
    size_t size;
    char *storage;
    size_t capacity;
} Bytes;

void bytes_append(Bytes *bytes, const char *data, size_t size);
void bytes_consume(Bytes *bytes, size_t size);

/* A list of strings, which it does not own. Starts zeroed. */
typedef struct {
    char **items;
    int count;
} Strings;

void strings_append(Strings *strings, char *item);

#include "launch/source_line.h"

#include "launch/ask.h"
#include "launch/loop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *source_line(const char *object, uint64_t address, int *milliseconds_left)
{
    char *file = formatted("--exe=%s", object), *number = formatted("%#" PRIx64, address);
    int64_t began = loop_now();
    char *answer = ask_command((char *[]){"addr2line", file, number, NULL}, *milliseconds_left);
    *milliseconds_left -= (int)(loop_now() - began);

    /* "FILE:LINE", perhaps with " (discriminator N)". What it does not know is "?" or 0. */
    char *colon = strrchr(answer, ':');
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    char *place = line > 0 ? formatted("%.*s:%ld", (int)(colon - answer), answer, line)
                           : formatted("%s+%s", object, number);
    free(answer);
    free(number);
    free(file);
    return place;
}

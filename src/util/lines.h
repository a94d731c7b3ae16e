/* lines.h - reads a file that people edit, line by line, however it was saved. */
#pragma once

#include "util/compiler.h"

#include <stdio.h>

enum {
    MPIU_LONGEST_LINE = 8192
};

typedef struct {
    FILE *stream;
    int number;        /* of the latest line, from 1 */
    const char *fault; /* why reading has ended early */
    char text[MPIU_LONGEST_LINE + 1];
} MPIU_Lines;

/* For a file that several processes read, to which a pipe would seem empty. NULL sets `fault`. */
FILE *MPIU_open_regular(const char *path, const char **fault);

/* The next line without its ending or its # remark, or NULL. A line may end in CR, LF or both. */
char *MPIU_next_line(MPIU_Lines *lines);

/* Cuts off the next field of a table's row, or gives NULL. Takes a spreadsheet's separators too. */
char *MPIU_next_field(char **row);

/* Of a table's fields, whatever their case and spacing. 0 if the file cannot be opened. */
uint64_t MPIU_table_digest(const char *path);

/* text.h - the files that people write for mpiexec, and the words in them. */
#pragma once

#include "launch/support.h"

#define TEXT_BLANKS " \t\f\v"

enum {
    TEXT_SIZE_MAX = 16 << 20
};

/* The file's tidied text. Ends mpiexec, calling the file a `kind`, if it has none. */
char *text_read(const char *kind, const char *path);

/* Drops byte-order marks, ends lines with '\n' alone and turns no-break spaces into spaces. */
void text_tidy(char *text);

/* Stands in a list of words, by its address, between those of two lines. */
extern char text_line_break[];

/* Appends the words of a text. Quotes, '\' and '#' work as in a shell, but nothing is expanded.
 * False if a line ends inside quotes. */
bool text_split(const char *text, Strings *words);

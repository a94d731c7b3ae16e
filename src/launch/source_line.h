/* source_line.h - from an address in a program or library to a place in its source. */
#pragma once

#include <stdint.h>

/* "FILE:LINE" if addr2line can tell in the time that is left, which it uses up: huge programs take
 * seconds. Else "OBJECT+0xADDRESS". For the caller to free. */
char *source_line(const char *object, uint64_t address, int *milliseconds_left);

/* window.h - the part of a file that an aggregator has in memory. None of it needs the lock. */
#pragma once

#include "mpir/io/internal.h"

typedef struct {
    size_t first, end;
} Io_span;

typedef struct {
    Io_span span;
    char *data;
    uint64_t *written; /* a bit for each grain; all clear between windows */
    int grain_bits;    /* every run starts and ends on a multiple of this power of two */
    size_t limit;      /* the first offset that could not be read or written, or INT64_MAX */
    int failure;       /* why, unless the file ends there */
} Io_window;

void io_window_read(Io_window *window, Io_file *file);

void io_window_mark(Io_window *window, const MPIR_Stride strides[], size_t count);

/* Writes what has been marked, and nothing else. */
void io_window_write(Io_window *window, Io_file *file);

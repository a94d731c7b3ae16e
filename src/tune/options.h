/* options.h - mpitune's command line. */
#pragma once

#include "tune/tune.h"

enum {
    TUNE_MOST_VALUES = 32,
    TUNE_MOST_RANKS = 65536
};

/* Rising, with no value twice. */
typedef struct {
    int count;
    int64_t at[TUNE_MOST_VALUES];
} Tune_list;

typedef struct {
    const char *machine, *table, *plot; /* files, or NULL */
    Tune_list kinds, ranks, sizes;
    int per_node; /* 0 if it is not given */
    bool shows_all;
} Tune_options;

/* Ends the program after --help or a mistake. */
Tune_options tune_options_parse(int argc, char **argv);

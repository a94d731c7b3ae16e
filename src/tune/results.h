/* results.h - what mpitune has found, as text, as a selection table and as a plot. */
#pragma once

#include "tune/options.h"

enum {
    TUNE_MOST_OFFERS = 16
};

typedef struct {
    Coll_kind kind;
    int ranks, places;
    size_t bytes;
    const char *default_name;
    int count, best; /* the first offer is the default, and is the best unless it clearly loses */
    Tune_offer offers[TUNE_MOST_OFFERS];
} Tune_result;

/* By ranks, then by kind, then by size. */
typedef struct {
    const Tune_options *options;
    int count;
    Tune_result *at;
} Tune_results;

void tune_print_heading(const Tune_options *options);
void tune_print(const Tune_options *options, const Tune_result *result);
void tune_write_table(FILE *file, const Tune_results *results);
void tune_write_plot(FILE *file, const Tune_results *results);

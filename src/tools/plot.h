/* plot.h - draws panels of curves on logarithmic axes, as SVG. */
#pragma once

#include "util/compiler.h"

#include <stdio.h>

enum {
    PLOT_MOST_POINTS = 64,
    PLOT_MOST_CURVES = 20
};

/* Points that are not above 0 are left out. Curves of one name have one colour in all panels. */
typedef struct {
    const char *name;
    bool stands_out; /* black and dashed, over the others */
    int count;
    double x[PLOT_MOST_POINTS], y[PLOT_MOST_POINTS];
} Plot_curve;

typedef struct {
    char title[80];
    const char *x_label, *y_label;
    int count;
    Plot_curve curves[PLOT_MOST_CURVES];
} Plot_panel;

/* Any text is safe in titles and names. */
void plot_write(FILE *svg, const char *title, const Plot_panel panels[], int count);

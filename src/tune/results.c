#include "tune/results.h"

#include "coll/report.h"
#include "tools/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    char text[48];
} Text;

static Text offer_name(const Tune_offer *offer)
{
    Text name;
    const Coll_choice *choice = &offer->choice;
    snprintf(name.text, sizeof name.text, choice->protocol->has_radix ? "%s %d" : "%s",
             choice->protocol->name, choice->radix);
    return name;
}

static Text time_of(const Tune_offer *offer)
{
    Text time = {"too large"};
    if (isfinite(offer->seconds))
        snprintf(time.text, sizeof time.text, "%.2f", offer->seconds * 1e6);
    return time;
}

void tune_print_heading(const Tune_options *options)
{
    printf("%s times, in microseconds. A number after a protocol is its radix.\n",
           options->machine ? "Predicted" : "Measured");
    printf("%-10s %6s %9s  %-18s %12s  %-18s %12s %6s\n", "collective", "ranks", "bytes", "default",
           "time", "better", "time", "gain");
}

void tune_print(const Tune_options *options, const Tune_result *result)
{
    const Tune_offer *usual = result->offers, *best = &result->offers[result->best];
    printf("%-10s %6d %9zu  %-18s %12s", coll_kind_names[result->kind], result->ranks,
           result->bytes, result->default_name, time_of(usual).text);
    if (result->best)
        printf("  %-18s %12s %6.2f", offer_name(best).text, time_of(best).text,
               usual->seconds / best->seconds);
    putchar('\n');
    for (const Tune_offer *offer = usual + 1; options->shows_all && offer < usual + result->count;
         offer++)
        printf("%31s%-18s %10s\n", "", offer_name(offer).text, time_of(offer).text);
    fflush(stdout);
}

/* ---- The table */

/* The values that are nearer to this one than to its neighbours, and at most twice the last. */
static Coll_range range_around(const Tune_list *list, int64_t value)
{
    int i = 0;
    while (list->at[i] != value)
        i++;
    double before = i ? (double)list->at[i - 1] : (double)value / 4;
    double after = i + 1 < list->count ? (double)list->at[i + 1] : (double)value * 4;
    return (Coll_range){(int64_t)sqrt(before * (double)value) + 1,
                        (int64_t)sqrt(after * (double)value)};
}

static Coll_range bytes_of(const Tune_options *options, const Tune_result *result)
{
    if (!result->bytes)
        return (Coll_range){0, 0};
    Coll_range range = range_around(&options->sizes, (int64_t)result->bytes);
    range.least = range.least <= 8 ? 1 : range.least;
    return range;
}

static Text range_text(Coll_range range)
{
    Text text;
    snprintf(text.text, sizeof text.text,
             range.least == range.most ? "%" PRId64 : "%" PRId64 "-%" PRId64, range.least,
             range.most);
    return text;
}

static bool has_same_rule(const Tune_result *one, const Tune_result *other)
{
    return one->kind == other->kind && one->ranks == other->ranks && other->best &&
           !strcmp(offer_name(&one->offers[one->best]).text,
                   offer_name(&other->offers[other->best]).text);
}

void tune_write_table(FILE *file, const Tune_results *results)
{
    const Tune_options *options = results->options;
    fprintf(file,
            COLL_TABLE_MARK
            " %d\n# %s by mpitune. Other calls keep the default.\n# " COLL_TABLE_COLUMNS "\n",
            COLL_TABLE_FORMAT, options->machine ? "Predicted" : "Measured");
    const Tune_result *end = results->at + results->count;
    for (const Tune_result *result = results->at; result < end; result++) {
        if (!result->best)
            continue;
        Coll_range bytes = bytes_of(options, result);
        while (result + 1 < end && has_same_rule(result, result + 1))
            bytes.most = bytes_of(options, ++result).most;

        /* What is true of several nodes says nothing of one. */
        Coll_range ranks = range_around(&options->ranks, result->ranks);
        if (result->ranks == result->places)
            ranks = (Coll_range){result->ranks, result->ranks};
        else
            ranks.least = MPIU_MAX(ranks.least, result->places + 1);
        fprintf(file, "%-12s %-13s %-4d %-17s %s\n", coll_kind_names[result->kind],
                range_text(ranks).text, result->places, range_text(bytes).text,
                offer_name(&result->offers[result->best]).text);
    }
}

/* ---- The plot: against the ranks if there are several numbers of them, else against the size */

static void add_point(Plot_panel *panel, const char *name, double x, double seconds)
{
    Plot_curve *curve = panel->curves;
    while (curve < panel->curves + panel->count && strcmp(curve->name, name) != 0)
        curve++;
    if (curve == panel->curves + panel->count)
        *curve = (Plot_curve){name, .stands_out = panel->count++ == 0};
    curve->x[curve->count] = x;
    curve->y[curve->count++] = seconds * 1e6;
}

void tune_write_plot(FILE *file, const Tune_results *results)
{
    const Tune_options *options = results->options;
    bool by_ranks = options->ranks.count > 1;
    Plot_panel *panels = tune_allocate(results->count + 1, sizeof *panels);
    int count = 0;
    for (const Tune_result *result = results->at; result < results->at + results->count; result++) {
        Plot_panel *fresh = &panels[count], *panel = panels;
        snprintf(fresh->title, sizeof fresh->title,
                 !by_ranks       ? "%s on %zu ranks"
                 : result->bytes ? "%s of %zu bytes"
                                 : "%s",
                 coll_kind_names[result->kind], by_ranks ? result->bytes : (size_t)result->ranks);
        while (strcmp(panel->title, fresh->title) != 0)
            panel++;
        count += panel == fresh;
        panel->x_label = by_ranks ? "ranks" : "bytes";
        panel->y_label = options->machine ? "predicted microseconds" : "microseconds";
        double x = by_ranks ? result->ranks : MPIU_MAX((double)result->bytes, 1);
        for (int i = 0; i < result->count; i++)
            add_point(panel, i ? result->offers[i].choice.protocol->name : "default", x,
                      result->offers[i].seconds);
    }

    char title[200] = "Collectives, measured";
    if (options->machine)
        snprintf(title, sizeof title, "Collectives, predicted from %s", basename(options->machine));
    plot_write(file, title, panels, count);
    free(panels);
}

#include "tools/plot.h"

#include <math.h>
#include <string.h>

enum {
    COLUMNS = 2,
    HEADING = 36,
    PANEL_WIDTH = 520,
    PANEL_HEIGHT = 310,
    LEFT = 70,
    TOP = 28,
    WIDTH = 320, /* of the frame */
    HEIGHT = 230,
    MOST_TICKS = 8
};

/* Runs from base^first to base^last. */
typedef struct {
    double base;
    int first, last;
} Axis;

static bool is_shown(const Plot_curve *curve, int i)
{
    return curve->x[i] > 0 && curve->y[i] > 0 && isfinite(curve->y[i]);
}

static Axis axis_of(const Plot_panel *panel, bool is_x)
{
    double base = is_x ? 2 : 10, least = INFINITY, most = 0;
    for (const Plot_curve *curve = panel->curves; curve < panel->curves + panel->count; curve++) {
        for (int i = 0; i < curve->count; i++) {
            if (!is_shown(curve, i))
                continue;
            least = fmin(least, is_x ? curve->x[i] : curve->y[i]);
            most = fmax(most, is_x ? curve->x[i] : curve->y[i]);
        }
    }
    if (most == 0)
        return (Axis){base, 0, 1};
    int first = (int)floor(log2(least) / log2(base)), last = (int)ceil(log2(most) / log2(base));
    return (Axis){base, first, MPIU_MAX(last, first + 1)};
}

static double share_of(Axis axis, double value)
{
    return (log2(value) / log2(axis.base) - axis.first) / (axis.last - axis.first);
}

static void write_text(FILE *svg, double x, double y, const char *attributes, const char *text)
{
    fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c > '~')
            fputc('?', svg); /* it may not be UTF-8 */
        else
            fprintf(svg, strchr("<>&", *c) ? "&#%d;" : "%c", *c);
    fputs("</text>\n", svg);
}

static void write_ticks(FILE *svg, Axis axis, bool is_x)
{
    int step = (axis.last - axis.first) / MOST_TICKS + 1;
    for (int power = axis.first; power <= axis.last; power += step) {
        int thousands = is_x ? MPIU_MIN(MPIU_MAX(power / 10, 0), 3) : 0;
        double value = pow(axis.base, power), share = share_of(axis, value);
        double x = LEFT + (is_x ? share * WIDTH : 0), y = TOP + (is_x ? 1 : 1 - share) * HEIGHT;
        char label[32];
        snprintf(label, sizeof label, "%g%.*s", ldexp(value, -10 * thousands), thousands > 0,
                 &" KMG"[thousands]);
        fprintf(svg, "<path d=\"M%.1f %.1f%c%d\" stroke=\"#ddd\"/>", x, y, is_x ? 'v' : 'h',
                is_x ? -HEIGHT : WIDTH);
        write_text(svg, is_x ? x : x - 5, y + (is_x ? 15 : 4),
                   is_x ? "text-anchor=\"middle\"" : "text-anchor=\"end\"", label);
    }
}

static const char *color_of(const Plot_curve *curve)
{
    static const char *const colors[] = {"#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd",
                                         "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf",
                                         "#003f5c", "#f2b701", "#00694f", "#9edae5", "#ff9896",
                                         "#c5b0d5", "#98df8a", "#c49c94", "#6b007b", "#a05d00"};
    static const char *names[MPIU_LENGTH(colors)];
    if (curve->stands_out)
        return "black";
    size_t i = 0;
    while (i + 1 < MPIU_LENGTH(colors) && names[i] && strcmp(names[i], curve->name) != 0)
        i++;
    names[i] = curve->name;
    return colors[i];
}

static void write_curve(FILE *svg, const Plot_curve *curve, Axis x, Axis y, int place)
{
    const char *color = color_of(curve);
    int legend_y = TOP + 6 + 14 * place;
    fprintf(svg, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\" %sd=\"M%d %dh14", color,
            curve->stands_out ? "stroke-dasharray=\"5 3\" " : "", LEFT + WIDTH + 8, legend_y);
    for (int i = 0; i < curve->count; i++)
        if (is_shown(curve, i))
            fprintf(svg, "%c%.1f %.1fm-2 0h4m-2 0", i && is_shown(curve, i - 1) ? 'L' : 'M',
                    LEFT + share_of(x, curve->x[i]) * WIDTH,
                    TOP + (1 - share_of(y, curve->y[i])) * HEIGHT);
    fputs("\"/>", svg);
    write_text(svg, LEFT + WIDTH + 26, legend_y + 4, "", curve->name);
}

static void write_panel(FILE *svg, const Plot_panel *panel)
{
    Axis x = axis_of(panel, true), y = axis_of(panel, false);
    write_text(svg, LEFT, TOP - 8, "font-weight=\"bold\"", panel->title);
    write_text(svg, LEFT + WIDTH / 2.0, TOP + HEIGHT + 32, "text-anchor=\"middle\"",
               panel->x_label);
    write_text(svg, -TOP - HEIGHT / 2.0, 16, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
               panel->y_label);
    write_ticks(svg, x, true);
    write_ticks(svg, y, false);
    for (int on_top = 0; on_top < 2; on_top++)
        for (int i = 0; i < panel->count; i++)
            if (panel->curves[i].stands_out == on_top)
                write_curve(svg, &panel->curves[i], x, y, i);
}

void plot_write(FILE *svg, const char *title, const Plot_panel panels[], int count)
{
    fprintf(svg,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "font-family=\"sans-serif\" font-size=\"11\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            COLUMNS * PANEL_WIDTH, HEADING + (count + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT);
    write_text(svg, LEFT, 22, "font-size=\"15\"", title);
    for (int i = 0; i < count; i++) {
        fprintf(svg, "<g transform=\"translate(%d %d)\">\n", i % COLUMNS * PANEL_WIDTH,
                HEADING + i / COLUMNS * PANEL_HEIGHT);
        write_panel(svg, &panels[i]);
        fputs("</g>\n", svg);
    }
    fputs("</svg>\n", svg);
}

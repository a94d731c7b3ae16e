/* mpicalibrate.c - measures the machine that it runs on, and writes its machine file and a plot. */
#include "calibrate/calibrate.h"
#include "config.h"
#include "tools/plot.h"
#include "util/settings.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: mpiexec -n RANKS mpicalibrate [--seconds S] [FILE]\n"
    "Measures messages within a node and between two nodes, as far as the job has them.\n"
    "Writes the machine file FILE (default: calibrated.machine) for mpiexec --simulate,\n"
    "and a plot of the fit as FILE.svg. Start the ranks as those of your own jobs.\n\n"
    "  --seconds S   measure for about S seconds in all (default: 20)\n"
    "  --help        print this text\n"
    "  --version     print the version\n";

static int rank;

/* Collective. */
[[noreturn]] static MPIU_PRINTF(2) void quit(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (rank == 0)
        vfprintf(status ? stderr : stdout, format, arguments);
    va_end(arguments);
    MPI_Finalize();
    exit(status);
}

static const char *read_options(int argc, char **argv, double *seconds)
{
    static const struct option options[] = {{"seconds", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    opterr = rank == 0;
    for (int option; (option = getopt_long(argc, argv, "hV", options, NULL)) != -1;) {
        if (option == 'h')
            quit(0, "%s", usage);
        if (option == 'V')
            quit(0, "mpicalibrate (" PACKAGE_NAME ") " PACKAGE_VERSION "\n");
        if (option != 's')
            quit(2, "%s", usage);
        char *end;
        *seconds = strtod(optarg, &end);
        if (*end || !(*seconds > 0 && *seconds <= 86400))
            quit(2, "mpicalibrate: --seconds takes a number above 0 and up to 86400, not '%s'\n",
                 optarg);
    }
    if (argc - optind > 1)
        quit(2, "mpicalibrate: '%s' follows the file's name; see --help\n", argv[optind + 1]);
    return optind < argc ? argv[optind] : "calibrated.machine";
}

/* Collective. Gives the ranks of rank 0's node. */
static int find_partners(Survey surveys[], int ranks)
{
    MPI_Comm node;
    int leader = rank, node_size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    for (Model_way way = MODEL_NETWORK; way <= MODEL_NODE; way++) {
        int first = rank && (leader == 0) == (way == MODEL_NODE) ? rank : ranks;
        MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        surveys[way] = (Survey){.way = way, .partner = first % ranks};
    }
    return node_size;
}

/* ---- The results */

static const char *name_of(Model_way way)
{
    return way == MODEL_NODE ? "Within a node" : "Between nodes";
}

static void write_curve(FILE *file, const char *prefix, const char *key, const Model_curve *curve,
                        bool has_slope)
{
    for (int i = 0; i < curve->count; i++) {
        const Model_segment *segment = &curve->segments[i];
        if (i == 0)
            fprintf(file, "%s%s = ", prefix, key);
        if (i == 0 && has_slope) /* else an empty message would be free */
            fprintf(file, "%.4g;", segment->fixed);
        fprintf(file, "%.0f:%.4g", MPIU_MAX(segment->above, 0), segment->fixed);
        if (has_slope)
            fprintf(file, ":%.4g", segment->per_byte);
        fputc(i + 1 < curve->count ? ';' : '\n', file);
    }
}

static void write_costs(FILE *file, Model_way way, const Model_costs *costs)
{
    const char *prefix = way == MODEL_NODE ? "node-" : "";
    fprintf(file, "\n# %s%s\n", name_of(way), costs->exists ? "" : ": not measured, and so free");
    if (!costs->exists)
        return;
    fprintf(file, "%slatency = %.4g\n", prefix, costs->latency);
    fprintf(file, "%sbandwidth = %.4g\n", prefix, costs->bandwidth);
    if (costs->duplex_bandwidth < INFINITY)
        fprintf(file, "%sduplex-bandwidth = %.4g\n", prefix, costs->duplex_bandwidth);
    write_curve(file, prefix, "bw-factor", &costs->bandwidth_factor, false);
    write_curve(file, prefix, "os", &costs->send, true);
    write_curve(file, prefix, "ois", &costs->isend, true);
    write_curve(file, prefix, "or", &costs->recv, true);
}

static void write_machine(FILE *file, const Model_machine *machine)
{
    fprintf(file,
            "# Measured by mpicalibrate.\nformat = %d\n\nranks-per-node = %d\ncompute-scale = 1\n"
            "cpu-threshold = 1e-7   # anything shorter is the library's own work, which os and or "
            "include\n"
            "async-small-thresh = %.0f\nsend-is-detached-thresh = %.0f\n"
            "iprobe = %.4g\ntest = %.4g\ngrow-injected-times = no\nwtime = %.4g\n",
            MODEL_FORMAT, machine->ranks_per_node, machine->async_below, machine->detached_below,
            machine->iprobe, machine->test, machine->wtime);
    for (Model_way way = MODEL_NETWORK; way <= MODEL_NODE; way++)
        write_costs(file, way, &machine->ways[way]);
}

/* Fills a panel, and says how far the model is from the measurements. */
static void compare(const Model_machine *machine, const Survey *survey, Time_kind kind,
                    Plot_panel *panel)
{
    *panel = (Plot_panel){.x_label = "bytes", .y_label = "microseconds", .count = 2};
    snprintf(panel->title, sizeof panel->title, "%s, %s", name_of(survey->way),
             kind == TIME_EXCHANGE ? "exchange" : "one way");
    Plot_curve *measured = &panel->curves[0], *fitted = &panel->curves[1];
    *measured = (Plot_curve){.name = "measured", .count = survey->sizes};
    *fitted = (Plot_curve){.name = "fitted", .stands_out = true, .count = survey->sizes};
    double mean = 0;
    for (int i = 0; i < survey->sizes; i++) {
        measured->x[i] = fitted->x[i] = survey->bytes[i];
        measured->y[i] = 1e6 * survey->times[kind][i];
        fitted->y[i] = 1e6 * survey_predict(machine, survey->way, kind, survey->bytes[i]);
        mean += 100 * fabs(fitted->y[i] / measured->y[i] - 1) / survey->sizes;
    }
    int last = survey->sizes - 1;
    printf(
        "%-24s %8.3f us at %.0f bytes, %6.0f MB/s at %.0f; the fit is off by %.1f%% on average\n",
        panel->title, measured->y[0], measured->x[0], measured->x[last] / measured->y[last],
        measured->x[last], mean);
}

static void write_plot(FILE *svg, const Model_machine *machine, const Survey surveys[])
{
    static Plot_panel panels[4];
    int count = 0;
    for (Model_way way = MODEL_NETWORK; way <= MODEL_NODE; way++)
        for (Time_kind kind = TIME_ONE_WAY; kind <= TIME_EXCHANGE && surveys[way].partner; kind++)
            compare(machine, &surveys[way], kind, &panels[count++]);
    plot_write(svg, "The time of a message: measured, and by the machine file", panels, count);
}

/* Collective. Ends the job if rank 0 has failed. */
static void check_file(int failure, const char *path)
{
    MPI_Bcast(&failure, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (failure)
        quit(1, "mpicalibrate: cannot write %s: %s\n", path, strerror(failure));
}

/* Gives 0, or why the file could not be opened, written or closed. */
static int close_file(FILE *file)
{
    if (!file)
        return errno;
    bool was_written = !ferror(file);
    return fclose(file) ? errno : was_written ? 0 : EIO;
}

int main(int argc, char **argv)
{
    static Model_machine machine = {.interface_bandwidth = INFINITY, .memory_bandwidth = INFINITY};
    static Survey surveys[MODEL_NODE + 1];
    int ranks;
    double seconds = 20;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *path = read_options(argc, argv, &seconds);
    if (ranks < 2)
        quit(2, "mpicalibrate needs two ranks at least. Try: mpiexec -n 2 mpicalibrate\n");
    /* Find out now, but keep an earlier calibration until this one is complete. */
    check_file(rank ? 0 : close_file(fopen(path, "ae")), path);

    MPIR_settings_load(NULL);
    machine.async_below = (double)MPIR_cvar.eager_limit;
    MPI_Bcast(&machine.async_below, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    machine.detached_below = machine.async_below;
    machine.ranks_per_node = find_partners(surveys, ranks);
    if (surveys[MODEL_NETWORK].partner && surveys[MODEL_NODE].partner)
        seconds /= 2;
    for (Model_way way = MODEL_NETWORK; way <= MODEL_NODE; way++)
        if (surveys[way].partner) {
            survey_measure(&surveys[way], machine.async_below, seconds);
            if (rank == 0)
                survey_fit(&surveys[way], &machine.ways[way]);
        }
    measure_calls(&machine);

    FILE *file = rank ? NULL : fopen(path, "we");
    if (file)
        write_machine(file, &machine);
    check_file(rank ? 0 : close_file(file), path);
    char plot[FILENAME_MAX + 8];
    snprintf(plot, sizeof plot, "%s.svg", path);
    file = rank ? NULL : fopen(plot, "we");
    if (file)
        write_plot(file, &machine, surveys);
    check_file(rank ? 0 : close_file(file), plot);
    quit(0, "Wrote %s and %s\n", path, plot);
}

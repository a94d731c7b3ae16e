#include "tune/options.h"

#include <getopt.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: mpitune --machine FILE --ranks N,... [OPTION]...   predict from a machine file\n"
    "       mpiexec -n N mpitune [OPTION]...                   measure on this job\n"
    "Finds the fastest protocol for each collective and size.\n\n"
    "  -m, --machine FILE        as for mpiexec --simulate\n"
    "  -n, --ranks N,...         sizes of job to predict, up to 64K\n"
    "      --per-node N          ranks in a node, if not as in the machine file\n"
    "  -c, --collectives NAME,...\n"
    "                            barrier, bcast, reduce, allreduce, allgather and alltoall, by\n"
    "                            default; or gather, scatter, reduce_scatter_block and scan\n"
    "  -s, --sizes BYTES,...     of the vector or of one block (default: 8,256,8K,256K,4M)\n"
    "  -a, --all                 print every protocol's time\n"
    "  -o, --table FILE          write a selection table, for DCMF_TUNING=FILE\n"
    "  -p, --plot FILE           draw the times, as SVG\n"
    "  -h, --help\n";

static int64_t read_number(const char *option, const char *text, int64_t least, int64_t most)
{
    int64_t value;
    if (!MPIU_parse_size(text, &value) || value < least || value > most)
        tune_fail("%s has \"%s\", but takes whole numbers from %jd to %jd", option, text,
                  (intmax_t)least, (intmax_t)most);
    return value;
}

static int64_t read_ranks(const char *text)
{
    return read_number("--ranks", text, 2, TUNE_MOST_RANKS);
}

/* The calls carry doubles. */
static int64_t read_size(const char *text)
{
    return MPIU_ROUND_UP(read_number("--sizes", text, 1, 1 << 30), 8);
}

static int64_t read_kind(const char *text)
{
    const unsigned known = COLL_SERVES(BARRIER) | COLL_SERVES(BCAST) | COLL_SERVES(GATHER) |
                           COLL_SERVES(SCATTER) | COLL_SERVES(ALLGATHER) | COLL_SERVES(ALLTOALL) |
                           COLL_SERVES(REDUCE) | COLL_SERVES(ALLREDUCE) |
                           COLL_SERVES(REDUCE_SCATTER_BLOCK) | COLL_SERVES(SCAN);
    Coll_kind kind = coll_kind_named(text);
    if (!(known >> kind & 1))
        tune_fail("cannot tune \"%s\"; --help lists the collectives", text);
    return kind;
}

static Tune_list read_list(const char *text, int64_t (*read)(const char *))
{
    Tune_list list = {0};
    char *rest = strdupa(text);
    for (const char *item; (item = strsep(&rest, ","));) {
        int64_t value = read(item);
        int at = 0;
        while (at < list.count && list.at[at] < value)
            at++;
        if (at < list.count && list.at[at] == value)
            continue;
        if (list.count == TUNE_MOST_VALUES)
            tune_fail("a list has at most %d values", TUNE_MOST_VALUES);
        memmove(&list.at[at + 1], &list.at[at], (list.count++ - at) * sizeof *list.at);
        list.at[at] = value;
    }
    return list;
}

Tune_options tune_options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"machine", required_argument, NULL, 'm'},  {"ranks", required_argument, NULL, 'n'},
        {"per-node", required_argument, NULL, 'N'}, {"collectives", required_argument, NULL, 'c'},
        {"sizes", required_argument, NULL, 's'},    {"all", no_argument, NULL, 'a'},
        {"table", required_argument, NULL, 'o'},    {"plot", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},           {0}};
    Tune_options options = {
        .kinds = read_list("barrier,bcast,reduce,allreduce,allgather,alltoall", read_kind),
        .sizes = read_list("8,256,8K,256K,4M", read_size)};
    for (int key; (key = getopt_long(argc, argv, "m:n:c:s:ao:p:h", known, NULL)) != -1;) {
        if (key == 'm')
            options.machine = optarg;
        else if (key == 'n')
            options.ranks = read_list(optarg, read_ranks);
        else if (key == 'N')
            options.per_node = (int)read_number("--per-node", optarg, 1, TUNE_MOST_RANKS);
        else if (key == 'c')
            options.kinds = read_list(optarg, read_kind);
        else if (key == 's')
            options.sizes = read_list(optarg, read_size);
        else if (key == 'a')
            options.shows_all = true;
        else if (key == 'o')
            options.table = optarg;
        else if (key == 'p')
            options.plot = optarg;
        else if (key == 'h')
            exit(fputs(usage, stdout) == EOF);
        else
            tune_fail("--help lists the options");
    }
    if (optind < argc)
        tune_fail("\"%s\" is no option; --help lists them", argv[optind]);
    if (options.machine && !options.ranks.count)
        tune_fail("--machine needs --ranks, such as --ranks 1024");
    if (!options.machine && (options.ranks.count || options.per_node))
        tune_fail("--ranks and --per-node need --machine; a live job has those of mpiexec");
    return options;
}

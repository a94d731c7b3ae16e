#include "launch/options.h"

#include "config.h"
#include "launch/hosts.h"
#include "launch/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Job job;

static struct {
    char **next;        /* word of the command line */
    const char *option; /* being read, as typed */
    char *attached;     /* what followed its '=', until that is taken */
    Program *program;   /* being described */
    const char *directory;
    int slots, ranks_per_host;
} parser;

static char *take_value(void)
{
    char *value = parser.attached ? parser.attached : *parser.next++;
    if (!value)
        die(STATUS_USAGE, "%s needs a value; see mpiexec --help", parser.option);
    parser.attached = NULL;
    return value;
}

static void set_ranks(void)
{
    parser.program->ranks = parse_count(parser.option, take_value());
}

static void set_ranks_per_host(void)
{
    parser.ranks_per_host = parse_count(parser.option, take_value());
}

static void set_directory(void)
{
    parser.program->directory = take_value();
}

static void set_all_directories(void)
{
    parser.directory = take_value();
}

static void set_search_path(void)
{
    parser.program->search_path = take_value();
}

/* The -env options describe one program, and their -genv twins all. */
static Environment *environment_in_scope(void)
{
    bool global = parser.option[strspn(parser.option, "-")] == 'g';
    return global ? &job.environment : &parser.program->environment;
}

static char *take_variable(void)
{
    char *text = take_value();
    if (strcspn(text, "=") == 0)
        die(STATUS_USAGE, "%s: '%s' does not name a variable", parser.option, text);
    return text;
}

static void set_variable(void)
{
    char *text = take_variable();
    if (!strchr(text, '='))
        text = formatted("%s=%s", text, take_value());
    strings_append(&environment_in_scope()->assignments, text);
}

static void export_variable(void)
{
    char *text = take_variable();
    if (strchr(text, '='))
        strings_append(&job.environment.assignments, text);
    else if (getenv(text))
        strings_append(&job.environment.assignments, formatted("%s=%s", text, getenv(text)));
}

static void inherit_all(void)
{
    environment_in_scope()->inherit = INHERIT_ALL;
}

static void inherit_none(void)
{
    environment_in_scope()->inherit = INHERIT_LISTED;
}

static void inherit_listed(void)
{
    inherit_none();
    for (char *names = take_value(); names;)
        strings_append(&environment_in_scope()->listed, strsep(&names, ","));
}

static void label_with_rank(void)
{
    job.label = LABEL_RANK;
}

static void label_with_tag(void)
{
    job.label = LABEL_TAG;
}

static void set_binding(void)
{
    parse_bind_to(parser.option, take_value(), &job.placement);
}

static void set_mapping(void)
{
    parse_map_by(parser.option, take_value(), &job.placement);
}

static void report_bindings(void)
{
    job.placement.report = true;
}

static void add_hosts(void)
{
    parser.slots = hosts_add_list(parser.option, take_value());
}

static void add_host_file(void)
{
    parser.slots = hosts_add_file(take_value());
}

static void ignore(void)
{
}

static void ignore_pair(void)
{
    take_value();
    take_value();
}

static _Noreturn void exit_after_printing(void)
{
    must(fflush(stdout), "write to stdout");
    _exit(0);
}

static void show_version(void)
{
    puts("mpiexec (" PACKAGE_NAME ") " PACKAGE_VERSION);
    exit_after_printing();
}

static void show_help(void);

/* A row without names is a heading. */
static const struct {
    const char *names, *values;
    void (*apply)(void);
    const char *help;
} options[] = {
    {.help = "For the program that follows"},
    {"-n, -np, -c", "N", set_ranks, "start N ranks (default: 1, or as the hosts say)"},
    {"-wdir, -wd", "DIR", set_directory, "run in DIR"},
    {"-path", "DIRS", set_search_path, "look for the program in DIRS before PATH"},
    {"-env", "NAME VALUE", set_variable, "set a variable; NAME=VALUE works too"},
    {"-envlist", "A,B", inherit_listed, "inherit only these variables"},
    {"-envnone", "", inherit_none, "inherit no variable"},
    {"-envall", "", inherit_all, "inherit every variable (default)"},

    {.help = "For all programs"},
    {"-gwdir", "DIR", set_all_directories, "as -wdir"},
    {"-genv", "NAME VALUE", set_variable, "as -env"},
    {"-genvlist", "A,B", inherit_listed, "as -envlist"},
    {"-genvnone", "", inherit_none, "as -envnone"},
    {"-genvall", "", inherit_all, "as -envall"},
    {"-x", "NAME[=VALUE]", export_variable, "pass a variable on, or set it"},
    {"-l, -prepend-rank", "", label_with_rank, "start each line with \"[RANK] \""},
    {"--tag-output", "", label_with_tag, "start each line with \"[1,RANK]<stdout>: \""},

    {.help = "Placement (LEVEL: hwthread, core, l1cache to l3cache, numa, socket)"},
    {"--bind-to", "LEVEL[:N]|none", set_binding, "bind each rank to N objects of the level"},
    {"--map-by", "LEVEL[:PE=N]", set_mapping, "deal ranks to them in turn, N cores each"},
    {"--report-bindings", "", report_bindings, "print each rank's CPUs"},
    {"-host, -hosts, -H", "HOST[:N],...", add_hosts, "N slots on HOST, which must be this one"},
    {"-f, -hostfile, -machinefile", "FILE", add_host_file, "the same, one host to a line"},
    {"-ppn, -N, -npernode", "N", set_ranks_per_host, "ranks per host"},

    {.help = "Accepted for other launchers' sake, and never needed"},
    {"--oversubscribe, --allow-run-as-root, --use-hwthread-cpus", "", ignore, ""},
    {"--mca, --gmca, --prtemca, --pmixmca", "NAME VALUE", ignore_pair, ""},

    {.help = "Information"},
    {"-h, --help", "", show_help, "print this text"},
    {"-V, --version", "", show_version, "print the version"},
};

static void show_help(void)
{
    puts("Usage: mpiexec [OPTION]... PROGRAM [ARG]... [: [OPTION]... PROGRAM [ARG]...]...\n"
         "Runs MPI programs as one job on this machine.\n\n"
         "  mpiexec -n 4 ./solver input.dat\n"
         "  mpiexec -n 1 ./manager : -n 7 ./worker");
    for (size_t i = 0; i < MPIU_LENGTH(options); i++) {
        if (!options[i].names) {
            printf("\n%s:\n", options[i].help);
            continue;
        }
        int used =
            printf("  %s%s%s", options[i].names, *options[i].values ? " " : "", options[i].values);
        printf("%*s%s\n", *options[i].help ? 36 - used : 0, "", options[i].help);
    }
    puts("\nEvery option takes one dash or two. Ranks are bound by default only when they fill\n"
         "mpiexec's cores evenly. Rank 0 reads stdin. The first rank to fail ends the job\n"
         "and gives the exit status.");
    exit_after_printing();
}

static bool is_named(const char *names, const char *name)
{
    while (*(names += strspn(names, ", -"))) {
        size_t length = strcspn(names, ",");
        if (length == strlen(name) && memcmp(names, name, length) == 0)
            return true;
        names += length;
    }
    return false;
}

static void read_option(char *word)
{
    parser.attached = word;
    parser.option = strsep(&parser.attached, "=");
    const char *name = word + (word[1] == '-' ? 2 : 1);
    for (size_t i = 0; i < MPIU_LENGTH(options); i++) {
        if (!options[i].names || !is_named(options[i].names, name))
            continue;
        if (parser.attached && !*options[i].values)
            die(STATUS_USAGE, "%s takes no value", word);
        options[i].apply();
        return;
    }
    die(STATUS_USAGE, "unknown option '%s'; see mpiexec --help", word);
}

/* Reads up to the next colon, and says whether there was one. */
static bool read_program(void)
{
    parser.program = &job.programs[job.program_count++];
    while (*parser.next && **parser.next == '-') {
        char *word = *parser.next++;
        if (strcmp(word, "--") == 0)
            break;
        read_option(word);
    }

    parser.program->argv = parser.next;
    while (*parser.next && strcmp(*parser.next, ":") != 0)
        parser.next++;
    if (parser.next == parser.program->argv)
        die(STATUS_USAGE, "no program to run. Try: mpiexec -n 4 ./program, or mpiexec --help");
    if (!*parser.next)
        return false;
    *parser.next++ = NULL;
    return true;
}

static void apply_defaults(Program *program)
{
    int slots = parser.ranks_per_host ? parser.ranks_per_host : parser.slots;
    if (!program->ranks)
        program->ranks = job.program_count == 1 && slots ? slots : 1;
    if (!program->directory)
        program->directory = parser.directory;
}

const Job *options_parse(int argc, char **argv)
{
    job.programs = allocate(argc + 1, sizeof *job.programs);
    parser.next = argv + (argc > 0);
    while (read_program())
        continue;

    for (int i = 0; i < job.program_count; i++) {
        apply_defaults(&job.programs[i]);
        job.size += job.programs[i].ranks;
        if (job.size > RANKS_MAX)
            die(STATUS_USAGE, "a job has at most %d ranks", RANKS_MAX);
    }
    return &job;
}

#include "launch/options.h"

#include "config.h"
#include "launch/binding.h"
#include "launch/drop_in.h"
#include "launch/slurm.h"
#include "launch/text.h"
#include "launch/values.h"
#include "model/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FANOUT 32
#define TIMEOUT 60
#define DEFAULT(number) " (default: " QUOTED(number) ")"
#define QUOTED(number) #number

static Job job = {.launcher = {.fanout = FANOUT, .timeout = TIMEOUT}};
static Layout layout;

static struct {
    char **next;        /* word of the command line */
    const char *option; /* being read, as typed */
    char *attached;     /* what followed its '=', until that is taken */
    Program *program;   /* being described */
    const char *directory;
    Strings configured; /* the words of -configfile */
    bool in_config_file;
    bool in_request; /* where a colon is an argument, and hosts are one program's */
} parser;

static char *take_value(void)
{
    char *value = parser.attached ? parser.attached : *parser.next++;
    if (!value || value == text_line_break)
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
    layout.ranks_per_host = parse_count(parser.option, take_value());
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

static void drop_in(void)
{
    drop_in_enable(&job);
}

static void check(void)
{
    strings_append(&job.environment.assignments, "DCMF_CHECK=1");
}

/* The path is mpiexec's, and rank 0 may work in another folder. */
static void profile(void)
{
    char *path = take_value(), *here = must_have(get_current_dir_name());
    strings_append(&job.environment.assignments, *path == '/'
                                                     ? formatted("DCMF_PROFILE=%s", path)
                                                     : formatted("DCMF_PROFILE=%s/%s", here, path));
    free(here);
}

static void simulate(void)
{
    static Model_machine machine;
    char fault[MODEL_FAULT_BYTES];
    const char *file = take_value();
    if (!model_machine_read(file, &machine, fault))
        die(STATUS_USAGE, "%s", fault);
    char *path = must_have(realpath(file, NULL));
    strings_append(&job.environment.assignments, formatted("DCMF_SIMULATE=%s", path));
    free(path);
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
    parse_map_by(parser.option, take_value(), &job.placement, &layout);
}

static void report_bindings(void)
{
    job.placement.report = true;
}

static void add_own_hosts(void)
{
    parse_hosts(parser.option, take_value(), &layout.own[job.program_count - 1]);
}

static Host_list *hosts_in_scope(void)
{
    return job.program_count == 1 && !parser.in_request ? &layout.common
                                                        : &layout.own[job.program_count - 1];
}

static void add_hosts(void)
{
    parse_hosts(parser.option, take_value(), hosts_in_scope());
}

static void add_host_file(void)
{
    parse_host_file(take_value(), hosts_in_scope());
}

static void set_launcher(void)
{
    job.launcher.kind = parse_launcher(parser.option, take_value());
}

static void set_launcher_command(void)
{
    Strings *command = &job.launcher.command;
    if (command->count || !text_split(take_value(), command) || !command->count)
        die(STATUS_USAGE, "%s needs one command, with its quotes closed", parser.option);
}

static void set_fanout(void)
{
    job.launcher.fanout = parse_count(parser.option, take_value());
}

static void set_timeout(void)
{
    job.launcher.timeout = parse_count(parser.option, take_value());
}

/* Other launchers take 0 and -1 for no limit. */
static void limit_time(const char *name, const char *text)
{
    bool is_none = !text || !*text || strcmp(text, "0") == 0 || strcmp(text, "-1") == 0;
    job.time_limit = is_none ? 0 : parse_count(name, text);
    job.time_limit_name = name;
}

static void set_time_limit(void)
{
    limit_time("--timeout", take_value());
}

static void read_config_file(void)
{
    if (parser.configured.count)
        die(STATUS_USAGE, "%s can be given only once", parser.option);
    const char *path = take_value();
    char *text = text_read("configuration file", path);
    bool closed = text_split(text, &parser.configured);
    free(text);
    if (!closed)
        die(STATUS_USAGE, "%s: a quote is not closed in '%.80s'", path,
            parser.configured.items[parser.configured.count - 1]);
    strings_append(&parser.configured, NULL);
}

static void ignore(void)
{
}

static void ignore_pair(void)
{
    take_value();
    take_value();
}

[[noreturn]] static void exit_after_printing(void)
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
    {"-host, -H", "HOST[:N],...", add_own_hosts, "run on these hosts, with N slots each"},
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
    {"--drop-in", "", drop_in, "load our library in place of MPICH's"},
    {"--simulate", "FILE", simulate, "predict the time on the machine that FILE describes"},
    {"-l, -prepend-rank", "", label_with_rank, "start each line with \"[RANK] \""},
    {"--tag-output", "", label_with_tag, "start each line with \"[1,RANK]<stdout>: \""},
    {"--check", "", check, "find misuse of MPI, at some cost in time"},
    {"--profile", "FILE.html", profile, "write a page that shows where the time went"},
    {"--timeout", "SECONDS", set_time_limit, "then end the job, and say what the ranks wait for"},
    {"-configfile, --app", "FILE", read_config_file, "read the programs from FILE, one to a line"},

    {.help = "Hosts (default: the Slurm allocation, or this one)"},
    {"-hosts", "HOST[:N],...", add_hosts, "as -host, for all programs"},
    {"-f, -hostfile, -machinefile", "FILE", add_host_file, "the same, one host to a line"},
    {"-ppn, -N, -npernode, -perhost", "N", set_ranks_per_host, "N slots on every host"},
    {"-launcher", "ssh|slurm|fork", set_launcher, "how to reach them (default: slurm or ssh)"},
    {"-launcher-exec", "COMMAND", set_launcher_command, "run this in place of ssh or srun"},
    {"-launcher-fanout", "N", set_fanout, "hosts that each one starts" DEFAULT(FANOUT)},
    {"-launcher-timeout", "SECONDS", set_timeout, "give up on a silent host" DEFAULT(TIMEOUT)},

    {.help = "Placement (LEVEL: hwthread, core, l1cache to l3cache, numa, socket)"},
    {"--bind-to", "LEVEL[:N]|none", set_binding, "bind each rank to N objects of the level"},
    {"--map-by", "LEVEL[:PE=N]", set_mapping, "deal ranks to them in turn, N cores each"},
    {"--map-by", "slot|node", set_mapping, "fill each host (default), or take turns"},
    {"--map-by", "ppr:N:node|LEVEL", set_mapping, "N ranks to each host or object"},
    {"--report-bindings", "", report_bindings, "print each rank's CPUs"},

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
         "Runs MPI programs as one job, on this machine or many.\n\n"
         "  mpiexec -n 4 ./solver input.dat\n"
         "  mpiexec -hosts n1,n2 -ppn 8 ./solver input.dat\n"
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

/* In a configuration file, a line without a program has options for the next. */
static void read_options(void)
{
    while (*parser.next && (**parser.next == '-' || *parser.next == text_line_break)) {
        char *word = *parser.next++;
        if (strcmp(word, "--") == 0)
            break;
        if (word != text_line_break)
            read_option(word);
    }
    if (parser.configured.count && !parser.in_config_file) {
        if (*parser.next)
            die(STATUS_USAGE, "'%s' follows -configfile, which names the programs", *parser.next);
        parser.in_config_file = true;
        parser.next = parser.configured.items;
        read_options();
    }
}

static void add_program(void)
{
    int index = job.program_count++;
    job.programs = must_have(reallocarray(job.programs, index + 1, sizeof *job.programs));
    layout.own = must_have(reallocarray(layout.own, index + 1, sizeof *layout.own));
    layout.own[index] = (Host_list){0};
    parser.program = &job.programs[index];
    *parser.program = (Program){0};
}

/* Reads up to the next colon or line, and says whether there was one. */
static bool read_program(void)
{
    add_program();
    read_options();
    parser.program->argv = parser.next;
    while (*parser.next && *parser.next != text_line_break &&
           (parser.in_request || strcmp(*parser.next, ":") != 0))
        parser.next++;
    if (parser.next == parser.program->argv)
        die(STATUS_USAGE, "no program to run. Try: mpiexec -n 4 ./program, or mpiexec --help");
    if (!*parser.next)
        return false;
    *parser.next++ = NULL;
    return true;
}

static void choose_launcher(Launcher *launcher)
{
    if (!launcher->kind)
        launcher->kind =
            !launcher->command.count && slurm_has_allocated() ? LAUNCHER_SLURM : LAUNCHER_SSH;
    if (!launcher->command.count)
        strings_append(&launcher->command, launcher->kind == LAUNCHER_SLURM ? "srun" : "ssh");
}

static void pass_launcher_on(const Launcher *launcher)
{
    static const char *const kinds[] = {
        [LAUNCHER_SSH] = "ssh", [LAUNCHER_SLURM] = "slurm", [LAUNCHER_FORK] = "fork"};
    Bytes command = {0};
    for (int i = 0; i < launcher->command.count; i++) {
        bytes_append(&command, " '", 2);
        for (const char *at = launcher->command.items[i]; *at; at++)
            bytes_append(&command, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        bytes_append(&command, "'", 1);
    }
    char *passed[] = {formatted("-launcher=%s", kinds[launcher->kind]),
                      formatted("-launcher-exec=%.*s", (int)command.size, command.data),
                      formatted("-launcher-fanout=%d", launcher->fanout),
                      formatted("-launcher-timeout=%d", launcher->timeout)};
    for (size_t i = 0; i < MPIU_LENGTH(passed); i++)
        strings_append(&job.spawn_options, passed[i]);
    free(command.storage);
}

static Job *parse_programs(char **words)
{
    parser.next = words;
    while (read_program())
        continue;

    for (int i = 0; i < job.program_count; i++)
        if (!job.programs[i].directory)
            job.programs[i].directory = parser.directory;
    if (job.placement.run && !layout.ranks_per_host) {
        int64_t ranks = (int64_t)job.placement.run * binding_count(job.placement.map_by);
        layout.ranks_per_host = (int)MPIU_MIN(ranks, RANKS_MAX + 1);
    }
    if (!job.time_limit_name)
        limit_time("MPIEXEC_TIMEOUT", getenv("MPIEXEC_TIMEOUT"));
    choose_launcher(&job.launcher);
    pass_launcher_on(&job.launcher);
    const char *universe_size = getenv("MPIEXEC_UNIVERSE_SIZE");
    if (universe_size && *universe_size)
        layout.universe_size = parse_count("MPIEXEC_UNIVERSE_SIZE", universe_size);
    layout_apply(&layout, &job);
    return &job;
}

Job *options_parse(int argc, char **argv)
{
    return parse_programs(argv + (argc > 0));
}

/* The new ranks share their hosts with jobs that this mpiexec knows nothing of, so none is bound.
 */
Job *options_parse_request(char **defaults, char **words, int first_slot)
{
    add_program();
    parser.next = defaults;
    read_options();
    job.program_count = 0;
    job.placement.bind_to = LEVEL_NONE;
    layout.first_slot = first_slot;
    parser.in_request = true;
    return parse_programs(words);
}

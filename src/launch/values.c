#include "launch/values.h"

#include "launch/text.h"
#include "pmi/wire.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const level_names[] = {[LEVEL_NONE] = "none",  [LEVEL_HWTHREAD] = "hwthread",
                                          [LEVEL_CORE] = "core",  [LEVEL_L1] = "l1cache",
                                          [LEVEL_L2] = "l2cache", [LEVEL_L3] = "l3cache",
                                          [LEVEL_NUMA] = "numa",  [LEVEL_PACKAGE] = "socket"};

const char *level_name(Level level)
{
    return level_names[level];
}

int parse_count(const char *where, const char *text)
{
    int count;
    if (!MPIU_wire_number(text, &count) || count < 1 || count > RANKS_MAX)
        die(STATUS_USAGE, "%s: '%s' is not a number from 1 to %d", where, text, RANKS_MAX);
    return count;
}

static bool is(const char *word, const char *name)
{
    return strcasecmp(word, name) == 0;
}

static Level parse_level(const char *where, const char *word)
{
    for (Level level = LEVEL_NONE; level < MPIU_LENGTH(level_names); level++)
        if (is(word, level_names[level]))
            return level;
    if (!is(word, "package"))
        die(STATUS_USAGE,
            "%s: '%s' is not one of none, hwthread, core, l1cache, l2cache, l3cache, numa, socket",
            where, word);
    return LEVEL_PACKAGE;
}

/* Open MPI's permissions for what we allow anyway pass; anything else is an error. */
static void check_permission(const char *where, const char *word)
{
    if (!is(word, "oversubscribe") && !is(word, "overload-allowed") && !is(word, "if-supported"))
        die(STATUS_USAGE, "%s: unknown qualifier '%s'; see mpiexec --help", where, word);
}

void parse_bind_to(const char *where, char *text, Placement *placement)
{
    placement->bind_to = parse_level(where, strsep(&text, ":"));
    while (text) {
        const char *word = strsep(&text, ":,");
        if (isdigit((unsigned char)*word))
            placement->width = parse_count(where, word);
        else
            check_permission(where, word);
    }
}

void parse_map_by(const char *where, char *text, Placement *placement, Layout *layout)
{
    const char *word = strsep(&text, ":");
    int each = 0;
    if (is(word, "ppr")) {
        each = parse_count(where, text ? strsep(&text, ":") : "");
        if (!text)
            die(STATUS_USAGE, "%s: expected ppr:N:node or ppr:N:LEVEL", where);
        word = strsep(&text, ":");
    }
    bool among_hosts = !*word || is(word, "slot") || is(word, "node") || is(word, "none");
    placement->map_by = among_hosts ? LEVEL_UNSAID : parse_level(where, word);
    placement->run = among_hosts ? 0 : each;
    layout->by_host = !each && is(word, "node");
    if (each && among_hosts)
        layout->ranks_per_host = each;
    while (text) {
        word = strsep(&text, ":,");
        if (strncasecmp(word, "pe=", 3) == 0)
            placement->width = parse_count(where, word + 3);
        else
            check_permission(where, word);
    }
}

void parse_hosts(const char *where, char *text, Host_list *list)
{
    int before = list->count;
    const char *problem = hostlist_add(list, text);
    if (problem)
        die(STATUS_USAGE, "%s: %s", where, problem);
    if (list->count == before)
        die(STATUS_USAGE, "%s names no host with a slot", where);
}

void parse_host_file(const char *path, Host_list *list)
{
    int before = list->count, line;
    char *text = text_read("host file", path);
    const char *problem = hostlist_add_lines(list, text, &line);
    if (problem)
        die(STATUS_USAGE, "%s:%d: %s", path, line, problem);
    if (list->count == before)
        die(STATUS_USAGE, "%s names no host with a slot", path);
    free(text);
}

Launcher_kind parse_launcher(const char *where, const char *text)
{
    static const char *const names[] = {
        [LAUNCHER_SSH] = "ssh", [LAUNCHER_SLURM] = "slurm", [LAUNCHER_FORK] = "fork"};
    for (Launcher_kind kind = LAUNCHER_SSH; kind < MPIU_LENGTH(names); kind++)
        if (is(text, names[kind]))
            return kind;
    die(STATUS_USAGE, "%s: '%s' is not one of ssh, slurm, fork; -launcher-exec takes any command",
        where, text);
}

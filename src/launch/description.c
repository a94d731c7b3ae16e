#include "launch/description.h"

#include "config.h"
#include "pmi/mapping.h"
#include "pmi/wire.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define VERSION_TEXT PACKAGE_STRING ", link 1"

/* The same functions write and read, so the two cannot disagree. */
typedef struct {
    Bytes *out; /* NULL when reading */
    char *at, *end;
    bool failed;
} Codec;

static char *code_string(Codec *codec, const char *text)
{
    assert(codec->out ? text : codec->at);
    if (codec->out) {
        bytes_append(codec->out, text, strlen(text) + 1);
        return (char *)text;
    }
    char *start = codec->at, *end = memchr(start, '\0', codec->end - start);
    codec->failed |= !end;
    if (codec->failed)
        return "";
    codec->at = end + 1;
    return start;
}

/* Gives `min` after a failure. */
static int code_number(Codec *codec, int number, int min, int max)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    codec->failed |=
        !MPIU_wire_number(code_string(codec, text), &number) || number < min || number > max;
    return codec->failed ? min : number;
}

/* Of items that each take a byte or more, so memory is in proportion to the data. */
static int code_count(Codec *codec, int count, int min)
{
    return code_number(codec, count, min, codec->out ? count : (int)(codec->end - codec->at));
}

static const char *code_optional(Codec *codec, const char *text)
{
    return code_number(codec, text != NULL, 0, 1) ? code_string(codec, text) : NULL;
}

/* A list that is read ends in NULL. */
static void code_strings(Codec *codec, Strings *list, int min)
{
    list->count = code_count(codec, list->count, min);
    if (!codec->out)
        list->items = allocate(list->count + 1, sizeof *list->items);
    assert(list->items || !list->count);
    for (int i = 0; i < list->count; i++)
        list->items[i] = code_string(codec, list->items[i]);
}

static void code_environment(Codec *codec, Environment *environment)
{
    environment->inherit = code_number(codec, environment->inherit, 0, INHERIT_LISTED);
    code_strings(codec, &environment->listed, 0);
    code_strings(codec, &environment->assignments, 0);
    for (int i = 0; i < environment->assignments.count; i++)
        codec->failed |= !strchr(environment->assignments.items[i], '=');
}

static void code_program(Codec *codec, Program *program)
{
    program->ranks = code_number(codec, program->ranks, 1, RANKS_MAX);
    Strings argv = {.items = program->argv};
    while (argv.items && argv.items[argv.count])
        argv.count++;
    code_strings(codec, &argv, 1);
    program->argv = argv.items;
    program->directory = code_optional(codec, program->directory);
    program->search_path = code_optional(codec, program->search_path);
    code_environment(codec, &program->environment);
}

static void code_placement(Codec *codec, Placement *placement)
{
    placement->bind_to = code_number(codec, placement->bind_to, 0, LEVEL_PACKAGE);
    placement->width = code_number(codec, placement->width, 0, RANKS_MAX);
    placement->map_by = code_number(codec, placement->map_by, 0, LEVEL_PACKAGE);
    placement->run = code_number(codec, placement->run, 0, RANKS_MAX);
    placement->report = code_number(codec, placement->report, 0, 1);
    codec->failed |= placement->map_by == LEVEL_NONE;
}

static void code_launcher(Codec *codec, Launcher *launcher)
{
    launcher->kind = code_number(codec, launcher->kind, LAUNCHER_SSH, LAUNCHER_FORK);
    code_strings(codec, &launcher->command, 1);
    launcher->fanout = code_number(codec, launcher->fanout, 1, RANKS_MAX);
    launcher->timeout = code_number(codec, launcher->timeout, 1, RANKS_MAX);
}

static void code_job(Codec *codec, Job *job)
{
    job->name = code_string(codec, job->name);
    job->size = code_number(codec, job->size, 1, RANKS_MAX);
    job->universe_size = code_number(codec, job->universe_size, 1, RANKS_MAX);
    job->program_count = code_count(codec, job->program_count, 1);
    if (!codec->out)
        job->programs = allocate(job->program_count, sizeof *job->programs);
    int64_t ranks = 0;
    for (int i = 0; i < job->program_count && !codec->failed; i++) {
        code_program(codec, &job->programs[i]);
        ranks += job->programs[i].ranks;
    }
    codec->failed |= ranks != job->size;

    code_environment(codec, &job->environment);
    code_placement(codec, &job->placement);
    code_launcher(codec, &job->launcher);
    code_strings(codec, &job->hosts, 1);
    code_strings(codec, &job->spawn_options, 0);
    job->next_slot = code_number(codec, job->next_slot, 0, RANKS_MAX);
    job->mapping = code_string(codec, job->mapping);
    job->merge_output = code_number(codec, job->merge_output, 0, 1);
}

static void code_description(Codec *codec, Description *description)
{
    codec->failed |= strcmp(code_string(codec, VERSION_TEXT), VERSION_TEXT) != 0;
    code_job(codec, &description->job);
    description->directory = code_string(codec, description->directory);
    description->umask = code_number(codec, description->umask, 0, 0777);
    code_strings(codec, &description->variables, 0);
}

void description_write(Description *description, Bytes *bytes)
{
    code_description(&(Codec){.out = bytes}, description);
}

/* Hosts are numbered in the order of their first ranks, and each has one. */
static bool read_mapping(Job *job)
{
    job->host_of = allocate(job->size, sizeof *job->host_of);
    if (!MPIU_mapping_parse(job->mapping, job->host_of, job->size))
        return false;
    int hosts = 0;
    for (int rank = 0; rank < job->size; rank++) {
        if (job->host_of[rank] > hosts)
            return false;
        hosts += job->host_of[rank] == hosts;
    }
    return hosts == job->hosts.count;
}

bool description_read(Description *description, char *data, size_t size)
{
    Codec codec = {.at = data, .end = data + size};
    code_description(&codec, description);
    return !codec.failed && codec.at == codec.end && read_mapping(&description->job);
}

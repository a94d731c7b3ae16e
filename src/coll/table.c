/* table.c - reads a selection table, and matches its rules with problems. */
#include "coll/table.h"

#include "coll/report.h"
#include "util/error.h"
#include "util/lines.h"

#include <strings.h>

enum {
    COLUMNS = 6
};

Coll_table coll_table;

typedef struct {
    const char *path;
    MPIU_Lines lines;
    bool has_mark;
} Reader;

#define FAULT(reader, format, ...) \
    MPIR_Error(MPI_ERR_OTHER, "DCMF_TUNING: %s, line %d: " format, (reader)->path, \
               (reader)->lines.number, __VA_ARGS__)

Coll_kind coll_kind_named(const char *name)
{
    name += strncasecmp(name, "MPI_", 4) ? 0 : 4;
    Coll_kind kind = 0;
    while (kind < COLL_KINDS && strcasecmp(name, coll_kind_names[kind]) != 0)
        kind++;
    return kind;
}

static int read_range(const Reader *reader, const char *column, const char *text, Coll_range *range)
{
    *range = (Coll_range){0, INT64_MAX};
    if (strcmp(text, "*") == 0)
        return MPI_SUCCESS;
    char copy[64], *most = copy;
    snprintf(copy, sizeof copy, "%s", text);
    const char *least = strsep(&most, "-"), *last = most ? most : least;
    if (strlen(text) >= sizeof copy || !MPIU_parse_size(least, &range->least) ||
        (*last && !MPIU_parse_size(last, &range->most)))
        return FAULT(reader,
                     "%s is \"%.30s\", but takes a whole number, a range such as 8-4K or 8-, or *",
                     column, text);
    if (range->most < range->least)
        return FAULT(reader, "%s is %s, which ends before it begins", column, text);
    return MPI_SUCCESS;
}

/* A protocol's own name goes before a keyword that is spelt the same. */
static int read_protocol(const Reader *reader, const char *text, Coll_rule *rule, bool *has_radix)
{
    for (MPIR_Protocol backend = 0; backend < MPIR_PROTOCOLS; backend++) {
        const Coll_protocol *protocol = coll_backends[backend].protocols;
        for (; protocol && protocol->name; protocol++) {
            if (!(protocol->kinds >> rule->kind & 1) || protocol->inter)
                continue;
            if (strcasecmp(text, protocol->name) == 0) {
                rule->backend = backend;
                rule->name = protocol->name;
                *has_radix = protocol->has_radix;
                return MPI_SUCCESS;
            }
            if (strcasecmp(text, MPIR_protocol_names[backend]) == 0)
                rule->backend = backend;
        }
    }
    if (rule->backend || strcasecmp(text, "default") == 0)
        return MPI_SUCCESS;
    return FAULT(reader, "%s has no protocol \"%.30s\"", coll_kind_names[rule->kind], text);
}

static int read_rule(const Reader *reader, char *const fields[], int count)
{
    Coll_rule rule = {.kind = coll_kind_named(fields[0])};
    if (rule.kind == COLL_KINDS)
        return FAULT(reader, "there is no collective \"%.30s\"", fields[0]);
    if (count < COLUMNS - 1 || count > COLUMNS)
        return FAULT(reader, "it has %d fields, but takes: " COLL_TABLE_COLUMNS " (optional)",
                     count);
    MPIR_TRY(read_range(reader, "ranks", fields[1], &rule.ranks));
    MPIR_TRY(read_range(reader, "per-node", fields[2], &rule.places));
    MPIR_TRY(read_range(reader, "bytes", fields[3], &rule.bytes));
    bool has_radix = false;
    MPIR_TRY(read_protocol(reader, fields[4], &rule, &has_radix));

    int64_t radix = 0;
    if (count == COLUMNS && !has_radix)
        return FAULT(reader, "%s takes no radix", fields[4]);
    if (count == COLUMNS &&
        (!MPIU_parse_size(fields[5], &radix) || radix < 2 || radix > COLL_MAX_RADIX))
        return FAULT(reader, "radix is \"%.30s\", but takes 2 to %d", fields[5], COLL_MAX_RADIX);
    rule.radix = (int)radix;

    if (coll_table.count == COLL_MOST_RULES)
        return FAULT(reader, "a table has at most %d rules", COLL_MOST_RULES);
    coll_table.rules[coll_table.count++] = rule;
    return MPI_SUCCESS;
}

static int read_mark(Reader *reader, char *const fields[], int count)
{
    int64_t format;
    if (count != 2 || strcasecmp(fields[0], COLL_TABLE_MARK) != 0 ||
        !MPIU_parse_size(fields[1], &format) || format < 1)
        return FAULT(reader, "a table begins with \"" COLL_TABLE_MARK " %d\"", COLL_TABLE_FORMAT);
    if (format > COLL_TABLE_FORMAT)
        return FAULT(reader, "format %s needs a later release; this one reads format %d", fields[1],
                     COLL_TABLE_FORMAT);
    reader->has_mark = true;
    return MPI_SUCCESS;
}

/* A heading may stand above the rules, but cannot change the columns' order. */
static int read_row(const Reader *reader, char *const fields[], int count)
{
    bool is_heading = false, is_in_order = count <= COLUMNS;
    MPIU_Word name = {COLL_TABLE_COLUMNS, 0};
    for (int i = 0; i < count && MPIU_next_word(&name); i++) {
        is_heading |= strcasecmp(fields[i], "collective") == 0;
        is_in_order &= strncasecmp(fields[i], name.start, name.length) == 0;
    }
    if (!is_heading)
        return read_rule(reader, fields, count);
    return is_in_order ? MPI_SUCCESS : FAULT(reader, "the columns must be: %s", COLL_TABLE_COLUMNS);
}

static int read_rows(Reader *reader)
{
    for (char *row; (row = MPIU_next_line(&reader->lines));) {
        char *fields[COLUMNS];
        int count = 0;
        for (char *field; (field = MPIU_next_field(&row)); count++)
            if (count < COLUMNS)
                fields[count] = field;
        if (count && !reader->has_mark)
            MPIR_TRY(read_mark(reader, fields, count));
        else if (count)
            MPIR_TRY(read_row(reader, fields, count));
    }
    if (reader->lines.fault)
        return FAULT(reader, "%s", reader->lines.fault);
    return reader->has_mark ? MPI_SUCCESS : read_mark(reader, NULL, 0);
}

int coll_table_load(const char *path)
{
    Reader reader = {.path = path};
    coll_table.count = 0;
    if (!(reader.lines.stream = MPIU_open_regular(path, &reader.lines.fault)))
        return MPIR_Error(MPI_ERR_OTHER, "DCMF_TUNING: cannot read %s: %s", path,
                          reader.lines.fault);
    int error = read_rows(&reader);
    fclose(reader.lines.stream);
    if (error)
        coll_table.count = 0;
    return error;
}

/* The vector's, or the mean block's. 0 where the ranks do not know each other's counts. */
static size_t bytes_known_to_all(const Coll_problem *problem)
{
    if (problem->kind == COLL_ALLGATHERV || problem->kind == COLL_REDUCE_SCATTER)
        return coll_total_bytes(problem) / problem->shape.size;
    return problem->starts || problem->bytes == COLL_WHOLE ? 0 : problem->bytes;
}

static bool includes(Coll_range range, size_t value)
{
    return value >= (size_t)range.least && value <= (size_t)range.most;
}

bool coll_rule_matches(const Coll_rule *rule, const Coll_problem *problem)
{
    return rule->kind == problem->kind && problem->layout &&
           includes(rule->ranks, problem->shape.size) &&
           includes(rule->places, problem->layout->places) &&
           includes(rule->bytes, bytes_known_to_all(problem));
}

/* settings.c - the table of settings, and reading their values. */
#include "util/settings.h"

#include "util/error.h"
#include "util/hash.h"
#include "util/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

MPIR_Settings MPIR_cvar;

const MPIR_Cvar MPIR_cvar_table[] = {
#define AGREED .agreed = true
#define LIVE .live = true
#define CVAR(field, variables, type, ...) \
    {.value = &MPIR_cvar.field, variables, MPIR_CVAR_##type, __VA_ARGS__},
#define CHOICE(field, variables, words, ...) \
    CVAR(field, variables, KEYWORD, "AUTO", NULL, NULL, __VA_ARGS__, .keywords = (words))
#include "util/settings.def"
    {0}};

const char *const MPIR_protocol_names[MPIR_PROTOCOLS] = {
#define NAME(keyword) #keyword,
    MPIR_PROTOCOL_LIST(NAME)};

static const char blanks[] = " \t\r\n";

static bool parse_switch(const char *text, int64_t *value)
{
    static const char *const off_then_on[] = {"0",   "1",     "n",    "y",   "no",
                                              "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < MPIU_LENGTH(off_then_on); i++) {
        if (strcasecmp(text, off_then_on[i]) == 0) {
            *value = (int64_t)(i % 2);
            return true;
        }
    }
    return false;
}

/* Reads K, KB or KiB, and likewise M and G, in either case. */
static int64_t take_unit(char **text)
{
    static const char prefixes[] = "KMG";
    const char *prefix = **text ? strchr(prefixes, toupper((unsigned char)**text)) : NULL;
    if (!prefix)
        return 1;
    ++*text;
    if (strncasecmp(*text, "iB", 2) == 0)
        *text += 2;
    else if (strncasecmp(*text, "B", 1) == 0)
        ++*text;
    return INT64_C(1) << (10 * (prefix - prefixes + 1));
}

static bool parse_number(const char *text, bool has_unit, int64_t *value)
{
    char *rest;
    errno = 0;
    long long number = strtoll(text, &rest, 10);
    if (errno || rest == text)
        return false;
    int64_t unit = has_unit ? take_unit(&rest) : 1;
    return !*rest && !ckd_mul(value, number, unit);
}

bool MPIU_parse_size(const char *text, int64_t *value)
{
    return parse_number(text, true, value);
}

static bool parse_yes_no(const char *text, int64_t *value)
{
    int first = toupper((unsigned char)*text);
    *value = first == 'Y';
    return first == 'Y' || first == 'N' || parse_switch(text, value);
}

/* The protocol of the first keyword whose capitals start the text, or else AUTO. */
static MPIR_Protocol match_keyword(const char *keywords, const char *text)
{
    for (MPIU_Word word = {keywords, 0}; MPIU_next_word(&word);) {
        if (strncasecmp(text, word.start, strspn(word.start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) != 0)
            continue;
        for (MPIR_Protocol protocol = 0; protocol < MPIR_PROTOCOLS; protocol++)
            if (strncasecmp(MPIR_protocol_names[protocol], word.start, word.length) == 0)
                return protocol;
    }
    return MPIR_PROTOCOL_AUTO;
}

/* Later releases had asynchronous, short and direct-put variants, which here are the protocol
 * itself. Gives the keyword that the text stands for, or else the text. */
static const char *without_variant(const MPIR_Cvar *cvar, const char *text)
{
    static const struct {
        const int64_t *setting;
        const char *pairs;
    } variants[] = {{&MPIR_cvar.bcast, "AR R AB B SB B SR R SG M C T D AUTO"},
                    {&MPIR_cvar.allreduce, "ARI RI AR R SR R SB B AB B D AUTO"},
                    {&MPIR_cvar.allgather, "AS B"},
                    {&MPIR_cvar.allgatherv, "AS B"}};
    for (size_t i = 0; i < MPIU_LENGTH(variants); i++) {
        MPIU_Word word = {variants[i].setting == cvar->value ? variants[i].pairs : "", 0};
        while (MPIU_next_word(&word)) {
            bool matches = strncasecmp(text, word.start, word.length) == 0;
            MPIU_next_word(&word);
            if (matches)
                return word.start;
        }
    }
    return text;
}

static bool parse_keyword(const MPIR_Cvar *cvar, const char *text, int64_t *value)
{
    if (strncasecmp(text, "AUTO", 4) == 0 || strcmp(without_variant(cvar, text), "AUTO") == 0) {
        *value = MPIR_PROTOCOL_AUTO;
        return true;
    }
    bool negated = strncasecmp(text, "NO", 2) == 0;
    int64_t protocol =
        match_keyword(cvar->keywords, without_variant(cvar, negated ? text + 2 : text));
    *value = negated ? -protocol : protocol;
    return protocol != MPIR_PROTOCOL_AUTO && *value != -MPIR_PROTOCOL_MPICH;
}

static bool parse_networks(const char *text, int64_t *value)
{
    int64_t on;
    if (parse_switch(text, &on)) {
        *value = on ? MPIR_PROTOCOL_AUTO : MPIR_PROTOCOL_MPICH;
        return true;
    }
    *value = -MPIR_PROTOCOL_TREE;
    return strncasecmp(text, "NOT", 3) == 0;
}

/* Axes that are left out have one node. */
static bool parse_shape(const char *text, int64_t *value)
{
    *value = 0;
    if (strcasecmp(text, "AUTO") == 0)
        return true;
    for (int axis = 0; axis < 3; axis++) {
        long extent = 1;
        if (axis == 0 || *text) {
            if (axis > 0 && tolower((unsigned char)*text++) != 'x')
                return false;
            char *rest;
            extent = strtol(text, &rest, 10);
            text = rest + strspn(rest, blanks);
        }
        if (extent < 1 || extent > MPIR_MOST_EXTENT)
            return false;
        *value |= (int64_t)extent << (MPIR_EXTENT_BITS * axis);
    }
    return !*text;
}

static bool parse(const MPIR_Cvar *cvar, const char *text, int64_t *value)
{
    switch (cvar->type) {
    case MPIR_CVAR_BOOL:
        return parse_switch(text, value);
    case MPIR_CVAR_YES_NO:
        return parse_yes_no(text, value);
    case MPIR_CVAR_KEYWORD:
        return parse_keyword(cvar, text, value);
    case MPIR_CVAR_NETWORKS:
        return parse_networks(text, value);
    case MPIR_CVAR_SHAPE:
        return parse_shape(text, value);
    default:
        return parse_number(text, cvar->type == MPIR_CVAR_BYTES, value);
    }
}

static bool is_in_range(const MPIR_Cvar *cvar, int64_t value)
{
    int64_t minimum, maximum;
    return !cvar->minimum || (parse(cvar, cvar->minimum, &minimum) && value >= minimum &&
                              parse(cvar, cvar->maximum, &maximum) && value <= maximum);
}

/* False, with nothing changed, if the text is no value of the setting. */
static bool assign(const MPIR_Cvar *cvar, const char *text)
{
    if (cvar->type == MPIR_CVAR_TEXT) {
        *cvar->value = (intptr_t)text;
        return true;
    }
    char trimmed[64];
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    snprintf(trimmed, sizeof trimmed, "%.*s", (int)length, text);

    int64_t value;
    if (length >= sizeof trimmed || !parse(cvar, trimmed, &value) || !is_in_range(cvar, value))
        return false;
    *cvar->value = value;
    return true;
}

/* What the program has set, which goes before the environment. */
static char *written[MPIU_LENGTH(MPIR_cvar_table)];

bool MPIR_cvar_accepts(const MPIR_Cvar *cvar, const char *text, int64_t value)
{
    int64_t parsed;
    return parse(cvar, text, &parsed) && parsed == value && is_in_range(cvar, value);
}

bool MPIR_cvar_write(const MPIR_Cvar *cvar, const char *text)
{
    char *kept = strdup(text), **place = &written[cvar - MPIR_cvar_table];
    bool is_valid = kept && assign(cvar, kept);
    free(is_valid ? *place : kept);
    if (is_valid)
        *place = kept;
    return is_valid;
}

static void load(const MPIR_Cvar *cvar, FILE *complaints)
{
    if (written[cvar - MPIR_cvar_table])
        return;
    assign(cvar, cvar->initial);
    for (MPIU_Word name = {cvar->variables, 0}; MPIU_next_word(&name);) {
        MPIR_Cvar_text variable = MPIR_cvar_variable(name);
        const char *text = getenv(variable.text);
        if (!text)
            continue;
        if (!assign(cvar, text) && complaints)
            fprintf(complaints, "Invalid %s option\n  Valid values: %s. Using %s for \"%s\".\n",
                    variable.text, MPIR_cvar_range(cvar).text, cvar->initial, text);
        return;
    }
}

void MPIR_settings_load(FILE *complaints)
{
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++)
        load(cvar, complaints);
    const char *table = MPIR_cvar_string(MPIR_cvar.tuning);
    MPIR_cvar.table = *table ? MPIU_table_digest(table) : 0;
    if (complaints)
        MPIR_settings_check_names(complaints);
}

int MPIR_settings_agree(const MPIR_Settings *first)
{
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++) {
        int64_t theirs;
        memcpy(&theirs, (const char *)first + ((char *)cvar->value - (char *)&MPIR_cvar),
               sizeof theirs);
        if (!cvar->agreed || theirs == *cvar->value)
            continue;
        MPIU_Word name = {cvar->variables, 0};
        MPIU_next_word(&name);
        return MPIR_Error(MPI_ERR_OTHER, "%s is %s here but %s on rank 0",
                          MPIR_cvar_variable(name).text, MPIR_cvar_format(cvar, *cvar->value).text,
                          MPIR_cvar_format(cvar, theirs).text);
    }
    if (first->table != MPIR_cvar.table)
        return MPIR_Error(MPI_ERR_OTHER, "DCMF_TUNING gives %s",
                          !MPIR_cvar.table ? "rank 0 a table, but is unset or unreadable here"
                          : !first->table  ? "a table here, but is unset or unreadable on rank 0"
                                           : "another table here than on rank 0");
    return MPI_SUCCESS;
}

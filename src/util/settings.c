#include "util/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

MPIR_Settings MPIR_cvar;

const MPIR_Cvar MPIR_cvar_table[] = {
#define CVAR(field, variables, type, ...) \
    {&MPIR_cvar.field, variables, MPIR_CVAR_##type, __VA_ARGS__},
#include "util/settings.def"
#undef CVAR
    {0}};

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

static bool parse(MPIR_Cvar_type type, const char *text, int64_t *value)
{
    if (type == MPIR_CVAR_BOOL)
        return parse_switch(text, value);

    char *rest;
    errno = 0;
    long long number = strtoll(text, &rest, 10);
    if (errno || rest == text)
        return false;
    int64_t unit = type == MPIR_CVAR_BYTES ? take_unit(&rest) : 1;
    return !rest[strspn(rest, " \t\r\n")] && !__builtin_mul_overflow(number, unit, value);
}

static void assign(const MPIR_Cvar *cvar, const char *variable, const char *text, FILE *complaints)
{
    int64_t value = 0, minimum = 0, maximum = 0;
    parse(cvar->type, cvar->minimum, &minimum);
    parse(cvar->type, cvar->maximum, &maximum);
    if (parse(cvar->type, text, &value) && value >= minimum && value <= maximum)
        *cvar->value = value;
    else if (complaints)
        fprintf(complaints, "Invalid %s option\n  \"%s\" is not a value from %s to %s; using %s\n",
                variable, text, cvar->minimum, cvar->maximum, cvar->initial);
}

static void load(const MPIR_Cvar *cvar, FILE *complaints)
{
    parse(cvar->type, cvar->initial, cvar->value);
    for (const char *name = cvar->variables; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        char variable[64];
        snprintf(variable, sizeof variable, "DCMF_%.*s", length, name);
        const char *text = getenv(variable);
        if (text) {
            assign(cvar, variable, text, complaints);
            return;
        }
        name += length;
    }
}

void MPIR_settings_load(FILE *complaints)
{
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++)
        load(cvar, complaints);
}

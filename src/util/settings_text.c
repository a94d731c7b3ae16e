/* settings_text.c - names, values and ranges of settings as users read them; misspelt names. */
#include "util/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <strings.h>
#include <unistd.h>

const char MPIR_ignored_variables[] =
    "RECFIFO INJFIFO RGETFIFO FIFOMODE SAFEBCAST SAFEALLREDUCE SAFEALLGATHER SAFEALLGATHERV "
    "SAFESCATTERV PREALLREDUCE ALLREDUCE_ND NUMREQUESTS ASYNCCUTOFF OPTRZV OPTRVZ SSM "
    "SENDER_SIDE_MATCHING STAR STAR_*";

static const char prefix[] = "DCMF_";

static MPIU_PRINTF(1) MPIR_Cvar_text text_of(const char *format, ...)
{
    MPIR_Cvar_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* Every start makes all names, so this avoids printf. */
MPIR_Cvar_text MPIR_cvar_variable(MPIU_Word name)
{
    MPIR_Cvar_text result = {""};
    char *end = strncmp(name.start, "BG_", 3) == 0 ? result.text : stpcpy(result.text, prefix);
    memcpy(end, name.start, name.length);
    return result;
}

static MPIR_Cvar_text format_bytes(int64_t value)
{
    const char *unit = " KMG";
    for (; value && value % 1024 == 0 && unit[1]; unit++)
        value /= 1024;
    return text_of("%" PRId64 "%.*s", value, *unit != ' ', unit);
}

MPIR_Cvar_text MPIR_cvar_format(const MPIR_Cvar *cvar, int64_t value)
{
    switch (cvar->type) {
    case MPIR_CVAR_YES_NO:
        return text_of("%c", value ? 'Y' : 'N');
    case MPIR_CVAR_BYTES:
        return format_bytes(value);
    case MPIR_CVAR_KEYWORD:
        return text_of("%s%s", value < 0 ? "NO" : "", MPIR_protocol_names[imaxabs(value)]);
    case MPIR_CVAR_NETWORKS:
        return value < 0 ? text_of("NOTREE") : text_of("%d", value == MPIR_PROTOCOL_AUTO);
    case MPIR_CVAR_SHAPE:
        return value ? text_of("%dx%dx%d", MPIR_cvar_extent(value, 0), MPIR_cvar_extent(value, 1),
                               MPIR_cvar_extent(value, 2))
                     : text_of("AUTO");
    case MPIR_CVAR_TEXT:
        return text_of("%s", MPIR_cvar_string(value));
    default:
        return text_of("%" PRId64, value);
    }
}

MPIR_Cvar_text MPIR_cvar_range(const MPIR_Cvar *cvar)
{
    switch (cvar->type) {
    case MPIR_CVAR_BOOL:
    case MPIR_CVAR_YES_NO:
        return text_of("%s or %s", cvar->minimum, cvar->maximum);
    case MPIR_CVAR_KEYWORD:
        return text_of("AUTO %s", cvar->keywords);
    case MPIR_CVAR_NETWORKS:
        return text_of("0, 1 or NOTree");
    case MPIR_CVAR_SHAPE:
        return text_of("AUTO, or XxYxZ as in 8x4x2");
    case MPIR_CVAR_TEXT:
        return text_of("any text");
    default:
        return text_of("%s to %s", cvar->minimum, cvar->maximum);
    }
}

/* ---- Misspelt names */

/* The fewest letters to insert, delete or replace, whatever their case. */
static int edit_distance(MPIU_Word typed, const char *known)
{
    int row[sizeof(MPIR_Cvar_text)], length = (int)strlen(known);
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < typed.length; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < length; j++) {
            int replaced = diagonal + (toupper((unsigned char)typed.start[i]) != known[j]);
            diagonal = row[j + 1];
            row[j + 1] = MPIU_MIN(replaced, MPIU_MIN(row[j], diagonal) + 1);
        }
    }
    return row[length];
}

typedef struct {
    MPIU_Word typed;
    bool is_known;
    int distance;
    MPIR_Cvar_text nearest;
} Search;

static void search_names(Search *search, const char *names)
{
    for (MPIU_Word name = {names, 0}; !search->is_known && MPIU_next_word(&name);) {
        MPIR_Cvar_text known = MPIR_cvar_variable(name);
        size_t stem = strcspn(known.text, "*");
        search->is_known = strncmp(search->typed.start, known.text, stem) == 0 &&
                           (known.text[stem] || stem == (size_t)search->typed.length);

        /* Without their prefixes, so that DCMF_MAPPING leads to BG_MAPPING. */
        int skipped = (int)strlen(prefix);
        MPIU_Word ending = {search->typed.start + skipped, search->typed.length - skipped};
        int distance = edit_distance(ending, strchr(known.text, '_') + 1);
        if (distance < search->distance) {
            search->distance = distance;
            search->nearest = known;
        }
    }
}

void MPIR_settings_check_names(FILE *complaints)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, prefix, strlen(prefix)) != 0)
            continue;
        Search search = {.typed = {*entry, (int)strcspn(*entry, "=")}, .distance = INT_MAX};
        for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++)
            search_names(&search, cvar->variables);
        search_names(&search, MPIR_ignored_variables);
        if (!search.is_known)
            fprintf(complaints, "%.*s is not a setting, and is ignored. Did you mean %s?\n",
                    search.typed.length, search.typed.start, search.nearest.text);
    }
}

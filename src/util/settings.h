/* settings.h - the DCMF_* variables. Each is one row of settings.def. */
#pragma once

#include "util/compiler.h"

#include <stdio.h>
#include <string.h>

typedef struct {
#define CVAR(field, ...) int64_t field;
#define CHOICE CVAR
#include "util/settings.def"
#undef CHOICE
#undef CVAR
    uint64_t table; /* the digest of the one that DCMF_TUNING names */
} MPIR_Settings;

MPIU_EXTERN MPIR_Settings MPIR_cvar;

/* Fills MPIR_cvar from the environment. A bad value keeps the default. It is described on
 * `complaints`, as is a misspelt name, unless that is NULL. */
void MPIR_settings_load(FILE *complaints);

/* An error that names the first setting that must equal rank 0's and does not. */
int MPIR_settings_agree(const MPIR_Settings *first);

/* ---- Values */

/* A whole number, which may end in K, M or G. */
bool MPIU_parse_size(const char *text, int64_t *value);

/* clang-format off */
#define MPIR_PROTOCOL_LIST(X) \
    X(AUTO) X(MPICH) X(BINOM) X(TREE) X(CCMI) X(PIPE) X(RECT) X(RING) X(TORUS) X(GI) X(LOCKBOX) \
    X(ALLREDUCE) X(BCAST) X(ALLTOALL) X(REDUCE)
/* clang-format on */

/* The value of a CHOICE is AUTO, the protocol that is forced, or minus one that is ruled out: so
 * NOGI is -MPIR_PROTOCOL_GI. MPIR_cvar.collectives is likewise AUTO, MPICH or -TREE. */
typedef enum {
#define MPIR_PROTOCOL_CONSTANT(keyword) MPIR_PROTOCOL_##keyword,
    MPIR_PROTOCOL_LIST(MPIR_PROTOCOL_CONSTANT) MPIR_PROTOCOLS
} MPIR_Protocol;

extern const char *const MPIR_protocol_names[MPIR_PROTOCOLS];

/* Whether a value leaves the protocol in the running. NOTREE covers the tree's variants. */
static inline bool MPIR_cvar_allows(int64_t choice, MPIR_Protocol protocol)
{
    if (choice == -MPIR_PROTOCOL_TREE)
        return protocol < MPIR_PROTOCOL_TREE || protocol > MPIR_PROTOCOL_PIPE;
    return choice > 0 ? choice == protocol : -choice != protocol;
}

enum {
    MPIR_EXTENT_BITS = 21,
    MPIR_MOST_EXTENT = 1000000
};

/* Of the value of a SHAPE. 0 for AUTO. */
static inline int MPIR_cvar_extent(int64_t shape, int axis)
{
    return (int)(shape >> (MPIR_EXTENT_BITS * axis) & ((1 << MPIR_EXTENT_BITS) - 1));
}

/* The value of a TEXT, which lies in the environment. */
static inline const char *MPIR_cvar_string(int64_t text)
{
    return (const char *)(intptr_t)text; /* NOLINT(performance-no-int-to-ptr) */
}

/* ---- The table */

typedef enum {
    MPIR_CVAR_BOOL,
    MPIR_CVAR_YES_NO, /* also takes any word that starts with Y or N */
    MPIR_CVAR_INT,
    MPIR_CVAR_BYTES, /* takes K, M and G */
    MPIR_CVAR_KEYWORD,
    MPIR_CVAR_NETWORKS, /* a switch, or NOTREE */
    MPIR_CVAR_SHAPE,
    MPIR_CVAR_TEXT
} MPIR_Cvar_type;

typedef struct {
    int64_t *value;
    const char *variables;
    MPIR_Cvar_type type;
    const char *initial, *minimum, *maximum;
    const char *help;
    const char *keywords;
    bool agreed, live;
} MPIR_Cvar;

/* Ends with a row whose `value` is NULL. */
extern const MPIR_Cvar MPIR_cvar_table[];

/* Whether the text stands for that value, and the setting can have it. */
bool MPIR_cvar_accepts(const MPIR_Cvar *cvar, const char *text, int64_t value);

/* Sets it as the environment would, and for good. False, with nothing changed, for a bad value. */
bool MPIR_cvar_write(const MPIR_Cvar *cvar, const char *text);

/* Names that are accepted and do nothing. A final * stands for any ending. */
extern const char MPIR_ignored_variables[];

/* A place in a list of words with spaces between them. Start from {list, 0}. */
typedef struct {
    const char *start;
    int length;
} MPIU_Word;

static inline bool MPIU_next_word(MPIU_Word *word)
{
    word->start += word->length;
    word->start += strspn(word->start, " ");
    word->length = (int)strcspn(word->start, " ");
    return word->length > 0;
}

/* ---- Settings in words */

typedef struct {
    char text[128];
} MPIR_Cvar_text;

/* The environment variable that a name in the table stands for. */
MPIR_Cvar_text MPIR_cvar_variable(MPIU_Word name);
MPIR_Cvar_text MPIR_cvar_format(const MPIR_Cvar *cvar, int64_t value);
MPIR_Cvar_text MPIR_cvar_range(const MPIR_Cvar *cvar);

/* Describes each DCMF_ variable of the environment that is not known, and the nearest that is. */
void MPIR_settings_check_names(FILE *complaints);

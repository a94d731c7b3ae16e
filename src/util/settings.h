/* settings.h - the DCMF_* variables. Each is one row of settings.def. */
#pragma once

#include "util/compiler.h"

#include <stdio.h>

typedef struct {
#define CVAR(field, ...) int64_t field;
#include "util/settings.def"
#undef CVAR
} MPIR_Settings;

MPIU_EXTERN MPIR_Settings MPIR_cvar;

typedef enum {
    MPIR_CVAR_BOOL,
    MPIR_CVAR_INT,
    MPIR_CVAR_BYTES /* takes K, M and G */
} MPIR_Cvar_type;

typedef struct {
    int64_t *value;
    const char *variables;
    MPIR_Cvar_type type;
    const char *initial, *minimum, *maximum;
    const char *help;
} MPIR_Cvar;

/* Ends with a row whose `value` is NULL. */
extern const MPIR_Cvar MPIR_cvar_table[];

/* Fills MPIR_cvar from the environment. A bad value keeps the default, and is described on
 * `complaints` unless that is NULL. */
void MPIR_settings_load(FILE *complaints);

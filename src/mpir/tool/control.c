/* control.c - the settings as control variables. */
#include "mpir/runtime.h"
#include "mpir/tool/internal.h"
#include "util/settings.h"

#include <limits.h>

struct MPIR_T_cvar_handle_s {
    Tool_object object;
    const MPIR_Cvar *cvar;
};

static const MPIR_Cvar *cvar_at(int index)
{
    int count;
    MPIR_T_cvar_get_num(&count);
    return index >= 0 && index < count ? &MPIR_cvar_table[index] : NULL;
}

static MPIR_Cvar_text name_of(const MPIR_Cvar *cvar)
{
    MPIU_Word name = {cvar->variables, 0};
    MPIU_next_word(&name);
    return MPIR_cvar_variable(name);
}

static MPI_Datatype type_of(const MPIR_Cvar *cvar)
{
    if (cvar->type == MPIR_CVAR_SHAPE || cvar->type == MPIR_CVAR_TEXT)
        return MPI_CHAR;
    return cvar->type == MPIR_CVAR_BYTES ? MPI_COUNT : MPI_INT;
}

static bool is_enumerated(const MPIR_Cvar *cvar)
{
    return cvar->type == MPIR_CVAR_KEYWORD || cvar->type == MPIR_CVAR_NETWORKS;
}

/* Formatting makes some word of any value, so the word must also lead back to it. */
static bool is_valid(const MPIR_Cvar *cvar, int64_t value)
{
    return (!is_enumerated(cvar) || llabs(value) < MPIR_PROTOCOLS) &&
           MPIR_cvar_accepts(cvar, MPIR_cvar_format(cvar, value).text, value);
}

static MPI_T_enum keywords_of(const MPIR_Cvar *cvar)
{
    MPI_T_enum keywords = tool_enum(cvar, name_of(cvar).text, 2 * MPIR_PROTOCOLS);
    if (!keywords || keywords->count)
        return keywords;
    for (int i = 0; i < 2 * MPIR_PROTOCOLS - 1; i++) {
        int value = i < MPIR_PROTOCOLS ? i : MPIR_PROTOCOLS - 1 - i;
        if (is_valid(cvar, value))
            tool_enum_add(keywords, value, MPIR_cvar_format(cvar, value).text);
    }
    return keywords;
}

/* A scope may never change, so the first question decides whether the tool came too late. */
static int scope_of(const MPIR_Cvar *cvar)
{
    static bool was_asked, came_late;
    if (!was_asked)
        came_late = MPIR_runtime_has_started();
    was_asked = true;
    if (came_late && !cvar->live)
        return MPI_T_SCOPE_READONLY;
    return cvar->agreed ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_LOCAL;
}

int MPIR_T_cvar_get_num(int *num)
{
    for (*num = 0; MPIR_cvar_table[*num].value;)
        ++*num;
    return MPI_SUCCESS;
}

int MPIR_T_cvar_get_index(const char *name, int *index)
{
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++) {
        if (strcmp(name_of(cvar).text, name) == 0) {
            *index = (int)(cvar - MPIR_cvar_table);
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}

int MPIR_T_cvar_get_info(int index, char *name, int *name_len, int *verbosity,
                         MPIR_Datatype **datatype, MPI_T_enum *enumeration, char *desc,
                         int *desc_len, int *bind, int *scope)
{
    const MPIR_Cvar *cvar = cvar_at(index);
    if (!cvar)
        return MPI_T_ERR_INVALID_INDEX;
    MPI_T_enum keywords = MPI_T_ENUM_NULL;
    if (is_enumerated(cvar) && !(keywords = keywords_of(cvar)))
        return MPI_T_ERR_MEMORY;
    tool_string_out(name_of(cvar).text, name, name_len);
    tool_string_out(cvar->help, desc, desc_len);
    *datatype = MPIR_Datatype_builtin(type_of(cvar));
    STORE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    STORE(enumeration, keywords);
    STORE(bind, MPI_T_BIND_NO_OBJECT);
    STORE(scope, scope_of(cvar));
    return MPI_SUCCESS;
}

int MPIR_T_cvar_handle_alloc(int index, void *object [[maybe_unused]], MPI_T_cvar_handle *handle,
                             int *count)
{
    const MPIR_Cvar *cvar = cvar_at(index);
    if (!cvar)
        return MPI_T_ERR_INVALID_INDEX;
    if (!(*handle = tool_new(TOOL_CVAR, sizeof **handle)))
        return MPI_T_ERR_OUT_OF_HANDLES;
    (*handle)->cvar = cvar;
    *count = cvar->type == MPIR_CVAR_TEXT    ? PATH_MAX
             : cvar->type == MPIR_CVAR_SHAPE ? (int)sizeof(MPIR_Cvar_text)
                                             : 1;
    return MPI_SUCCESS;
}

int MPIR_T_cvar_handle_free(MPI_T_cvar_handle *handle)
{
    if (!tool_find(TOOL_CVAR, *handle))
        return MPI_T_ERR_INVALID_HANDLE;
    tool_delete(*handle);
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int MPIR_T_cvar_read(MPI_T_cvar_handle handle, void *buf)
{
    if (!tool_find(TOOL_CVAR, handle))
        return MPI_T_ERR_INVALID_HANDLE;
    if (!buf)
        return MPI_T_ERR_INVALID;
    const MPIR_Cvar *cvar = handle->cvar;
    if (cvar->type == MPIR_CVAR_TEXT)
        snprintf(buf, PATH_MAX, "%s", MPIR_cvar_string(*cvar->value));
    else if (cvar->type == MPIR_CVAR_SHAPE)
        snprintf(buf, sizeof(MPIR_Cvar_text), "%s", MPIR_cvar_format(cvar, *cvar->value).text);
    else if (type_of(cvar) == MPI_COUNT)
        *(MPI_Count *)buf = *cvar->value;
    else
        *(int *)buf = (int)*cvar->value;
    return MPI_SUCCESS;
}

int MPIR_T_cvar_write(MPI_T_cvar_handle handle, const void *buf)
{
    if (!tool_find(TOOL_CVAR, handle))
        return MPI_T_ERR_INVALID_HANDLE;
    if (!buf)
        return MPI_T_ERR_INVALID;
    const MPIR_Cvar *cvar = handle->cvar;
    if (!cvar->live && MPIR_runtime_has_started())
        return MPI_T_ERR_CVAR_SET_NEVER;
    if (type_of(cvar) == MPI_CHAR)
        return MPIR_cvar_write(cvar, buf) ? MPI_SUCCESS : MPI_T_ERR_INVALID;

    int64_t value = type_of(cvar) == MPI_COUNT ? *(const MPI_Count *)buf : *(const int *)buf;
    bool is_set =
        is_valid(cvar, value) && MPIR_cvar_write(cvar, MPIR_cvar_format(cvar, value).text);
    return is_set ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

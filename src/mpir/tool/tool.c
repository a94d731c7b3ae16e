/* tool.c - starting and ending MPI_T, its handles and its enumerations. */
#include "mpir/runtime.h"
#include "mpir/tool/internal.h"
#include "util/settings.h"

static int users;
static Tool_object *objects;

bool MPIR_T_is_active(void)
{
    return users > 0;
}

int MPIR_T_init_thread(int required, int *provided)
{
    if (!MPIR_runtime_has_started())
        MPIR_settings_load(NULL); /* MPI_Init complains of bad ones */
    users++;
    *provided = MPIU_MIN(MPIU_MAX(required, MPI_THREAD_SINGLE), MPI_THREAD_MULTIPLE);
    return MPI_SUCCESS;
}

int MPIR_T_finalize(void)
{
    tool_deliver_events();
    if (users == 0 || --users > 0)
        return MPI_SUCCESS;
    Tool_object *object = objects;
    HASH_CLEAR(hh, objects); /* which leaves them linked */
    for (Tool_object *next; object; object = next) {
        next = object->hh.next;
        free(object);
    }
    return MPI_SUCCESS;
}

void tool_string_out(const char *string, char *buffer, int *length)
{
    if (!length)
        return;
    int room = buffer ? *length : 0;
    *length = room;
    MPIR_string_out(string, buffer, length);
    if (room > 0)
        *length = MPIU_MIN(*length, room);
}

void *tool_new(Tool_kind kind, size_t bytes)
{
    Tool_object *object = calloc(1, bytes);
    if (object) {
        object->address = object;
        object->kind = kind;
        HASH_ADD_PTR(objects, address, object);
    }
    return object;
}

void *tool_find(Tool_kind kind, const void *handle)
{
    Tool_object *object;
    HASH_FIND_PTR(objects, &handle, object);
    return object && object->kind == kind ? object : NULL;
}

void tool_delete(void *object)
{
    HASH_DEL(objects, (Tool_object *)object);
    free(object);
}

void *tool_next(Tool_kind kind, const void *previous)
{
    Tool_object *object = previous ? ((const Tool_object *)previous)->hh.next : objects;
    while (object && object->kind != kind)
        object = object->hh.next;
    return object;
}

MPI_T_enum tool_enum(const void *owner, const char *name, int room)
{
    MPI_T_enum enumeration = NULL;
    while ((enumeration = tool_next(TOOL_ENUM, enumeration)))
        if (enumeration->owner == owner)
            return enumeration;
    enumeration = tool_new(TOOL_ENUM, sizeof *enumeration + room * sizeof *enumeration->items);
    if (enumeration) {
        enumeration->owner = owner;
        snprintf(enumeration->name.text, sizeof(Tool_name), "%s", name);
    }
    return enumeration;
}

void tool_enum_add(MPI_T_enum enumeration, int value, const char *name)
{
    int index = enumeration->count++;
    enumeration->items[index].value = value;
    snprintf(enumeration->items[index].name.text, sizeof(Tool_name), "%s", name);
}

int MPIR_T_enum_get_info(MPI_T_enum enumeration, int *num, char *name, int *name_len)
{
    if (!tool_find(TOOL_ENUM, enumeration))
        return MPI_T_ERR_INVALID_HANDLE;
    STORE(num, enumeration->count);
    tool_string_out(enumeration->name.text, name, name_len);
    return MPI_SUCCESS;
}

int MPIR_T_enum_get_item(MPI_T_enum enumeration, int index, int *value, char *name, int *name_len)
{
    if (!tool_find(TOOL_ENUM, enumeration))
        return MPI_T_ERR_INVALID_HANDLE;
    if (index < 0 || index >= enumeration->count)
        return MPI_T_ERR_INVALID_INDEX;
    STORE(value, enumeration->items[index].value);
    tool_string_out(enumeration->items[index].name.text, name, name_len);
    return MPI_SUCCESS;
}

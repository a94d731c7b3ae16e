/* info.c - info objects. Each is a short list, so lookups are linear. */
#include "mpir/info.h"

#include "mpir/env/info_env.h"
#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

typedef struct MPIR_Info_entry {
    struct MPIR_Info_entry *next;
    char *value; /* follows the key */
    char key[];
} Entry;

static MPIU_Pool pool = MPIU_POOL(MPIR_Info, MPI_INFO_NULL, 0);

MPIR_Info *MPIR_Info_find(MPI_Info handle)
{
    return handle == MPI_INFO_ENV ? MPIR_info_env() : MPIU_pool_find(&pool, handle);
}

int MPIR_Info_create(MPIR_Info **out)
{
    MPIR_Info *info = MPIU_pool_take_zeroed(&pool);
    if (!info)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another info object");
    *out = info;
    return MPI_SUCCESS;
}

static void unlink_entry(Entry **link)
{
    Entry *entry = *link;
    *link = entry->next;
    free(entry);
}

void MPIR_Info_release(MPIR_Info *info)
{
    if (!info || !MPIU_object_drop(&info->object))
        return;
    while (info->entries)
        unlink_entry(&info->entries);
    MPIU_pool_put(&pool, &info->object);
}

int MPIR_Info_finish(MPIR_Info *info, int err, MPIR_Info **out)
{
    if (err)
        MPIR_Info_release(info);
    else
        *out = info;
    return err;
}

int MPIR_Info_free(MPIR_Info *info)
{
    if (info->object.predefined)
        return MPIR_Error(MPI_ERR_INFO, "info is MPI_INFO_ENV, which cannot be freed");
    MPIR_Info_release(info);
    return MPI_SUCCESS;
}

static int check_key(const char *key)
{
    size_t length = strlen(key);
    if (length == 0 || length > MPI_MAX_INFO_KEY)
        return MPIR_Error(MPI_ERR_INFO_KEY, "key has %zu characters, but must have 1 to %d", length,
                          MPI_MAX_INFO_KEY);
    return MPI_SUCCESS;
}

/* The link to the key's entry, or the one at the end of the list. */
static Entry **link_to(const MPIR_Info *info, const char *key)
{
    Entry **link = (Entry **)&info->entries;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return link;
}

const char *MPIR_Info_value(const MPIR_Info *info, const char *key)
{
    const Entry *entry = info ? *link_to(info, key) : NULL;
    return entry ? entry->value : NULL;
}

int MPIR_Info_set(MPIR_Info *info, const char *key, const char *value)
{
    MPIR_TRY(check_key(key));
    size_t length = strlen(value);
    if (length > MPI_MAX_INFO_VAL)
        return MPIR_Error(MPI_ERR_INFO_VALUE, "value has %zu characters, but may have at most %d",
                          length, MPI_MAX_INFO_VAL);

    Entry *entry = malloc(sizeof *entry + strlen(key) + 1 + length + 1);
    if (!entry)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the key \"%s\"", key);
    entry->value = stpcpy(entry->key, key) + 1;
    memcpy(entry->value, value, length + 1);

    Entry **link = link_to(info, key);
    if (*link)
        unlink_entry(link);
    entry->next = *link;
    *link = entry;
    return MPI_SUCCESS;
}

int MPIR_Info_delete(MPIR_Info *info, const char *key)
{
    MPIR_TRY(check_key(key));
    Entry **link = link_to(info, key);
    if (!*link)
        return MPIR_Error(MPI_ERR_INFO_NOKEY, "key is \"%s\", which is not set", key);
    unlink_entry(link);
    return MPI_SUCCESS;
}

int MPIR_Info_merge(MPIR_Info *to, const MPIR_Info *from)
{
    if (from && from != to)
        for (const Entry *entry = from->entries; entry; entry = entry->next)
            MPIR_TRY(MPIR_Info_set(to, entry->key, entry->value));
    return MPI_SUCCESS;
}

int MPIR_Info_dup(const MPIR_Info *info, MPIR_Info **out)
{
    MPIR_Info *copy;
    MPIR_TRY(MPIR_Info_create(&copy));
    return MPIR_Info_finish(copy, MPIR_Info_merge(copy, info), out);
}

void MPIR_string_out(const char *string, char *buffer, int *length)
{
    *length = snprintf(buffer, (size_t)MPIU_MAX(*length, 0), "%s", string) + 1;
}

int MPIR_Info_get_string(const MPIR_Info *info, const char *key, int *buflen, char *value,
                         int *flag)
{
    MPIR_TRY(check_key(key));
    if (*buflen < 0)
        return MPIR_Error(MPI_ERR_ARG, "buflen is %d, but must not be negative", *buflen);
    if (*buflen > 0 && !value)
        return MPIR_Error(MPI_ERR_ARG, "value is NULL, but buflen is %d", *buflen);

    const char *found = MPIR_Info_value(info, key);
    if (found)
        MPIR_string_out(found, value, buflen);
    *flag = found != NULL;
    return MPI_SUCCESS;
}

/* The two older calls leave the terminator out of their lengths. */

int MPIR_Info_get(const MPIR_Info *info, const char *key, int valuelen, char *value, int *flag)
{
    int buflen = MPIU_MIN(valuelen, MPI_MAX_INFO_VAL) + 1;
    return MPIR_Info_get_string(info, key, &buflen, value, flag);
}

int MPIR_Info_get_valuelen(const MPIR_Info *info, const char *key, int *valuelen, int *flag)
{
    int buflen = 0;
    MPIR_TRY(MPIR_Info_get_string(info, key, &buflen, NULL, flag));
    if (*flag)
        *valuelen = buflen - 1;
    return MPI_SUCCESS;
}

int MPIR_Info_get_nkeys(const MPIR_Info *info, int *nkeys)
{
    const Entry *entry;
    LL_COUNT(info->entries, entry, *nkeys);
    return MPI_SUCCESS;
}

int MPIR_Info_get_nthkey(const MPIR_Info *info, int n, char *key)
{
    int index = 0;
    for (const Entry *entry = info->entries; entry; entry = entry->next, index++)
        if (index == n) {
            memcpy(key, entry->key, strlen(entry->key) + 1);
            return MPI_SUCCESS;
        }
    return MPIR_Error(MPI_ERR_ARG, "n is %d, but there are %d keys", n, index);
}

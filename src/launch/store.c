#include "launch/store.h"

#include "launch/support.h"

#define uthash_malloc(size) allocate(1, size)
#include <uthash.h>

typedef struct {
    char *key, *value;
    UT_hash_handle hh;
} Entry;

static Entry *entries;

static Entry *find(const char *key)
{
    Entry *entry;
    HASH_FIND_STR(entries, key, entry);
    return entry;
}

void store_put(const char *key, const char *value)
{
    Entry *entry = find(key);
    if (!entry) {
        entry = allocate(1, sizeof *entry);
        entry->key = must_have(strdup(key));
        HASH_ADD_KEYPTR(hh, entries, entry->key, strlen(key), entry);
    }
    free(entry->value);
    entry->value = must_have(strdup(value));
}

const char *store_get(const char *key)
{
    const Entry *entry = find(key);
    return entry ? entry->value : NULL;
}

/* keymap.h - a hash table from envelope to a first-in, first-out list of links.
 *
 * Open addressing with linear probing, at most a quarter full. Links with equal keys share one
 * entry, so neither many equal keys nor many different ones slow it down. All zeros is an empty
 * map.
 */
#pragma once

#include "adi/list.h"

typedef struct {
    MPID_Envelope key;
    MPID_Link *oldest; /* NULL in a vacant entry */
} Keymap_entry;

typedef struct {
    Keymap_entry *entries;
    size_t capacity, keys;
} Keymap;

MPIU_COLD void keymap_grow(Keymap *map);
void keymap_close_gap(Keymap *map, Keymap_entry *vacated);
MPIU_COLD void keymap_release(Keymap *map);

enum {
    KEYMAP_MOST_KEPT_CAPACITY = 1 << 16 /* when the map is empty */
};

MPIU_INLINE size_t keymap_home(const Keymap *map, MPID_Envelope key)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = (key.context * golden) ^ ((uint64_t)key.tag << 32 | (uint32_t)key.source);
    hash = (hash ^ hash >> 32) * golden;
    return (size_t)(hash >> 32) & (map->capacity - 1);
}

/* The key's entry, or the vacant one where it belongs. The map must have held something. */
MPIU_INLINE Keymap_entry *keymap_entry(const Keymap *map, MPID_Envelope key)
{
    for (size_t i = keymap_home(map, key);; i = (i + 1) & (map->capacity - 1)) {
        Keymap_entry *entry = &map->entries[i];
        if (!entry->oldest || (entry->key.tag == key.tag && entry->key.source == key.source &&
                               entry->key.context == key.context))
            return entry;
    }
}

MPIU_INLINE void keymap_append(Keymap *map, MPID_Envelope key, MPID_Link *link)
{
    if (unlikely(4 * map->keys >= map->capacity))
        keymap_grow(map);
    Keymap_entry *entry = keymap_entry(map, key);
    if (entry->oldest) {
        list_append(entry->oldest, link);
    } else {
        *entry = (Keymap_entry){key, link};
        list_init(link);
        map->keys++;
    }
}

MPIU_INLINE void keymap_remove(Keymap *map, Keymap_entry *entry, MPID_Link *link)
{
    if (!list_is_empty(link)) {
        if (entry->oldest == link)
            entry->oldest = link->next;
        list_remove(link);
        return;
    }
    entry->oldest = NULL;
    if (map->entries[(size_t)(entry + 1 - map->entries) & (map->capacity - 1)].oldest)
        keymap_close_gap(map, entry);
    if (unlikely(--map->keys == 0) && map->capacity > KEYMAP_MOST_KEPT_CAPACITY)
        keymap_release(map);
}

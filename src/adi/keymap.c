#include "adi/keymap.h"

#include "adi/memory.h"

enum {
    FIRST_CAPACITY = 64,
    MOST_KEPT_CAPACITY = 1 << 16 /* when the map is empty */
};

MPIU_INLINE size_t home_of(const Keymap *map, MPID_Envelope key)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = (key.context * golden) ^ ((uint64_t)key.tag << 32 | (uint32_t)key.source);
    hash = (hash ^ hash >> 32) * golden;
    return (size_t)(hash >> 32) & (map->capacity - 1);
}

/* The key's entry, or the vacant one where it belongs. */
MPIU_INLINE Keymap_entry *entry_for(const Keymap *map, MPID_Envelope key)
{
    for (size_t i = home_of(map, key);; i = (i + 1) & (map->capacity - 1)) {
        Keymap_entry *entry = &map->entries[i];
        if (!entry->oldest || memcmp(&entry->key, &key, sizeof key) == 0)
            return entry;
    }
}

static MPIU_COLD void grow(Keymap *map)
{
    Keymap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = MPID_allocate_zeroed(map->capacity * sizeof *map->entries, "matching messages");
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].oldest)
            *entry_for(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void keymap_append(Keymap *map, MPID_Envelope key, MPID_Link *link)
{
    if (unlikely(2 * map->keys >= map->capacity))
        grow(map);
    Keymap_entry *entry = entry_for(map, key);
    if (entry->oldest) {
        list_append(entry->oldest, link);
    } else {
        *entry = (Keymap_entry){key, link};
        list_init(link);
        map->keys++;
    }
}

MPID_Link *keymap_oldest(const Keymap *map, MPID_Envelope key)
{
    return map->keys ? entry_for(map, key)->oldest : NULL;
}

/* Pulls later entries back over the gap, so that no probe stops short of its key. */
static void vacate(Keymap *map, size_t gap)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (gap + 1) & mask; map->entries[i].oldest; i = (i + 1) & mask) {
        size_t displacement = (i - home_of(map, map->entries[i].key)) & mask;
        if (displacement >= ((i - gap) & mask)) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap].oldest = NULL;
    if (--map->keys == 0 && map->capacity > MOST_KEPT_CAPACITY) {
        free(map->entries);
        *map = (Keymap){0};
    }
}

void keymap_remove(Keymap *map, MPID_Envelope key, MPID_Link *link)
{
    Keymap_entry *entry = entry_for(map, key);
    if (list_is_empty(link)) {
        vacate(map, (size_t)(entry - map->entries));
        return;
    }
    if (entry->oldest == link)
        entry->oldest = link->next;
    list_remove(link);
}

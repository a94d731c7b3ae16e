#include "adi/keymap.h"

#include "adi/memory.h"

void keymap_grow(Keymap *map)
{
    const size_t first_capacity = 64;
    Keymap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : first_capacity;
    map->entries = MPID_allocate_zeroed(map->capacity * sizeof *map->entries, "matching messages");
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].oldest)
            *keymap_entry(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

/* Pulls later entries back, so that no probe stops short of its key. */
void keymap_close_gap(Keymap *map, Keymap_entry *vacated)
{
    size_t mask = map->capacity - 1, gap = (size_t)(vacated - map->entries);
    for (size_t i = (gap + 1) & mask; map->entries[i].oldest; i = (i + 1) & mask) {
        size_t displacement = (i - keymap_home(map, map->entries[i].key)) & mask;
        if (displacement >= ((i - gap) & mask)) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap].oldest = NULL;
}

void keymap_release(Keymap *map)
{
    free(map->entries);
    *map = (Keymap){0};
}

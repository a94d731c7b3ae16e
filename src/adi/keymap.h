/* keymap.h - a hash table from envelope to a first-in, first-out list of links.
 *
 * Open addressing with linear probing, at most half full. Links with equal keys share one entry,
 * so neither many equal keys nor many different ones slow it down. All zeros is an empty map.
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

void keymap_append(Keymap *map, MPID_Envelope key, MPID_Link *link);
MPID_Link *keymap_oldest(const Keymap *map, MPID_Envelope key);
void keymap_remove(Keymap *map, MPID_Envelope key, MPID_Link *link);

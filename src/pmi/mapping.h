/* mapping.h - reads the launcher's description of which rank is on which host.
 *
 *   mapping = "(vector," list ")"
 *   list    = item {"," item}
 *   item    = "(" first host "," hosts "," ranks on each ")" | host | "[" list "]x" repeats
 *
 * The last two items are Hydra 5's. A list that covers too few ranks starts over.
 */
#pragma once

#define MPIU_MAPPING_KEY "PMI_process_mapping"

enum {
    MPIU_MAPPING_DEPTH_MAX = 8 /* of brackets */
};

/* Fills in the host of each of `size` ranks. False if the text is malformed or places no rank. */
bool MPIU_mapping_parse(const char *text, int nodes[], int size);

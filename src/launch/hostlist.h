/* hostlist.h - reads lists of hosts, in MPICH's, Open MPI's and Slurm's spellings. Does no I/O.
 *
 *   entry = [user "@"] name [":" slots] [slots] {field "=" value}
 *
 * A name may hold ranges, as in n[01-04,9]. Names are never resolved.
 *
 * Invariant: a name starts with a letter, a digit, '_' or an IPv6 address's ':', and holds nothing
 * that a shell treats specially. So it is never taken for an option or for code.
 */
#pragma once

#include "launch/job.h"

typedef struct {
    char *name;
    int slots;     /* at least 1: a host with none is left out */
    int max_slots; /* 0 if there is no limit */
} Host_entry;

/* Starts zeroed. A host may occur more than once. */
typedef struct {
    Host_entry *entries;
    int count;
    int slots; /* in all; at most RANKS_MAX */
} Host_list;

/* Both cut up the text, and return NULL or else what is wrong, valid until the next call. */

/* Entries between commas. */
const char *hostlist_add(Host_list *list, char *text);

/* An entry to a line, and comments from '#'. `line` is where it stopped. */
const char *hostlist_add_lines(Host_list *list, char *text, int *line);

bool host_is_this_one(const char *name);

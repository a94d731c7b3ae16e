/* table.h - the selection table that DCMF_TUNING names: which protocol serves which calls.
 *
 * Invariant: a table that one release reads, every later one reads with the same meaning. So no
 * protocol's name is ever dropped, and a change of meaning needs a new format number.
 */
#pragma once

#include "coll/selector.h"

#define COLL_TABLE_MARK "meridian-tuning"
#define COLL_TABLE_COLUMNS "collective ranks per-node bytes protocol radix"

enum {
    COLL_TABLE_FORMAT = 1, /* the newest that this release reads */
    COLL_MOST_RULES = 4096
};

typedef struct {
    int64_t least, most;
} Coll_range;

typedef struct {
    Coll_kind kind;
    Coll_range ranks, places, bytes;
    MPIR_Protocol backend; /* AUTO leaves the choice to the selector */
    const char *name;      /* of one of its protocols; NULL for any */
    int radix;             /* 0 for any */
} Coll_rule;

/* In the file's order. Changing it takes coll_cache_clear. */
typedef struct {
    int count;
    Coll_rule rules[COLL_MOST_RULES];
} Coll_table;

MPIU_EXTERN Coll_table coll_table;

/* An error names the file, the line and the cause, and leaves the table empty. */
int coll_table_load(const char *path);

bool coll_rule_matches(const Coll_rule *rule, const Coll_problem *problem);

/* COLL_KINDS if no collective has that name, with or without MPI_ before it. */
Coll_kind coll_kind_named(const char *name);

/* torus.h - where a job's ranks lie on a torus of nodes. Needs no running job.
 *
 * Invariants:
 *  - A node is a host, or a part of one. Ranks have the same x, y and z exactly if they share it.
 *  - Nodes are numbered from 0, in the order of their lowest ranks.
 */
#pragma once

#include "util/compiler.h"

#include <stdio.h>

enum {
    MPIU_AXES = 3, /* X, Y and Z */
    MPIU_T = 3     /* the place in the node, as a fourth coordinate */
};

typedef struct {
    int node;
    int at[MPIU_AXES + 1];
} MPIU_Site;

typedef struct {
    int ranks, nodes;
    int extent[MPIU_AXES + 1]; /* there may be room for more nodes and ranks */
    MPIU_Site *sites;          /* by rank */
    int *by_site;              /* the ranks in the order of their coordinates; made on first use */
} MPIU_Torus;

/* All but `ranks` may be left 0. */
typedef struct {
    int ranks;
    int (*host_of)(int rank); /* NULL if there is one host */
    int ranks_per_node;       /* as DCMF_RANKS_PER_NODE */
    int extent[MPIU_AXES];    /* as DCMF_TORUS */
    const char *mapping;      /* as BG_MAPPING */
    FILE *complaints;         /* hears of a torus that is too small, and so is not used */
} MPIU_Torus_plan;

int MPIU_torus_create(const MPIU_Torus_plan *plan, MPIU_Torus *out);

/* Accepts one that is all 0, and leaves it so. */
void MPIU_torus_destroy(MPIU_Torus *torus);

/* Must have succeeded before MPIU_torus_rank_at is called. */
int MPIU_torus_index(MPIU_Torus *torus);

/* -1 if no rank is there. */
int MPIU_torus_rank_at(const MPIU_Torus *torus, const int at[MPIU_AXES + 1]);

uint64_t MPIU_torus_digest(const MPIU_Torus *torus);

/* For MPIU_torus_create: sets the sites and the number of nodes from the plan's map file. */
int MPIU_torus_read_map(const MPIU_Torus_plan *plan, MPIU_Torus *torus);

static inline int MPIU_plan_host(const MPIU_Torus_plan *plan, int rank)
{
    return plan->host_of ? plan->host_of(rank) : 0;
}

/* node.h - where the job's ranks are. A node is a host, or a virtual node cut out of one. */
#pragma once

#include "util/compiler.h"

#include <stdio.h>

typedef struct {
    bool many_hosts, many_nodes;
    int host_leader, node_leader; /* the lowest rank on this host; on this node */
    int node_size;
} MPID_Placement;

MPIU_EXTERN MPID_Placement MPID_placement;

/* `complaints` is as for MPIR_settings_load. */
int node_init(FILE *complaints);

/* A rank's number among the ranks of its node. */
int node_seat_of(int rank);

/* The lowest rank of some other host, such that each host is the next of exactly one. */
int node_next_host_leader(void);

/* node.h - where the job's ranks are. A node is a host, or a virtual node cut out of one. */
#pragma once

#include "util/compiler.h"

#include <stdio.h>

typedef struct {
    uint64_t job_key; /* drawn at random, and told only to the jobs that this one meets */
    bool many_hosts;
    bool many_nodes;              /* this process uses the fabric, for its job or for guests */
    int host_leader, node_leader; /* the lowest rank on this host; on this node */
    int node_size;
    int host_ranks, host_cpus;
    int guest_cpus; /* the most that another job on this machine has had */
} MPID_Placement;

MPIU_EXTERN MPID_Placement MPID_placement;

/* `complaints` is as for MPIR_settings_load. */
int node_init(FILE *complaints);

/* A rank's number among the ranks of its node. */
int node_seat_of(int rank);

/* The lowest rank of some other host, such that each host is the next of exactly one. */
int node_next_host_leader(void);

/* Sets how this process waits, by the processes that it knows to share its host's CPUs. */
void node_adapt_to_load(void);

/* ---- Nodes as all jobs know them. Processes of any jobs share memory exactly if their nodes have
 * one identity. A virtual node is never shared with another job. */

/* Before the first barrier of joining. */
int node_offer(void);

/* Must have succeeded before the others are called. */
int node_identify(void);
uint64_t node_machine(void);
uint64_t node_own_identity(void);

/* The job's node, or -1. */
int node_with_identity(uint64_t identity);

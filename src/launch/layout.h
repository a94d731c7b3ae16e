/* layout.h - decides how many ranks each program has, and the host of each. */
#pragma once

#include "launch/hostlist.h"

typedef struct {
    Host_list common;   /* for programs with no list of their own; may be empty */
    Host_list *own;     /* by program */
    int ranks_per_host; /* in place of the slots; 0 if unsaid */
    bool by_host;       /* ranks are dealt to the hosts in turn, instead of filling each */
    int first_slot;     /* of the common list, counting round */
    int universe_size;  /* 0 if unsaid */
} Layout;

/* Completes the job's counts, hosts and mapping. Ends mpiexec if they cannot be had. */
void layout_apply(Layout *layout, Job *job);

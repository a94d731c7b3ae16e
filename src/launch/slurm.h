/* slurm.h - the Slurm allocation that mpiexec runs in. */
#pragma once

#include "launch/hostlist.h"

bool slurm_has_allocated(void);

/* Fills an empty list with the allocation's nodes, a slot for each task. */
void slurm_list_hosts(Host_list *list);

#include "launch/slurm.h"

#include <stdlib.h>
#include <string.h>

#define NODES "SLURM_JOB_NODELIST"

bool slurm_has_allocated(void)
{
    return getenv("SLURM_JOB_ID") && getenv(NODES);
}

/* Reads counts such as "2(x3),1". False unless there is exactly one for each node. */
static bool set_slots(Host_list *list, char *counts)
{
    int node = 0;
    list->slots = 0;
    while (counts && *counts) {
        long slots = strtol(counts, &counts, 10), nodes = 1;
        if (strncmp(counts, "(x", 2) == 0) {
            nodes = strtol(counts + 2, &counts, 10);
            if (*counts++ != ')')
                return false;
        }
        if (slots < 1 || nodes < 1 || nodes > list->count - node ||
            slots > (RANKS_MAX - list->slots) / nodes || (*counts && *counts++ != ','))
            return false;
        list->slots += (int)(slots * nodes);
        while (nodes--)
            list->entries[node++].slots = (int)slots;
    }
    return node == list->count;
}

void slurm_list_hosts(Host_list *list)
{
    char *nodes = formatted("%s", getenv(NODES));
    const char *problem = hostlist_add(list, nodes);
    if (problem || !list->count)
        die(STATUS_USAGE, NODES ": %s", problem ? problem : "it names no host");
    free(nodes);

    /* Inside a step, such as `srun --pty bash`, the tasks are the step's, on its nodes only. */
    if (!set_slots(list, getenv("SLURM_TASKS_PER_NODE")) &&
        !set_slots(list, getenv("SLURM_JOB_CPUS_PER_NODE")))
        die(STATUS_USAGE, "neither SLURM_TASKS_PER_NODE nor SLURM_JOB_CPUS_PER_NODE has a count "
                          "for each node of " NODES "; name the hosts with -hosts");
}

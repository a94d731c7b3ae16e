/* spawn.h - having the launcher start another job. */
#pragma once

#include <mpi.h>

typedef struct {
    const char *command;
    char **arguments; /* ending in NULL; may be NULL */
    int ranks;
    const char *hosts, *host_file, *directory, *search_path; /* each may be NULL */
} MPIU_Program;

/* Whether all of that job would run on this host. */
bool MPIU_pmi_spawns_here(const MPIU_Program programs[], int count);

/* The new job can learn `port`. `watch` becomes readable if the job ends, unless it is -1. */
int MPIU_pmi_spawn(const MPIU_Program programs[], int count, const char *port, int *watch);

/* An error that says why, if the job has ended. Does not wait. */
int MPIU_pmi_spawn_failure(int watch);

/* Closes the watch. The end of a job that is `wanted` counts towards this job's exit status. */
void MPIU_pmi_spawn_finish(int watch, bool wanted);

/* The port that this job was spawned with, the first time. Otherwise empty. */
int MPIU_pmi_take_parent_port(char port[MPI_MAX_PORT_NAME]);

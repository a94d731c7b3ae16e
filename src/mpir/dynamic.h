/* dynamic.h - starting other jobs, connecting to them, and finding their ports by name. */
#pragma once

#include "mpir/comm.h"
#include "mpir/dialect.h"
#include "mpir/info.h"

/* Collective over the world, at its start: connects to the group that spawned this job, if any. */
int MPIR_dynamic_meet_parent(void);

/* For each end of the runtime. Closes the ports and withdraws the names that are left. */
void MPIR_dynamic_finalize(void);

/* ---- The standard's calls. Names, commands and infos matter only at the root. */

int MPIR_Open_port(const MPIR_Info *info, char *name);
int MPIR_Close_port(const char *name);
int MPIR_Comm_accept(const char *name, const MPIR_Info *info, int root, MPIR_Comm *comm,
                     MPIR_Comm **out);
int MPIR_Comm_connect(const char *name, const MPIR_Info *info, int root, MPIR_Comm *comm,
                      MPIR_Comm **out);
int MPIR_Comm_join(int fd, MPIR_Comm **out);

int MPIR_Comm_spawn(const char *command, char *argv[], int maxprocs, MPIR_Info *info, int root,
                    MPIR_Comm *comm, MPIR_Comm **out, int errcodes[], const MPIR_Dialect *dialect);
int MPIR_Comm_spawn_multiple(int count, char *commands[], char **argvs[], const int maxprocs[],
                             const MPI_Info infos[], int root, MPIR_Comm *comm, MPIR_Comm **out,
                             int errcodes[], const MPIR_Dialect *dialect);

int MPIR_Publish_name(const char *service, const MPIR_Info *info, const char *port);
int MPIR_Unpublish_name(const char *service, const MPIR_Info *info, const char *port);
int MPIR_Lookup_name(const char *service, const MPIR_Info *info, char *port);

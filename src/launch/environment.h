/* environment.h - a rank's variables, as a list of NAME=value in which each name occurs once. */
#pragma once

#include "launch/job.h"

/* Takes mpiexec's variables into a proxy's own, but for those that describe a host or a login.
 * With `keep_own`, only those that it lacks: srun has passed the rest, adjusted to the node. */
void environment_adopt(const Strings *variables, bool keep_own);

/* What is inherited, then the job's and the program's assignments, then our library's folder. */
void environment_build(Strings *variables, const Environment *global, const Environment *local);

void environment_set(Strings *variables, char *assignment);

/* NULL if unset. */
const char *environment_lookup(const Strings *variables, const char *name);

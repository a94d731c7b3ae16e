/* environment.h - a rank's variables, as a list of NAME=value in which each name occurs once. */
#pragma once

#include "launch/job.h"

/* What is inherited, then the job's and the program's assignments, then our library's folder. */
void environment_build(Strings *variables, const Environment *global, const Environment *local);

void environment_set(Strings *variables, char *assignment);

/* NULL if unset. */
const char *environment_lookup(const Strings *variables, const char *name);

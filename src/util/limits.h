/* limits.h - what the node and this process's cgroups allow it. */
#pragma once

#include "util/compiler.h"

typedef double MPIU_Limit_reader(const char *folder, bool version_1);

/* The least that `limit_in` gives for a cgroup that holds this process, or infinity. */
double MPIU_cgroup_least(const char *controller, MPIU_Limit_reader *limit_in);

/* The first two numbers in a cgroup's file. Missing ones, and "max", are 0. */
void MPIU_cgroup_read(const char *folder, const char *name, double numbers[2]);

/* Bytes that can still be taken without waking the kernel's out-of-memory killer. */
double MPIU_memory_left(void);

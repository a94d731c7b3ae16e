/* store.h - this host's copy of the job's key-value store. */
#pragma once

/* Copies both. Replaces any earlier value, as a rank may run one MPI program after another. */
void store_put(const char *key, const char *value);

/* NULL if absent. */
const char *store_get(const char *key);

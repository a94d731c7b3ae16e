/* info_env.h - the info object that describes how this process was started. */
#pragma once

#include "mpir/info.h"

/* MPI_INFO_ENV. It is filled when first asked for, so that starting costs nothing. */
MPIR_Info *MPIR_info_env(void);

/* Notes a key that this process was spawned with. */
int MPIR_info_env_add(const char *key, const char *value);

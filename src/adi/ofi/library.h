/* library.h - libfabric itself. Loading it is slow, so only jobs that span nodes do. */
#pragma once

#include "util/compiler.h"

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#define OFI_API_VERSION FI_VERSION(1, 17)

/* The few functions that are not reached through an object. */
typedef struct {
    typeof(fi_version) *version;
    typeof(fi_getinfo) *getinfo;
    typeof(fi_dupinfo) *dupinfo;
    typeof(fi_freeinfo) *freeinfo;
    typeof(fi_fabric) *fabric;
    typeof(fi_strerror) *strerror;
} Ofi_library;

MPIU_EXTERN Ofi_library ofi_library;

int ofi_library_load(void);

/* Runs a step of setting up, and undoes what providers do to the program's signal handlers. Any
 * thread that they start has signals blocked. */
int ofi_shielding_signals(int (*step)(void));

/* external.h - the portable representation, external32. */
#pragma once

#include "mpir/datatype.h"

/* Converts `count` items; `external` has `count * type->external_size` bytes. */
int MPIR_external_pack(const void *data, MPI_Count count, const MPIR_Datatype *type,
                       void *external);

/* Fills the first `bytes` of the stream at `data`, which end with a basic element. */
void MPIR_external_unpack(void *data, MPI_Count bytes, const MPIR_Datatype *type,
                          const void *external);

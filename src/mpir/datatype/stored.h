/* stored.h - a datatype as it lies in a file whose basic types have other sizes than in memory. */
#pragma once

#include "mpir/datatype.h"

/* Gives the size of a basic type in the file. */
typedef int MPIR_Stored_size(const void *context, MPIR_Datatype *basic, MPI_Count *size);

/* A committed type of opaque elements, one for each of `type`'s, with no padding. Displacements
 * that were given in items are scaled, and those given in bytes are kept. */
int MPIR_Datatype_stored(MPIR_Datatype *type, MPIR_Stored_size *size_of, const void *context,
                         MPIR_Datatype **out);

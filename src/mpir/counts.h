/* counts.h - a user's array of counts or displacements, whichever width the call gave them. */
#pragma once

#include "util/compiler.h"

#include <mpi.h>

/* A view: it is valid only during the call. `values` is NULL if the argument is not significant. */
typedef struct {
    const void *values;
    bool wide; /* 64 bits each, else int */
} MPIR_Counts;

/* The view of an array of int, MPI_Aint or MPI_Count. */
#define MPIR_COUNTS(array) ((MPIR_Counts){(array), sizeof *(array) == sizeof(MPI_Count)})

MPIU_INLINE MPI_Count MPIR_counts_at(MPIR_Counts counts, MPI_Count index)
{
    typedef MPI_Count __attribute__((may_alias)) Wide; /* may be an MPI_Aint */
    return counts.wide ? ((const Wide *)counts.values)[index] : ((const int *)counts.values)[index];
}

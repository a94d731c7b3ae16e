/* held.h - what a Fortran call holds: memory, a datatype, or the packed copy of an array section.
 */
#pragma once

#include "binding/fortran/entry.h"
#include "mpir/request.h"

/* Where a section's bytes lie: in runs of equal length, on a grid. With no `dims` it is one run. */
typedef struct {
    char *base;
    size_t run, bytes;
    int dims;
    ptrdiff_t length[MPIF_MOST_DIMS], stride[MPIF_MOST_DIMS];
} MPIF_Shape;

typedef struct MPIF_Held {
    struct MPIF_Held *next;
    MPI_Datatype datatype;  /* or MPI_DATATYPE_NULL */
    MPIR_Observer observer; /* the first of a call's list serves all */
    MPIF_Shape shape;       /* if it has `dims`, `memory` is its copy */
    int use;
    alignas(max_align_t) char memory[];
} MPIF_Held;

extern const char MPIF_no_memory[];

/* Fills the copy from its section; puts back what the call has written. */
void MPIF_copy_in(MPIF_Held *copy);
void MPIF_copy_out(MPIF_Held *copy);

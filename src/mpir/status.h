/* status.h - the hidden fields of MPI_Status, in MPICH's layout: a 63-bit size and one flag. */
#pragma once

#include "util/compiler.h"

#include <mpi.h>

MPIU_INLINE MPI_Count MPIR_Status_bytes(const MPI_Status *status)
{
    uint64_t high = (uint32_t)status->count_hi_and_cancelled >> 1;
    return (MPI_Count)(high << 32 | (uint32_t)status->count_lo);
}

MPIU_INLINE bool MPIR_Status_is_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

MPIU_INLINE void MPIR_Status_set_hidden(MPI_Status *status, uint64_t bytes, bool cancelled)
{
    status->count_lo = (int)(uint32_t)bytes;
    status->count_hi_and_cancelled = (int)((uint32_t)(bytes >> 32) << 1 | cancelled);
}

MPIU_INLINE void MPIR_Status_set_bytes(MPI_Status *status, MPI_Count bytes)
{
    MPIR_Status_set_hidden(status, (uint64_t)bytes, MPIR_Status_is_cancelled(status));
}

/* Leaves MPI_ERROR alone, as every call that completes one request must. */
MPIU_INLINE void MPIR_Status_set(MPI_Status *status, int source, int tag, size_t bytes)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    MPIR_Status_set_hidden(status, bytes, false);
}

MPIU_INLINE void MPIR_Status_set_empty(MPI_Status *status)
{
    MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

int MPIR_Test_cancelled(const MPI_Status *status, int *flag);
int MPIR_Status_set_cancelled(MPI_Status *status, int flag);
int MPIR_Status_get_source(const MPI_Status *status, int *source);
int MPIR_Status_get_tag(const MPI_Status *status, int *tag);
int MPIR_Status_get_error(const MPI_Status *status, int *error);
int MPIR_Status_set_source(MPI_Status *status, int source);
int MPIR_Status_set_tag(MPI_Status *status, int tag);
int MPIR_Status_set_error(MPI_Status *status, int error);

/* status.c - reading and writing the fields of a status. */
#include "mpir/status.h"

int MPIR_Test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = MPIR_Status_is_cancelled(status);
    return MPI_SUCCESS;
}

int MPIR_Status_set_cancelled(MPI_Status *status, int flag)
{
    MPIR_Status_set_hidden(status, (uint64_t)MPIR_Status_bytes(status), flag != 0);
    return MPI_SUCCESS;
}

int MPIR_Status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return MPI_SUCCESS;
}

int MPIR_Status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return MPI_SUCCESS;
}

int MPIR_Status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return MPI_SUCCESS;
}

int MPIR_Status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return MPI_SUCCESS;
}

int MPIR_Status_get_error(const MPI_Status *status, int *error)
{
    *error = status->MPI_ERROR;
    return MPI_SUCCESS;
}

int MPIR_Status_set_error(MPI_Status *status, int error)
{
    status->MPI_ERROR = error;
    return MPI_SUCCESS;
}

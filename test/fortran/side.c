/* The C side of the Fortran tests: a tool that counts calls, and a user of attributes. Handles are
 * not converted, since Debian's MPICH, which links this too, has only macros for that. */
#include <mpi.h>

static int barriers, attribute_calls;

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

/* Like a real tool, it uses an attribute of its own meanwhile. */
int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *value)
{
    int key, found;
    void *mine;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, 0);
    PMPI_Comm_set_attr(comm, key, &barriers);
    PMPI_Comm_get_attr(comm, key, &mine, &found);
    attribute_calls += found && mine == &barriers;
    PMPI_Comm_delete_attr(comm, key);
    PMPI_Comm_free_keyval(&key);
    return PMPI_Comm_set_attr(comm, keyval, value);
}

void calls_seen_(int seen[2])
{
    seen[0] = barriers;
    seen[1] = attribute_calls;
}

void c_reads_(const MPI_Fint *comm, const int *key, const int *bytes, MPI_Aint *value)
{
    void *pointer;
    int found;
    MPI_Comm_get_attr(*comm, *key, &pointer, &found);
    *value = !found ? -1 : *bytes == sizeof(int) ? *(int *)pointer : *(MPI_Aint *)pointer;
}

void c_sets_(const MPI_Fint *comm, const int *key, void *address)
{
    PMPI_Comm_set_attr(*comm, *key, address);
}

void c_makes_key_(int *key)
{
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0);
}

void c_waits_(const MPI_Fint *request)
{
    MPI_Request handle = *request;
    MPI_Wait(&handle, MPI_STATUS_IGNORE);
}

void c_knows_(const MPI_Fint *status_ignore, int *known)
{
    *known = status_ignore == MPI_F_STATUS_IGNORE;
}

/* file.h - files. An MPI_File is a pointer in name only: its value is a pool handle, or 0. */
#pragma once

#include "mpir/errhandler.h"
#include "mpir/request.h"

typedef struct MPIR_File {
    MPIU_Object object;
    MPIR_Comm *comm; /* its own duplicate, which has the file's error handler */
} MPIR_File;

MPIU_EXTERN MPIU_Pool MPIR_file_pool;

MPIU_INLINE MPI_Fint MPIR_File_c2f(MPI_File handle)
{
    return (MPI_Fint)(intptr_t)handle;
}

MPIU_INLINE MPI_File MPIR_File_f2c(MPI_Fint handle)
{
    return (MPI_File)(intptr_t)handle;
}

MPIU_INLINE MPIR_File *MPIR_File_find(MPI_File handle)
{
    return MPIU_pool_find(&MPIR_file_pool, MPIR_File_c2f(handle));
}

/* Where a file's error handler is kept. Here and in the next calls, NULL is MPI_FILE_NULL. */
MPIR_Errhandler **MPIR_File_errhandler(MPIR_File *file);

int MPIR_File_create_errhandler(MPI_File_errhandler_function *function, MPIR_Errhandler **out,
                                const MPIR_Dialect *dialect);
int MPIR_File_set_errhandler(MPIR_File *file, MPIR_Errhandler *errhandler);
int MPIR_File_get_errhandler(MPIR_File *file, MPIR_Errhandler **out);
int MPIR_File_call_errhandler(MPIR_File *file, int code);

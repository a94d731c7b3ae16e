/* file.c - the life of a file. */
#include "mpir/file.h"

MPIU_Pool MPIR_file_pool = MPIU_POOL(MPIR_File, 0x10000000, 0);

static MPIR_Errhandler *default_errhandler = &MPIR_errors_return;

MPIR_Errhandler **MPIR_File_errhandler(MPIR_File *file)
{
    return file ? &file->comm->errhandler : &default_errhandler;
}

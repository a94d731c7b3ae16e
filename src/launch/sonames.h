/* sonames.h - the names under which programs ask the loader for an MPI library. */
#pragma once

#include "util/compiler.h"

#include <fnmatch.h>

/* Follows the program's name, and takes the library's. */
#define OPEN_MPI_ADVICE \
    "needs %s, so it was built for Open MPI's own ABI, which Meridian MPI does not have. " \
    "Rebuild it with our mpicc, or run it with Open MPI's mpiexec"

/* Its C and Fortran libraries since version 2, and those inside Python wheels. */
static inline bool soname_is_open_mpi(const char *name)
{
    return fnmatch("libmpi?([-_]*).so.@(20|40|80)?(.*)", name, FNM_EXTMATCH) == 0;
}

/* Our library with the same ABI, or NULL. Version 0 is MVAPICH's; the suffixes with an underscore
 * are Cray's, and those with a hyphen are given in Python wheels. */
static inline const char *soname_replacement(const char *name)
{
#define VARIANTS "?(_cray|_gnu*|_intel|-*).so?(.@(0|12)?(.*))"
    static const char *const rows[][2] = {
        {"libmpi?(ch)" VARIANTS, "libmpi.so.12"},
        {"libmpi?(ch)@(fort|f90)" VARIANTS, "libmpifort.so.12"},
        {"libmpi?(ch)cxx" VARIANTS, "libmpicxx.so.12"},
        {"libmpi_abi?(-*).so?(.1?(.*))", "libmpi_abi.so.1"},
    };
    for (size_t i = 0; i < MPIU_LENGTH(rows); i++)
        if (fnmatch(rows[i][0], name, FNM_EXTMATCH) == 0)
            return rows[i][1];
    return NULL;
}

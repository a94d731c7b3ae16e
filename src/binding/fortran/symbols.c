/* symbols.c - the common blocks, and the exported names that come from no row of the table. */
#include "binding/fortran/entry.h"

/* The linker warns if a program's copy has a stricter alignment, as vector options give it. */
#define COMMON __attribute__((common, aligned(64)))

COMMON struct MPIF_Common1 mpipriv1_;
COMMON struct MPIF_Common2 mpipriv2_;
COMMON struct MPIF_CommonC mpiprivc_;
COMMON MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_;

__attribute__((constructor)) static void show_statuses_to_c(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses_ignore;
}

/* Tools that wrap Fortran calls learn the special addresses from these. */
MPIF_EXPORT void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place,
                 *MPIR_F_MPI_UNWEIGHTED = &MPIF_unweighted,
                 *MPIR_F_MPI_WEIGHTS_EMPTY = &MPIF_weights_empty,
                 *MPIR_F_MPI_BUFFER_AUTOMATIC = &MPIF_buffer_automatic,
                 *MPI_F_ARGV_NULL = &mpiprivc_.argv_null, *MPI_F_ARGVS_NULL = &mpiprivc_.argvs_null,
                 *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes_ignore;
MPIF_EXPORT int MPIR_F_NeedInit;
MPIF_ALIAS(show_statuses_to_c, mpirinitf_);

/* A program's addresses of a function's two names may differ, so each is looked up. */
extern void mpi_conversion_fn_null_(void), mpi_conversion_fn_null_c_(void);
extern void f08_null(void) __asm__("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null");
extern void f08_null_c(void) __asm__("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c");

void *MPIF_conversion(void *function)
{
    bool is_null = function == mpi_conversion_fn_null_ || function == mpi_conversion_fn_null_c_ ||
                   function == f08_null || function == f08_null_c;
    return is_null ? NULL : function;
}

/* It works by being a call that the compiler cannot see into. */
static void sync_reg([[maybe_unused]] void *buffer)
{
}
MPIF_SPELLINGS(sync_reg, f_sync_reg, F_SYNC_REG);
MPIF_ALIAS(sync_reg, mpi_f_sync_reg_f08ts_);
MPIF_ALIAS(sync_reg, pmpir_f_sync_reg_f08ts_);

/* MPI_SIZEOF in MPICH's `use mpi`, for a scalar and a vector of each type. */
#define SIZEOF(type, bytes) \
    static void sizeof_##type([[maybe_unused]] void *x, MPI_Fint *size, MPI_Fint *ierror) \
    { \
        *size = (bytes); \
        *ierror = MPI_SUCCESS; \
    } \
    MPIF_ALIAS(sizeof_##type, __mpi_sizeofs_MOD_mpi_sizeof_##type); \
    MPIF_ALIAS(sizeof_##type, __mpi_sizeofs_MOD_mpi_sizeof_##type##v)

SIZEOF(ch, 1);
SIZEOF(ch1, 1);
SIZEOF(cx, 8);
SIZEOF(cx8, 8);
SIZEOF(cx16, 16);
SIZEOF(d, 8);
SIZEOF(i, 4);
SIZEOF(i1, 1);
SIZEOF(i2, 2);
SIZEOF(i4, 4);
SIZEOF(i8, 8);
SIZEOF(l, 4);
SIZEOF(l4, 4);
SIZEOF(r, 4);
SIZEOF(r4, 4);
SIZEOF(r8, 8);

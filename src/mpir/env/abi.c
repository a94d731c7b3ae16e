/* abi.c - what the MPICH ABI fixes besides constants: its variables, and its view of Fortran. */
#include "mpir/datatype.h"
#include "mpir/env.h"
#include "util/error.h"

#include <stdio.h>

static int unweighted, no_weights;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &no_weights;

static char all_handles;
struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (void *)&all_handles;

/* Programs that use mpi_f08 bind to these two by name. */
__attribute__((visibility("default"))) MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ,
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

/* Null until a Fortran library points them at its common blocks. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;

static bool is_ignored(const void *status)
{
    return status == MPI_STATUS_IGNORE || status == MPI_F_STATUS_IGNORE ||
           status == MPI_F_STATUSES_IGNORE || status == MPI_F08_STATUS_IGNORE ||
           status == MPI_F08_STATUSES_IGNORE;
}

int MPIR_Status_convert(const void *from, void *to)
{
    static_assert(sizeof(MPI_Status) == sizeof(MPI_F08_status) &&
                      sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint),
                  "the forms of a status share one layout");
    if (is_ignored(from) || is_ignored(to))
        return MPIR_Error(MPI_ERR_ARG, "a status is MPI_STATUS_IGNORE");
    memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

/* This is not the standard ABI. */
int MPIR_Abi_get_version(int *major, int *minor)
{
    *major = *minor = -1;
    return MPI_SUCCESS;
}

typedef struct {
    const char *key;
    MPI_Datatype type;
    bool wants_size; /* else whether the type is supported */
} Fact;

static int describe(const Fact facts[], size_t count, MPIR_Info **out)
{
    MPIR_Info *info;
    MPIR_TRY(MPIR_Info_create(&info));
    int err = MPI_SUCCESS;
    for (const Fact *fact = facts; !err && fact < facts + count; fact++) {
        const MPIR_Datatype *type = MPIR_Datatype_find(fact->type);
        char size[24];
        snprintf(size, sizeof size, "%lld", type ? type->size : 0);
        err = MPIR_Info_set(info, fact->key, fact->wants_size ? size : type ? "true" : "false");
    }
    return MPIR_Info_finish(info, err, out);
}

int MPIR_Abi_get_info(MPIR_Info **out)
{
    static const Fact facts[] = {
        {"mpi_aint_size", MPI_AINT, true},
        {"mpi_count_size", MPI_COUNT, true},
        {"mpi_offset_size", MPI_OFFSET, true},
    };
    return describe(facts, MPIU_LENGTH(facts), out);
}

int MPIR_Abi_get_fortran_info(MPIR_Info **out)
{
    static const Fact facts[] = {
        {"mpi_logical_size", MPI_LOGICAL, true},
        {"mpi_integer_size", MPI_INTEGER, true},
        {"mpi_real_size", MPI_REAL, true},
        {"mpi_double_precision_size", MPI_DOUBLE_PRECISION, true},
        {"mpi_logical1_supported", MPI_LOGICAL1, false},
        {"mpi_logical2_supported", MPI_LOGICAL2, false},
        {"mpi_logical4_supported", MPI_LOGICAL4, false},
        {"mpi_logical8_supported", MPI_LOGICAL8, false},
        {"mpi_logical16_supported", MPI_LOGICAL16, false},
        {"mpi_integer1_supported", MPI_INTEGER1, false},
        {"mpi_integer2_supported", MPI_INTEGER2, false},
        {"mpi_integer4_supported", MPI_INTEGER4, false},
        {"mpi_integer8_supported", MPI_INTEGER8, false},
        {"mpi_integer16_supported", MPI_INTEGER16, false},
        {"mpi_real2_supported", MPI_REAL2, false},
        {"mpi_real4_supported", MPI_REAL4, false},
        {"mpi_real8_supported", MPI_REAL8, false},
        {"mpi_real16_supported", MPI_REAL16, false},
        {"mpi_complex4_supported", MPI_COMPLEX4, false},
        {"mpi_complex8_supported", MPI_COMPLEX8, false},
        {"mpi_complex16_supported", MPI_COMPLEX16, false},
        {"mpi_complex32_supported", MPI_COMPLEX32, false},
        {"mpi_double_complex_supported", MPI_DOUBLE_COMPLEX, false},
    };
    return describe(facts, MPIU_LENGTH(facts), out);
}

int MPIR_Abi_set_fortran_info([[maybe_unused]] const MPIR_Info *info)
{
    return MPIR_Error(MPI_ERR_ABI, "this library's ABI already fixes Fortran's types");
}

/* As in gfortran, true is the integer 1 of any width. */
int MPIR_Abi_get_fortran_booleans(int size, void *logical_true, void *logical_false, int *is_set)
{
    if (size < 1 || size > 16 || (size & (size - 1)))
        return MPIR_Error(MPI_ERR_ARG, "logical_size is %d, but must be 1, 2, 4, 8 or 16", size);
    memset(logical_false, 0, (size_t)size);
    memset(logical_true, 0, (size_t)size);
    ((char *)logical_true)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

int MPIR_Abi_set_fortran_booleans([[maybe_unused]] int size,
                                  [[maybe_unused]] const void *logical_true,
                                  [[maybe_unused]] const void *logical_false)
{
    return MPIR_Error(MPI_ERR_ABI, "this library's ABI already fixes Fortran's logical values");
}

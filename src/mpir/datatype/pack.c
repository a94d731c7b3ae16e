/* pack.c - MPI_Pack and its relatives. Natively packed data is just the stream, with no header. */
#include "mpir/datatype/external.h"
#include "util/error.h"

static int packed_size(MPI_Count count, MPI_Count item_size, MPI_Count *size)
{
    MPI_Aint product;
    if (ckd_mul(&product, count, item_size))
        return MPIR_Error(MPI_ERR_COUNT, "the size of %lld items of %lld bytes overflows", count,
                          item_size);
    *size = product;
    return MPI_SUCCESS;
}

/* Finds how many bytes the items take, and that the packed buffer has them after `position`. */
static int reserve(MPI_Count count, MPI_Count item_size, MPI_Count size, MPI_Count position,
                   MPI_Count *bytes)
{
    MPIR_TRY(packed_size(count, item_size, bytes));
    if (position < 0 || position > size)
        return MPIR_Error(MPI_ERR_ARG, "position is %lld, outside the packed buffer of %lld bytes",
                          position, size);
    if (*bytes > size - position)
        return MPIR_Error(MPI_ERR_TRUNCATE,
                          "the data takes %lld bytes, but the packed buffer has %lld after "
                          "position %lld",
                          *bytes, size - position, position);
    return MPI_SUCCESS;
}

int MPIR_Pack(const void *data, MPI_Count count, MPIR_Datatype *type, void *packed, MPI_Count size,
              MPI_Count *position, struct MPIR_Comm *comm [[maybe_unused]])
{
    MPI_Count bytes = 0;
    MPIR_TRY(reserve(count, type->size, size, *position, &bytes));
    MPIU_Buffer stream = MPIR_buffer(data, count, type);
    if (bytes)
        MPIU_buffer_read(&stream, 0, bytes, (char *)packed + *position);
    *position += bytes;
    return MPI_SUCCESS;
}

int MPIR_Unpack(const void *packed, MPI_Count size, MPI_Count *position, void *data,
                MPI_Count count, MPIR_Datatype *type, struct MPIR_Comm *comm [[maybe_unused]])
{
    MPI_Count bytes = 0;
    MPIR_TRY(reserve(count, type->size, size, *position, &bytes));
    MPIU_Buffer stream = MPIR_buffer(data, count, type);
    if (bytes)
        MPIU_buffer_write(&stream, 0, bytes, (const char *)packed + *position);
    *position += bytes;
    return MPI_SUCCESS;
}

int MPIR_Pack_size(MPI_Count count, MPIR_Datatype *type, struct MPIR_Comm *comm [[maybe_unused]],
                   MPI_Count *size)
{
    return packed_size(count, type->size, size);
}

static int check_datarep(const char *datarep)
{
    if (strcmp(datarep, "external32") != 0)
        return MPIR_Error(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%.64s\", not \"external32\"",
                          datarep);
    return MPI_SUCCESS;
}

int MPIR_Pack_external(const char *datarep, const void *data, MPI_Count count, MPIR_Datatype *type,
                       void *packed, MPI_Count size, MPI_Count *position)
{
    MPI_Count bytes = 0;
    MPIR_TRY(check_datarep(datarep));
    MPIR_TRY(reserve(count, type->external_size, size, *position, &bytes));
    if (bytes)
        MPIR_TRY(MPIR_external_pack(data, count, type, (char *)packed + *position));
    *position += bytes;
    return MPI_SUCCESS;
}

int MPIR_Unpack_external(const char *datarep, const void *packed, MPI_Count size,
                         MPI_Count *position, void *data, MPI_Count count, MPIR_Datatype *type)
{
    MPI_Count bytes = 0;
    MPIR_TRY(check_datarep(datarep));
    MPIR_TRY(reserve(count, type->external_size, size, *position, &bytes));
    if (bytes)
        MPIR_external_unpack(data, count * type->size, type, (const char *)packed + *position);
    *position += bytes;
    return MPI_SUCCESS;
}

int MPIR_Pack_external_size(const char *datarep, MPI_Count count, MPIR_Datatype *type,
                            MPI_Count *size)
{
    MPIR_TRY(check_datarep(datarep));
    return packed_size(count, type->external_size, size);
}

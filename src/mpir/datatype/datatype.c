/* datatype.c - the life of a datatype. */
#include "mpir/datatype.h"

MPIU_Pool MPIR_datatype_pool = MPIU_POOL(MPIR_Datatype, MPI_DATATYPE_NULL, 8);

void MPIR_Datatype_destroy(MPIR_Datatype *type)
{
    MPIU_pool_put(&MPIR_datatype_pool, &type->object);
}

int MPIR_datatype_init(void)
{
    return MPI_SUCCESS;
}

void MPIR_datatype_finalize(void)
{
}

/* state.c - what the collectives keep between calls. */
#include "coll/call.h"

#include <stdlib.h>

MPIR_Coll_state *coll_state_create(MPIR_Comm *comm)
{
    comm->coll = malloc(sizeof *comm->coll);
    if (comm->coll)
        *comm->coll = (MPIR_Coll_state){.shape = {.rank = comm->rank,
                                                  .size = comm->size,
                                                  .remote_size = comm->is_inter * comm->remote_size,
                                                  .crowded = MPID_job_is_crowded()}};
    return comm->coll;
}

void MPIR_Coll_state_free(MPIR_Comm *comm)
{
    free(comm->coll);
    comm->coll = NULL;
}

void MPIR_coll_finalize(void)
{
    coll_cache_clear();
    coll_memory_clear();
}

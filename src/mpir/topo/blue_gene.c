/* blue_gene.c - Blue Gene/P's calls about the torus. A pset is the ranks of one host. */
#include "adi/adi.h"
#include "mpir/topo/internal.h"
#include "pmi/pmi.h"

#include <limits.h>

static int check_world(void)
{
    if (!MPIR_Comm_find(MPI_COMM_WORLD))
        return MPIR_Error(MPI_ERR_COMM, "there is no MPI_COMM_WORLD without MPI_Init");
    return MPI_SUCCESS;
}

int MPIR_Cart_comm_create(MPIR_Comm **out)
{
    MPIR_TRY(check_world());
    const int *extent = MPID_torus.extent, ranks = MPID_torus.ranks;
    if ((int64_t)extent[0] * extent[1] * extent[2] != MPID_torus.nodes ||
        (int64_t)MPID_torus.nodes * extent[MPIU_T] != ranks)
        return MPIR_Error(MPI_ERR_TOPOLOGY,
                          "%d ranks do not fill the torus of %dx%dx%d nodes with %d places each",
                          ranks, extent[0], extent[1], extent[2], extent[MPIU_T]);

    int *order = malloc(ranks * sizeof *order);
    if (!order)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a grid of %d points", ranks);
    for (int rank = 0; rank < ranks; rank++) {
        int point = 0;
        for (int axis = MPIU_T; axis >= 0; axis--)
            point = point * extent[axis] + MPID_torus.sites[rank].at[axis];
        order[point] = rank;
    }
    int dims[] = {extent[MPIU_T], extent[2], extent[1], extent[0]};
    int periods[] = {false, true, true, true};
    int err = topology_grid_in_order(&MPIR_comm_world, order, ranks, 4, dims, periods, out);
    free(order);
    return err;
}

int MPIR_Pset_same_comm_create(MPIR_Comm **out)
{
    MPIR_TRY(check_world());
    return MPIR_Comm_split(&MPIR_comm_world, MPIU_pmi_node_of(MPIU_job.rank), 0, out);
}

int MPIR_Pset_diff_comm_create(MPIR_Comm **out)
{
    MPIR_TRY(check_world());
    int position = 0;
    for (int rank = 0; rank < MPIU_job.rank; rank++)
        position += MPIU_pmi_node_of(rank) == MPIU_pmi_node_of(MPIU_job.rank);
    return MPIR_Comm_split(&MPIR_comm_world, position, 0, out);
}

/* ---- These return no error code, so they come without the lock and with a bare handle. */

unsigned MPIR_Comm_torus2rank(MPI_Comm handle, unsigned x, unsigned y, unsigned z, unsigned t)
{
    int rank = MPI_UNDEFINED;
    MPID_lock();
    MPIR_Comm *comm = MPIR_Comm_find(handle);
    if (comm && !MPIU_torus_index(&MPID_torus) && !MPIR_Group_index(comm->remote_group)) {
        int peer = MPIU_torus_rank_at(&MPID_torus, (int[]){(int)x, (int)y, (int)z, (int)t});
        if (peer >= 0)
            rank = MPIR_Group_rank_of(comm->remote_group, peer);
    }
    MPID_unlock();
    return rank == MPI_UNDEFINED ? UINT_MAX : (unsigned)rank;
}

void MPIR_Comm_rank2torus(MPI_Comm handle, unsigned rank, unsigned *x, unsigned *y, unsigned *z,
                          unsigned *t)
{
    MPIU_Site site = {.at = {-1, -1, -1, -1}};
    MPID_lock();
    const MPIR_Comm *comm = MPIR_Comm_find(handle);
    if (comm && rank < (unsigned)comm->remote_size &&
        MPIR_Comm_peer(comm, (int)rank) < MPID_torus.ranks)
        site = MPID_torus.sites[MPIR_Comm_peer(comm, (int)rank)];
    MPID_unlock();

    unsigned *const outputs[] = {x, y, z, t};
    for (int axis = 0; axis <= MPIU_T; axis++)
        if (outputs[axis])
            *outputs[axis] = (unsigned)site.at[axis];
}

unsigned MPIR_torus2rank(unsigned x, unsigned y, unsigned z, unsigned t)
{
    return MPIR_Comm_torus2rank(MPI_COMM_WORLD, x, y, z, t);
}

void MPIR_rank2torus(unsigned rank, unsigned *x, unsigned *y, unsigned *z, unsigned *t)
{
    MPIR_Comm_rank2torus(MPI_COMM_WORLD, rank, x, y, z, t);
}

/* cart.c - Cartesian topologies. Ranks are in row-major order: the last coordinate runs fastest. */
#include "adi/adi.h"
#include "mpir/topo/fit.h"
#include "mpir/topo/internal.h"
#include "util/settings.h"

/* The rank `disp` steps from `rank` along a dimension whose ranks are `stride` apart. */
static int step_along(const MPIR_Topology *grid, int rank, int dim, int stride, int64_t disp)
{
    int length = grid->cart.dims[dim];
    int from = rank / stride % length;
    int64_t to = from + disp;
    if (grid->cart.periods[dim])
        to = (to % length + length) % length;
    return to >= 0 && to < length ? rank + (int)(to - from) * stride : MPI_PROC_NULL;
}

static void find_neighbors(MPIR_Topology *grid, int rank, int neighbors[])
{
    int ndims = grid->cart.ndims;
    for (int dim = ndims - 1, stride = 1; dim >= 0; stride *= grid->cart.dims[dim--]) {
        neighbors[2 * (size_t)dim] = step_along(grid, rank, dim, stride, -1);
        neighbors[2 * (size_t)dim + 1] = step_along(grid, rank, dim, stride, 1);
    }
    grid->neighbors = (MPIR_Neighbors){2 * ndims, 2 * ndims, neighbors, neighbors, true};
}

/* The grid of the dimensions that are to be kept, or with NULL of all, as `rank` sees it. */
static int grid_new(int ndims, const int dims[], const int periods[], const int keep[], int rank,
                    MPIR_Topology **out)
{
    MPIR_TRY(topology_new(MPI_CART, 4 * (size_t)ndims, out));
    MPIR_Topology *grid = *out;
    grid->cart.dims = grid->storage;
    grid->cart.periods = grid->cart.dims + ndims;

    int kept = 0;
    for (int dim = 0; dim < ndims; dim++) {
        if (!keep || keep[dim]) {
            grid->cart.dims[kept] = dims[dim];
            grid->cart.periods[kept++] = periods[dim] != 0;
        }
    }
    grid->cart.ndims = kept;
    find_neighbors(grid, rank, grid->cart.periods + ndims);
    return MPI_SUCCESS;
}

static int count_points(const MPIR_Comm *comm, int ndims, const int dims[], int *points)
{
    if (ndims < 0)
        return MPIR_Error(MPI_ERR_DIMS, "ndims is %d", ndims);
    *points = 1;
    for (int dim = 0; dim < ndims; dim++) {
        if (dims[dim] <= 0)
            return MPIR_Error(MPI_ERR_DIMS, "dims[%d] is %d, but must be positive", dim, dims[dim]);
        if (dims[dim] > comm->size / *points)
            return MPIR_Error(MPI_ERR_ARG, "the grid has more points than the %d processes",
                              comm->size);
        *points *= dims[dim];
    }
    return MPI_SUCCESS;
}

/* As topology_attach, for the grid that the group forms. Uses up the reference to the group. */
static int attach_grid(MPIR_Comm *parent, MPIR_Group *group, int ndims, const int dims[],
                       const int periods[], const int keep[], MPIR_Comm **out)
{
    MPIR_Topology *grid;
    int err = grid_new(ndims, dims, periods, keep, group->rank, &grid);
    if (!err)
        return topology_attach(parent, group, grid, out);
    MPIR_Group_release(group);
    return err;
}

int topology_grid_in_order(MPIR_Comm *parent, const int order[], int points, int ndims,
                           const int dims[], const int periods[], MPIR_Comm **out)
{
    MPIR_Group_builder builder = {.capacity = points};
    for (int point = 0; point < points; point++)
        MPIR_Group_add(&builder, MPIR_Comm_peer(parent, order[point]));
    MPIR_Group *group;
    MPIR_TRY(MPIR_Group_build(&builder, parent->session, &group));
    return attach_grid(parent, group, ndims, dims, periods, NULL, out);
}

/* A grid always takes the communicator's first ranks. */
static bool may_move(const MPIR_Comm *comm, int points)
{
    return MPIR_cvar.topology && MPID_torus.nodes > 1 && comm->rank < points &&
           !MPIR_Comm_spans_jobs(comm);
}

/* The communicator's rank for each point. The caller frees it. */
static int best_order(const MPIR_Comm *comm, int points, int ndims, const int dims[],
                      const int periods[], int **out)
{
    int *order = malloc(points * sizeof *order);
    Coll_layout *layout = coll_layout_create(&MPID_torus, &comm->peers, points);
    bool found = order && layout && topology_fit(layout, ndims, dims, periods, order);
    free(layout);
    if (!found) {
        free(order);
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to reorder a grid of %d points", points);
    }
    *out = order;
    return MPI_SUCCESS;
}

int MPIR_Cart_map(const MPIR_Comm *comm, int ndims, const int dims[], const int periods[],
                  int *rank)
{
    int points, *order;
    MPIR_TRY(count_points(comm, ndims, dims, &points));
    if (!may_move(comm, points)) {
        *rank = comm->rank < points ? comm->rank : MPI_UNDEFINED;
        return MPI_SUCCESS;
    }
    MPIR_TRY(best_order(comm, points, ndims, dims, periods, &order));
    for (int point = 0; point < points; point++)
        if (order[point] == comm->rank)
            *rank = point;
    free(order);
    return MPI_SUCCESS;
}

int MPIR_Cart_create(MPIR_Comm *comm, int ndims, const int dims[], const int periods[], int reorder,
                     MPIR_Comm **out)
{
    int points;
    MPIR_TRY(count_points(comm, ndims, dims, &points));
    if (reorder && may_move(comm, points)) {
        int *order;
        MPIR_TRY(best_order(comm, points, ndims, dims, periods, &order));
        int err = topology_grid_in_order(comm, order, points, ndims, dims, periods, out);
        free(order);
        return err;
    }
    MPIR_Topology *grid = NULL;
    if (comm->rank < points)
        MPIR_TRY(grid_new(ndims, dims, periods, NULL, comm->rank, &grid));
    return topology_attach_to_first(comm, points, grid, out);
}

/* The rank that differs from the communicator's own only in the kept coordinates, and is the
 * `n`th such. */
static int nth_in_slice(const MPIR_Comm *comm, const int keep[], int n)
{
    const int *dims = comm->topology->cart.dims;
    int rank = comm->rank;
    for (int dim = comm->topology->cart.ndims - 1, stride = 1; dim >= 0; stride *= dims[dim--]) {
        if (keep[dim]) {
            rank += (n % dims[dim] - comm->rank / stride % dims[dim]) * stride;
            n /= dims[dim];
        }
    }
    return rank;
}

int MPIR_Cart_sub(MPIR_Comm *comm, const int remain_dims[], MPIR_Comm **out)
{
    const MPIR_Topology *grid;
    MPIR_TRY(topology_of(comm, MPI_CART, &grid));
    if (grid->cart.ndims > 0 && !remain_dims)
        return MPIR_Error(MPI_ERR_ARG, "remain_dims is NULL");

    MPIR_Group_builder builder = {.capacity = 1};
    for (int dim = 0; dim < grid->cart.ndims; dim++)
        builder.capacity *= remain_dims[dim] ? grid->cart.dims[dim] : 1;
    for (int n = 0; n < builder.capacity; n++)
        MPIR_Group_add(&builder, MPIR_Comm_peer(comm, nth_in_slice(comm, remain_dims, n)));
    MPIR_Group *group;
    MPIR_TRY(MPIR_Group_build(&builder, comm->session, &group));
    return attach_grid(comm, group, grid->cart.ndims, grid->cart.dims, grid->cart.periods,
                       remain_dims, out);
}

/* ---- Queries */

int MPIR_Cartdim_get(const MPIR_Comm *comm, int *ndims)
{
    const MPIR_Topology *grid;
    MPIR_TRY(topology_of(comm, MPI_CART, &grid));
    *ndims = grid->cart.ndims;
    return MPI_SUCCESS;
}

int MPIR_Cart_coords(const MPIR_Comm *comm, int rank, int maxdims, int coords[])
{
    const MPIR_Topology *grid;
    MPIR_TRY(topology_of(comm, MPI_CART, &grid));
    if (rank < 0 || rank >= comm->size)
        return MPIR_Error(MPI_ERR_RANK, "rank is %d, but the grid has %d points", rank, comm->size);
    if (maxdims < grid->cart.ndims)
        return MPIR_Error(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims,
                          grid->cart.ndims);
    for (int dim = grid->cart.ndims - 1; dim >= 0; rank /= grid->cart.dims[dim--])
        coords[dim] = rank % grid->cart.dims[dim];
    return MPI_SUCCESS;
}

int MPIR_Cart_get(const MPIR_Comm *comm, int maxdims, int dims[], int periods[], int coords[])
{
    MPIR_TRY(MPIR_Cart_coords(comm, comm->rank, maxdims, coords));
    const MPIR_Topology *grid = comm->topology;
    topology_copy(dims, maxdims, grid->cart.dims, grid->cart.ndims);
    topology_copy(periods, maxdims, grid->cart.periods, grid->cart.ndims);
    return MPI_SUCCESS;
}

int MPIR_Cart_rank(const MPIR_Comm *comm, const int coords[], int *rank)
{
    const MPIR_Topology *grid;
    MPIR_TRY(topology_of(comm, MPI_CART, &grid));
    if (grid->cart.ndims > 0 && !coords)
        return MPIR_Error(MPI_ERR_ARG, "coords is NULL");

    int found = 0;
    for (int dim = grid->cart.ndims - 1, stride = 1; dim >= 0; stride *= grid->cart.dims[dim--]) {
        found = step_along(grid, found, dim, stride, coords[dim]);
        if (found == MPI_PROC_NULL)
            return MPIR_Error(MPI_ERR_ARG,
                              "coords[%d] is %d, but that dimension has %d points and is not "
                              "periodic",
                              dim, coords[dim], grid->cart.dims[dim]);
    }
    *rank = found;
    return MPI_SUCCESS;
}

int MPIR_Cart_shift(const MPIR_Comm *comm, int direction, int disp, int *source, int *destination)
{
    const MPIR_Topology *grid;
    MPIR_TRY(topology_of(comm, MPI_CART, &grid));
    if (direction < 0 || direction >= grid->cart.ndims)
        return MPIR_Error(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions", direction,
                          grid->cart.ndims);
    int stride = 1;
    for (int dim = direction + 1; dim < grid->cart.ndims; dim++)
        stride *= grid->cart.dims[dim];
    *source = step_along(grid, comm->rank, direction, stride, -(int64_t)disp);
    *destination = step_along(grid, comm->rank, direction, stride, disp);
    return MPI_SUCCESS;
}

/* arrays.c - subarray and darray: a share of each axis of an array, from the fastest axis out.
 *
 * Each axis wraps the type so far in hidden types that only the result refers to.
 */
#include "mpir/datatype/recipe.h"
#include "util/error.h"

/* Of an axis of `size` cells: `count` runs of `length`, `period` apart, then a shorter run. */
typedef struct {
    MPI_Count size;
    MPI_Count start, count, length, period;
    MPI_Count tail_start, tail_length;
} Share;

static int take_runs(const Share *share, MPIR_Datatype *cell, MPIR_Datatype **out)
{
    MPI_Aint extent;
    if (ckd_mul(&extent, share->size, cell->extent))
        return MPIR_Error(MPI_ERR_VALUE_TOO_LARGE, "the array's extent would overflow an MPI_Aint");
    MPIR_Map map = {.count = share->count,
                    .scale = cell->extent,
                    .place = share->start,
                    .stride = share->period,
                    .length = share->length,
                    .type = cell,
                    .resized = true,
                    .extent = extent};
    return MPIR_Datatype_derive(&(MPIR_Call){0}, &map, out);
}

static int take_share(const Share *share, MPIR_Datatype *cell, MPIR_Datatype **out)
{
    if (!share->tail_length)
        return take_runs(share, cell, out);

    /* Both parts have the bounds of the whole axis, and so has their union. */
    Share tail = {share->size, .start = share->tail_start, .count = 1,
                  .length = share->tail_length};
    MPIR_Datatype *parts[2];
    MPIR_TRY(take_runs(share, cell, &parts[0]));
    int err = take_runs(&tail, cell, &parts[1]);
    if (!err) {
        const int lengths[] = {1, 1}, places[] = {0, 0};
        err = MPIR_Type_create_struct(2, MPIR_COUNTS(lengths), MPIR_COUNTS(places), parts, out,
                                      false);
        MPIR_Datatype_release(parts[1]);
    }
    MPIR_Datatype_release(parts[0]);
    return err;
}

typedef int Find_share(const MPIR_Call *call, int axis, Share *share);

static int make_array(const MPIR_Call *call, int ndims, int order, Find_share *find_share,
                      MPIR_Datatype **out)
{
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return MPIR_Error(MPI_ERR_ARG, "order is %d, not MPI_ORDER_C or MPI_ORDER_FORTRAN", order);

    MPIR_Datatype *cells = call->types[0];
    MPIR_Datatype_hold(cells);
    for (int i = 0; i < ndims; i++) {
        MPIR_Datatype *cell = cells;
        Share share;
        int err = find_share(call, order == MPI_ORDER_C ? ndims - 1 - i : i, &share);
        if (!err)
            err = take_share(&share, cell, &cells);
        MPIR_Datatype_release(cell);
        if (err)
            return err;
    }
    int err = MPIR_Datatype_derive(call, &(MPIR_Map){.count = 1, .length = 1, .type = cells}, out);
    MPIR_Datatype_release(cells);
    return err;
}

static MPI_Count argument(const MPIR_Call *call, int index, int axis)
{
    return MPIR_counts_at(call->arguments[index].values, axis);
}

static int check_ndims(int ndims)
{
    if (ndims < 1 || ndims >= MPIR_DATATYPE_MAX_DEPTH)
        return MPIR_Error(MPI_ERR_ARG, "ndims is %d, but must be from 1 to %d", ndims,
                          MPIR_DATATYPE_MAX_DEPTH - 1);
    return MPI_SUCCESS;
}

static int subarray_share(const MPIR_Call *call, int axis, Share *share)
{
    enum {
        SIZES = 1,
        SUBSIZES,
        STARTS
    };
    MPI_Count size = argument(call, SIZES, axis), length = argument(call, SUBSIZES, axis);
    MPI_Count start = argument(call, STARTS, axis);
    if (length > size || start > size - length)
        return MPIR_Error(MPI_ERR_ARG,
                          "dimension %d has size %lld, too small for subsize %lld from start %lld",
                          axis, size, length, start);
    *share = (Share){size, .start = start, .count = 1, .length = length};
    return MPI_SUCCESS;
}

int MPIR_Type_create_subarray(int ndims, MPIR_Counts sizes, MPIR_Counts subsizes,
                              MPIR_Counts starts, int order, MPIR_Datatype *old,
                              MPIR_Datatype **out, bool large)
{
    MPIR_TRY(check_ndims(ndims));
    MPIR_Call call = {MPI_COMBINER_SUBARRAY,
                      large,
                      {MPIR_SCALAR(INTEGER, ndims), MPIR_ARRAY(COUNT, ndims, sizes),
                       MPIR_ARRAY(COUNT, ndims, subsizes), MPIR_ARRAY(COUNT, ndims, starts),
                       MPIR_SCALAR(INTEGER, order)},
                      1,
                      &old};
    return make_array(&call, ndims, order, subarray_share, out);
}

/* The places of darray's arguments in its call. */
enum {
    RANK = 1,
    NDIMS,
    GSIZES,
    DISTRIBS,
    DARGS,
    PSIZES
};

/* Every distribution deals runs of some length round the processes. */
static int dealt_length(const MPIR_Call *call, int axis, MPI_Count *length)
{
    MPI_Count size = argument(call, GSIZES, axis), processes = argument(call, PSIZES, axis);
    MPI_Count distrib = argument(call, DISTRIBS, axis), darg = argument(call, DARGS, axis);
    MPI_Count once_round = size ? (size - 1) / processes + 1 : 1;
    bool given = darg != MPI_DISTRIBUTE_DFLT_DARG;

    if (distrib == MPI_DISTRIBUTE_NONE) {
        *length = MPIU_MAX(size, 1);
        return MPI_SUCCESS;
    }
    if (distrib != MPI_DISTRIBUTE_BLOCK && distrib != MPI_DISTRIBUTE_CYCLIC)
        return MPIR_Error(MPI_ERR_ARG, "array_of_distribs[%d] is %lld, which is no distribution",
                          axis, distrib);
    MPI_Count least = distrib == MPI_DISTRIBUTE_BLOCK ? once_round : 1;
    if (given && darg < least)
        return MPIR_Error(MPI_ERR_ARG, "array_of_dargs[%d] is %lld, but must be at least %lld",
                          axis, darg, least);
    *length = given ? darg : least;
    return MPI_SUCCESS;
}

static int darray_share(const MPIR_Call *call, int axis, Share *share)
{
    MPI_Count length;
    MPIR_TRY(dealt_length(call, axis, &length));

    /* The grid of processes is in C order, whatever the array's. */
    MPI_Count size = argument(call, GSIZES, axis), processes = argument(call, PSIZES, axis);
    MPI_Count coordinate = argument(call, RANK, 0);
    for (int faster = axis + 1; faster < argument(call, NDIMS, 0); faster++)
        coordinate /= argument(call, PSIZES, faster);
    coordinate %= processes;

    MPI_Count whole_runs = size / length;
    MPI_Count count = whole_runs > coordinate ? (whole_runs - 1 - coordinate) / processes + 1 : 0;
    *share = (Share){size,
                     .start = count ? coordinate * length : 0,
                     .count = count,
                     .length = length,
                     .period = count > 1 ? processes * length : 0,
                     .tail_start = whole_runs * length,
                     .tail_length = whole_runs % processes == coordinate ? size % length : 0};
    return MPI_SUCCESS;
}

static int check_grid(int size, int rank, int ndims, const int psizes[])
{
    if (rank < 0 || rank >= size)
        return MPIR_Error(MPI_ERR_ARG, "rank is %d, but size is %d", rank, size);
    long long product = 1;
    for (int axis = 0; axis < ndims && product <= size; axis++) {
        if (psizes[axis] < 1)
            return MPIR_Error(MPI_ERR_ARG, "array_of_psizes[%d] is %d, but must be positive", axis,
                              psizes[axis]);
        product *= psizes[axis];
    }
    if (product != size)
        return MPIR_Error(MPI_ERR_ARG, "the product of array_of_psizes is not size, which is %d",
                          size);
    return MPI_SUCCESS;
}

int MPIR_Type_create_darray(int size, int rank, int ndims, MPIR_Counts gsizes, const int distribs[],
                            const int dargs[], const int psizes[], int order, MPIR_Datatype *old,
                            MPIR_Datatype **out, bool large)
{
    MPIR_TRY(check_ndims(ndims));
    MPIR_TRY(check_grid(size, rank, ndims, psizes));
    MPIR_Call call = {
        MPI_COMBINER_DARRAY,
        large,
        {MPIR_SCALAR(INTEGER, size), MPIR_SCALAR(INTEGER, rank), MPIR_SCALAR(INTEGER, ndims),
         MPIR_ARRAY(COUNT, ndims, gsizes), MPIR_ARRAY(INTEGER, ndims, MPIR_COUNTS(distribs)),
         MPIR_ARRAY(INTEGER, ndims, MPIR_COUNTS(dargs)),
         MPIR_ARRAY(INTEGER, ndims, MPIR_COUNTS(psizes)), MPIR_SCALAR(INTEGER, order)},
        1,
        &old};
    return make_array(&call, ndims, order, darray_share, out);
}

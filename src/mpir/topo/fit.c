/* fit.c - equal nodes each get the block of the grid with the least surface, and the grid of blocks
 * is folded onto the torus. Unequal nodes get their shares by recursive bisection. */
#include "mpir/topo/fit.h"

#include <stdlib.h>

enum {
    MOST_FACTORS = 31 /* above 1, of an int */
};

/* Without its dimensions of length 1, and with the fastest first. */
typedef struct {
    int ndims, points;
    struct Dimension {
        int length, stride;
        bool periodic;
    } dims[MOST_FACTORS];
} Grid;

static int coordinate(const struct Dimension *dim, int point)
{
    return point / dim->stride % dim->length;
}

/* ---- Equal nodes */

/* Each strand is a factor of one dimension of the grid of blocks, and runs along one axis. */
typedef struct {
    int block[MOST_FACTORS];
    int64_t cut; /* pairs of neighbours in different blocks */
    int strand_count;
    struct Strand {
        int dim, axis, length;
    } strands[MOST_FACTORS];
} Tiling;

static int gcd(int a, int b)
{
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The dimension and axis that match exactly, or else have the largest common factor. */
static struct Strand best_strand(int ndims, const int blocks[], const int room[])
{
    struct Strand best = {.length = 1};
    for (int dim = 0; dim < ndims; dim++) {
        for (int axis = 0; axis < MPIU_AXES && blocks[dim] > 1; axis++) {
            struct Strand strand = {dim, axis, gcd(blocks[dim], room[axis])};
            if (blocks[dim] == room[axis])
                return strand;
            if (strand.length > best.length)
                best = strand;
        }
    }
    return best;
}

static void fold(const Grid *grid, const Coll_layout *layout, Tiling *tiling)
{
    int blocks[MOST_FACTORS], room[] = {layout->extent[0], layout->extent[1], layout->extent[2]};
    for (int dim = 0; dim < grid->ndims; dim++)
        blocks[dim] = grid->dims[dim].length / tiling->block[dim];
    tiling->strand_count = 0;
    for (struct Strand strand; (strand = best_strand(grid->ndims, blocks, room)).length > 1;) {
        tiling->strands[tiling->strand_count++] = strand;
        blocks[strand.dim] /= strand.length;
        room[strand.axis] /= strand.length;
    }
}

typedef struct {
    const Grid *grid;
    const Coll_layout *layout;
    Tiling trial, best;
} Search;

/* Tries each way to make up `places` from the dimensions from `dim` on. Of tilings with an equal
 * cut, the one with fewer strands fits the torus better. */
static void try_blocks(Search *search, int dim, int places, int64_t cut)
{
    Tiling *trial = &search->trial, *best = &search->best;
    if (cut > best->cut)
        return;
    if (dim == search->grid->ndims) {
        if (places > 1)
            return;
        trial->cut = cut;
        fold(search->grid, search->layout, trial);
        if (cut < best->cut || trial->strand_count < best->strand_count)
            *best = *trial;
        return;
    }
    const struct Dimension *along = &search->grid->dims[dim];
    for (int common = gcd(places, along->length), side = common; side > 0; side--) {
        if (common % side)
            continue;
        int blocks = along->length / side, faces = blocks - !(along->periodic && blocks > 1);
        trial->block[dim] = side;
        try_blocks(search, dim + 1, places / side,
                   cut + (int64_t)faces * (search->grid->points / along->length));
    }
}

static int rank_in_tiling(const Grid *grid, const Coll_layout *layout, const Tiling *tiling,
                          int point)
{
    int block_at[MOST_FACTORS], place = 0;
    for (int dim = grid->ndims; dim-- > 0;) {
        int at = coordinate(&grid->dims[dim], point);
        block_at[dim] = at / tiling->block[dim];
        place = place * tiling->block[dim] + at % tiling->block[dim];
    }
    Coll_point node = {{0}};
    for (int i = 0; i < tiling->strand_count; i++) {
        struct Strand strand = tiling->strands[i];
        int at = block_at[strand.dim] % strand.length;
        block_at[strand.dim] /= strand.length;
        /* Every other pass runs backwards, so that a folded dimension has no jumps. */
        if (block_at[strand.dim] % 2)
            at = strand.length - 1 - at;
        node.at[strand.axis] = node.at[strand.axis] * strand.length + at;
    }
    return coll_rank_at(layout, coll_node_at(layout, node), place);
}

static void tile(const Grid *grid, const Coll_layout *layout, int ranks[])
{
    Search search = {grid, layout, .best.cut = INT64_MAX};
    try_blocks(&search, 0, layout->places, 0);
    for (int point = 0; point < grid->points; point++)
        ranks[point] = rank_in_tiling(grid, layout, &search.best, point);
}

/* ---- Unequal nodes */

static int compare_along(const void *one, const void *other, void *dim)
{
    int a = *(const int *)one, b = *(const int *)other;
    int order = coordinate(dim, a) - coordinate(dim, b);
    return order ? order : a - b;
}

static struct Dimension widest(const Grid *grid, const int points[], int count)
{
    int best = 0, best_width = 0;
    for (int dim = 0; dim < grid->ndims; dim++) {
        int low = grid->dims[dim].length, high = 0;
        for (int i = 0; i < count; i++) {
            low = MPIU_MIN(low, coordinate(&grid->dims[dim], points[i]));
            high = MPIU_MAX(high, coordinate(&grid->dims[dim], points[i]));
        }
        if (high - low >= best_width) {
            best = dim;
            best_width = high - low;
        }
    }
    return grid->dims[best];
}

typedef struct {
    int *points, count;
    int first_node, nodes;
} Share;

static void bisect(const Grid *grid, const Coll_layout *layout, Share share, int ranks[])
{
    if (share.nodes == 1) {
        for (int place = 0; place < share.count; place++)
            ranks[share.points[place]] = coll_rank_at(layout, share.first_node, place);
        return;
    }
    struct Dimension dim = widest(grid, share.points, share.count);
    qsort_r(share.points, share.count, sizeof *share.points, compare_along, &dim);

    Share low = {share.points, 0, share.first_node, share.nodes / 2};
    for (int node = low.first_node; node < low.first_node + low.nodes; node++)
        low.count += coll_node_size(layout, node);
    Share high = {low.points + low.count, share.count - low.count, low.first_node + low.nodes,
                  share.nodes - low.nodes};
    bisect(grid, layout, low, ranks);
    bisect(grid, layout, high, ranks);
}

/* ---- Keeping the better of the new order and the old */

typedef struct {
    int64_t cut, hops;
} Cost;

static int hops_between(const Coll_layout *layout, int node, int other)
{
    Coll_point from = coll_point_of(layout, node), to = coll_point_of(layout, other);
    int hops = 0;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        int straight = abs(from.at[axis] - to.at[axis]);
        hops += MPIU_MIN(straight, layout->extent[axis] - straight);
    }
    return hops;
}

static Cost cost_of(const Grid *grid, const Coll_layout *layout, const int ranks[])
{
    Cost cost = {0, 0};
    for (int point = 0; point < grid->points; point++) {
        int node = coll_node_of(layout, ranks[point]);
        for (const struct Dimension *dim = grid->dims; dim < grid->dims + grid->ndims; dim++) {
            int steps = coordinate(dim, point) < dim->length - 1 ? 1 : 1 - dim->length;
            int other = coll_node_of(layout, ranks[point + steps * dim->stride]);
            if (other != node && (steps == 1 || dim->periodic)) {
                cost.cut++;
                cost.hops += hops_between(layout, node, other);
            }
        }
    }
    return cost;
}

static void keep_order(int values[], int count)
{
    for (int i = 0; i < count; i++)
        values[i] = i;
}

bool topology_fit(const Coll_layout *layout, int ndims, const int dims[], const int periods[],
                  int ranks[])
{
    Grid grid = {.points = 1};
    for (int dim = ndims - 1; dim >= 0; grid.points *= dims[dim--])
        if (dims[dim] > 1)
            grid.dims[grid.ndims++] = (struct Dimension){dims[dim], grid.points, periods[dim] != 0};
    keep_order(ranks, grid.points);
    Cost before = cost_of(&grid, layout, ranks);

    if (layout->is_even) {
        tile(&grid, layout, ranks);
    } else {
        int *points = malloc(grid.points * sizeof *points);
        if (!points)
            return false;
        keep_order(points, grid.points);
        bisect(&grid, layout, (Share){points, grid.points, 0, layout->nodes}, ranks);
        free(points);
    }
    Cost after = cost_of(&grid, layout, ranks);
    if (after.cut > before.cut || (after.cut == before.cut && after.hops >= before.hops))
        keep_order(ranks, grid.points);
    return true;
}

/* Cartesian, graph and distributed-graph topologies. */
// ranks: 1 2 7 12
// ranks: 5 with DCMF_EAGER=0
#include "members.h"

#include <limits.h>

static void expect_kind(MPI_Comm comm, int expected)
{
    int kind;
    MPI_Topo_test(comm, &kind);
    EXPECT_EQ(kind, expected);
}

static void expect_ints(const int actual[], const int expected[], int count)
{
    for (int i = 0; i < count; i++)
        EXPECT_EQ(actual[i], expected[i]);
}

/* The topology must outlive the communicator that it was made for. */
static MPI_Comm replace_by_dup(MPI_Comm comm)
{
    MPI_Comm dup, split;
    MPI_Comm_dup(comm, &dup);
    MPI_Comm_split(comm, 0, 0, &split);
    expect_kind(split, MPI_UNDEFINED);
    MPI_Comm_free(&split);
    MPI_Comm_free(&comm);
    return dup;
}

typedef struct {
    int dims[3], periods[3];
    int size, coords[MAX_RANKS][3];
} Grid;

static int rank_at(const Grid *grid, int dim, long long disp)
{
    int coords[3];
    memcpy(coords, grid->coords[world_rank], sizeof coords);
    long long moved = coords[dim] + disp;
    for (int rank = 0; rank < grid->size; rank++) {
        long long apart = moved - (coords[dim] = grid->coords[rank][dim]);
        if (memcmp(coords, grid->coords[rank], sizeof coords) == 0 &&
            (grid->periods[dim] ? apart % grid->dims[dim] : apart) == 0)
            return rank;
    }
    return MPI_PROC_NULL;
}

static void check_slice(MPI_Comm cart, const Grid *grid, int mask)
{
    int keep[3], kept = 0, expected[3][3], actual[3][3], ndims;
    for (int dim = 0; dim < 3; dim++) {
        keep[dim] = mask & 1 << dim;
        expected[0][kept] = grid->dims[dim];
        expected[1][kept] = grid->periods[dim];
        expected[2][kept] = grid->coords[world_rank][dim];
        kept += keep[dim] != 0;
    }
    Members slice = {0};
    for (int rank = 0; rank < grid->size; rank++) {
        bool inside = true;
        for (int dim = 0; dim < 3; dim++)
            inside &= keep[dim] || grid->coords[rank][dim] == grid->coords[world_rank][dim];
        if (inside)
            slice.ranks[slice.size++] = rank;
    }
    MPI_Comm sub;
    MPI_Cart_sub(cart, keep, &sub);
    MPI_Cartdim_get(sub, &ndims);
    EXPECT_EQ(ndims, kept);
    MPI_Cart_get(sub, 3, actual[0], actual[1], actual[2]);
    for (int i = 0; i < 3; i++)
        expect_ints(actual[i], expected[i], kept);
    expect_members(sub, slice);
}

static void cartesian(Grid grid)
{
    for (int x = 0; x < grid.dims[0]; x++)
        for (int y = 0; y < grid.dims[1]; y++)
            for (int z = 0; z < grid.dims[2]; z++)
                memcpy(grid.coords[grid.size++], (int[]){x, y, z}, sizeof *grid.coords);
    if (grid.size > world_size)
        return;
    int rank, coords[3];
    MPI_Comm cart;
    MPI_Cart_map(MPI_COMM_WORLD, 3, grid.dims, grid.periods, &rank);
    if (is_one_node() || world_rank >= grid.size)
        EXPECT_EQ(rank, world_rank < grid.size ? world_rank : MPI_UNDEFINED);
    MPI_Cart_create(MPI_COMM_WORLD, 3, grid.dims, grid.periods, false, &cart);
    if (world_rank >= grid.size) {
        EXPECT(cart == MPI_COMM_NULL);
        return;
    }
    cart = replace_by_dup(cart);
    expect_kind(cart, MPI_CART);

    for (int other = 0; other < grid.size; other++) {
        MPI_Cart_coords(cart, other, 3, coords);
        expect_ints(coords, grid.coords[other], 3);
        for (int dim = 0; dim < 3; dim++)
            coords[dim] -= 2 * grid.periods[dim] * grid.dims[dim];
        MPI_Cart_rank(cart, coords, &rank);
        EXPECT_EQ(rank, other);
    }
    static const int disps[] = {0, 1, -1, 2, -5, INT_MAX, INT_MIN};
    int neighbors[3][2], heard[3][2];
    for (int dim = 0; dim < 3; dim++) {
        for (int i = 0; i < LENGTH(disps); i++) {
            int source, destination;
            MPI_Cart_shift(cart, dim, disps[i], &source, &destination);
            EXPECT_EQ(source, rank_at(&grid, dim, -(long long)disps[i]));
            EXPECT_EQ(destination, rank_at(&grid, dim, disps[i]));
        }
        neighbors[dim][0] = rank_at(&grid, dim, -1);
        neighbors[dim][1] = rank_at(&grid, dim, 1);
        heard[dim][0] = heard[dim][1] = MPI_PROC_NULL;
    }
    MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, cart);
    EXPECT(memcmp(heard, neighbors, sizeof heard) == 0);
    for (int mask = 0; mask < 8; mask++)
        check_slice(cart, &grid, mask);
    expect_members(cart, every(0, 1, grid.size));
}

static void without_dimensions(void)
{
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, 0, NULL, NULL, false, &comm);
    if (comm != MPI_COMM_NULL) {
        int rank = -1;
        MPI_Cart_rank(comm, NULL, &rank);
        EXPECT_EQ(rank, 0);
    }
    expect_members(comm, every(0, 1, 1));
    MPI_Graph_create(MPI_COMM_WORLD, 0, NULL, NULL, false, &comm);
    EXPECT(comm == MPI_COMM_NULL);
}

/* A star around node 0, which also has a loop. */
static void star(int nodes)
{
    int index[MAX_RANKS], edges[2 * MAX_RANKS] = {0}, got[2][2 * MAX_RANKS], count, nedges;
    for (int node = 0; node < nodes; node++) {
        edges[node] = node;
        index[node] = nodes + node;
    }
    MPI_Comm comm;
    MPI_Graph_map(MPI_COMM_WORLD, nodes, index, edges, &count);
    EXPECT_EQ(count, world_rank < nodes ? world_rank : MPI_UNDEFINED);
    MPI_Graph_create(MPI_COMM_WORLD, nodes, index, edges, false, &comm);
    if (world_rank < nodes) {
        comm = replace_by_dup(comm);
        expect_kind(comm, MPI_GRAPH);
        MPI_Graphdims_get(comm, &count, &nedges);
        EXPECT(count == nodes && nedges == 2 * nodes - 1);
        MPI_Graph_get(comm, nodes, nedges, got[0], got[1]);
        expect_ints(got[0], index, nodes);
        expect_ints(got[1], edges, nedges);
        for (int node = 0; node < nodes; node++) {
            MPI_Graph_neighbors_count(comm, node, &count);
            EXPECT_EQ(count, node ? 1 : nodes);
            MPI_Graph_neighbors(comm, node, MAX_RANKS, got[0]);
            expect_ints(got[0], edges, count);
        }
        MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, got[1], 1, MPI_INT, comm);
        expect_ints(got[1], edges, world_rank ? 1 : nodes);
    }
    expect_members(comm, every(0, 1, nodes));
}

enum {
    MAX_EDGES = 4000
};

/* One process's incoming or outgoing edges. An edge's weight is its number. */
typedef struct {
    int count, ranks[MAX_EDGES], weights[MAX_EDGES];
} Edges;

static void add_edge(Edges *edges, int rank, int weight)
{
    edges->ranks[edges->count] = rank;
    edges->weights[edges->count++] = weight;
}

static void expect_same_edges(const Edges *actual, const Edges *expected, bool weighted)
{
    long long counts[MAX_RANKS] = {0}, squares[MAX_RANKS] = {0};
    EXPECT_EQ(actual->count, expected->count);
    for (int i = 0; i < expected->count; i++) {
        counts[actual->ranks[i]]++;
        counts[expected->ranks[i]]--;
        squares[actual->ranks[i]] += actual->weights[i] * actual->weights[i];
        squares[expected->ranks[i]] -= weighted * expected->weights[i] * expected->weights[i];
    }
    for (int rank = 0; rank < world_size; rank++)
        EXPECT(counts[rank] == 0 && squares[rank] == 0);
}

static void check_dist_graph(MPI_Comm comm, const Edges *in, const Edges *out, bool weighted,
                             bool ordered)
{
    Edges got_in = {0}, got_out = {0};
    int is_weighted, heard[MAX_EDGES];
    comm = replace_by_dup(comm);
    expect_kind(comm, MPI_DIST_GRAPH);
    MPI_Dist_graph_neighbors_count(comm, &got_in.count, &got_out.count, &is_weighted);
    EXPECT_EQ(is_weighted, weighted);
    MPI_Dist_graph_neighbors(comm, MAX_EDGES, got_in.ranks, got_in.weights, MAX_EDGES,
                             got_out.ranks, got_out.weights);
    expect_same_edges(&got_in, in, weighted);
    expect_same_edges(&got_out, out, weighted);
    expect_ints(got_in.ranks, in->ranks, ordered ? in->count : 0);
    expect_ints(got_out.ranks, out->ranks, ordered ? out->count : 0);
    MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, comm);
    expect_ints(heard, got_in.ranks, in->count);
    expect_members(comm, every(0, 1, world_size));
}

static const int *weights_of(const Edges *edges, bool weighted)
{
    return !weighted ? MPI_UNWEIGHTED : edges->count ? edges->weights : MPI_WEIGHTS_EMPTY;
}

/* Each bundle of edges from one source is declared by a process that may be at neither end. */
static void random_dist_graph(uint64_t seed, int bundles, bool weighted)
{
    Edges in = {0}, out = {0}, declared = {0};
    int n = 0, sources[MAX_EDGES], degrees[MAX_EDGES];
    for (int bundle = 0, weight = 0; bundle < bundles; bundle++) {
        bool declares = (int)random_below(&seed, world_size) == world_rank;
        int source = sources[n] = (int)random_below(&seed, world_size);
        int degree = degrees[n] = (int)random_below(&seed, 4);
        for (n += declares; degree > 0; degree--, weight++) {
            int destination = (int)random_below(&seed, world_size);
            if (declares)
                add_edge(&declared, destination, weight);
            if (source == world_rank)
                add_edge(&out, destination, weight);
            if (destination == world_rank)
                add_edge(&in, source, weight);
        }
    }
    MPI_Comm comm;
    MPI_Dist_graph_create(MPI_COMM_WORLD, n, sources, degrees, declared.ranks,
                          weights_of(&declared, weighted), MPI_INFO_NULL, false, &comm);
    check_dist_graph(comm, &in, &out, weighted, false);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in.count, in.ranks, weights_of(&in, weighted),
                                   out.count, out.ranks, weights_of(&out, weighted), MPI_INFO_NULL,
                                   false, &comm);
    check_dist_graph(comm, &in, &out, weighted, true);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    expect_kind(MPI_COMM_WORLD, MPI_UNDEFINED);
    cartesian((Grid){.dims = {1, world_size, 1}, .periods = {1, 1, 0}});
    cartesian((Grid){.dims = {2, 1, 3}, .periods = {0, 0, 1}});
    cartesian((Grid){.dims = {2, 3, 2}, .periods = {1, 0, 0}});
    without_dimensions();
    star(world_size);
    star((world_size + 1) / 2);
    static const int bundles[] = {0, 1, 3, 20, 1000};
    for (int i = 0; i < 2 * LENGTH(bundles); i++)
        random_dist_graph(i, bundles[i / 2], i % 2);
    return MPI_Finalize();
}

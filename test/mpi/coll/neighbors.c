/* The neighbourhood collectives, on grids whose neighbours coincide and on a graph with repeats. */
// ranks: 1 2 6
// ranks: 4 with DCMF_EAGER=0
#include "forms.h"

enum {
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    KINDS,
    MOST_EDGES = 256,
    UNTOUCHED = -1
};

/* Receive block i is to get the send block `blocks[i]` of `sources[i]`. */
typedef struct {
    MPI_Comm comm;
    int indegree, outdegree;
    int sources[MOST_EDGES], blocks[MOST_EDGES];
} Graph;

static int value(int from, int block, int index)
{
    return (from * MOST_EDGES + block) * 30011 + index;
}

static int count_of(int kind, int longest, int from, int block)
{
    int thirds = kind == ALLGATHERV ? from : kind >= ALLTOALLV ? from + block : 2;
    return longest * (thirds % 3) / 2;
}

/* Every block has room for `longest` ints. They are received into every second int. */
static void exchange(const Graph *graph, int kind, int form, int longest)
{
    int counts[2][MOST_EDGES], displs[2][MOST_EDGES];
    MPI_Aint byte_displs[2][MOST_EDGES];
    MPI_Datatype types[2][MOST_EDGES], spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);

    int *out = zeroed((size_t)(graph->outdegree + 1) * longest, sizeof(int));
    int *in = zeroed((size_t)graph->indegree * longest * 2, sizeof(int));
    memset(in, UNTOUCHED, (size_t)graph->indegree * longest * 2 * sizeof(int));
    for (int k = 0; k < (graph->outdegree + 1) * longest; k++)
        out[k] = value(world_rank, k / longest, k % longest);
    for (int i = 0; i < MOST_EDGES; i++) {
        counts[0][i] = count_of(kind, longest, world_rank, i);
        counts[1][i] = count_of(kind, longest, abs(graph->sources[i]), graph->blocks[i]);
        for (int side = 0; side < 2; side++) {
            displs[side][i] = i * longest;
            byte_displs[side][i] = (MPI_Aint)sizeof(int) * i * longest * (side + 1);
            types[side][i] = side ? spaced : MPI_INT;
        }
    }

    MPI_Request request;
#define CALL(name, ...) \
    BEGIN(form, &request, Neighbor_##name, neighbor_##name, __VA_ARGS__, graph->comm)
    if (kind == ALLGATHER)
        CALL(allgather, out, longest, MPI_INT, in, longest, spaced);
    else if (kind == ALLGATHERV)
        CALL(allgatherv, out, counts[0][0], MPI_INT, in, counts[1], displs[1], spaced);
    else if (kind == ALLTOALL)
        CALL(alltoall, out, longest, MPI_INT, in, longest, spaced);
    else if (kind == ALLTOALLV)
        CALL(alltoallv, out, counts[0], displs[0], MPI_INT, in, counts[1], displs[1], spaced);
    else
        CALL(alltoallw, out, counts[0], byte_displs[0], types[0], in, counts[1], byte_displs[1],
             types[1]);
    MPI_Type_free(&spaced);
    finish(form, &request, MPI_SUCCESS);

    for (int k = 0; k < graph->indegree * longest; k++) {
        int i = k / longest, from = graph->sources[i],
            block = kind < ALLTOALL ? 0 : graph->blocks[i];
        bool arrives = from != MPI_PROC_NULL && k % longest < counts[1][i];
        EXPECT_EQ(in[2 * k], arrives ? value(from, block, k % longest) : UNTOUCHED);
        EXPECT_EQ(in[2 * k + 1], UNTOUCHED);
    }
    free(out);
    free(in);
}

static void test_graph(Graph *graph, int longest)
{
    for (int kind = 0; kind < KINDS; kind++) {
        for (int form = 0; form < FORMS; form++)
            exchange(graph, kind, form, 2);
        exchange(graph, kind, kind % FORMS, longest);
    }
    MPI_Comm_free(&graph->comm);
}

/* What comes from below was sent upwards, even where both are one rank. */
static void test_grid(int periodic)
{
    int dims[3] = {1, 2 - world_size % 2, 0}, periods[3] = {periodic, periodic, periodic};
    Graph grid = {.indegree = 6, .outdegree = 6};
    MPI_Dims_create(world_size, 3, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, false, &grid.comm);
    for (int i = 0; i < 6; i += 2) {
        MPI_Cart_shift(grid.comm, i / 2, 1, &grid.sources[i], &grid.sources[i + 1]);
        grid.blocks[i] = i + 1;
        grid.blocks[i + 1] = i;
    }
    test_graph(&grid, 20000);
}

/* More edges than a window holds. Rank 0 has none going out. */
static void test_repeated_edges(void)
{
    Graph graph = {0};
    int destinations[MOST_EDGES];
    for (int from = world_size - 1; from > 0; from--) {
        for (int edge = 0; edge < 40 + 10 * from; edge++) {
            int to = (edge * edge + from) % world_size;
            if (from == world_rank)
                destinations[graph.outdegree++] = to;
            if (to == world_rank) {
                graph.sources[graph.indegree] = from;
                graph.blocks[graph.indegree++] = edge;
            }
        }
    }
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, graph.indegree, graph.sources, MPI_UNWEIGHTED,
                                   graph.outdegree, destinations, MPI_UNWEIGHTED, MPI_INFO_NULL,
                                   false, &graph.comm);
    test_graph(&graph, 600);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    test_grid(true);
    test_grid(false);
    test_repeated_edges();
    MPI_Finalize();
    return 0;
}

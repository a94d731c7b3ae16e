/* dist_graph.c - distributed graphs, of which each process holds only its own edges.
 *
 * The general constructor sends each edge to its two ends by nonblocking consensus (Hoefler,
 * Siebert and Lumsdaine): synchronous sends, then a barrier that ends the receiving. No process
 * needs memory or messages for ranks that it has nothing to do with.
 */
#include "coll/coll.h"
#include "mpir/topo/internal.h"

#include <limits.h>

/* The storage holds the sources and destinations, and then their weights in the same order. */
static int graph_new(int indegree, int outdegree, bool weighted, MPIR_Topology **out)
{
    size_t degree = (size_t)indegree + outdegree;
    MPIR_TRY(topology_new(MPI_DIST_GRAPH, 2 * degree, out));
    MPIR_Topology *graph = *out;
    graph->neighbors =
        (MPIR_Neighbors){indegree, outdegree, graph->storage, graph->storage + indegree, false};
    graph->dist_graph.weighted = weighted;
    graph->dist_graph.source_weights = graph->storage + degree;
    graph->dist_graph.destination_weights = graph->storage + degree + indegree;
    return MPI_SUCCESS;
}

static int check_weight_array(const char *name, const int weights[], int64_t count)
{
    if (count > 0 && (!weights || weights == MPI_WEIGHTS_EMPTY))
        return MPIR_Error(MPI_ERR_ARG, "%s is %s, but there are %lld edges", name,
                          weights ? "MPI_WEIGHTS_EMPTY" : "NULL", (long long)count);
    return MPI_SUCCESS;
}

static int check_weights(const char *name, const int weights[], int64_t count)
{
    MPIR_TRY(check_weight_array(name, weights, count));
    for (int64_t i = 0; weights != MPI_UNWEIGHTED && i < count; i++)
        if (weights[i] < 0)
            return MPIR_Error(MPI_ERR_ARG, "%s[%lld] is %d, which is negative", name, (long long)i,
                              weights[i]);
    return MPI_SUCCESS;
}

int MPIR_Dist_graph_create_adjacent(MPIR_Comm *comm, int indegree, const int sources[],
                                    const int source_weights[], int outdegree,
                                    const int destinations[], const int destination_weights[],
                                    const struct MPIR_Info *info, [[maybe_unused]] int reorder,
                                    MPIR_Comm **out)
{
    bool weighted = source_weights != MPI_UNWEIGHTED && destination_weights != MPI_UNWEIGHTED;
    /* Programs name MPI_PROC_NULL here, as on the rim of a grid. */
    MPIR_TRY(topology_check_ranks("sources", sources, indegree, comm->size, true));
    MPIR_TRY(topology_check_ranks("destinations", destinations, outdegree, comm->size, true));
    MPIR_TRY(check_weights("sourceweights", source_weights, indegree));
    MPIR_TRY(check_weights("destweights", destination_weights, outdegree));

    MPIR_Topology *graph;
    MPIR_TRY(graph_new(indegree, outdegree, weighted, &graph));
    topology_copy(graph->storage, indegree, sources, indegree);
    topology_copy(graph->storage + indegree, outdegree, destinations, outdegree);
    if (weighted) {
        topology_copy(graph->dist_graph.source_weights, indegree, source_weights, indegree);
        topology_copy(graph->dist_graph.destination_weights, outdegree, destination_weights,
                      outdegree);
    }
    MPIR_Comm *made;
    MPIR_TRY(topology_attach_to_first(comm, comm->size, graph, &made));
    return MPIR_Comm_deliver(made, MPIR_Comm_set_info(made, info), out);
}

/* ---- The general constructor */

/* An edge, as one of its two processes sees it. */
typedef struct {
    int owner;
    int outgoing;
    int neighbor;
    int weight;
} End;

typedef struct {
    End *ends;
    size_t count, capacity;
    bool out_of_memory;
} End_list;

static int compare_ends(const void *first, const void *second)
{
    const End *a = first, *b = second;
    if (a->owner != b->owner)
        return a->owner - b->owner;
    if (a->outgoing != b->outgoing)
        return a->outgoing - b->outgoing;
    return a->neighbor != b->neighbor ? a->neighbor - b->neighbor : a->weight - b->weight;
}

static void sort_ends(End_list *list)
{
    if (list->count > 0)
        qsort(list->ends, list->count, sizeof(End), compare_ends);
}

/* Room for `more` further ends, or NULL. */
static End *extend(End_list *list, size_t more)
{
    if (list->count + more > list->capacity) {
        size_t capacity = MPIU_MAX(list->count + more, 2 * list->capacity);
        End *ends = reallocarray(list->ends, capacity, sizeof(End));
        list->out_of_memory |= !ends;
        if (!ends)
            return NULL;
        list->ends = ends;
        list->capacity = capacity;
    }
    list->count += more;
    return list->ends + list->count - more;
}

static void receive_ends(MPID_Envelope anyone, End_list *received)
{
    MPID_Status status;
    while (MPID_probe(anyone, &status)) {
        End *room = extend(received, status.bytes / sizeof(End));
        MPID_recv(MPID_ANY_PEER, (MPID_Envelope){anyone.context, status.source, anyone.tag},
                  MPIU_contiguous(room, room ? status.bytes : 0));
    }
}

static void receive_until_done(MPID_Envelope anyone, const MPID_Request *request,
                               End_list *received)
{
    while (!request->done) {
        MPID_Status status;
        for (MPID_Waiter waiter = {0}; !request->done && !MPID_probe(anyone, &status);)
            MPID_wait_turn(&waiter);
        receive_ends(anyone, received);
    }
}

static size_t run_length(const End_list *list, size_t start)
{
    size_t end = start;
    while (end < list->count && list->ends[end].owner == list->ends[start].owner)
        end++;
    return end - start;
}

/* Gives each of the sorted ends to its owner. The communicator is new, so nothing else uses it. */
static int exchange_ends(MPIR_Comm *comm, const End_list *given, End_list *received)
{
    size_t owners = 0;
    for (size_t at = 0; at < given->count; at += run_length(given, at))
        owners++;
    MPID_Request *sends = calloc(owners + 1, sizeof *sends);
    if (!sends)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to send edges to %zu processes", owners);

    MPID_Envelope own = {comm->context + MPIR_CONTEXT_SETUP, comm->rank, 0};
    MPID_Envelope anyone = {own.context, MPI_ANY_SOURCE, own.tag};
    for (size_t at = 0, i = 0; i < owners; i++) {
        size_t length = run_length(given, at);
        MPIU_Buffer run = MPIU_contiguous(&given->ends[at], length * sizeof(End));
        MPID_send_start(&sends[i], MPIR_Comm_peer(comm, given->ends[at].owner), own, &run, true);
        at += length;
    }
    for (size_t i = 0; i < owners; i++)
        receive_until_done(anyone, &sends[i], received);
    free(sends);

    MPIR_Request *barrier;
    MPIR_TRY(MPIR_Ibarrier(comm, &barrier));
    receive_until_done(anyone, &barrier->device, received);
    return MPIR_Request_await(barrier, MPI_STATUS_IGNORE);
}

/* Sorted, so that the neighbours' order does not depend on when their messages came. */
static int graph_of_ends(End_list *own, bool weighted, MPIR_Topology **out)
{
    if (own->count > INT_MAX)
        return MPIR_Error(MPI_ERR_ARG, "this process would have %zu neighbours", own->count);
    sort_ends(own);
    int indegree = 0, count = (int)own->count;
    while (indegree < count && !own->ends[indegree].outgoing)
        indegree++;

    MPIR_TRY(graph_new(indegree, count - indegree, weighted, out));
    for (int i = 0; i < count; i++) {
        (*out)->storage[i] = own->ends[i].neighbor;
        (*out)->dist_graph.source_weights[i] = own->ends[i].weight;
    }
    return MPI_SUCCESS;
}

static int distribute(MPIR_Comm *comm, End_list *given, bool weighted)
{
    End_list own = {0};
    sort_ends(given);
    int err = exchange_ends(comm, given, &own);
    if (!err && (given->out_of_memory || own.out_of_memory))
        err = MPIR_Error(MPI_ERR_NO_MEM, "no memory for the graph's edges");
    if (!err)
        err = graph_of_ends(&own, weighted, &comm->topology);
    free(own.ends);
    return err;
}

int MPIR_Dist_graph_create(MPIR_Comm *comm, int n, const int sources[], const int degrees[],
                           const int destinations[], const int weights[],
                           const struct MPIR_Info *info, [[maybe_unused]] int reorder,
                           MPIR_Comm **out)
{
    int64_t edges = 0;
    for (int i = 0; i < n; i++)
        edges += degrees[i];
    MPIR_TRY(topology_check_ranks("sources", sources, n, comm->size, false));
    MPIR_TRY(topology_check_ranks("destinations", destinations, edges, comm->size, false));
    MPIR_TRY(check_weights("weights", weights, edges));
    MPIR_Comm *made;
    MPIR_TRY(MPIR_Comm_derive(comm, comm->group, &made));

    bool weighted = weights != MPI_UNWEIGHTED;
    End_list given = {0};
    End *end = edges > 0 ? extend(&given, 2 * (size_t)edges) : NULL;
    for (int64_t i = 0, edge = 0; end && i < n; i++) {
        for (int left = degrees[i]; left > 0; left--, edge++) {
            int weight = weighted ? weights[edge] : 1;
            *end++ = (End){sources[i], true, destinations[edge], weight};
            *end++ = (End){destinations[edge], false, sources[i], weight};
        }
    }
    int err = distribute(made, &given, weighted);
    free(given.ends);
    return MPIR_Comm_deliver(made, err ? err : MPIR_Comm_set_info(made, info), out);
}

/* ---- Queries */

int MPIR_Dist_graph_neighbors_count(const MPIR_Comm *comm, int *indegree, int *outdegree,
                                    int *weighted)
{
    const MPIR_Topology *graph;
    MPIR_TRY(topology_of(comm, MPI_DIST_GRAPH, &graph));
    *indegree = graph->neighbors.indegree;
    *outdegree = graph->neighbors.outdegree;
    *weighted = graph->dist_graph.weighted;
    return MPI_SUCCESS;
}

static int report_weights(const char *name, int to[], int room, const int from[], int count)
{
    MPIR_TRY(check_weight_array(name, to, MPIU_MIN(room, count)));
    if (to != MPI_UNWEIGHTED)
        topology_copy(to, room, from, count);
    return MPI_SUCCESS;
}

int MPIR_Dist_graph_neighbors(const MPIR_Comm *comm, int maxindegree, int sources[],
                              int source_weights[], int maxoutdegree, int destinations[],
                              int destination_weights[])
{
    const MPIR_Topology *graph;
    MPIR_TRY(topology_of(comm, MPI_DIST_GRAPH, &graph));
    const MPIR_Neighbors *own = &graph->neighbors;
    if (graph->dist_graph.weighted) {
        MPIR_TRY(report_weights("sourceweights", source_weights, maxindegree,
                                graph->dist_graph.source_weights, own->indegree));
        MPIR_TRY(report_weights("destweights", destination_weights, maxoutdegree,
                                graph->dist_graph.destination_weights, own->outdegree));
    }
    topology_copy(sources, maxindegree, own->sources, own->indegree);
    topology_copy(destinations, maxoutdegree, own->destinations, own->outdegree);
    return MPI_SUCCESS;
}

/* Each value of each protocol setting, between nodes: the result, and the protocol that ran. */
/* clang-format off */
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=MPICH DCMF_BCAST=MPICH DCMF_ALLREDUCE=MPICH DCMF_REDUCE=MPICH DCMF_ALLGATHER=MPICH DCMF_ALLGATHERV=MPICH DCMF_ALLTOALL=MPICH DCMF_ALLTOALLV=MPICH DCMF_ALLTOALLW=MPICH DCMF_SCATTER=MPICH DCMF_SCATTERV=MPICH DCMF_GATHER=MPICH DCMF_REDUCESCATTER=MPICH
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=GI DCMF_LOCALBARRIER=BINOM DCMF_BCAST=TREE DCMF_ALLREDUCE=TREE DCMF_REDUCE=TREE DCMF_ALLGATHER=ALLREDUCE DCMF_ALLGATHERV=BCAST DCMF_SCATTER=BCAST DCMF_SCATTERV=BCAST DCMF_GATHER=REDUCE DCMF_REDUCESCATTER=REDUCE DCMF_ALLTOALL=TORUS DCMF_ALLTOALLV=TORUS DCMF_ALLTOALLW=TORUS
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=BINOM DCMF_BCAST=BINOM DCMF_ALLREDUCE=BINOM DCMF_REDUCE=BINOM DCMF_ALLGATHER=BCAST DCMF_ALLGATHERV=ALLTOALL DCMF_SCATTERV=ALLTOALL DCMF_ALLTOALL_PREMALLOC=N DCMF_ALLTOALLV=TORUS
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=GI DCMF_LOCALBARRIER=LOCKBOX DCMF_BCAST=RECT DCMF_NUMCOLORS=1 DCMF_ALLREDUCE=RECT DCMF_REDUCE=RING DCMF_ALLGATHER=ALLTOALL DCMF_ALLGATHERV=ALLREDUCE DCMF_ALLREDUCE_REUSE_STORAGE=N DCMF_REDUCE_REUSE_STORAGE=N
// ranks: 8 with DCMF_RANKS_PER_NODE=1 DCMF_BARRIER=CCMI DCMF_BCAST=RECT DCMF_NUMCOLORS=3 DCMF_ALLREDUCE=RING DCMF_REDUCE=RECT DCMF_ALLTOALL=TORUS
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=NOGI DCMF_BCAST=RECT DCMF_NUMCOLORS=2 DCMF_ALLREDUCE=CCMI DCMF_REDUCE=CCMI
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=RECT DCMF_BCAST=RECT DCMF_NUMCOLORS=0 DCMF_ALLREDUCE=PIPE DCMF_REDUCE=ALLREDUCE DCMF_COLLECTIVES=1
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_COLLECTIVES=NOTREE DCMF_BCAST=TREE DCMF_ALLREDUCE=PIPE DCMF_REDUCE=RING
// ranks: 8 with DCMF_RANKS_PER_NODE=2 DCMF_COLLECTIVES=0 DCMF_BARRIER=GI DCMF_BCAST=RECT DCMF_SCATTERV=BCAST
// ranks: 8 with DCMF_RANKS_PER_NODE=2
// ranks: 8 with DCMF_RANKS_PER_NODE=8 DCMF_BARRIER=GI DCMF_BCAST=TREE DCMF_ALLREDUCE=PIPE DCMF_REDUCE=RECT DCMF_ALLGATHER=ALLREDUCE DCMF_ALLTOALL=TORUS
/* clang-format on */
#include "model.h"

#include <mpix.h>
#include <strings.h>
#include <time.h>

static const char *const variables[] = {[BCAST] = "DCMF_BCAST",
                                        [GATHER] = "DCMF_GATHER",
                                        [SCATTER] = "DCMF_SCATTER",
                                        [SCATTERV] = "DCMF_SCATTERV",
                                        [ALLGATHER] = "DCMF_ALLGATHER",
                                        [ALLGATHERV] = "DCMF_ALLGATHERV",
                                        [ALLTOALL] = "DCMF_ALLTOALL",
                                        [ALLTOALLV] = "DCMF_ALLTOALLV",
                                        [ALLTOALLW] = "DCMF_ALLTOALLW",
                                        [REDUCE] = "DCMF_REDUCE",
                                        [ALLREDUCE] = "DCMF_ALLREDUCE",
                                        [REDUCE_SCATTER] = "DCMF_REDUCESCATTER",
                                        [REDUCE_SCATTER_BLOCK] = "DCMF_REDUCESCATTER",
                                        [KINDS] = "DCMF_BARRIER"};

/* Of the communicator under test. */
static struct {
    bool global, rectangle, by_node;
} lies;

static bool is(const char *text, const char *keyword)
{
    return text && !strncasecmp(text, keyword, strlen(keyword));
}

static bool is_tree(const char *text)
{
    return is(text, "tree") || is(text, "ccmi") || is(text, "pipe");
}

/* What serves a call for which `forced` was asked, by the table in doc/tuning.md. */
static const char *expected_protocol(const char *forced)
{
    const char *networks = getenv("DCMF_COLLECTIVES");
    bool on_axes = is(forced, "rect") || is(forced, "ring");
    bool in_order = t.kind == BCAST || t.kind == KINDS || t.commutes || lies.by_node;
    if (t.inter || is(networks, "0") || (is(networks, "NOTREE") && is_tree(forced)) ||
        (on_axes && !lies.rectangle) || ((on_axes || is_tree(forced)) && !in_order) ||
        (is(forced, "torus") && t.in_place) ||
        (t.kind == SCATTERV && is(forced, "bcast") && t.form != BLOCKING))
        return "mpich";
    return is(forced, "gi") && !lies.global ? "binom" : forced;
}

static void check_protocol(void)
{
    const char *setting = variables[t.kind] ? getenv(variables[t.kind]) : "mpich";
    const char *networks = getenv("DCMF_COLLECTIVES");
    char name[32];
    MPIX_Get_coll_protocol(t.comm, name, sizeof name);
    bool is_right = name[0] && !(is(networks, "NOTREE") && is_tree(name));
    if (is(setting, "NO"))
        is_right &= !is(name, setting + 2);
    else if (setting || is(networks, "0"))
        is_right &= is(name, expected_protocol(setting));
    if (!is_right)
        FAIL("kind %d, form %d, %d ranks: %s ran for %s", t.kind, t.form, t.size, name,
             setting ? setting : "no setting");
}

static double seconds_on_host(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The last rank comes late, and rank 0 must not leave before that. */
static void test_barrier(void)
{
    bool watches = !t.inter && t.rank == 0, is_late = !t.inter && t.rank == t.size - 1;
    if (is_late)
        usleep(2000);
    double came = seconds_on_host();
    MPI_Request request;
    EXPECT_EQ(finish(t.form, &request, BEGIN(t.form, &request, Barrier, barrier, t.comm)), 0);
    double left = seconds_on_host();
    check_protocol();
    if (is_late)
        MPI_Send(&came, 1, MPI_DOUBLE, 0, 0, t.comm);
    if (watches)
        MPI_Recv(&came, 1, MPI_DOUBLE, t.size - 1, 0, t.comm, MPI_STATUS_IGNORE);
    EXPECT(left >= came);
}

static void test_communicator(MPI_Comm comm, int side)
{
    use_communicator(comm, side);
    common_seed = t.size + t.others + lies.by_node; /* not all ranks have made the same calls */
    for (t.kind = 0; t.kind < SCAN; t.kind++) {
        bool one_vector = t.kind == BCAST || t.kind == REDUCE || t.kind == ALLREDUCE;
        const int sizes[] = {0, 1, 2, 3, 70, 100, one_vector ? 70001 : 9001};
        for (int i = t.inter; i < (t.inter ? 2 : LENGTH(sizes)); i++) {
            t.form = (int)random_below(&common_seed, FORMS);
            t.pairs = sizes[i];
            test_call();
            check_protocol();
        }
    }
    t.kind = KINDS;
    for (t.form = 0; t.form < FORMS; t.form++)
        test_barrier();
}

static void test_split(int color, int key)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, color, key, &comm);
    if (comm == MPI_COMM_NULL)
        return;
    test_communicator(comm, 0);
    MPI_Comm_free(&comm);
}

/* The nodes are 2 by 2, or 2 by 2 by 2. */
int main(void)
{
    start_model();
    EXPECT_EQ(world_size, 8);
    lies.global = lies.rectangle = lies.by_node = true;
    test_communicator(MPI_COMM_WORLD, 0);
    lies.by_node = ranks_per_node() == 1 || is_one_node();
    test_split(0, world_rank % 2);

    lies.global = false;
    lies.by_node = true;
    test_split(world_rank / 4, 0);
    lies.rectangle = is_one_node();
    test_split(world_rank < 5 ? 0 : MPI_UNDEFINED, 0);

    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < 3, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, world_rank < 3 ? 3 : 0, 0, &inter);
    test_communicator(inter, world_rank < 3);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    MPI_Op_free(&compose_op);
    MPI_Finalize();
    return 0;
}

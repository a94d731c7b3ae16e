/* Bad arguments give the right class, and leave the library usable. */
// ranks: 4
#include "members.h"

#include <limits.h>

#define WORLD MPI_COMM_WORLD

static MPI_Group world, group;
static MPI_Comm comm;
static int out[4];

static void groups(void)
{
    EXPECT_CLASS(MPI_Group_incl(world, 1, (int[]){4}, &group), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Group_incl(world, 4, (int[]){0, 1, 3, 1}, &group), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Group_excl(world, 1, (int[]){-1}, &group), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 1, 0}}, &group), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{2, 1, 1}}, &group), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Group_range_incl(world, 1, (int[][3]){{INT_MIN, INT_MAX, 1}}, &group),
                 MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Group_range_excl(world, 2, (int[][3]){{0, 2, 2}, {3, 2, -1}}, &group),
                 MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Group_translate_ranks(world, 1, (int[]){4}, world, out), MPI_ERR_RANK);
}

static int live_copies;

static int copy_once(MPI_Comm owner, int keyval, void *state, void *value, void *copy, int *flag)
{
    (void)owner, (void)keyval, (void)state;
    if (live_copies > 0)
        return MPI_ERR_OTHER;
    live_copies++;
    *(void **)copy = value;
    *flag = true;
    return MPI_SUCCESS;
}

static int delete_copy(MPI_Comm owner, int keyval, void *value, void *state)
{
    (void)keyval, (void)value;
    EXPECT_EQ(MPI_Comm_size(owner, out), MPI_SUCCESS);
    live_copies -= owner != *(MPI_Comm *)state;
    return MPI_SUCCESS;
}

/* The copies that were made before a callback failed are deleted again. */
static void failing_copies(void)
{
    MPI_Comm parent;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &parent);
    for (int i = 0, keyval; i < 2; i++) {
        MPI_Comm_create_keyval(copy_once, delete_copy, &keyval, &parent);
        MPI_Comm_set_attr(parent, keyval, NULL);
        MPI_Comm_free_keyval(&keyval);
    }
    EXPECT_CLASS(MPI_Comm_dup(parent, &comm), MPI_ERR_OTHER);
    EXPECT_CLASS(MPI_Comm_idup(parent, &comm, &request), MPI_ERR_OTHER);
    EXPECT_EQ(live_copies, 0);
    MPI_Barrier(parent);
    MPI_Comm_free(&parent);
}

static void communicators(void)
{
    EXPECT_CLASS(MPI_Comm_free(&(MPI_Comm){WORLD}), MPI_ERR_COMM);
    EXPECT_CLASS(MPI_Comm_disconnect(&(MPI_Comm){MPI_COMM_SELF}), MPI_ERR_COMM);
    EXPECT_CLASS(MPI_Comm_split(WORLD, -2, 0, &comm), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Comm_split_type(WORLD, 99, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Comm_create(MPI_COMM_SELF, world, &comm), MPI_ERR_GROUP);
    EXPECT_CLASS(MPI_Comm_create_group(MPI_COMM_SELF, world, 0, &comm), MPI_ERR_GROUP);
    EXPECT_CLASS(MPI_Comm_remote_size(WORLD, out), MPI_ERR_COMM);
    EXPECT_CLASS(MPI_Intercomm_merge(WORLD, 0, &comm), MPI_ERR_COMM);

    /* What only the leader can see fails everywhere. */
    EXPECT_CLASS(MPI_Intercomm_create(WORLD, 4, WORLD, 0, 0, &comm), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Intercomm_create(WORLD, 0, MPI_COMM_NULL, 0, 0, &comm), MPI_ERR_COMM);
    EXPECT_CLASS(MPI_Intercomm_create(WORLD, 0, WORLD, 4, 0, &comm), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Intercomm_create(WORLD, 0, WORLD, 1, 0, &comm), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Intercomm_create(WORLD, 0, WORLD, 1, MPI_ANY_TAG, &comm), MPI_ERR_TAG);

    /* Rank 2 is in both groups. */
    MPI_Comm pairs[2];
    for (int leader = 0; leader < 2; leader++)
        MPI_Comm_split(WORLD, world_rank == leader || world_rank == 2 ? 0 : MPI_UNDEFINED, 0,
                       &pairs[leader]);
    for (int leader = 0; leader < 2; leader++) {
        if (pairs[leader] == MPI_COMM_NULL)
            continue;
        EXPECT_CLASS(MPI_Intercomm_create(pairs[leader], 0, WORLD, !leader, 0, &comm),
                     MPI_ERR_COMM);
        MPI_Comm_free(&pairs[leader]);
    }

    MPI_Comm inter;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, world_rank ^ 1, 0, &inter);
    EXPECT_CLASS(MPI_Cart_create(inter, 0, NULL, NULL, false, &comm), MPI_ERR_COMM);
    EXPECT_CLASS(MPI_Comm_create_group(inter, MPI_GROUP_EMPTY, 0, &comm), MPI_ERR_COMM);
    MPI_Comm stale = inter;
    MPI_Comm_free(&inter);
    EXPECT_CLASS(MPI_Comm_size(stale, out), MPI_ERR_COMM);
}

static void sessions(void)
{
    MPI_Session session;
    MPI_Info info = info_with("thread_level", "many");
    EXPECT_CLASS(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    EXPECT_CLASS(MPI_Group_from_session_pset(session, "mpi://NOBODY", &group), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, -1, &(int){0}, NULL),
                 MPI_ERR_ARG);

    MPI_Group self;
    char stringtag[1024 + 2] = "";
    memset(stringtag, 'x', sizeof stringtag - 1);
    MPI_Group_from_session_pset(session, "mpi://SELF", &self);
    EXPECT_CLASS(MPI_Group_union(world, self, &group), MPI_ERR_GROUP);
    EXPECT_CLASS(
        MPI_Comm_create_from_group(self, stringtag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
        MPI_ERR_ARG);
    MPI_Group_free(&self);
    MPI_Session stale = session;
    MPI_Session_finalize(&session);
    EXPECT_CLASS(MPI_Session_finalize(&stale), MPI_ERR_SESSION);
}

static void topologies(void)
{
    const int zeros[2] = {0}, ones[2] = {1, 1};
    EXPECT_CLASS(MPI_Dims_create(7, 3, (int[]){0, 3, 0}), MPI_ERR_DIMS);
    EXPECT_CLASS(MPI_Dims_create(6, 2, (int[]){-2, 0}), MPI_ERR_DIMS);
    EXPECT_CLASS(MPI_Dims_create(6, 1, (int[]){3}), MPI_ERR_DIMS);
    EXPECT_CLASS(MPI_Cart_create(WORLD, 2, (int[]){2, 0}, zeros, false, &comm), MPI_ERR_DIMS);
    EXPECT_CLASS(MPI_Cart_create(WORLD, 2, (int[]){4, 1 << 30}, zeros, false, &comm), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Cartdim_get(WORLD, out), MPI_ERR_TOPOLOGY);
    EXPECT_CLASS(MPI_Graph_create(WORLD, 2, (int[]){1, 0}, zeros, false, &comm), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Graph_create(WORLD, 1, ones, ones, false, &comm), MPI_ERR_RANK);
    EXPECT_CLASS(
        MPI_Dist_graph_create(WORLD, 1, zeros, ones, (int[]){4}, ones, MPI_INFO_NULL, false, &comm),
        MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Dist_graph_create(WORLD, 1, zeros, ones, zeros, MPI_WEIGHTS_EMPTY,
                                       MPI_INFO_NULL, false, &comm),
                 MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Dist_graph_create_adjacent(WORLD, 1, zeros, (int[]){-1}, 1, zeros, ones,
                                                MPI_INFO_NULL, false, &comm),
                 MPI_ERR_ARG);

    MPI_Comm cart;
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, zeros, false, &cart);
    EXPECT_CLASS(MPI_Cart_rank(cart, (int[]){0, 2}, out), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Cart_coords(cart, 4, 2, out), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Cart_coords(cart, 0, 1, out), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Cart_shift(cart, 2, 1, &out[0], &out[1]), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Graph_neighbors_count(cart, 0, out), MPI_ERR_TOPOLOGY);
    expect_members(cart, every(0, 1, 4));
}

/* Whether the arguments' checks or the call itself finds the fault. */
static void failed_calls_give_null(void)
{
    MPI_Comm made[3] = {WORLD, WORLD, WORLD};
    EXPECT_CLASS(MPI_Cart_create(WORLD, 1, (int[]){5}, (int[]){0}, false, &made[0]), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Comm_create(WORLD, MPI_GROUP_NULL, &made[1]), MPI_ERR_GROUP);
    EXPECT_CLASS(MPI_Comm_dup(MPI_COMM_NULL, &made[2]), MPI_ERR_COMM);
    for (int i = 0; i < LENGTH(made); i++)
        EXPECT(made[i] == MPI_COMM_NULL);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_group(WORLD, &world);
    groups();
    failing_copies();
    communicators();
    sessions();
    topologies();
    failed_calls_give_null();
    MPI_Group_free(&world);
    return MPI_Finalize();
}

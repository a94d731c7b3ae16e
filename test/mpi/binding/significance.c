/* Arguments that do not matter on a rank may be anything there, and odd legal buffers pass. */
// ranks: 3
#include "rejects.h"

#define WORLD MPI_COMM_WORLD
#define OK(call) EXPECT_EQ(call, MPI_SUCCESS)

enum {
    JUNK = -77 /* as a count or a handle */
};

static const int ones[] = {1, 1, 1}, places[] = {0, 1, 2};

static void only_at_the_root(void)
{
    int mine = 10 + world_rank, all[3] = {mine};
    if (world_rank == 0) {
        OK(MPI_Gatherv(MPI_IN_PLACE, JUNK, JUNK, all, ones, places, MPI_INT, 0, WORLD));
        EXPECT(all[0] == 10 && all[1] == 11 && all[2] == 12);
        all[1] = all[2] = 7;
        OK(MPI_Scatter(all, 1, MPI_INT, MPI_IN_PLACE, JUNK, JUNK, 0, WORLD));
        OK(MPI_Reduce(MPI_IN_PLACE, &mine, 1, MPI_INT, MPI_SUM, 0, WORLD));
        EXPECT_EQ(mine, 24);
    } else {
        OK(MPI_Gatherv(&mine, 1, MPI_INT, NULL, NULL, NULL, JUNK, 0, WORLD));
        OK(MPI_Scatter(NULL, JUNK, JUNK, &mine, 1, MPI_INT, 0, WORLD));
        OK(MPI_Reduce(&mine, &mine, 1, MPI_INT, MPI_SUM, 0, WORLD));
    }
}

static void unused_buffers(void)
{
    int mine = 1, result = 0, all[3] = {1, 1, 1};
    OK(MPI_Exscan(&mine, world_rank ? &result : NULL, 1, MPI_INT, MPI_SUM, WORLD));
    EXPECT_EQ(result, world_rank);

    OK(MPI_Reduce_scatter(all, world_rank == 1 ? &result : NULL, (int[]){0, 1, 0}, MPI_INT, MPI_SUM,
                          WORLD));
    EXPECT(world_rank != 1 || result == 3);

    all[0] = all[1] = all[2] = world_rank;
    OK(MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, JUNK, all, ones, places, MPI_INT, WORLD));
    EXPECT(all[0] == 0 && all[1] == 1 && all[2] == 2);

    MPI_Comm lonely;
    MPI_Dist_graph_create_adjacent(WORLD, 0, NULL, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, false, &lonely);
    OK(MPI_Neighbor_allgather(NULL, 1, MPI_INT, NULL, 1, MPI_INT, lonely));
    OK(MPI_Neighbor_alltoallw(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, lonely));
    MPI_Comm_free(&lonely);
}

static void one_address_for_both_buffers(void)
{
    int halves[6] = {world_rank, world_rank, world_rank};
    OK(MPI_Alltoallv(halves, ones, places, MPI_INT, halves, ones, (int[]){3, 4, 5}, MPI_INT,
                     WORLD));
    EXPECT(halves[3] == 0 && halves[4] == 1 && halves[5] == 2);

    MPI_Aint address;
    MPI_Datatype absolute;
    MPI_Get_address(halves, &address);
    MPI_Type_create_hindexed(1, ones, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    OK(MPI_Bcast(MPI_BOTTOM, 1, absolute, 2, WORLD));
    EXPECT_EQ(halves[0], 2);
    MPI_Type_free(&absolute);
}

/* Every rank notices, so that none is left waiting. */
static void own_block_for_in_place(void)
{
    int all[6] = {0}, *own = &all[2 * world_rank], root = world_rank;
    const int twos[] = {2, 2, 2}, evens[] = {0, 2, 4};
    const char *text = world_rank ? "pass MPI_IN_PLACE" : "must not overlap";
    REJECTS(MPI_Allgather(own, 2, MPI_INT, all, 2, MPI_INT, WORLD), MPI_ERR_BUFFER, text);
    REJECTS(MPI_Allgatherv(own, 2, MPI_INT, all, twos, evens, MPI_INT, WORLD), MPI_ERR_BUFFER,
            text);
    REJECTS(MPI_Gather(own, 2, MPI_INT, all, 2, MPI_INT, root, WORLD), MPI_ERR_BUFFER, text);
    REJECTS(MPI_Scatterv(all, twos, evens, MPI_INT, own, 2, MPI_INT, root, WORLD), MPI_ERR_BUFFER,
            text);
    OK(MPI_Allgatherv(own, 0, MPI_INT, all, (int[3]){0}, evens, MPI_INT, WORLD));
}

/* Rank 0 would get no result, but going on alone would put it a call ahead of the others. */
static void one_buffer_for_exscan(void)
{
    int value = 1;
    MPI_Request request;
    REJECTS(MPI_Exscan(&value, &value, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER, "overlap");
    REJECTS(MPI_Iexscan(&value, &value, 1, MPI_INT, MPI_SUM, WORLD, &request), MPI_ERR_BUFFER,
            "overlap");
    OK(MPI_Exscan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD));
    EXPECT(world_rank == 0 || value == world_rank);
}

/* Ranks 0 and 1 face rank 2. Rank 0 is the root. */
static void between_groups(void)
{
    MPI_Comm half, inter;
    bool far = world_rank == 2;
    MPI_Comm_split(WORLD, far, 0, &half);
    MPI_Intercomm_create(half, 0, world_rank == 1 ? JUNK : WORLD, far ? 0 : 2, 5, &inter);

    int value = far ? 9 : 0, other;
    if (world_rank == 0) {
        OK(MPI_Reduce(NULL, &value, 1, MPI_INT, MPI_SUM, MPI_ROOT, inter));
        OK(MPI_Scatter(&value, 1, MPI_INT, NULL, JUNK, JUNK, MPI_ROOT, inter));
    } else if (world_rank == 1) {
        OK(MPI_Reduce(NULL, NULL, 1, MPI_INT, MPI_SUM, MPI_PROC_NULL, inter));
        OK(MPI_Scatter(NULL, JUNK, JUNK, NULL, JUNK, JUNK, MPI_PROC_NULL, inter));
    } else {
        OK(MPI_Reduce(&value, NULL, 1, MPI_INT, MPI_SUM, 0, inter));
        OK(MPI_Scatter(NULL, JUNK, JUNK, &other, 1, MPI_INT, 0, inter));
        EXPECT_EQ(other, 9);
    }
    OK(MPI_Bcast(world_rank == 1 ? NULL : &value, 1, MPI_INT,
                 (int[]){MPI_ROOT, MPI_PROC_NULL, 0}[world_rank], inter));

    REJECTS(MPI_Send(&value, 1, MPI_INT, far ? 2 : 1, 0, inter), MPI_ERR_RANK, "remote group");
    REJECTS(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER,
            "intercommunicator");
    REJECTS(MPI_Scan(&value, &other, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM,
            "is an intercommunicator");
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(void)
{
    start_mpi_returning_errors();
    only_at_the_root();
    unused_buffers();
    one_address_for_both_buffers();
    own_block_for_in_place();
    one_buffer_for_exscan();
    between_groups();
    MPI_Finalize();
}

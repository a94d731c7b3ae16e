/* Intercommunicators: making, merging, and the other constructors on them. */
// ranks: 2 3 8 66
// ranks: 5 with DCMF_EAGER=0
#include "members.h"

static MPI_Group world;

/* Every third rank, against the rest in reverse. */
static Members side(int which)
{
    if (which == 0)
        return every(0, 3, world_size);
    Members members = {0};
    for (int rank = world_size - 1; rank >= 0; rank--)
        if (rank % 3)
            members.ranks[members.size++] = rank;
    return members;
}

static void expect_group(MPI_Group group, Members members)
{
    int result;
    MPI_Group expected = group_of(world, members);
    MPI_Group_compare(group, expected, &result);
    EXPECT_EQ(result, MPI_IDENT);
    MPI_Group_free(&expected);
    MPI_Group_free(&group);
}

/* Checks and frees it. */
static void expect_inter(MPI_Comm comm, Members local, Members remote)
{
    if (place_in(&local, world_rank) == MPI_UNDEFINED || remote.size == 0) {
        EXPECT(comm == MPI_COMM_NULL);
        return;
    }
    int is_inter, size, sum;
    MPI_Group group;
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_remote_size(comm, &size);
    EXPECT(is_inter);
    EXPECT_EQ(size, remote.size);
    MPI_Comm_group(comm, &group);
    expect_group(group, local);
    MPI_Comm_remote_group(comm, &group);
    expect_group(group, remote);
    expect_sides(comm, local, remote);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(sum, remote.size);
    MPI_Comm_free(&comm);
}

static Members joined(Members first, Members second)
{
    for (int i = 0; i < second.size; i++)
        first.ranks[first.size++] = second.ranks[i];
    return first;
}

static void merges(MPI_Comm inter, int own)
{
    MPI_Comm comm;
    for (int high = 0; high < 2; high++) {
        MPI_Intercomm_merge(inter, own == high ? 7 : 0, &comm);
        expect_members(comm, joined(side(!high), side(high)));

        /* Either order will do if both sides say the same. */
        int first = own;
        MPI_Intercomm_merge(inter, high, &comm);
        MPI_Bcast(&first, 1, MPI_INT, 0, comm);
        expect_members(comm, joined(side(first), side(!first)));
    }
}

/* Those of the parity of this process, last first. */
static Members same_parity_reversed(Members members)
{
    Members part = {0};
    for (int i = members.size - 1; i >= 0; i--)
        if (members.ranks[i] % 2 == world_rank % 2)
            part.ranks[part.size++] = members.ranks[i];
    return part;
}

static void derived(MPI_Comm inter, Members local, Members remote)
{
    int result;
    MPI_Comm comm, pending[3];
    MPI_Request requests[LENGTH(pending)];
    for (int i = 0; i < LENGTH(pending); i++)
        MPI_Comm_idup(inter, &pending[i], &requests[i]);
    MPI_Comm_dup(inter, &comm);
    MPI_Waitall(LENGTH(pending), requests, MPI_STATUSES_IGNORE);
    MPI_Comm_compare(inter, comm, &result);
    EXPECT_EQ(result, MPI_CONGRUENT);
    MPI_Comm_compare(inter, MPI_COMM_WORLD, &result);
    EXPECT_EQ(result, MPI_UNEQUAL);
    expect_inter(comm, local, remote);

    MPI_Comm_split(pending[0], world_rank % 2, -place_in(&local, world_rank), &comm);
    expect_inter(comm, same_parity_reversed(local), same_parity_reversed(remote));
    MPI_Comm_split_type(pending[1], MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    expect_inter(comm, on_own_node(local), on_own_node(remote));
    for (int i = 0; i < LENGTH(pending); i++)
        expect_inter(pending[i], local, remote);

    local.size = (local.size + 1) / 2;
    remote.size = (remote.size + 1) / 2;
    MPI_Group half = group_of(world, local);
    MPI_Comm_create(inter, half, &comm);
    expect_inter(comm, local, remote);
    MPI_Comm_create(inter, world_rank % 3 ? half : MPI_GROUP_EMPTY, &comm);
    EXPECT(comm == MPI_COMM_NULL);
    MPI_Group_free(&half);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    int own = world_rank % 3 != 0;
    Members local = side(own), remote = side(!own);
    bool leads = local.ranks[local.size - 1] == world_rank;

    /* The last members lead, and only they know how to reach the other side. */
    MPI_Comm half, inter, comm;
    MPI_Comm_split(MPI_COMM_WORLD, own, place_in(&local, world_rank), &half);
    MPI_Intercomm_create(half, local.size - 1, leads ? MPI_COMM_WORLD : MPI_COMM_NULL,
                         leads ? remote.ranks[remote.size - 1] : -1, 5, &inter);
    merges(inter, own);
    derived(inter, local, remote);
    MPI_Intercomm_create(half, 0, inter, 0, 5, &comm);
    expect_inter(comm, local, remote);
    expect_inter(inter, local, remote);
    MPI_Comm_free(&half);

    MPI_Group ours = group_of(world, local), theirs = group_of(world, remote);
    MPI_Intercomm_create_from_groups(ours, local.size - 1, leads ? theirs : MPI_GROUP_NULL,
                                     remote.size - 1, "both", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                     &inter);
    derived(inter, local, remote);
    MPI_Comm_disconnect(&inter);
    MPI_Intercomm_create_from_groups(ours, 0, MPI_GROUP_EMPTY, 0, "none", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &inter);
    EXPECT(inter == MPI_COMM_NULL);
    MPI_Group_free(&ours);
    MPI_Group_free(&theirs);
    MPI_Group_free(&world);
    return MPI_Finalize();
}

/* members.h - checks that a new communicator has the right members, by sending on it. */
#pragma once

#include "../expect.h"

enum {
    MAX_RANKS = 72
};

/* World ranks in order. */
typedef struct {
    int size;
    int ranks[MAX_RANKS];
} Members;

static inline int place_in(const Members *members, int rank)
{
    for (int i = 0; i < members->size; i++)
        if (members->ranks[i] == rank)
            return i;
    return MPI_UNDEFINED;
}

/* first, first + step, ... for as long as they are world ranks below `end`. */
static inline Members every(int first, int step, int end)
{
    Members members = {0};
    for (int rank = first; rank >= 0 && rank < end; rank += step)
        members.ranks[members.size++] = rank;
    return members;
}

static inline Members on_own_node(Members members)
{
    Members near = {0};
    for (int i = 0; i < members.size; i++)
        if (members.ranks[i] / ranks_per_node() == world_rank / ranks_per_node())
            near.ranks[near.size++] = members.ranks[i];
    return near;
}

static inline MPI_Group group_of(MPI_Group world, Members members)
{
    MPI_Group group;
    MPI_Group_incl(world, members.size, members.ranks, &group);
    return group;
}

/* Each process tells every remote one its world rank, and again in a collective. */
static inline void expect_sides(MPI_Comm comm, Members local, Members remote)
{
    EXPECT(comm != MPI_COMM_NULL);
    int rank, size, heard[MAX_RANKS];
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    EXPECT_EQ(size, local.size);
    EXPECT_EQ(rank, place_in(&local, world_rank));

    MPI_Request sends[MAX_RANKS];
    for (int i = 0; i < remote.size; i++)
        MPI_Isend(&world_rank, 1, MPI_INT, i, 0, comm, &sends[i]);
    for (int i = 0; i < remote.size; i++) {
        MPI_Recv(&heard[0], 1, MPI_INT, i, 0, comm, MPI_STATUS_IGNORE);
        EXPECT_EQ(heard[0], remote.ranks[i]);
    }
    MPI_Waitall(remote.size, sends, MPI_STATUSES_IGNORE);

    MPI_Allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, comm);
    for (int i = 0; i < remote.size; i++)
        EXPECT_EQ(heard[i], remote.ranks[i]);
}

/* Checks and frees an intracommunicator, which is null where the process is no member. */
static inline void expect_members(MPI_Comm comm, Members members)
{
    if (place_in(&members, world_rank) == MPI_UNDEFINED) {
        EXPECT(comm == MPI_COMM_NULL);
        return;
    }
    expect_sides(comm, members, members);
    MPI_Comm_free(&comm);
    EXPECT(comm == MPI_COMM_NULL);
}

static inline MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* NULL stands for no such key. */
static inline void expect_value(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    if (found != (expected != NULL) || (found && strcmp(value, expected) != 0))
        FAIL("%s is %s, expected %s", key, found ? value : "unset", expected ? expected : "unset");
}

static inline void expect_hint(MPI_Comm comm, const char *key, const char *expected)
{
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    expect_value(info, key, expected);
    MPI_Info_free(&info);
}

/* The constructors of intracommunicators, and what each hands on. */
// ranks: 1 2 7
// ranks: 5 with DCMF_EAGER=0
#include "members.h"

#include <limits.h>

static MPI_Group world;
static Members everyone;

static void expect_comparison(MPI_Comm a, MPI_Comm b, int expected)
{
    int result;
    MPI_Comm_compare(a, b, &result);
    EXPECT_EQ(result, expected);
}

static void random_splits(void)
{
    static const int some_keys[] = {INT_MIN, -1, 0, 0, 1, INT_MAX};
    uint64_t seed = 2;
    for (int round = 0; round < 60; round++) {
        int colors[MAX_RANKS] = {0}, keys[MAX_RANKS] = {0};
        for (int rank = 0; rank < world_size; rank++) {
            int color = (int)random_below(&seed, 1 + round % 4);
            colors[rank] = color == 2 ? MPI_UNDEFINED : color == 3 ? INT_MAX : color;
            keys[rank] = round % 5 ? some_keys[random_below(&seed, LENGTH(some_keys))] : 0;
        }
        /* An insertion sort, which keeps equal keys in rank order. */
        Members part = {0};
        for (int rank = 0; rank < world_size && colors[world_rank] != MPI_UNDEFINED; rank++) {
            if (colors[rank] != colors[world_rank])
                continue;
            int at = part.size++;
            for (; at > 0 && keys[part.ranks[at - 1]] > keys[rank]; at--)
                part.ranks[at] = part.ranks[at - 1];
            part.ranks[at] = rank;
        }
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, colors[world_rank], keys[world_rank], &comm);
        expect_members(comm, part);
    }
}

static void creates(void)
{
    MPI_Comm reversed, comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
    expect_comparison(reversed, reversed, MPI_IDENT);
    expect_comparison(reversed, MPI_COMM_WORLD, world_size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    expect_comparison(reversed, MPI_COMM_SELF, world_size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);

    /* Disjoint groups in one call. */
    Members part = every(world_rank % 2, 2, world_size);
    MPI_Group group = group_of(world, part);
    MPI_Comm_create(reversed, group, &comm);
    MPI_Group_free(&group);
    expect_members(comm, part);

    /* Overlapping groups with one tag, which a pending wildcard receive must not disturb. */
    MPI_Request wildcard;
    MPI_Comm made[MAX_RANKS] = {0};
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &wildcard);
    for (int first = 0; first < world_size; first++) {
        group = group_of(world, every(first, 1, world_size));
        made[first] = MPI_COMM_NULL;
        if (world_rank >= first || first % 2)
            MPI_Comm_create_group(reversed, group, 0, &made[first]);
        MPI_Group_free(&group);
    }
    for (int first = 0; first < world_size; first++)
        expect_members(made[first], every(first, 1, world_size));
    MPI_Send(NULL, 0, MPI_INT, world_size - 1 - world_rank, 0, reversed);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);

    MPI_Comm_create(reversed, MPI_GROUP_EMPTY, &comm);
    EXPECT(comm == MPI_COMM_NULL);
    MPI_Comm_split_type(reversed, world_rank == 1 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, 0,
                        MPI_INFO_NULL, &comm);
    part = every(world_size - 1, -1, world_size);
    if (world_size > 1)
        part.ranks[--part.size - 1] = 0;
    expect_members(comm, on_own_node(part));
    MPI_Comm_free(&reversed);
}

/* No rank may wait in MPI_Comm_idup for another, and the requests may complete in any order. */
static void nonblocking_dups(void)
{
    MPI_Comm dups[6];
    MPI_Request requests[LENGTH(dups)];
    if (world_rank + 1 < world_size)
        MPI_Recv(NULL, 0, MPI_INT, world_rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < LENGTH(dups); i++)
        MPI_Comm_idup(MPI_COMM_WORLD, &dups[i], &requests[i]);
    if (world_rank > 0)
        MPI_Send(NULL, 0, MPI_INT, world_rank - 1, 0, MPI_COMM_WORLD);
    for (int i = LENGTH(dups) - 1; i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);

    int sent[LENGTH(dups)], received;
    for (int i = 0; i < LENGTH(dups); i++) {
        sent[i] = i;
        MPI_Isend(&sent[i], 1, MPI_INT, (world_rank + 1) % world_size, 1, dups[i], &requests[i]);
    }
    for (int i = LENGTH(dups) - 1; i >= 0; i--) {
        MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 1, dups[i], MPI_STATUS_IGNORE);
        EXPECT_EQ(received, i);
    }
    MPI_Waitall(LENGTH(dups), requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < LENGTH(dups); i++)
        expect_members(dups[i], everyone);
}

static void expect_name(MPI_Comm comm, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    EXPECT(strcmp(name, expected) == 0);
    EXPECT_EQ(length, strlen(expected));
}

static void expect_inheritance(MPI_Comm comm, int keyval, bool has_attribute, const char *hint)
{
    MPI_Errhandler errhandler;
    MPI_Comm_get_errhandler(comm, &errhandler);
    EXPECT(errhandler == MPI_ERRORS_RETURN);
    int *value, found;
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    EXPECT_EQ(found, has_attribute);
    EXPECT(!found || value == &world_rank);
    expect_name(comm, "");
    expect_name(MPI_COMM_NULL, "MPI_COMM_NULL");
    expect_hint(comm, "mpi_assert_no_any_tag", hint);
    expect_hint(comm, "mpi_memory_alloc_kinds", "mpi,system");
    expect_hint(comm, "no_such_hint", NULL);
    expect_comparison(comm, MPI_COMM_WORLD, MPI_CONGRUENT);
    expect_members(comm, everyone);
}

static void inheritance(void)
{
    int keyval;
    MPI_Comm parent, comm;
    MPI_Request request;
    MPI_Info info = info_with("mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "no_such_hint", "true");
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &parent);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    MPI_Comm_set_attr(parent, keyval, &world_rank);
    MPI_Comm_set_name(parent, " parent  ");
    expect_name(parent, " parent");

    MPI_Comm_dup(parent, &comm);
    expect_inheritance(comm, keyval, true, "false");
    MPI_Comm_split(parent, 0, 0, &comm);
    expect_inheritance(comm, keyval, false, "false");
    MPI_Comm_create(parent, world, &comm);
    expect_inheritance(comm, keyval, false, "false");
    MPI_Comm_create_group(parent, world, 3, &comm);
    expect_inheritance(comm, keyval, false, "false");
    if (is_one_node()) {
        MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, info, &comm);
        expect_inheritance(comm, keyval, false, "true");
    }
    /* Attributes are copied as they are when the call is made. */
    MPI_Comm_idup_with_info(parent, info, &comm, &request);
    MPI_Comm_delete_attr(parent, keyval);
    MPI_Info_free(&info);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_inheritance(comm, keyval, true, "true");

    /* Setting one hint leaves the others. */
    info = info_with("mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    MPI_Comm_set_info(parent, info);
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,cuda:device");
    MPI_Comm_set_info(parent, info);
    expect_hint(parent, "mpi_assert_no_any_tag", "true");
    expect_hint(parent, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");

    char long_name[2 * MPI_MAX_OBJECT_NAME] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    MPI_Comm_set_name(parent, long_name);
    expect_name(parent, long_name + MPI_MAX_OBJECT_NAME);
    MPI_Info_free(&info);
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free(&parent);
}

/* Operations outlive MPI_Comm_free. MPI_Comm_disconnect waits for those without a request. */
static void ending_with_traffic(bool disconnect)
{
    enum {
        COUNT = 1 << 18
    };
    int *out = zeroed(COUNT, sizeof *out), *in = zeroed(COUNT, sizeof *in);
    out[COUNT - 1] = world_rank + 1;
    int left = (world_rank + world_size - 1) % world_size;
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(in, COUNT, MPI_INT, left, 0, comm, &requests[0]);
    MPI_Isend(out, COUNT, MPI_INT, (world_rank + 1) % world_size, 0, comm, &requests[1]);
    if (disconnect) {
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
        MPI_Comm_disconnect(&comm);
    } else {
        MPI_Comm_free(&comm);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    EXPECT(comm == MPI_COMM_NULL);
    EXPECT_EQ(in[COUNT - 1], left + 1);
    free(out);
    free(in);
}

static int deletions;

/* MPI still works here, and MPI_COMM_SELF's turn comes first. */
static int at_finalize(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)keyval, (void)value, (void)state;
    EXPECT(comm == (deletions++ == 0 ? MPI_COMM_SELF : MPI_COMM_WORLD));
    expect_sides(MPI_COMM_WORLD, everyone, everyone);
    return MPI_SUCCESS;
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    everyone = every(0, 1, world_size);
    expect_name(MPI_COMM_WORLD, "MPI_COMM_WORLD");
    expect_name(MPI_COMM_SELF, "MPI_COMM_SELF");
    MPI_Comm comm;
    MPI_Comm_get_parent(&comm);
    EXPECT(comm == MPI_COMM_NULL);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    expect_members(comm, every(world_rank, 1, world_rank + 1));

    random_splits();
    creates();
    nonblocking_dups();
    inheritance();
    ending_with_traffic(false);
    ending_with_traffic(true);

    int keyval;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL);
    MPI_Comm_free_keyval(&keyval);
    MPI_Group_free(&world);
    MPI_Finalize();
    EXPECT_EQ(deletions, 2);
    return 0;
}

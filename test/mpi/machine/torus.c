/* Blue Gene's calls and reordered grids. Checks what holds on any machine, and prints the rest. */
// ranks: 1 4
#include "../expect.h"

#include <limits.h>
#include <mpix.h>

#define WORLD MPI_COMM_WORLD

static int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static void print_from_all(const char *title, int value, int digits)
{
    int *values = zeroed(world_size, sizeof *values);
    MPI_Gather(&value, 1, MPI_INT, values, 1, MPI_INT, 0, WORLD);
    for (int rank = 0; world_rank == 0 && rank < world_size; rank++)
        printf("%s %0*d%s", rank ? "" : title, digits, values[rank],
               rank == world_size - 1 ? "\n" : "");
    free(values);
}

/* Prints each rank's lowest fellow, and frees the communicator. */
static void print_groups(const char *title, MPI_Comm comm)
{
    int lowest = world_rank;
    MPI_Bcast(&lowest, 1, MPI_INT, 0, comm);
    print_from_all(title, lowest, 1);
    MPI_Comm_free(&comm);
}

static void coordinates(void)
{
    unsigned x, y, z, t, there[4];
    MPI_Comm reversed; /* of every other rank */
    MPI_Comm_split(WORLD, world_rank % 2, -world_rank, &reversed);
    for (int rank = 0; rank < world_size; rank++) {
        MPIX_rank2torus(rank, &x, &y, &z, &t);
        EXPECT_EQ(MPIX_torus2rank(x, y, z, t), rank);
        unsigned local = MPIX_Comm_torus2rank(reversed, x, y, z, t);
        bool is_member = rank % 2 == world_rank % 2;
        EXPECT_EQ(local, is_member ? (unsigned)(world_size - 1 - rank) / 2 : UINT_MAX);
        MPIX_Comm_rank2torus(reversed, local, &there[0], &there[1], &there[2], &there[3]);
        EXPECT(is_member ? !memcmp(there, (unsigned[]){x, y, z, t}, sizeof there)
                         : there[0] == UINT_MAX && there[3] == UINT_MAX);
    }
    EXPECT_EQ(MPIX_torus2rank(0, 0, 0, 1000000), UINT_MAX);
    EXPECT_EQ(MPIX_torus2rank(UINT_MAX, 0, 0, 0), UINT_MAX);
    EXPECT_EQ(MPIX_Comm_torus2rank(MPI_COMM_NULL, 0, 0, 0, 0), UINT_MAX);
    MPI_Comm_free(&reversed);

    MPIX_rank2torus(world_rank, &x, &y, &z, &t);
    print_from_all("xyzt", (int)(((x * 10 + y) * 10 + z) * 10 + t), 4);
}

static void whole_torus(void)
{
    MPI_Comm cart;
    int err = MPIX_Cart_comm_create(&cart);
    if (err) {
        EXPECT_CLASS(err, MPI_ERR_TOPOLOGY);
        print_from_all("unfilled", world_rank, 1);
        return;
    }
    int dims[4], periods[4], at[4];
    MPI_Cart_get(cart, 4, dims, periods, at);
    EXPECT_EQ(MPIX_torus2rank(at[3], at[2], at[1], at[0]), world_rank);
    EXPECT_EQ(dims[0] * dims[1] * dims[2] * dims[3], world_size);
    EXPECT(!periods[0] && periods[1] && periods[2] && periods[3]);
    print_from_all("tzyx", rank_in(cart), 1);
    MPI_Comm_free(&cart);
}

/* Two rows, which leave an odd rank out. */
static void reordered_grid(void)
{
    int dims[] = {2, world_size / 2}, periods[] = {false, false}, mapped;
    MPI_Comm grid;
    MPI_Cart_map(WORLD, 2, dims, periods, &mapped);
    MPI_Cart_create(WORLD, 2, dims, periods, true, &grid);
    EXPECT_EQ(grid == MPI_COMM_NULL ? MPI_UNDEFINED : rank_in(grid), mapped);
    print_from_all("grid", mapped == MPI_UNDEFINED ? -1 : mapped, 1);
    if (grid == MPI_COMM_NULL)
        return;

    int heard[4] = {-1, -1, -1, -1}, row = mapped / dims[1], column = mapped % dims[1];
    MPI_Neighbor_allgather(&mapped, 1, MPI_INT, heard, 1, MPI_INT, grid);
    EXPECT_EQ(heard[!row], !row * dims[1] + column);
    EXPECT_EQ(heard[2], column > 0 ? mapped - 1 : -1);
    EXPECT_EQ(heard[3], column < dims[1] - 1 ? mapped + 1 : -1);
    MPI_Comm_free(&grid);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    coordinates();
    MPI_Comm comm;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    print_groups("node", comm);
    MPIX_Pset_same_comm_create(&comm);
    print_groups("same", comm);
    MPIX_Pset_diff_comm_create(&comm);
    print_groups("diff", comm);
    if (world_size > 1)
        reordered_grid();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    whole_torus();
    return MPI_Finalize();
}

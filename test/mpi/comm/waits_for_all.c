/* Nobody leaves a constructor before all have entered it. DOLFINx, for one, relies on that. */
// ranks: 2 5
#include "../expect.h"

enum {
    CONSTRUCTORS = 6
};

static MPI_Comm construct(int which, MPI_Comm inter)
{
    MPI_Comm made, world = MPI_COMM_WORLD;
    MPI_Group all;
    int none = 0;
    MPI_Comm_group(world, &all);
    if (which < 2)
        MPI_Comm_dup(which ? inter : world, &made);
    else if (which == 2)
        MPI_Comm_create(world, all, &made);
    else if (which == 3)
        MPI_Comm_split(world, 0, 0, &made);
    else if (which == 4)
        MPI_Cart_create(world, 1, &world_size, &none, false, &made);
    else
        MPI_Dist_graph_create_adjacent(world, 0, &none, MPI_UNWEIGHTED, 0, &none, MPI_UNWEIGHTED,
                                       MPI_INFO_NULL, false, &made);
    MPI_Group_free(&all);
    return made;
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    int late = world_size - 1;
    MPI_Comm side, inter;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank == late, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, world_rank == late ? 0 : late, 0, &inter);

    for (int which = 0; which < CONSTRUCTORS; which++) {
        for (int look = 0, has_left; world_rank == late && look < 10; look++) {
            usleep(1000);
            MPI_Iprobe(MPI_ANY_SOURCE, which, MPI_COMM_WORLD, &has_left, MPI_STATUS_IGNORE);
            EXPECT(!has_left);
        }
        MPI_Comm made = construct(which, inter);
        if (world_rank != late)
            MPI_Send(NULL, 0, MPI_INT, late, which, MPI_COMM_WORLD);
        for (int i = 0; world_rank == late && i < late; i++)
            MPI_Recv(NULL, 0, MPI_INT, i, which, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Comm_free(&made);
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
    MPI_Finalize();
    return 0;
}

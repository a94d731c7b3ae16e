/* A tool that defines MPI_ names sees the program's calls, and none of the library's own. */
// ranks: 3
#include "../expect.h"

static int sends, broadcasts, finalizes;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    broadcasts++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Finalize(void)
{
    finalizes++;
    return PMPI_Finalize();
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);

    int value = world_rank + 5;
    MPI_Bcast(&value, 1, MPI_INT, 1, comm);
    EXPECT_EQ(value, 6);
    MPI_Bcast_c(&value, 1, MPI_INT, 1, comm);
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
    EXPECT_EQ(MPI_Pcontrol(2, "more", 3), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    EXPECT(sends == 1 && broadcasts == 1 && finalizes == 1);
}

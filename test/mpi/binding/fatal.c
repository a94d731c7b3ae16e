/* Makes the mistake that its argument names, for fatal.sh. Exits with 0 only if it survives. */
#include "../expect.h"

int MPIX_Comm_revoke(MPI_Comm comm); /* exported, but neither built nor declared */

static const char *mistake;

static bool chosen(const char *name)
{
    return strcmp(mistake, name) == 0;
}

int main(int argc, char **argv)
{
    EXPECT_EQ(argc, 2);
    mistake = argv[1];
    int value = 0;
    MPI_Datatype type;
    MPI_Session session;

    if (chosen("early-send"))
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (chosen("early-type"))
        MPI_Type_contiguous(1, MPI_INT, &type);
    if (chosen("early-info"))
        MPI_Info_set(MPI_INFO_NULL, "a", "b");
    if (chosen("session-only")) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
        MPI_Barrier(MPI_COMM_WORLD);
    }

    start_mpi(MPI_THREAD_SINGLE);
    if (world_rank == 1) {
        if (chosen("rank"))
            MPI_Send(&value, 1, MPI_INT, 9, 0, MPI_COMM_WORLD);
        if (chosen("class"))
            MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_TRUNCATE);
        if (chosen("unbuilt"))
            MPIX_Comm_revoke(MPI_COMM_WORLD);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        EXPECT_CLASS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
        if (chosen("self"))
            MPI_Type_contiguous(-1, MPI_INT, &type);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
        if (chosen("abort"))
            MPI_Comm_size(MPI_COMM_WORLD, NULL);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm leaked;
    MPI_Comm_dup(MPI_COMM_WORLD, &leaked);
    MPI_Finalize();
    if (chosen("late-on-leaked"))
        MPI_Send(&value, 1, MPI_INT, 0, 0, leaked);
    if (chosen("late"))
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

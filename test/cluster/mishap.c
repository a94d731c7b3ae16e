/* mishap.c - ranks 0 and 1 exchange messages of the given size for ever. After a few rounds rank 1
 * prints its process id and meets the fate that is named, with a transfer under way. */
#include "../mpi/expect.h"

#include <signal.h>

static void suffer(const char *fate)
{
    printf("pid %d\n", (int)getpid());
    if (strcmp(fate, "exit") == 0)
        exit(7);
    if (strcmp(fate, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(fate, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(fate, "stop") == 0)
        raise(SIGSTOP);
}

int main(int argc, char **argv)
{
    static char out[8 << 20], in[sizeof out];
    EXPECT(argc == 3);
    int bytes = (int)strtol(argv[2], NULL, 10);
    start_mpi(MPI_THREAD_SINGLE);
    for (long round = 0;; round++) {
        MPI_Request requests[2];
        MPI_Irecv(in, bytes, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, bytes, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD, &requests[1]);
        usleep(2000);
        if (round == 3 && world_rank == 1)
            suffer(argv[1]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

/* Prints the private memory of the last rank as it talks to more and more of the others. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long private_kib(void)
{
    static const char field[] = "RssAnon:";
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtol(line + strlen(field), NULL, 10);
    if (status)
        fclose(status);
    return kib;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int last = size - 1;
    if (rank == last) {
        for (int peers = 0; peers <= last; peers++) {
            if (peers > 0) {
                MPI_Send(NULL, 0, MPI_INT, peers - 1, 0, MPI_COMM_WORLD);
                MPI_Recv(NULL, 0, MPI_INT, peers - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            }
            if ((peers & (peers - 1)) == 0 || peers == last)
                printf("%4d peers: %ld KiB\n", peers, private_kib());
        }
        for (int peer = 0; peer < last; peer++)
            MPI_Send(NULL, 0, MPI_INT, peer, 1, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_INT, last, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}

/* pi.c - the ranks share out the integral of 4 / (1 + x^2) from 0 to 1, and add up their parts.
 *
 *     mpicc pi.c -o pi && mpiexec -n 4 ./pi */
#include <mpi.h>
#include <stdio.h>

enum {
    STRIPS = 1000000
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);

    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double part = 0, pi;
    for (int strip = rank; strip < STRIPS; strip += size) {
        double x = (strip + 0.5) / STRIPS;
        part += 4 / (1 + x * x) / STRIPS;
    }
    MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi is about %.9f\n", pi);

    MPI_Finalize();
    return 0;
}

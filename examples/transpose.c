/* Transposes a matrix again and again, as a Fourier transform does. Each rank has a row of square
 * blocks, one for each rank.
 *
 *     mpiexec -n 4 ./transpose [EDGE [STEPS]]      EDGE is that of a block
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void transpose(double *blocks, double *arrived, long edge, int ranks)
{
    long area = edge * edge;
    MPI_Alltoall(blocks, (int)area, MPI_DOUBLE, arrived, (int)area, MPI_DOUBLE, MPI_COMM_WORLD);
    for (long block = 0; block < ranks * area; block += area)
        for (long y = 0; y < edge; y++)
            for (long x = 0; x < edge; x++)
                blocks[block + y * edge + x] = arrived[block + x * edge + y];
}

/* The number at that place of a rank's blocks, after so many transposes. */
static double element(long at, long edge, int rank, int ranks, long transposes)
{
    long row = rank * edge + at / edge % edge, column = at / (edge * edge) * edge + at % edge;
    return (double)(transposes % 2 ? column * edge * ranks + row : row * edge * ranks + column);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long edge = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long length = ranks * edge * edge, wrong = 0, all_wrong;
    double *blocks = calloc(2 * length, sizeof *blocks);
    if (!blocks)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (long at = 0; at < length; at++)
        blocks[at] = element(at, edge, rank, ranks, 0);
    transpose(blocks, blocks + length, edge, ranks);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++)
        transpose(blocks, blocks + length, edge, ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    for (long at = 0; at < length; at++)
        wrong += blocks[at] != element(at, edge, rank, ranks, steps + 1);
    MPI_Reduce(&wrong, &all_wrong, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld elements wrong, in %.6f s\n", all_wrong, seconds);
    free(blocks);
    return MPI_Finalize();
}

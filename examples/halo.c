/* Heat spreads over a periodic plate. Each rank has a square of it, and swaps edges with its four
 * neighbours at each step.
 *
 *     mpiexec -n 4 ./halo [EDGE [STEPS]]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void swap_edges(double *plate, long edge, MPI_Comm grid, MPI_Datatype column)
{
    long row = edge + 2;
    double *first = plate + row + 1, *below = first + edge * row;
    int up, down, left, right;
    MPI_Cart_shift(grid, 0, 1, &up, &down);
    MPI_Cart_shift(grid, 1, 1, &left, &right);

    MPI_Request requests[8];
    MPI_Status statuses[8];
    MPI_Irecv(first - row, (int)edge, MPI_DOUBLE, up, 0, grid, &requests[0]);
    MPI_Irecv(below, (int)edge, MPI_DOUBLE, down, 1, grid, &requests[1]);
    MPI_Irecv(first - 1, 1, column, left, 2, grid, &requests[2]);
    MPI_Irecv(first + edge, 1, column, right, 3, grid, &requests[3]);
    MPI_Isend(below - row, (int)edge, MPI_DOUBLE, down, 0, grid, &requests[4]);
    MPI_Isend(first, (int)edge, MPI_DOUBLE, up, 1, grid, &requests[5]);
    MPI_Isend(first + edge - 1, 1, column, right, 2, grid, &requests[6]);
    MPI_Isend(first, 1, column, left, 3, grid, &requests[7]);
    MPI_Waitall(8, requests, statuses);
}

static void spread(const double *plate, double *next, long edge)
{
    long row = edge + 2;
    for (long y = 1; y <= edge; y++)
        for (long at = y * row + 1; at <= y * row + edge; at++)
            next[at] =
                (plate[at] + plate[at - 1] + plate[at + 1] + plate[at - row] + plate[at + row]) *
                0.2;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long edge = argc > 1 ? strtol(argv[1], NULL, 10) : 200, row = edge + 2;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
    int rank, ranks, shape[2] = {0, 0};
    MPI_Comm grid;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, (int[]){1, 1}, 1, &grid);
    MPI_Comm_rank(grid, &rank);
    MPI_Datatype column;
    MPI_Type_vector((int)edge, 1, (int)row, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);

    double *plates = malloc(2 * row * row * sizeof *plates);
    if (!plates)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (long at = 0; at < 2 * row * row; at++)
        plates[at] = rank + 1;
    swap_edges(plates, edge, grid, column);

    MPI_Barrier(grid);
    double start = MPI_Wtime(), *plate = plates;
    for (long step = 1; step <= steps; step++) {
        swap_edges(plate, edge, grid, column);
        spread(plate, plates + step % 2 * row * row, edge);
        plate = plates + step % 2 * row * row;
    }
    MPI_Barrier(grid);
    double seconds = MPI_Wtime() - start, own = 0, mean;

    for (long y = 1; y <= edge; y++)
        for (long x = 1; x <= edge; x++)
            own += plate[y * row + x] / (double)(edge * edge * ranks);
    MPI_Reduce(&own, &mean, 1, MPI_DOUBLE, MPI_SUM, 0, grid);
    if (rank == 0)
        printf("mean heat %.6f, corner %.6f, in %.6f s\n", mean, plate[row + 1], seconds);
    free(plates);
    MPI_Type_free(&column);
    MPI_Comm_free(&grid);
    return MPI_Finalize();
}

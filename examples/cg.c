/* Conjugate gradients for Poisson's equation on a square, of which each rank has some rows. It
 * starts again after every 50 steps.
 *
 *     mpiexec -n 4 ./cg [EDGE [STEPS]]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A vector has `rows` of `edge` numbers, between two rows for the neighbours'. */
typedef struct {
    long edge, rows;
    int up, down;
} Strip;

static double sum_over_ranks(double own)
{
    double sum;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* q = A p. Gives p . q. */
static double multiply(Strip strip, double *p, double *q)
{
    long edge = strip.edge, last = strip.rows * edge;
    MPI_Sendrecv(p + edge, (int)edge, MPI_DOUBLE, strip.up, 0, p + last + edge, (int)edge,
                 MPI_DOUBLE, strip.down, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(p + last, (int)edge, MPI_DOUBLE, strip.down, 1, p, (int)edge, MPI_DOUBLE, strip.up,
                 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double dot = 0;
    for (long row = edge; row <= last; row += edge)
        for (long x = 0, at = row; x < edge; x++, at++) {
            q[at] = 4 * p[at] - p[at - edge] - p[at + edge] - (x ? p[at - 1] : 0) -
                    (x < edge - 1 ? p[at + 1] : 0);
            dot += p[at] * q[at];
        }
    return sum_over_ranks(dot);
}

/* Solves A x = 1 in some steps, and gives the residual's square. */
static double solve(Strip strip, double *vectors, long steps)
{
    long first = strip.edge, end = first + strip.rows * strip.edge, length = end + strip.edge;
    double *x = vectors, *r = x + length, *p = r + length, *q = p + length;
    for (long at = first; at < end; at++) {
        x[at] = 0;
        r[at] = p[at] = 1;
    }
    double residual = (double)(strip.edge * strip.edge);
    for (long step = 0; step < steps && residual > 0; step++) {
        double alpha = residual / multiply(strip, p, q), before = residual, own = 0;
        for (long at = first; at < end; at++) {
            x[at] += alpha * p[at];
            r[at] -= alpha * q[at];
            own += r[at] * r[at];
        }
        residual = sum_over_ranks(own);
        double beta = residual / before;
        for (long at = first; at < end; at++)
            p[at] = r[at] + beta * p[at];
    }
    return residual;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long edge = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Strip strip = {edge, edge * (rank + 1) / ranks - edge * rank / ranks,
                   rank ? rank - 1 : MPI_PROC_NULL, rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL};
    double *vectors = edge < ranks ? NULL : calloc(4 * (strip.rows + 2) * edge, sizeof *vectors);
    if (!vectors) {
        fputs("cg needs a row for each rank, and memory for them\n", stderr);
        return MPI_Abort(MPI_COMM_WORLD, 1);
    }
    double residual = solve(strip, vectors, 1);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long left = steps; left > 0; left -= 50)
        residual = solve(strip, vectors, left < 50 ? left : 50);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("squared residual %.5g, in %.6f s\n", residual, MPI_Wtime() - start);
    free(vectors);
    return MPI_Finalize();
}

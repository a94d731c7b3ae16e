/* collectives.c - collective calls, and the making of communicators. */
#include "bench.h"

enum {
    NEW_COMMS = 16
};

static int barrier(Batch batch)
{
    FOR_EACH_REPEAT (serial, batch)
        MPI_Barrier(MPI_COMM_WORLD);
    return 1;
}

/* The terms are whole numbers, so their sum is exact in any order. */
typedef struct {
    int count;
    double *terms, *totals;
} Sum;

static Sum sum_of(Batch batch)
{
    return (Sum){batch.bytes / (int)sizeof(double), (double *)send_buffer(batch.bytes),
                 (double *)receive_buffer(batch.bytes)};
}

static inline void add_up(Sum sum, uint64_t serial, MPI_Comm comm, bool blocking)
{
    double base = (uint32_t)serial;
    fill_doubles(sum.terms, sum.count, base + rank, 1);
    if (blocking) {
        MPI_Allreduce(sum.terms, sum.totals, sum.count, MPI_DOUBLE, MPI_SUM, comm);
    } else {
        MPI_Request request;
        MPI_Iallreduce(sum.terms, sum.totals, sum.count, MPI_DOUBLE, MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    check_doubles(sum.totals, sum.count, (base + (ranks - 1) * 0.5) * ranks, ranks);
}

static int allreduce(Batch batch)
{
    Sum sum = sum_of(batch);
    FOR_EACH_REPEAT (serial, batch)
        add_up(sum, serial, MPI_COMM_WORLD, true);
    return 1;
}

static int iallreduce(Batch batch)
{
    Sum sum = sum_of(batch);
    FOR_EACH_REPEAT (serial, batch)
        add_up(sum, serial, MPI_COMM_WORLD, false);
    return 1;
}

/* The root moves on after each call, so that nobody can run ahead. */
static int reduce(Batch batch)
{
    Sum sum = sum_of(batch);
    FOR_EACH_REPEAT (serial, batch) {
        double base = (uint32_t)serial;
        for (int root = 0; root < ranks; root++) {
            fill_doubles(sum.terms, sum.count, base + rank, 1);
            MPI_Reduce(sum.terms, sum.totals, sum.count, MPI_DOUBLE, MPI_SUM, root, MPI_COMM_WORLD);
        }
        check_doubles(sum.totals, sum.count, (base + (ranks - 1) * 0.5) * ranks, ranks);
    }
    return ranks;
}

/* A communicator's first collective. Making and freeing it are not timed. */
static int first_allreduce(Batch batch)
{
    Sum sum = sum_of(batch);
    MPI_Comm comms[NEW_COMMS];
    FOR_EACH_REPEAT (serial, batch) {
        pause_clock();
        for (int i = 0; i < NEW_COMMS; i++)
            MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        resume_clock();
        for (int i = 0; i < NEW_COMMS; i++)
            add_up(sum, serial * NEW_COMMS + i, comms[i], true);
        pause_clock();
        for (int i = 0; i < NEW_COMMS; i++)
            MPI_Comm_free(&comms[i]);
        resume_clock();
    }
    return NEW_COMMS;
}

/* The root moves on after each call, so that it cannot run ahead of the others. */
static int bcast(Batch batch)
{
    char *out = send_buffer(batch.bytes), *in = receive_buffer(batch.bytes);
    FOR_EACH_REPEAT (serial, batch) {
        for (int root = 0; root < ranks; root++) {
            if (rank == root)
                fill(out, batch.bytes, stamp_of(serial, root));
            MPI_Bcast(rank == root ? out : in, batch.bytes, MPI_BYTE, root, MPI_COMM_WORLD);
            if (rank != root)
                check(in, batch.bytes, stamp_of(serial, root));
        }
    }
    return ranks;
}

static int allgather(Batch batch)
{
    size_t bytes = batch.bytes;
    char *out = send_buffer(bytes), *in = receive_buffer(ranks * bytes);
    FOR_EACH_REPEAT (serial, batch) {
        fill(out, bytes, stamp_of(serial, rank));
        MPI_Allgather(out, batch.bytes, MPI_BYTE, in, batch.bytes, MPI_BYTE, MPI_COMM_WORLD);
        for (int from = 0; from < ranks; from++)
            check(in + from * bytes, bytes, stamp_of(serial, from));
    }
    return 1;
}

/* The size is that of one pair's block. */
static int alltoall(Batch batch)
{
    size_t bytes = batch.bytes;
    char *out = send_buffer(ranks * bytes), *in = receive_buffer(ranks * bytes);
    FOR_EACH_REPEAT (serial, batch) {
        for (int to = 0; to < ranks; to++)
            fill(out + to * bytes, bytes, stamp_of(serial, rank * ranks + to));
        MPI_Alltoall(out, batch.bytes, MPI_BYTE, in, batch.bytes, MPI_BYTE, MPI_COMM_WORLD);
        for (int from = 0; from < ranks; from++)
            check(in + from * bytes, bytes, stamp_of(serial, from * ranks + rank));
    }
    return 1;
}

static void use_and_free(MPI_Comm comm, int expected_rank)
{
    int new_rank;
    MPI_Comm_rank(comm, &new_rank);
    if (new_rank != expected_rank)
        wrong_data();
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static int comm_dup(Batch batch)
{
    FOR_EACH_REPEAT (serial, batch) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        use_and_free(comm, rank);
    }
    return 1;
}

/* One colour, in reverse order. */
static int comm_split(Batch batch)
{
    FOR_EACH_REPEAT (serial, batch) {
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
        use_and_free(comm, ranks - 1 - rank);
    }
    return 1;
}

const Case collective_cases[] = {
    {"barrier", barrier},
    {"allreduce", allreduce},
    {"iallreduce", iallreduce},
    {"first-allreduce", first_allreduce},
    {"bcast", bcast},
    {"allgather", allgather},
    {"alltoall", alltoall},
    {"comm-dup", comm_dup},
    {"comm-split", comm_split},
    {"reduce", reduce},
    {0},
};

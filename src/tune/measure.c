/* measure.c - times an offer on the running job, by making it the only rule of the table. */
#include "coll/call.h"
#include "mpir/env.h"
#include "tune/tune.h"

#include <stdlib.h>

enum {
    MOST_ROOTS = 8
};

static const double turn_seconds = 0.003;

static MPIR_Datatype *doubles(void)
{
    return MPIR_Datatype_builtin(MPI_DOUBLE);
}

static int make_call(const Coll_problem *problem, void *in, void *out, int root, MPIR_Comm *comm)
{
    MPI_Count n = (MPI_Count)(problem->bytes / sizeof(double));
    MPIR_Datatype *type = doubles();
    MPIR_Op *sum = MPIR_Op_builtin(MPI_SUM);
    switch (problem->kind) {
    case COLL_BCAST:
        return MPIR_Bcast(out, n, type, root, comm);
    case COLL_GATHER:
        return MPIR_Gather(in, n, type, out, n, type, root, comm);
    case COLL_SCATTER:
        return MPIR_Scatter(in, n, type, out, n, type, root, comm);
    case COLL_ALLGATHER:
        return MPIR_Allgather(in, n, type, out, n, type, comm);
    case COLL_ALLTOALL:
        return MPIR_Alltoall(in, n, type, out, n, type, comm);
    case COLL_REDUCE:
        return MPIR_Reduce(in, out, n, type, sum, root, comm);
    case COLL_ALLREDUCE:
        return MPIR_Allreduce(in, out, n, type, sum, comm);
    case COLL_REDUCE_SCATTER_BLOCK:
        return MPIR_Reduce_scatter_block(in, out, n, type, sum, comm);
    case COLL_SCAN:
        return MPIR_Scan(in, out, n, type, sum, comm);
    default:
        return MPIR_Barrier(comm);
    }
}

static double slowest(double seconds)
{
    tune_check(MPIR_Allreduce(MPI_IN_PLACE, &seconds, 1, doubles(), MPIR_Op_builtin(MPI_MAX),
                              &MPIR_comm_world));
    return seconds;
}

static double time_calls(const Coll_problem *problem, char *buffers, size_t bytes, int calls,
                         MPIR_Comm *comm)
{
    slowest(0);
    double began = MPIR_Wtime();
    for (int i = 0; i < calls; i++)
        tune_check(make_call(problem, buffers, buffers + bytes, i % MOST_ROOTS % comm->size, comm));
    return slowest(MPIR_Wtime() - began) / calls;
}

double tune_measure(const Tune_call *call, const Tune_offer *offer)
{
    const Coll_problem *problem = &call->problem;
    const Coll_range any = {0, INT64_MAX};
    MPIR_Comm *comm;
    tune_check(MPIR_Comm_dup(&MPIR_comm_world, &comm));
    coll_table.rules[0] =
        (Coll_rule){problem->kind,      any, any, any, offer->backend, offer->choice.protocol->name,
                    offer->choice.radix};
    coll_table.count = 1;
    coll_cache_clear();

    /* Empty calls make the communicator busy, as a program's would be. */
    for (int i = 0; i < LOCKBOX_FIRST_TRY; i++)
        tune_check(MPIR_Bcast(NULL, 0, doubles(), 0, comm));
    size_t bytes = tune_has_blocks(problem->kind) ? coll_total_bytes(problem) : problem->bytes;
    static char *buffers;
    static size_t room;
    if (!buffers || 2 * bytes > room) {
        free(buffers);
        room = 2 * bytes;
        buffers = tune_allocate(room, 1);
        explicit_bzero(buffers, room); /* so that every page is its own */
    }

    /* Each root's first call builds its schedule and connects its peers. */
    int lap = MPIU_MIN(comm->size, MOST_ROOTS);
    time_calls(problem, buffers, bytes, lap, comm);
    double laps = turn_seconds / lap / time_calls(problem, buffers, bytes, lap, comm);
    double seconds =
        time_calls(problem, buffers, bytes, lap * (1 + (int)MPIU_MIN(laps, 10000)), comm);

    coll_table.count = 0;
    coll_cache_clear();
    tune_check(MPIR_Comm_free(comm));
    return seconds;
}

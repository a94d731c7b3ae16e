/* reductions.c - the collectives that apply an operation. The binding has checked it. */
#include "coll/call.h"

typedef struct {
    const void *sendbuf;
    void *recvbuf;
    MPI_Count input_count, output_count;
    MPIR_Datatype *type;
    MPIR_Op *op;
} Operands;

MPIU_INLINE int reduction(Coll_problem problem, Operands operands, MPIR_Comm *comm, MPIR_Form form)
{
    MPIR_Datatype *type = operands.type;
    problem.in_place = operands.sendbuf == MPI_IN_PLACE;
    problem.unit = type->size;

    MPI_Count output_count = problem.in_place ? operands.input_count : operands.output_count;
    Coll_call call = {.comm = comm, .op = operands.op, .type = type};
    if (likely(type->size == type->extent))
        call.kernel = MPIR_Op_kernel(operands.op, type);

    /* What a kernel reduces is an array. */
    if (likely(call.kernel))
        return coll_launch(problem, call,
                           MPIU_contiguous(operands.sendbuf, operands.input_count * problem.unit),
                           MPIU_contiguous(operands.recvbuf, output_count * problem.unit), form);
    problem.ordered = !operands.op->commutative;
    return coll_launch(problem, call, MPIR_buffer(operands.sendbuf, operands.input_count, type),
                       MPIR_buffer(operands.recvbuf, output_count, type), form);
}

MPIU_INLINE int reduce_vector(Coll_kind kind, const void *sendbuf, void *recvbuf, MPI_Count count,
                              MPIR_Datatype *type, MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form)
{
    return reduction((Coll_problem){.kind = kind, .bytes = (size_t)count * type->size},
                     (Operands){sendbuf, recvbuf, count, count, type, op}, comm, form);
}

int MPIR_Coll_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                        MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form)
{
    return reduce_vector(COLL_ALLREDUCE, sendbuf, recvbuf, count, type, op, comm, form);
}

int MPIR_Coll_scan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                   MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form)
{
    return reduce_vector(COLL_SCAN, sendbuf, recvbuf, count, type, op, comm, form);
}

int MPIR_Coll_exscan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                     MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form)
{
    return reduce_vector(COLL_EXSCAN, sendbuf, recvbuf, count, type, op, comm, form);
}

int MPIR_Coll_reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                     MPIR_Op *op, int root, MPIR_Comm *comm, MPIR_Form form)
{
    if (unlikely(root == MPI_PROC_NULL)) {
        count = 0;
        type = MPIR_Datatype_builtin(MPI_BYTE);
        op = MPIR_Op_builtin(MPI_BOR);
    }
    Coll_problem problem = {.kind = COLL_REDUCE, .root = root, .bytes = (size_t)count * type->size};
    return reduction(problem, (Operands){sendbuf, recvbuf, count, count, type, op}, comm, form);
}

int MPIR_Coll_reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                                   MPIR_Datatype *type, MPIR_Op *op, MPIR_Comm *comm,
                                   MPIR_Form form)
{
    Coll_problem problem = {.kind = COLL_REDUCE_SCATTER_BLOCK,
                            .bytes = (size_t)recvcount * type->size};
    Operands operands = {sendbuf, recvbuf, recvcount * comm->size, recvcount, type, op};
    return reduction(problem, operands, comm, form);
}

int MPIR_Coll_reduce_scatter(const void *sendbuf, void *recvbuf, MPIR_Counts recvcounts,
                             MPIR_Datatype *type, MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form)
{
    size_t bytes = (comm->size + (size_t)1) * sizeof(size_t);
    size_t *starts = coll_memory_take(COLL_REDUCE_SCATTER, bytes);
    if (!starts)
        return coll_out_of_memory();
    MPI_Count total = 0;
    starts[0] = 0;
    for (int i = 0; i < comm->size; i++) {
        total += MPIR_counts_at(recvcounts, i);
        starts[i + 1] = (size_t)total * type->size;
    }

    Operands operands = {sendbuf, recvbuf, total, MPIR_counts_at(recvcounts, comm->rank), type, op};
    int err = reduction((Coll_problem){.kind = COLL_REDUCE_SCATTER, .starts = starts}, operands,
                        comm, form);
    coll_memory_give(COLL_REDUCE_SCATTER, starts, bytes);
    return err;
}

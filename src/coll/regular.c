/* regular.c - the collectives that move blocks of one size, and the barrier. */
#include "coll/call.h"

static const MPIU_Buffer nothing;

int MPIR_Coll_barrier(MPIR_Comm *comm, MPIR_Form form)
{
    return coll_launch((Coll_problem){.kind = COLL_BARRIER}, (Coll_call){.comm = comm}, nothing,
                       nothing, form);
}

MPIU_INLINE int broadcast(Coll_problem problem, MPIU_Buffer data, MPIR_Comm *comm, MPIR_Form form)
{
    problem.bytes = data.bytes;
    return coll_launch(problem, (Coll_call){.comm = comm}, nothing, data, form);
}

int MPIR_Coll_bcast(void *buffer, MPI_Count count, MPIR_Datatype *type, int root, MPIR_Comm *comm,
                    MPIR_Form form)
{
    Coll_problem problem = {.kind = COLL_BCAST, .root = root};
    return broadcast(problem, coll_area(buffer, count, root == MPI_PROC_NULL ? NULL : type), comm,
                     form);
}

int MPIR_Coll_bcast_to_all(void *data, size_t bytes, MPIR_Comm *comm, bool i_am_root,
                           MPIR_Form form)
{
    Coll_problem problem = {.kind = COLL_BCAST_TO_ALL, .in_place = comm->is_inter && i_am_root};
    return broadcast(problem, MPIU_contiguous(data, bytes), comm, form);
}

/* A gather, scatter or allgather: this rank's lone block is on `own_side`. The blocks of all ranks
 * are on the other, if `has_all`. */
MPIU_INLINE int one_and_all(Coll_problem problem, int own_side, const Coll_side *own, bool has_all,
                            const Coll_side *all, MPIR_Comm *comm, MPIR_Form form)
{
    problem.in_place = own->buf == MPI_IN_PLACE;
    bool has_own = !problem.in_place && problem.root >= 0;

    MPIU_Buffer lone = has_own ? MPIR_buffer(own->buf, own->count, own->type) : nothing;
    MPIU_Buffer blocks =
        has_all ? MPIR_buffer(all->buf, all->count * comm->remote_size, all->type) : nothing;
    problem.bytes = has_all ? (size_t)all->count * all->type->size : lone.bytes;

    Coll_call call = {.comm = comm};
    if (has_own && !comm->is_inter)
        call.error = coll_check_own_block(&lone, own_side, problem.bytes);
    return coll_launch(problem, call, own_side == COLL_INPUT ? lone : blocks,
                       own_side == COLL_INPUT ? blocks : lone, form);
}

int MPIR_Coll_gather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                     void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype, int root,
                     MPIR_Comm *comm, MPIR_Form form)
{
    Coll_side input = {sendbuf, .count = sendcount, .type = sendtype};
    Coll_side output = {recvbuf, .count = recvcount, .type = recvtype};
    return one_and_all((Coll_problem){.kind = COLL_GATHER, .root = root}, COLL_INPUT, &input,
                       coll_comm_is_root(comm, root), &output, comm, form);
}

int MPIR_Coll_scatter(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                      void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype, int root,
                      MPIR_Comm *comm, MPIR_Form form)
{
    Coll_side input = {sendbuf, .count = sendcount, .type = sendtype};
    Coll_side output = {recvbuf, .count = recvcount, .type = recvtype};
    return one_and_all((Coll_problem){.kind = COLL_SCATTER, .root = root}, COLL_OUTPUT, &output,
                       coll_comm_is_root(comm, root), &input, comm, form);
}

int MPIR_Coll_allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                        void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                        MPIR_Comm *comm, MPIR_Form form)
{
    Coll_side input = {sendbuf, .count = sendcount, .type = sendtype};
    Coll_side output = {recvbuf, .count = recvcount, .type = recvtype};
    return one_and_all((Coll_problem){.kind = COLL_ALLGATHER}, COLL_INPUT, &input, true, &output,
                       comm, form);
}

int MPIR_Coll_alltoall(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                       void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype, MPIR_Comm *comm,
                       MPIR_Form form)
{
    Coll_problem problem = {.kind = COLL_ALLTOALL, .in_place = sendbuf == MPI_IN_PLACE};
    if (unlikely(comm->is_inter)) {
        /* The two directions may differ in size. */
        Coll_side input = {sendbuf, comm->remote_size, sendcount, .type = sendtype};
        Coll_side output = {recvbuf, comm->remote_size, recvcount, .type = recvtype};
        return coll_launch_blocks(problem, false, &input, &output, comm, form);
    }

    Coll_call call = {.comm = comm};
    MPIU_Buffer input = nothing, output = MPIR_buffer(recvbuf, recvcount * comm->size, recvtype);
    problem.bytes = (size_t)recvcount * recvtype->size;
    if (!problem.in_place) {
        input = MPIR_buffer(sendbuf, sendcount * comm->size, sendtype);
        call.error = coll_check_own_block(&input, COLL_INPUT, output.bytes);
    }
    return coll_launch(problem, call, input, output, form);
}

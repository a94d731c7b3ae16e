/* irregular.c - the v, w and neighbourhood collectives, whose blocks have areas of their own.
 *
 * Most of their schedules hold no sizes, so one serves whatever counts later calls bring.
 */
#include "coll/call.h"
#include "coll/selector.h"

MPIU_INLINE MPIU_Buffer block_area(const Coll_side *side, int index)
{
    const MPIR_Datatype *type = side->types ? side->types[index] : side->type;
    MPI_Count count = side->counts.values ? MPIR_counts_at(side->counts, index) : side->count;
    if (!count || !type)
        return MPIU_contiguous(NULL, 0);
    MPI_Count displ = side->displs.values ? MPIR_counts_at(side->displs, index) : index * count;
    uintptr_t offset = (uintptr_t)displ * (uintptr_t)(side->types ? 1 : type->extent);
    return MPIR_buffer((void *)((uintptr_t)side->buf + offset), count, type);
}

MPIU_INLINE void bind_side(const Coll_side *side, MPIU_Buffer *stream, MPIU_Buffer blocks[])
{
    *stream = coll_area(side->buf, side->count, side->blocks ? NULL : side->type);
    for (int i = 0; i < side->blocks; i++)
        blocks[i] = block_area(side, i);
}

/* Lists the output's sizes. Its blocks become one stream if they follow each other in memory. */
static void measure(Coll_problem *problem, MPIU_Buffer areas[], size_t starts[])
{
    const MPIU_Buffer *blocks = &areas[COLL_FIRST_BLOCK];
    char *base = NULL;
    bool in_one_piece = true;
    starts[0] = 0;
    for (int i = 0; i < problem->output_blocks; i++) {
        if (!starts[i])
            base = blocks[i].base;
        if (blocks[i].bytes)
            in_one_piece &= !blocks[i].layout && blocks[i].base == base + starts[i];
        starts[i + 1] = starts[i] + blocks[i].bytes;
    }
    problem->bytes = 0;
    problem->starts = starts;
    if (in_one_piece) {
        areas[COLL_OUTPUT] = MPIU_contiguous(base, starts[problem->output_blocks]);
        problem->output_blocks = 0;
    }
}

/* After an error the rank still plays its part, but keeps nothing. */
static int check_room(MPIU_Buffer *output, size_t bytes)
{
    size_t room = output->bytes;
    if (room >= bytes)
        return MPI_SUCCESS;
    *output = (MPIU_Buffer){.bytes = bytes, .layout = &coll_nowhere};
    return MPIR_Error(MPI_ERR_TRUNCATE, "the root sends %zu bytes where %zu were expected", bytes,
                      room);
}

MPIU_INLINE int launch_blocks(Coll_problem problem, bool sized, const Coll_side *input,
                              const Coll_side *output, MPIR_Comm *comm, MPIR_Form form)
{
    size_t area_count = (size_t)COLL_FIRST_BLOCK + input->blocks + output->blocks;
    size_t bytes = area_count * sizeof(MPIU_Buffer) + (output->blocks + 1) * sizeof(size_t);
    MPIU_Buffer *areas = coll_memory_take(problem.kind, bytes);
    if (!areas)
        return coll_out_of_memory();
    bind_side(input, &areas[COLL_INPUT], &areas[COLL_FIRST_BLOCK]);
    bind_side(output, &areas[COLL_OUTPUT], &areas[COLL_FIRST_BLOCK + input->blocks]);
    problem.bytes = problem.starts ? 0 : COLL_WHOLE;
    problem.input_blocks = input->blocks;
    problem.output_blocks = output->blocks;

    Coll_call call = {.comm = comm, .areas = areas};
    if (problem.starts && !problem.in_place)
        call.error = check_room(&areas[COLL_OUTPUT],
                                problem.starts[comm->rank + 1] - problem.starts[comm->rank]);
    if (sized) {
        if (!problem.in_place)
            call.error = coll_check_own_block(&areas[COLL_INPUT], COLL_INPUT,
                                              areas[COLL_FIRST_BLOCK + comm->rank].bytes);
        measure(&problem, areas, (size_t *)&areas[area_count]);
    }
    int err = coll_solve(&problem, &call, form);
    coll_memory_give(problem.kind, areas, bytes);
    return err;
}

int coll_launch_blocks(Coll_problem problem, bool sized, const Coll_side *input,
                       const Coll_side *output, MPIR_Comm *comm, MPIR_Form form)
{
    return launch_blocks(problem, sized, input, output, comm, form);
}

static const Coll_side no_side;

static Coll_side lone_block(const void *buf, MPI_Count count, const MPIR_Datatype *type, int root)
{
    if (buf == MPI_IN_PLACE || root < 0)
        return no_side;
    return (Coll_side){buf, .count = count, .type = type};
}

static Coll_side v_side(const void *buf, int blocks, MPIR_Counts counts, MPIR_Counts displs,
                        const MPIR_Datatype *type)
{
    return (Coll_side){buf, blocks, .counts = counts, .displs = displs,
                       .type = blocks ? type : NULL};
}

static Coll_side w_side(const void *buf, int blocks, MPIR_Counts counts, MPIR_Counts displs,
                        MPIR_Datatype *const types[])
{
    return (Coll_side){buf, blocks, .counts = counts, .displs = displs, .types = types};
}

static int blocks_at_root(const MPIR_Comm *comm, int root)
{
    return coll_comm_is_root(comm, root) ? comm->remote_size : 0;
}

int MPIR_Coll_gatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                      void *recvbuf, MPIR_Counts recvcounts, MPIR_Counts displs,
                      MPIR_Datatype *recvtype, int root, MPIR_Comm *comm, MPIR_Form form)
{
    Coll_problem problem = {
        .kind = COLL_GATHERV, .root = root, .in_place = sendbuf == MPI_IN_PLACE};
    Coll_side input = lone_block(sendbuf, sendcount, sendtype, root);
    Coll_side output = v_side(recvbuf, blocks_at_root(comm, root), recvcounts, displs, recvtype);
    return launch_blocks(problem, false, &input, &output, comm, form);
}

/* To broadcast the blocks, all ranks must learn their sizes before they build a schedule. */
static int scatter_with_sizes(Coll_problem problem, const Coll_side *input, const Coll_side *output,
                              MPIR_Comm *comm)
{
    size_t bytes = (comm->size + (size_t)1) * sizeof(size_t);
    size_t *starts = coll_memory_take(COLL_SCATTERV, bytes);
    if (!starts)
        return coll_out_of_memory();
    starts[0] = 0;
    for (int i = 0; i < input->blocks; i++)
        starts[i + 1] = starts[i] + block_area(input, i).bytes;
    problem.starts = starts;

    int err = MPIR_Coll_bcast(starts, (MPI_Count)bytes, MPIR_Datatype_builtin(MPI_BYTE),
                              problem.root, comm, MPIR_BLOCKING);
    if (!err)
        err = coll_launch_blocks(problem, false, input, output, comm, MPIR_BLOCKING);
    coll_memory_give(COLL_SCATTERV, starts, bytes);
    return err;
}

int MPIR_Coll_scatterv(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts displs,
                       MPIR_Datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                       MPIR_Datatype *recvtype, int root, MPIR_Comm *comm, MPIR_Form form)
{
    Coll_problem problem = {
        .kind = COLL_SCATTERV, .root = root, .in_place = recvbuf == MPI_IN_PLACE};
    Coll_side input = v_side(sendbuf, blocks_at_root(comm, root), sendcounts, displs, sendtype);
    Coll_side output = lone_block(recvbuf, recvcount, recvtype, root);
    if (unlikely(MPIR_cvar.scatterv == MPIR_PROTOCOL_BCAST) && !form.request && !comm->is_inter &&
        coll_settings_allow(COLL_SCATTERV, MPIR_PROTOCOL_BCAST))
        return scatter_with_sizes(problem, &input, &output, comm);
    return launch_blocks(problem, false, &input, &output, comm, form);
}

int MPIR_Coll_allgatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                         void *recvbuf, MPIR_Counts recvcounts, MPIR_Counts displs,
                         MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form form)
{
    Coll_problem problem = {.kind = COLL_ALLGATHERV, .in_place = sendbuf == MPI_IN_PLACE};
    Coll_side input = lone_block(sendbuf, sendcount, sendtype, 0);
    Coll_side output = v_side(recvbuf, comm->remote_size, recvcounts, displs, recvtype);
    return launch_blocks(problem, !comm->is_inter, &input, &output, comm, form);
}

/* In place, the schedule stages blocks in scratch memory, and so must know their sizes. */
MPIU_INLINE int all_to_all(Coll_kind kind, Coll_side input, Coll_side output, MPIR_Comm *comm,
                           MPIR_Form form)
{
    bool in_place = input.buf == MPI_IN_PLACE;
    return launch_blocks((Coll_problem){.kind = kind, .in_place = in_place}, in_place,
                         in_place ? &no_side : &input, &output, comm, form);
}

int MPIR_Coll_alltoallv(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts sdispls,
                        MPIR_Datatype *sendtype, void *recvbuf, MPIR_Counts recvcounts,
                        MPIR_Counts rdispls, MPIR_Datatype *recvtype, MPIR_Comm *comm,
                        MPIR_Form form)
{
    int blocks = comm->remote_size;
    return all_to_all(COLL_ALLTOALLV, v_side(sendbuf, blocks, sendcounts, sdispls, sendtype),
                      v_side(recvbuf, blocks, recvcounts, rdispls, recvtype), comm, form);
}

int MPIR_Coll_alltoallw(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts sdispls,
                        MPIR_Datatype *const sendtypes[], void *recvbuf, MPIR_Counts recvcounts,
                        MPIR_Counts rdispls, MPIR_Datatype *const recvtypes[], MPIR_Comm *comm,
                        MPIR_Form form)
{
    int blocks = comm->remote_size;
    return all_to_all(COLL_ALLTOALLW, w_side(sendbuf, blocks, sendcounts, sdispls, sendtypes),
                      w_side(recvbuf, blocks, recvcounts, rdispls, recvtypes), comm, form);
}

/* ---- Neighbourhoods */

/* A side's `blocks` comes in as whether it has a block for each neighbour. */
static int with_neighbors(Coll_kind kind, Coll_side input, Coll_side output, MPIR_Comm *comm,
                          MPIR_Form form)
{
    MPIR_Neighbors neighbors;
    MPIR_TRY(MPIR_Topo_neighbors(comm, &neighbors));
    input.blocks *= neighbors.outdegree;
    output.blocks *= neighbors.indegree;
    Coll_problem problem = {.kind = kind, .neighbors = &neighbors, .topology = comm->context};
    return launch_blocks(problem, false, neighbors.outdegree ? &input : &no_side,
                         neighbors.indegree ? &output : &no_side, comm, form);
}

int MPIR_Coll_neighbor_allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                                 void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                                 MPIR_Comm *comm, MPIR_Form form)
{
    return with_neighbors(COLL_NEIGHBOR_ALLGATHER, lone_block(sendbuf, sendcount, sendtype, 0),
                          (Coll_side){recvbuf, true, recvcount, .type = recvtype}, comm, form);
}

int MPIR_Coll_neighbor_allgatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                                  void *recvbuf, MPIR_Counts recvcounts, MPIR_Counts displs,
                                  MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form form)
{
    return with_neighbors(COLL_NEIGHBOR_ALLGATHERV, lone_block(sendbuf, sendcount, sendtype, 0),
                          v_side(recvbuf, true, recvcounts, displs, recvtype), comm, form);
}

int MPIR_Coll_neighbor_alltoall(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                                void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                                MPIR_Comm *comm, MPIR_Form form)
{
    return with_neighbors(COLL_NEIGHBOR_ALLTOALL,
                          (Coll_side){sendbuf, true, sendcount, .type = sendtype},
                          (Coll_side){recvbuf, true, recvcount, .type = recvtype}, comm, form);
}

int MPIR_Coll_neighbor_alltoallv(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts sdispls,
                                 MPIR_Datatype *sendtype, void *recvbuf, MPIR_Counts recvcounts,
                                 MPIR_Counts rdispls, MPIR_Datatype *recvtype, MPIR_Comm *comm,
                                 MPIR_Form form)
{
    return with_neighbors(COLL_NEIGHBOR_ALLTOALLV,
                          v_side(sendbuf, true, sendcounts, sdispls, sendtype),
                          v_side(recvbuf, true, recvcounts, rdispls, recvtype), comm, form);
}

int MPIR_Coll_neighbor_alltoallw(const void *sendbuf, MPIR_Counts sendcounts,
                                 const MPI_Aint sdispls[], MPIR_Datatype *const sendtypes[],
                                 void *recvbuf, MPIR_Counts recvcounts, const MPI_Aint rdispls[],
                                 MPIR_Datatype *const recvtypes[], MPIR_Comm *comm, MPIR_Form form)
{
    return with_neighbors(
        COLL_NEIGHBOR_ALLTOALLW, w_side(sendbuf, true, sendcounts, MPIR_COUNTS(sdispls), sendtypes),
        w_side(recvbuf, true, recvcounts, MPIR_COUNTS(rdispls), recvtypes), comm, form);
}

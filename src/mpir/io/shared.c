/* shared.c - the shared pointer. It is a number in rank 0's memory, which the others add to by the
 * device's calls. So it costs an opening nothing, and needs no file of its own. */
#include "adi/helper.h"
#include "coll/coll.h"
#include "mpir/io/internal.h"
#include "mpir/op.h"

#include <stdlib.h>

typedef struct {
    MPID_Request send;
    MPI_Offset old;
} Answer;

/* Stops at the greatest offset, where any access fails. */
static MPI_Offset add(Io_file *file, MPI_Offset etypes)
{
    MPI_Offset old = file->shared_pointer;
    if (ckd_add(&file->shared_pointer, old, etypes))
        file->shared_pointer = INT64_MAX;
    return old;
}

static MPID_Envelope answer_envelope(const Io_file *file, int tag)
{
    return (MPID_Envelope){file->comm->context + MPIR_CONTEXT_SETUP, 0, tag};
}

static void answer_sent(MPID_Request *send)
{
    free(MPIU_CONTAINER(send, Answer, send));
}

static void hear(MPID_Listener *listener, int peer, const MPID_Call *call,
                 [[maybe_unused]] MPIU_Buffer data)
{
    Io_file *file = MPIU_CONTAINER(listener, Io_file, listener);
    Answer *answer = io_allocate(sizeof *answer);
    answer->send.on_done = answer_sent;
    answer->old = add(file, (MPI_Offset)call->amount);
    MPIU_Buffer buffer = MPIU_contiguous(&answer->old, sizeof answer->old);
    MPID_answer(&answer->send, peer, answer_envelope(file, call->envelope.tag), &buffer);
}

void io_shared_open(Io_file *file)
{
    if (file->comm->rank != 0 || file->comm->size == 1)
        return;
    file->listener.hear = hear;
    MPID_listen(file->comm->context, &file->listener);
    MPID_helper_start();
}

void io_shared_close(Io_file *file)
{
    MPID_listen(file->comm->context, NULL);
}

MPI_Offset io_shared_add(Io_file *file, MPI_Offset etypes)
{
    static unsigned calls; /* keeps apart the answers to different threads */
    const MPIR_Comm *comm = file->comm;
    if (comm->rank == 0) {
        MPID_catch_up();
        MPID_poll(); /* the others' turn */
        return add(file, etypes);
    }
    int keeper = MPIR_Comm_peer(comm, 0), tag = (int)(calls++ & INT32_MAX);
    MPID_Call call = {{comm->context, comm->rank, tag}, .amount = (uint64_t)etypes};
    MPID_call(keeper, call, &(MPIU_Buffer){.base = (char *)&call}, false);
    MPI_Offset old = 0;
    MPID_expect_answer(keeper, +1);
    MPID_recv(keeper, answer_envelope(file, tag), MPIU_contiguous(&old, sizeof old));
    MPID_expect_answer(keeper, -1);
    return old;
}

/* Rank 0 has the total only when every rank's earlier accesses have moved the pointer, and no
 * rank has its offset before rank 0 has moved it again. */
int io_shared_add_ordered(Io_file *file, MPI_Offset etypes, MPI_Offset *offset)
{
    MPIR_Datatype *type = MPIR_Datatype_builtin(MPI_OFFSET);
    MPIR_Op *sum = MPIR_Op_find(MPI_SUM);
    MPI_Offset total = 0, start = 0;
    io_drain(file);
    MPIR_TRY(MPIR_Reduce(&etypes, &total, 1, type, sum, 0, file->comm));
    if (file->comm->rank == 0)
        start = add(file, total);
    MPI_Offset term = (MPI_Offset)((uint64_t)start + (uint64_t)etypes);
    MPIR_TRY(MPIR_Exscan(&term, offset, 1, type, sum, file->comm));
    if (file->comm->rank == 0)
        *offset = start;
    return MPI_SUCCESS;
}

int MPIR_File_seek_shared(MPIR_File *fh, MPI_Offset offset, int whence)
{
    Io_file *file = fh->open;
    MPIR_TRY(io_agree(file, io_check_seekable(file), "offset", offset));
    int err = MPI_SUCCESS;
    if (file->comm->rank == 0)
        err = io_seek(file, file->shared_pointer, offset, whence, &file->shared_pointer);
    return io_agree(file, err, "whence", whence);
}

int MPIR_File_get_position_shared(MPIR_File *fh, MPI_Offset *offset)
{
    *offset = io_shared_add(fh->open, 0);
    return MPI_SUCCESS;
}

/* access.c - every call that reads or writes: finds its place in the view, and runs it in its form.
 */
#include "mpir/io/internal.h"

#include <stdlib.h>

static int check_mode(const Io_file *file, int how)
{
    if (how & MPIR_IO_WRITE && file->amode & MPI_MODE_RDONLY)
        return MPIR_Error(MPI_ERR_READ_ONLY, "'%s' is open only for reading", file->path);
    if (!(how & MPIR_IO_WRITE) && file->amode & MPI_MODE_WRONLY)
        return MPIR_Error(MPI_ERR_ACCESS, "'%s' is open only for writing", file->path);
    return how & MPIR_IO_SHARED ? MPI_SUCCESS : io_check_seekable(file);
}

static int stage(Io_access *access, int how)
{
    const Io_view *view = &access->file->view;
    MPIR_TRY(check_mode(access->file, how));
    if (!view->tile->size) /* such a view shows nothing */
        return MPI_SUCCESS;
    MPIR_TRY(io_stage(access));
    if (access->memory.bytes % view->etype_bytes)
        return MPIR_Error(MPI_ERR_TYPE,
                          "the data has %zu bytes, which is no multiple of etype's %zu",
                          access->memory.bytes, view->etype_bytes);
    return MPI_SUCCESS;
}

/* A pointer moves by what is asked for, and at once. */
static int place(Io_access *access, int how, MPI_Offset offset)
{
    Io_file *file = access->file;
    MPI_Offset etypes = (MPI_Offset)(access->memory.bytes / file->view.etype_bytes);
    bool own = !(how & (MPIR_IO_AT | MPIR_IO_SHARED));
    if (own)
        offset = file->pointer;
    else if ((how & MPIR_IO_ORDERED) == MPIR_IO_ORDERED)
        MPIR_TRY(io_shared_add_ordered(file, etypes, &offset));
    else if (how & MPIR_IO_SHARED)
        offset = io_shared_add(file, etypes);
    MPIR_TRY(io_view_locate(&file->view, offset, access->memory.bytes, &access->position));
    if (own)
        file->pointer += etypes;
    return MPI_SUCCESS;
}

static void transfer(Io_job *job)
{
    io_transfer(MPIU_CONTAINER(job, Io_access, job));
}

/* Gives the bytes of the user's buffer that were transferred. */
static int conclude(Io_access *access, size_t *bytes)
{
    int err = io_unstage(access, bytes);
    MPIR_Datatype_release(access->type);
    if (access->failure)
        return io_error(access->failure, access->writing ? "write" : "read", access->file->path);
    return err;
}

static void release_caller(MPID_Task *task)
{
    MPIU_CONTAINER(task, Io_access, finish)->finished = true;
}

static void complete_request(MPID_Task *task)
{
    Io_access *access = MPIU_CONTAINER(task, Io_access, finish);
    int err = conclude(access, &access->request->device.bytes);
    access->file->pending--;
    MPIR_Request_complete(access->request, err);
    free(access);
}

/* After an error the access is empty but still runs, so that no other rank is left waiting. */
static int prepare(Io_access *access, MPIR_IO_PARAMETERS)
{
    *access = (Io_access){fh->open,
                          how & MPIR_IO_WRITE,
                          (void *)buf,
                          count,
                          type,
                          .job = {transfer, &access->finish},
                          .finish = {.run = release_caller}};
    MPIR_Datatype_hold(type);
    int err = stage(access, how);
    if (err)
        access->memory.bytes = 0;
    int misplaced = place(access, how, offset);
    if (misplaced)
        access->memory.bytes = 0;
    return err ? err : misplaced;
}

static void launch(Io_access *access, int how)
{
    Io_file *file = access->file;
    file->dirty |= access->writing && access->memory.bytes;
    if (how & MPIR_IO_ALL && file->comm->size > 1) {
        io_exchange_start(access);
        return;
    }
    io_job_run(file, &access->job, access->request ? access->memory.bytes : 0);
    if (!access->job.pending)
        access->finish.run(&access->finish);
}

int MPIR_File_access(MPIR_IO_PARAMETERS, MPI_Status *status)
{
    Io_access access;
    int err = prepare(&access, how, fh, offset, buf, count, type);
    launch(&access, how);
    for (MPID_Waiter waiter = {0}; !access.finished;)
        MPID_wait_turn(&waiter);

    size_t bytes;
    int failed = conclude(&access, &bytes);
    MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes);
    return err ? err : failed;
}

/* ---- Nonblocking */

static int report(MPIR_Request *request, MPI_Status *status)
{
    MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, request->device.bytes);
    return request->error;
}

/* An access that has begun is never cancelled, as the standard allows. */
static int cancel([[maybe_unused]] MPIR_Request *request)
{
    return MPI_SUCCESS;
}

int MPIR_File_start(MPIR_IO_PARAMETERS, MPIR_Request **out)
{
    static const MPIR_Request_ops ops = {.cancel = cancel, .report = report};
    MPIR_Request *request;
    Io_access *access = malloc(sizeof *access);
    if (!access)
        return MPIR_Request_exhausted();
    int err = MPIR_Request_create(fh->comm, &ops, NULL, &request);
    if (err) {
        free(access);
        return err;
    }
    err = prepare(access, how, fh, offset, buf, count, type);
    access->request = request;
    access->finish.run = complete_request;
    fh->open->pending++;
    launch(access, how);
    if (err)
        MPIR_Request_abandon(request);
    else
        *out = request;
    return err;
}

int MPIR_File_begin(MPIR_IO_PARAMETERS)
{
    Io_file *file = fh->open;
    if (file->split)
        return MPIR_Error(MPI_ERR_IO, "a split collective on '%s' has not ended", file->path);
    file->split_how = how;
    return MPIR_File_start(how, fh, offset, buf, count, type, &file->split);
}

int MPIR_File_end(int how, MPIR_File *fh, [[maybe_unused]] const void *buf, MPI_Status *status)
{
    Io_file *file = fh->open;
    MPIR_Request *request = file->split;
    if (!request || how != file->split_how)
        return MPIR_Error(MPI_ERR_IO, "no split collective of this kind has begun on '%s'",
                          file->path);
    file->split = NULL;
    return MPIR_Request_await(request, status);
}

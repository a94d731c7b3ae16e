/* view.c - views, and the individual pointer. A view is a datatype's stream whose addresses are
 * offsets in the file. */
#include "coll/coll.h"
#include "mpir/io/internal.h"
#include "mpir/op.h"

static void lay_out(Io_view *view)
{
    view->stream = MPIR_buffer((void *)(uintptr_t)view->disp, INT64_MAX, view->tile);
    view->spread = MPIR_Datatype_spread(view->tile);
    MPI_Count runs = (MPI_Count)view->spread.runs;
    view->run = view->stream.layout && runs ? view->tile->size / runs : INT64_MAX;
    view->shortest_run = view->run;
}

void io_view_default(Io_view *view)
{
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    *view = (Io_view){0, byte, byte, &io_native, byte, .etype_bytes = 1};
    lay_out(view);
}

void io_view_release(Io_view *view)
{
    MPIR_Datatype_release(view->etype);
    MPIR_Datatype_release(view->filetype);
    MPIR_Datatype_release(view->tile);
}

/* ---- Between positions and offsets */

int io_view_locate(const Io_view *view, MPI_Offset etypes, size_t bytes, size_t *position)
{
    if (etypes < 0)
        return MPIR_Error(MPI_ERR_ARG, "offset is %lld, but must not be negative", etypes);
    const MPIR_Datatype *tile = view->tile;
    int64_t start, end, reach;
    if (ckd_mul(&start, etypes, view->etype_bytes) || ckd_add(&end, start, bytes) ||
        ckd_mul(&reach, (end - 1) / MPIU_MAX(tile->size, 1), tile->extent) ||
        ckd_add(&reach, reach, view->disp) ||
        ckd_add(&reach, reach, tile->true_lb + tile->true_extent))
        return MPIR_Error(MPI_ERR_ARG,
                          "%zu bytes at offset %lld lie beyond what an MPI_Offset holds", bytes,
                          etypes);
    *position = (size_t)start;
    return MPI_SUCCESS;
}

size_t io_view_offset(const Io_view *view, size_t position)
{
    if (!view->stream.layout)
        return (uintptr_t)view->stream.base + position;
    struct iovec byte;
    MPIR_buffer_iovec(&view->stream, position, 1, &byte, &(size_t){1});
    return (uintptr_t)byte.iov_base;
}

bool io_view_ascends(const Io_view *view, size_t position, size_t bytes)
{
    const MPIR_Datatype *tile = view->tile;
    return view->spread.ascends && (tile->extent >= tile->true_extent ||
                                    position % tile->size + bytes <= (size_t)tile->size);
}

size_t io_view_position(const Io_view *view, size_t offset, size_t low, size_t high)
{
    if (low == high || io_view_offset(view, high - 1) < offset)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (io_view_offset(view, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first etype that starts after the file's last byte. */
static int end_of_file(Io_file *file, MPI_Offset *etypes)
{
    MPI_Offset size;
    MPIR_TRY(io_size(file, &size));
    const Io_view *view = &file->view;
    size_t tiles = view->tile->extent ? size / view->tile->extent + 1 : 1, bytes;
    if (ckd_mul(&bytes, tiles, view->tile->size))
        bytes = INT64_MAX;
    size_t position = io_view_position(view, size, 0, bytes);
    *etypes = (MPI_Offset)((position + view->etype_bytes - 1) / view->etype_bytes);
    return MPI_SUCCESS;
}

int MPIR_File_get_byte_offset(MPIR_File *fh, MPI_Offset offset, MPI_Offset *disp)
{
    const Io_view *view = &fh->open->view;
    size_t position;
    MPIR_TRY(io_view_locate(view, offset, 1, &position));
    *disp = (MPI_Offset)io_view_offset(view, position);
    return MPI_SUCCESS;
}

/* ---- Seeking */

int io_check_seekable(const Io_file *file)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION,
                          "'%s' is open with MPI_MODE_SEQUENTIAL, which allows only reads and "
                          "writes at the shared pointer",
                          file->path);
    return MPI_SUCCESS;
}

int io_seek(Io_file *file, MPI_Offset current, MPI_Offset offset, int whence, MPI_Offset *out)
{
    MPI_Offset from = whence == MPI_SEEK_CUR ? current : 0, to;
    if (whence == MPI_SEEK_END)
        MPIR_TRY(end_of_file(file, &from));
    else if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR)
        return MPIR_Error(MPI_ERR_ARG,
                          "whence is %d, not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    if (ckd_add(&to, from, offset) || to < 0)
        return MPIR_Error(MPI_ERR_ARG, "offset is %lld, which from %lld leads out of the view",
                          offset, from);
    *out = to;
    return MPI_SUCCESS;
}

int MPIR_File_seek(MPIR_File *fh, MPI_Offset offset, int whence)
{
    Io_file *file = fh->open;
    MPIR_TRY(io_check_seekable(file));
    return io_seek(file, file->pointer, offset, whence, &file->pointer);
}

int MPIR_File_get_position(MPIR_File *fh, MPI_Offset *offset)
{
    MPIR_TRY(io_check_seekable(fh->open));
    *offset = fh->open->pointer;
    return MPI_SUCCESS;
}

/* ---- Setting a view */

/* Whether no run starts before the one that precedes it. */
static bool never_falls(const MPIR_Datatype *type)
{
    MPIU_Buffer item = MPIR_buffer(NULL, 1, type);
    uintptr_t last = 0;
    for (size_t done = 0; done < item.bytes;) {
        struct iovec runs[64];
        size_t count = MPIU_LENGTH(runs);
        done += MPIR_buffer_iovec(&item, done, item.bytes - done, runs, &count);
        for (size_t i = 0; i < count; last = (uintptr_t)runs[i++].iov_base)
            if ((uintptr_t)runs[i].iov_base < last)
                return false;
    }
    return true;
}

/* The class is MPICH's. */
static int check_displacements(const Io_file *file, const char *name, const MPIR_Datatype *type)
{
    if (!type->size)
        return MPI_SUCCESS;
    if (type->true_lb < 0 || type->extent < 0)
        return MPIR_Error(MPI_ERR_IO, "%s has a negative displacement or extent", name);
    if (MPIR_Datatype_spread(type).ascends)
        return MPI_SUCCESS;
    if (!never_falls(type))
        return MPIR_Error(MPI_ERR_IO, "%s has displacements that decrease", name);
    if (!(file->amode & MPI_MODE_RDONLY))
        return MPIR_Error(MPI_ERR_IO, "%s overlaps itself, but '%s' is open for writing", name,
                          file->path);
    return MPI_SUCCESS;
}

static int check_types(const MPIR_Datatype *etype, const MPIR_Datatype *filetype)
{
    if (!etype->committed || !filetype->committed)
        return MPIR_Error(MPI_ERR_TYPE, "%s has not been committed",
                          etype->committed ? "filetype" : "etype");
    if (!etype->size)
        return MPIR_Error(MPI_ERR_TYPE, "etype has no data");
    if (filetype->size % etype->size)
        return MPIR_Error(MPI_ERR_TYPE,
                          "filetype has %lld bytes, which is no multiple of etype's %lld",
                          filetype->size, etype->size);
    return MPI_SUCCESS;
}

static int find_displacement(MPIR_File *fh, MPI_Offset *disp)
{
    if (*disp == MPI_DISPLACEMENT_CURRENT && fh->open->amode & MPI_MODE_SEQUENTIAL)
        return MPIR_File_get_byte_offset(fh, io_shared_add(fh->open, 0), disp);
    if (*disp == MPI_DISPLACEMENT_CURRENT)
        return MPIR_Error(MPI_ERR_ARG, "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL");
    if (*disp < 0)
        return MPIR_Error(MPI_ERR_ARG, "disp is %lld, but must not be negative", *disp);
    return MPI_SUCCESS;
}

/* Completes a view that has its displacement and the user's types. */
static int build(const Io_file *file, Io_view *view, const char *datarep)
{
    MPIR_TRY(check_types(view->etype, view->filetype));
    MPIR_TRY(io_datarep_find(datarep, &view->datarep));
    MPIR_Datatype *etype;
    MPIR_TRY(io_stored_type(view->datarep, view->etype, &etype));
    view->etype_bytes = etype->size;
    int err = check_displacements(file, "etype", etype);
    MPIR_Datatype_release(etype);
    MPIR_TRY(err);
    MPIR_TRY(io_stored_type(view->datarep, view->filetype, &view->tile));
    MPIR_TRY(check_displacements(file, "filetype", view->tile));
    lay_out(view);
    return MPI_SUCCESS;
}

int MPIR_File_set_view(MPIR_File *fh, MPI_Offset disp, MPIR_Datatype *etype,
                       MPIR_Datatype *filetype, const char *datarep, const MPIR_Info *info)
{
    Io_file *file = fh->open;
    if (file->amode & MPI_MODE_SEQUENTIAL) /* the shared pointer comes to rest */
        MPIR_TRY(io_agree(file, MPI_SUCCESS, "", 0));
    int err = find_displacement(fh, &disp);

    Io_view view = {disp, etype, filetype, .tile = MPIR_Datatype_builtin(MPI_BYTE)};
    MPIR_Datatype_hold(etype);
    MPIR_Datatype_hold(filetype);
    err = io_agree(file, err ? err : build(file, &view, datarep), "", 0);
    io_view_release(err ? &view : &file->view);
    MPIR_TRY(err);

    MPID_unlock();
    io_end_bare(file);
    MPID_lock();
    file->view = view;
    file->pointer = file->shared_pointer = 0;
    MPIR_TRY(MPIR_Allreduce(&view.run, &file->view.shortest_run, 1,
                            MPIR_Datatype_builtin(MPI_INT64_T), MPIR_Op_find(MPI_MIN), file->comm));
    return io_hints_set(file, info);
}

/* The user frees a derived type, so it must be a new one. */
static int copy_type(MPIR_Datatype *type, MPIR_Datatype **out)
{
    *out = type;
    return type->object.predefined ? MPI_SUCCESS : MPIR_Type_dup(type, out);
}

int MPIR_File_get_view(MPIR_File *fh, MPI_Offset *disp, MPIR_Datatype **etype,
                       MPIR_Datatype **filetype, char *datarep)
{
    const Io_view *view = &fh->open->view;
    MPIR_TRY(copy_type(view->etype, etype));
    int err = copy_type(view->filetype, filetype);
    if (err) {
        MPIR_Datatype_release(*etype);
        return err;
    }
    *disp = view->disp;
    stpcpy(datarep, io_datarep_name(view->datarep));
    return MPI_SUCCESS;
}

/* file.c - the life of a file, and the calls that concern it as a whole. */
#include "coll/coll.h"
#include "mpir/io/internal.h"
#include "mpir/op.h"
#include "util/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

MPIU_Pool MPIR_file_pool = MPIU_POOL(MPIR_File, 0x10000000, 0);

static MPIR_Errhandler *default_errhandler = &MPIR_errors_return;

MPIR_Errhandler **MPIR_File_errhandler(MPIR_File *file)
{
    return file ? &file->comm->errhandler : &default_errhandler;
}

void MPIR_file_finalize(void)
{
    MPIR_File_set_errhandler(NULL, &MPIR_errors_return);
    io_datareps_free();
}

/* ---- Errors */

static int class_of(int failure)
{
    switch (failure) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return MPI_ERR_BAD_FILE;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

int io_error(int failure, const char *verb, const char *path)
{
    enum {
        SHOWN = 300 /* of the path, so that the cause fits too */
    };
    if (!failure)
        return MPI_SUCCESS;
    size_t cut = strlen(path) > SHOWN ? strlen(path) - SHOWN : 0;
    return MPIR_Error(class_of(failure), "cannot %s '%s%s': %s", verb, cut ? "..." : "", path + cut,
                      strerror(failure));
}

void *io_allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        MPIR_fatal("no memory for %zu bytes of a file access", bytes);
    return memory;
}

void io_drain(Io_file *file)
{
    for (MPID_Waiter waiter = {0}; file->pending;)
        MPID_wait_turn(&waiter);
}

static int greatest(MPIR_Comm *comm, int64_t values[], int count)
{
    return MPIR_Allreduce(MPI_IN_PLACE, values, count, MPIR_Datatype_builtin(MPI_INT64_T),
                          MPIR_Op_find(MPI_MAX), comm);
}

/* Every rank that has no error of its own gets that of the lowest one that has. */
static int spread_error(MPIR_Comm *comm, int err, int rank)
{
    struct {
        int error_class;
        char text[MPI_MAX_ERROR_STRING];
    } report = {0};
    if (comm->rank == rank) {
        report.error_class = MPIR_error_describe(err, report.text);
        MPIR_error_message(err, report.text);
    }
    MPIR_TRY(MPIR_Bcast(&report, sizeof report, MPIR_Datatype_builtin(MPI_BYTE), rank, comm));
    return err ? err : MPIR_Error(report.error_class, "on rank %d: %s", rank, report.text);
}

static int agree(MPIR_Comm *comm, int err, const char *name, int64_t value)
{
    int64_t votes[] = {err ? comm->size - comm->rank : 0, value, ~value};
    MPIR_TRY(greatest(comm, votes, MPIU_LENGTH(votes)));
    if (votes[0])
        return spread_error(comm, err, comm->size - (int)votes[0]);
    if (votes[1] != ~votes[2])
        return MPIR_Error(MPI_ERR_NOT_SAME, "%s is not the same on all ranks", name);
    return MPI_SUCCESS;
}

int io_agree(Io_file *file, int err, const char *name, int64_t value)
{
    io_drain(file);
    return agree(file->comm, err, name, value);
}

/* ---- Opening */

/* MPICH's programs may name the file system before the path. */
static const char *without_prefix(const char *name)
{
    static const char *const prefixes[] = {
        "ufs:",   "nfs:",  "lustre:", "gpfs:",   "xfs:",    "panfs:",
        "pvfs2:", "daos:", "ime:",    "testfs:", "quobyte:"};
    for (size_t i = 0; i < MPIU_LENGTH(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static Io_system system_of(int descriptor)
{
    enum {
        ZFS_MAGIC = 0x2fc12fc1
    };
    struct statfs about;
    switch (fstatfs(descriptor, &about) ? 0 : (uint32_t)about.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case ZFS_MAGIC:
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
        return IO_LOCAL;
    case NFS_SUPER_MAGIC:
        return IO_NFS;
    default:
        return IO_PARALLEL;
    }
}

static int check_amode(int amode)
{
    int access = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    const char *fault = NULL;
    if (amode < 0 || amode >= 2 * MPI_MODE_SEQUENTIAL)
        fault = "has bits that are no file mode";
    else if (__builtin_popcount(access) != 1)
        fault = "needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    else if (access == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        fault = "has MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL";
    else if (access == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        fault = "has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL";
    return fault ? MPIR_Error(MPI_ERR_AMODE, "amode is %#x, which %s", amode, fault) : MPI_SUCCESS;
}

static mode_t permissions_of(const MPIR_Info *info)
{
    const char *text = MPIR_Info_value(info, "file_perm");
    char *end = NULL;
    unsigned long mode = text ? strtoul(text, &end, 8) : 0;
    return text && end != text && !*end && mode <= ALLPERMS ? (mode_t)mode : DEFFILEMODE;
}

/* A file that is only written is opened for reading too if it can be, for the sieve. */
static int open_descriptor(Io_file *file, int flags, mode_t permissions, struct stat *about)
{
    flags |= O_CLOEXEC;
    int access = file->amode & MPI_MODE_RDONLY ? O_RDONLY : O_RDWR;
    MPID_unlock();
    file->descriptor = open(file->path, flags | access, permissions);
    file->can_read = file->descriptor >= 0;
    if (!file->can_read && errno == EACCES && file->amode & MPI_MODE_WRONLY)
        file->descriptor = open(file->path, flags | O_WRONLY, permissions);
    int failure = file->descriptor < 0 || fstat(file->descriptor, about) ? errno : 0;
    if (!failure)
        file->system = system_of(file->descriptor);
    MPID_lock();
    return io_error(S_ISDIR(about->st_mode) ? EISDIR : failure, "open", file->path);
}

/* Rank 0 creates the file before the others look for it. */
static int open_everywhere(Io_file *file, const MPIR_Info *info, struct stat *about)
{
    int err = MPI_SUCCESS;
    if (file->amode & MPI_MODE_CREATE) {
        if (file->comm->rank == 0)
            err = open_descriptor(file, O_CREAT | (file->amode & MPI_MODE_EXCL ? O_EXCL : 0),
                                  permissions_of(info), about);
        MPIR_TRY(io_agree(file, err, "", 0));
    }
    if (file->descriptor < 0)
        err = open_descriptor(file, 0, 0, about);
    /* An NFS client may remember that there was no such file, until it is asked to create it. */
    if (err && file->amode & MPI_MODE_CREATE)
        err = open_descriptor(file, O_CREAT, permissions_of(info), about);
    return io_agree(file, err, "", 0);
}

static int set_up(Io_file *file, const char *name, const MPIR_Info *info)
{
    struct stat about = {0};
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE && file->comm->rank == 0) {
        int folder = open(".", O_PATH | O_CLOEXEC); /* the program may move to another */
        file->folder = folder >= 0 ? folder : AT_FDCWD;
    }
    MPIR_TRY(open_everywhere(file, info, &about));

    if (strncasecmp(name, "nfs:", strlen("nfs:")) == 0)
        file->system = IO_NFS;
    else if (strncasecmp(name, "lustre:", strlen("lustre:")) == 0)
        file->system = IO_PARALLEL;
    int64_t facts[] = {file->system, about.st_blksize, about.st_size};
    MPIR_TRY(greatest(file->comm, facts, MPIU_LENGTH(facts)));
    file->system = (Io_system)facts[0];
    file->pointer = file->shared_pointer = file->amode & MPI_MODE_APPEND ? facts[2] : 0;
    io_shared_open(file);

    io_hints_default(file, facts[1]);
    return io_hints_set(file, info);
}

static void destroy(Io_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->folder >= 0)
        close(file->folder);
    io_shared_close(file);
    io_view_release(&file->view);
    pthread_mutex_destroy(&file->locking);
    free(file->path);
    free(file);
}

void MPIR_File_release(MPIR_File *fh)
{
    if (!MPIU_object_drop(&fh->object))
        return;
    destroy(fh->open);
    MPIR_Comm_release(fh->comm);
    MPIU_pool_put(&MPIR_file_pool, &fh->object);
}

/* Takes the communicator over if it succeeds. */
static MPIR_File *create(MPIR_Comm *comm, const char *name, int amode)
{
    Io_file *file = malloc(sizeof *file);
    char *path = strdup(without_prefix(name));
    MPIR_File *fh = file && path ? MPIU_pool_take(&MPIR_file_pool) : NULL;
    if (!fh) {
        free(file);
        free(path);
        return NULL;
    }
    *file = (Io_file){comm,
                      path,
                      amode,
                      .descriptor = -1,
                      .folder = AT_FDCWD,
                      .locking = PTHREAD_MUTEX_INITIALIZER};
    io_view_default(&file->view);
    fh->comm = comm;
    fh->open = file;
    comm->answers_to = fh->object.handle;
    MPIR_File_set_errhandler(fh, default_errhandler);
    return fh;
}

int MPIR_File_open(MPIR_Comm *parent, const char *name, int amode, const MPIR_Info *info,
                   MPIR_File **out)
{
    MPIR_Comm *comm;
    MPIR_TRY(MPIR_Comm_derive(parent, parent->group, &comm));
    MPIR_File *fh = create(comm, name, amode);
    int err = agree(comm, fh ? check_amode(amode) : io_error(ENOMEM, "open", name), "amode", amode);
    if (!fh) {
        MPIR_Comm_release(comm);
        return err;
    }
    if (!err)
        err = set_up(fh->open, name, info);
    if (err)
        MPIR_File_release(fh);
    else
        *out = fh;
    return err;
}

/* ---- Closing */

static int flush(Io_file *file)
{
    if (!file->dirty)
        return MPI_SUCCESS;
    file->dirty = false;
    MPID_unlock();
    /* A device that stores nothing answers EINVAL. */
    int failure = fdatasync(file->descriptor) && errno != EINVAL ? errno : 0;
    MPID_lock();
    return io_error(failure, "flush", file->path);
}

int MPIR_File_sync(MPIR_File *fh)
{
    Io_file *file = fh->open;
    io_drain(file);
    return io_agree(file, flush(file), "", 0);
}

static int remove_path(int folder, const char *path)
{
    MPID_unlock();
    int failure = unlinkat(folder, path, 0) ? errno : 0;
    MPID_lock();
    return io_error(failure, "delete", path);
}

int MPIR_File_delete(const char *name, [[maybe_unused]] const MPIR_Info *info)
{
    return remove_path(AT_FDCWD, without_prefix(name));
}

static int close_descriptor(Io_file *file)
{
    bool flushes = MPIR_cvar.sync_on_close && !(file->amode & MPI_MODE_DELETE_ON_CLOSE);
    int err = flushes ? flush(file) : MPI_SUCCESS;
    MPID_unlock();
    int failure = close(file->descriptor) && errno != EINTR ? errno : 0;
    MPID_lock();
    file->descriptor = -1;
    return err ? err : io_error(failure, "close", file->path);
}

int MPIR_File_close(MPIR_File *fh)
{
    Io_file *file = fh->open;
    if (file->closed)
        return MPIR_Error(MPI_ERR_FILE, "'%s' is closed already", file->path);
    io_drain(file);
    if (file->split)
        MPIR_Request_abandon(file->split);
    file->split = NULL;
    io_worker_join(file);
    io_exchange_free(file);

    int err = io_agree(file, close_descriptor(file), "", 0);
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE) {
        int removal = file->comm->rank == 0 ? remove_path(file->folder, file->path) : MPI_SUCCESS;
        err = io_agree(file, err ? err : removal, "", 0);
    }
    file->closed = true;
    if (!err)
        MPIR_File_release(fh);
    return err;
}

int MPIR_File_raise(MPIR_File *fh, const char *call, int code)
{
    if (!fh)
        return MPIR_Errhandler_invoke(default_errhandler, 0, call, code);
    /* A file whose closing has failed lasts until its handler has heard of that. */
    MPIR_File_hold(fh);
    code = MPIR_Errhandler_invoke(fh->comm->errhandler, fh->object.handle, call, code);
    if (fh->open->closed && fh->object.user_refs) {
        MPIU_handle_take(&fh->object);
        fh->object.refs--;
    }
    MPIR_File_release(fh);
    return code;
}

/* ---- Size and properties */

int io_size(Io_file *file, MPI_Offset *size)
{
    MPID_unlock();
    int failure = io_measure(file, size);
    MPID_lock();
    return io_error(failure, "find the size of", file->path);
}

int MPIR_File_get_size(MPIR_File *fh, MPI_Offset *size)
{
    return io_size(fh->open, size);
}

static int check_resize(const Io_file *file, MPI_Offset size)
{
    if (size < 0)
        return MPIR_Error(MPI_ERR_ARG, "size is %lld, but must not be negative", size);
    if (file->amode & MPI_MODE_RDONLY)
        return MPIR_Error(MPI_ERR_READ_ONLY, "'%s' is open only for reading", file->path);
    return io_check_seekable(file);
}

static int resize(Io_file *file, MPI_Offset size, bool truncating)
{
    MPIR_TRY(io_agree(file, check_resize(file, size), "size", size));
    int failure = 0;
    if (file->comm->rank == 0) {
        file->dirty = true;
        MPID_unlock();
        do {
            if (truncating)
                failure = ftruncate(file->descriptor, size) ? errno : 0;
            else if (size)
                failure = posix_fallocate(file->descriptor, 0, size);
        } while (failure == EINTR);
        MPID_lock();
    }
    return io_agree(file, io_error(failure, "resize", file->path), "", 0);
}

int MPIR_File_set_size(MPIR_File *fh, MPI_Offset size)
{
    return resize(fh->open, size, true);
}

int MPIR_File_preallocate(MPIR_File *fh, MPI_Offset size)
{
    return resize(fh->open, size, false);
}

int MPIR_File_get_group(MPIR_File *fh, MPIR_Group **out)
{
    return MPIR_Comm_group(fh->comm, out);
}

int MPIR_File_get_amode(MPIR_File *fh, int *amode)
{
    *amode = fh->open->amode;
    return MPI_SUCCESS;
}

int MPIR_File_set_atomicity(MPIR_File *fh, int flag)
{
    MPIR_TRY(io_agree(fh->open, MPI_SUCCESS, "flag", flag != 0));
    fh->open->atomic = flag != 0;
    return MPI_SUCCESS;
}

int MPIR_File_get_atomicity(MPIR_File *fh, int *flag)
{
    *flag = fh->open->atomic;
    return MPI_SUCCESS;
}

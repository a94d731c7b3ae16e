/* names.c - published names, as files in a folder of the user's that all hosts see.
 *
 * A file is called SERVICE.FAMILY, both as digests, and holds the port's name. Two runs of a
 * program can so publish one service, and each finds its own.
 *
 * Invariant: a file counts only while its publisher holds a lock on it, so the kernel withdraws the
 * names of a job that is killed.
 */
#include "mpir/dynamic/internal.h"
#include "pmi/pmi.h"
#include "util/hash.h"
#include "util/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

enum {
    SERVICE_DIGITS = 16,
    FILE_NAME_MAX = 2 * SERVICE_DIGITS + 2
};

typedef struct Name {
    struct Name *next;
    int folder, file;
    char file_name[FILE_NAME_MAX];
    char port[MPI_MAX_PORT_NAME];
} Name;

static Name *published;
static uint64_t family;

uint64_t names_family(void)
{
    return family ? family : MPIU_hash(1, MPID_process_of(MPIU_job.rank).job);
}

void names_join_family(uint64_t parents)
{
    family = parents;
}

static void name_file(char file_name[FILE_NAME_MAX], const char *service)
{
    snprintf(file_name, FILE_NAME_MAX, "%016" PRIx64 ".%016" PRIx64, MPIU_hash_text(service),
             names_family());
}

/* Ports' names hold their secrets, and decide whom a job connects to. */
static int open_folder(int error_class, int *folder)
{
    char path[PATH_MAX];
    const char *chosen = MPIR_cvar_string(MPIR_cvar.name_folder), *home = getenv("HOME");
    bool is_in_home = strncmp(chosen, "~/", 2) == 0;
    if (is_in_home && !home)
        return MPIR_Error(error_class, "published names need HOME or DCMF_NAME_DIR to be set");
    snprintf(path, sizeof path, "%s%s", is_in_home ? home : "", chosen + is_in_home);

    if ((mkdir(path, S_IRWXU) && errno != EEXIST) ||
        (*folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return MPIR_Error(error_class,
                          "cannot keep published names in %.200s: %s; set DCMF_NAME_DIR", path,
                          strerror(errno));
    struct stat status;
    if (!fstat(*folder, &status) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return MPI_SUCCESS;
    close(*folder);
    return MPIR_Error(error_class,
                      "other users can write to %.200s, so it cannot hold published names", path);
}

/* ---- Publishing */

static int cannot_publish(const char *service)
{
    if (errno == EAGAIN || errno == EACCES)
        return MPIR_Error(MPI_ERR_SERVICE, "\"%.100s\" has been published already", service);
    return MPIR_Error(MPI_ERR_SERVICE, "cannot publish \"%.100s\": %s", service, strerror(errno));
}

static int write_file(Name *name, const char *service)
{
    /* The last owner may remove the file between the opening and the locking. */
    for (struct stat status = {0}; !status.st_nlink;) {
        if (name->file >= 0)
            close(name->file);
        name->file = openat(name->folder, name->file_name,
                            O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (name->file < 0 || fcntl(name->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) ||
            fstat(name->file, &status))
            return cannot_publish(service);
    }
    if (pwrite(name->file, name->port, sizeof name->port, 0) != sizeof name->port ||
        fdatasync(name->file))
        return cannot_publish(service);
    return MPI_SUCCESS;
}

static void free_name(Name *name)
{
    if (name->file >= 0)
        close(name->file);
    close(name->folder);
    free(name);
}

int MPIR_Publish_name(const char *service, const MPIR_Info *info [[maybe_unused]], const char *port)
{
    if (strnlen(port, MPI_MAX_PORT_NAME) == MPI_MAX_PORT_NAME)
        return MPIR_Error(MPI_ERR_PORT, "port_name is longer than MPI_MAX_PORT_NAME allows");
    int folder;
    MPIR_TRY(open_folder(MPI_ERR_SERVICE, &folder));
    Name *name = malloc(sizeof *name);
    if (!name) {
        close(folder);
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a name");
    }
    *name = (Name){.folder = folder, .file = -1};
    name_file(name->file_name, service);
    stpcpy(name->port, port);
    int err = write_file(name, service);
    if (err)
        free_name(name);
    else
        LL_PREPEND(published, name);
    return err;
}

static void withdraw(Name *name)
{
    unlinkat(name->folder, name->file_name, 0);
    LL_DELETE(published, name);
    free_name(name);
}

int MPIR_Unpublish_name(const char *service, const MPIR_Info *info [[maybe_unused]],
                        const char *port)
{
    char file_name[FILE_NAME_MAX];
    name_file(file_name, service);
    for (Name *name = published; name; name = name->next) {
        if (strcmp(name->file_name, file_name) == 0 && strcmp(name->port, port) == 0) {
            withdraw(name);
            return MPI_SUCCESS;
        }
    }
    return MPIR_Error(MPI_ERR_SERVICE, "this process has not published that port as \"%.100s\"",
                      service);
}

void names_withdraw_all(void)
{
    while (published)
        withdraw(published);
}

/* ---- Looking up */

/* A publisher writes and removes its file under the lock. So a whole one that has no lock and is
 * still there is a dead job's. */
static bool read_file(int folder, const char *file_name, char port[MPI_MAX_PORT_NAME])
{
    int file = openat(folder, file_name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return false;
    char text[MPI_MAX_PORT_NAME];
    struct flock lock = {.l_type = F_RDLCK};
    bool is_whole = read(file, text, sizeof text) == sizeof text && !text[sizeof text - 1] &&
                    !fcntl(file, F_OFD_GETLK, &lock);
    bool is_live = is_whole && lock.l_type != F_UNLCK;
    struct stat status;
    if (is_live)
        stpcpy(port, text);
    else if (is_whole && !fstat(file, &status) && status.st_nlink)
        unlinkat(folder, file_name, 0);
    close(file);
    return is_live;
}

int MPIR_Lookup_name(const char *service, const MPIR_Info *info [[maybe_unused]], char *port)
{
    int folder;
    char own[FILE_NAME_MAX];
    name_file(own, service);
    MPIR_TRY(open_folder(MPI_ERR_NAME, &folder));
    bool found = read_file(folder, own, port);

    DIR *listing = fdopendir(folder);
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = strncmp(entry->d_name, own, SERVICE_DIGITS + 1) == 0 &&
                read_file(folder, entry->d_name, port);
    if (listing)
        closedir(listing);
    else
        close(folder);
    return found ? MPI_SUCCESS
                 : MPIR_Error(MPI_ERR_NAME, "no running job has published \"%.100s\"", service);
}

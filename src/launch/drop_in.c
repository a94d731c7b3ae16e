#include "launch/drop_in.h"

#include "config.h"
#include "launch/ask.h"
#include "launch/sonames.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    AUDIT_PATH_MAX = 254, /* the loader skips a longer one in silence */
    LISTING_MILLISECONDS = 2000
};

static bool is_enabled; /* then the module refuses Open MPI, wherever it is asked for */

char *drop_in_library_folder(void)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return NULL;
    char *relative = formatted("%s/" BIN_TO_LIB, dirname(self));
    char *library = formatted("%s/libmpi.so.12", relative);
    char *folder = access(library, R_OK) == 0 ? realpath(relative, NULL) : NULL;
    free(library);
    free(relative);
    return folder;
}

/* The module is redirect.c. Other hosts have it at the same path, as they have us. */
void drop_in_enable(Job *job)
{
    char *folder = drop_in_library_folder();
    if (!folder)
        die(STATUS_FAILED, "--drop-in needs an installed mpiexec, with its libraries beside it");
    char *module = formatted("%s/" PACKAGE "/redirect.so", folder);
    if (access(module, R_OK) < 0)
        die(STATUS_FAILED, "--drop-in cannot read %s: %s", module, strerror(errno));
    if (strpbrk(module, ":$") || strlen(module) > AUDIT_PATH_MAX)
        die(STATUS_FAILED, "--drop-in needs a path with no ':' or '$' and at most %d bytes, not %s",
            AUDIT_PATH_MAX, module);

    is_enabled = true;
    const char *others = getenv("LD_AUDIT");
    if (!others || !*others)
        strings_append(&job->environment.assignments, formatted("LD_AUDIT=%s", module));
    else
        strings_append(&job->environment.assignments, formatted("LD_AUDIT=%s:%s", module, others));
    free(module);
    free(folder);
}

/* Reads entry `index` of a table in the file. */
static bool read_entry(int fd, uint64_t table, size_t index, void *entry, size_t size)
{
    return pread(fd, entry, size, (off_t)(table + index * size)) == (ssize_t)size;
}

static bool find_section(int fd, const ElfW(Ehdr) * header, unsigned type, ElfW(Shdr) * section)
{
    for (size_t i = 0; i < header->e_shnum; i++)
        if (read_entry(fd, header->e_shoff, i, section, sizeof *section) &&
            section->sh_type == type)
            return true;
    return false;
}

static void refuse_open_mpi(const char *file, const char *library)
{
    if (soname_is_open_mpi(library))
        die(STATUS_CANNOT_RUN, "'%s' " OPEN_MPI_ADVICE, file, library);
}

/* Checks the libraries that the file names. True if none is MPI, but one could need it. */
static bool check_own_needs(int fd, const char *file)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) dynamic, strings;
    if (!read_entry(fd, 0, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof dynamic ||
        !find_section(fd, &header, SHT_DYNAMIC, &dynamic) ||
        !read_entry(fd, header.e_shoff, dynamic.sh_link, &strings, sizeof strings))
        return false;

    bool has_mpi = false, has_others = false;
    ElfW(Dyn) tag;
    for (size_t i = 0; read_entry(fd, dynamic.sh_offset, i, &tag, sizeof tag) && tag.d_tag; i++) {
        char name[NAME_MAX + 1] = "";
        if (tag.d_tag != DT_NEEDED ||
            pread(fd, name, NAME_MAX, (off_t)(strings.sh_offset + tag.d_un.d_val)) <= 0)
            continue;
        refuse_open_mpi(file, name);
        has_mpi |= soname_replacement(name) != NULL;
        has_others |= fnmatch("lib@(c|m|dl|rt|util|pthread).so.*", name, FNM_EXTMATCH) != 0;
    }
    return has_others && !has_mpi;
}

/* The loader lists them, and runs none of their code. That takes a few milliseconds. */
static void check_all_needs(const char *file)
{
    Dl_info loader;
    if (!dladdr((void *)getauxval(AT_BASE), &loader))
        return;
    char *list = ask_command((char *[]){(char *)loader.dli_fname, "--list", (char *)file, NULL},
                             LISTING_MILLISECONDS);
    for (char *rest = list, *word; (word = strsep(&rest, " \t\n"));)
        refuse_open_mpi(file, word);
    free(list);
}

void drop_in_check_program(const char *file)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    bool may_hide_mpi = check_own_needs(fd, file);
    close(fd);
    if (may_hide_mpi && !is_enabled)
        check_all_needs(file);
}

/* redirect.c - the loader's audit module behind `mpiexec --drop-in`; see rtld-audit(7).
 *
 * The loader shows it each library's name before any search, so it wins over DT_RPATH and over a
 * path given to dlopen. Unlike a preloaded library, it brings no MPI into shells and interpreters
 * that ask for none. It audits no symbols, so calls cost nothing more.
 */
#include "launch/sonames.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)

unsigned la_version(unsigned version)
{
    return MPIU_MIN(version, LAV_CURRENT);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as link.h declares it */
char *la_objsearch(const char *name, [[maybe_unused]] uintptr_t *cookie, unsigned flag)
{
    static char path[PATH_MAX]; /* the loader holds its lock */
    if (flag != LA_SER_ORIG)
        return (char *)name;
    if (soname_is_open_mpi(basename(name))) {
        dprintf(STDERR_FILENO, "mpiexec --drop-in: '%s' " OPEN_MPI_ADVICE "\n",
                program_invocation_name, basename(name));
        return "/dev/null/refused"; /* not NULL, which crashes the loader when it only lists */
    }

    const char *ours = soname_replacement(basename(name));
    Dl_info self;
    if (!ours || !dladdr(path, &self))
        return (char *)name;
    const char *file = self.dli_fname;
    const char *own_folder = memrchr(file, '/', strrchr(file, '/') - file);
    snprintf(path, sizeof path, "%.*s/%s", (int)(own_folder - file), file, ours);
    return path;
}

#include "adi/ofi/library.h"

#include "util/error.h"

#include <dlfcn.h>
#include <signal.h>

Ofi_library ofi_library;

int ofi_library_load(void)
{
    void *library = dlopen("libfabric.so.1", RTLD_NOW);
    if (!library)
        return MPIR_Error(MPI_ERR_OTHER, "cannot load libfabric: %s", dlerror());

    /* These symbol versions have the same structures in libfabric 1.17 and 2. */
    Ofi_library found = {
        dlvsym(library, "fi_version", "FABRIC_1.0"), dlvsym(library, "fi_getinfo", "FABRIC_1.3"),
        dlvsym(library, "fi_dupinfo", "FABRIC_1.3"), dlvsym(library, "fi_freeinfo", "FABRIC_1.3"),
        dlvsym(library, "fi_fabric", "FABRIC_1.1"),  dlvsym(library, "fi_strerror", "FABRIC_1.0")};
    if (!found.version || !found.getinfo || !found.dupinfo || !found.freeinfo || !found.fabric ||
        !found.strerror || FI_VERSION_LT(found.version(), OFI_API_VERSION))
        return MPIR_Error(MPI_ERR_OTHER, "the libfabric.so.1 that was found is older than 1.17");
    ofi_library = found;
    return MPI_SUCCESS;
}

int ofi_shielding_signals(int (*step)(void))
{
    enum {
        STANDARD_SIGNALS = 32
    };
    struct sigaction before[STANDARD_SIGNALS], after;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &before[number]);

    int err = step();

    for (int number = 1; number < STANDARD_SIGNALS; number++)
        if (sigaction(number, NULL, &after) == 0 && after.sa_handler != before[number].sa_handler)
            sigaction(number, &before[number], NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return err;
}

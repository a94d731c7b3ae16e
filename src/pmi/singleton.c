/* singleton.c - the job of a process that has no launcher, or none that we can talk to. */
#include "pmi/client.h"
#include "util/error.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

typedef struct Entry {
    struct Entry *next;
    char key[MPIU_PMI_KEY_MAX + 1];
    size_t bytes;
    char value[];
} Entry;

static Entry *entries;

#define OUR_MPIEXEC "start it with Meridian MPI's mpiexec"

/* Launchers run inside one another (Hydra inside a Slurm step), so the innermost come first. */
static const struct {
    const char *variable;
    bool is_job_size;
    const char *name, *remedy;
} foreign_launchers[] = {
    {"PMI_PORT", false, "a launcher in PMI port mode", "leave out -pmi-port, or " OUR_MPIEXEC},
    {"OMPI_COMM_WORLD_SIZE", true, "Open MPI's launcher", OUR_MPIEXEC},
    {"PMIX_RANK", false, "a PMIx launcher", "use srun --mpi=pmi2, or " OUR_MPIEXEC},
    {"PMI_SIZE", true, "a launcher that sets no PMI_FD", OUR_MPIEXEC},
    {"SLURM_STEP_NUM_TASKS", true, "Slurm's srun", "use srun --mpi=pmi2, or " OUR_MPIEXEC},
};

/* Several processes that each took themselves for rank 0 would compute nonsense in silence. */
static int refuse_foreign_launcher(void)
{
    const char *fd = getenv("PMI_FD");
    if (fd && strcmp(fd, MPIU_PMI_FD_TAKEN) == 0)
        return MPI_SUCCESS;

    for (size_t i = 0; i < MPIU_LENGTH(foreign_launchers); i++) {
        const char *value = getenv(foreign_launchers[i].variable);
        if (!value)
            continue;
        if (foreign_launchers[i].is_job_size && strcmp(value, "1") == 0)
            break;
        return MPIR_Error(MPI_ERR_OTHER,
                          "this program was started by %s (%s=%.40s), which gives it no way to "
                          "find the other ranks: %s",
                          foreign_launchers[i].name, foreign_launchers[i].variable, value,
                          foreign_launchers[i].remedy);
    }
    return MPI_SUCCESS;
}

static int join(MPIU_Job *job)
{
    MPIR_TRY(refuse_foreign_launcher());
    *job = (MPIU_Job){.size = 1, .appnum = -1, .universe_size = -1};
    return MPI_SUCCESS;
}

static int put(const char *key, const void *value, size_t bytes)
{
    Entry *entry = calloc(1, sizeof *entry + bytes);
    if (!entry)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the PMI key '%s'", key);
    memcpy(entry->key, key, strlen(key) + 1);
    entry->bytes = bytes;
    memcpy(entry->value, value, bytes);
    LL_PREPEND(entries, entry);
    return MPI_SUCCESS;
}

static int barrier(void)
{
    return MPI_SUCCESS;
}

static int get(MPIU_UNUSED int rank, const char *key, void *value, size_t bytes)
{
    const Entry *entry = entries;
    while (entry && strcmp(entry->key, key) != 0)
        entry = entry->next;
    if (!entry || entry->bytes != bytes)
        return MPIR_Error(MPI_ERR_INTERN, "no %zu bytes were put under the PMI key '%s'", bytes,
                          key);
    memcpy(value, entry->value, bytes);
    return MPI_SUCCESS;
}

static void leave(void)
{
    while (entries) {
        Entry *next = entries->next;
        free(entries);
        entries = next;
    }
}

static void abort_job(MPIU_UNUSED int exit_status)
{
}

const MPIU_Pmi_client MPIU_singleton_client = {
    .join = join, .put = put, .barrier = barrier, .get = get, .leave = leave, .abort = abort_job};

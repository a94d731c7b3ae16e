/* singleton.c - the job of a process that has no launcher. */
#include "pmi/client.h"
#include "util/error.h"

#include <sched.h>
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

static int join(MPIU_Job *job)
{
    cpu_set_t cpus;
    int universe_size = sched_getaffinity(0, sizeof cpus, &cpus) ? -1 : CPU_COUNT(&cpus);
    *job = (MPIU_Job){.size = 1, .appnum = -1, .universe_size = universe_size};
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

static int get(int rank, const char *key, void *value, size_t bytes)
{
    const Entry *entry = entries;
    while (entry && strcmp(entry->key, key) != 0)
        entry = entry->next;
    if (!entry || entry->bytes != bytes)
        return MPIU_pmi_wrong_length(rank, key, bytes);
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

static void abort_job([[maybe_unused]] int exit_status)
{
}

const MPIU_Pmi_client MPIU_singleton_client = {
    .join = join, .put = put, .barrier = barrier, .get = get, .leave = leave, .abort = abort_job};

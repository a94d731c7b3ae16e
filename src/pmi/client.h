/* client.h - one way of reaching a launcher. launcher.c picks it; pmi.c checks the arguments. */
#pragma once

#include "pmi/pmi.h"
#include "util/error.h"

enum {
    MPIU_PMI_KEY_MAX = 40
};

typedef struct {
    int (*join)(MPIU_Job *job);
    /* Collective. Replaces the -1 of each rank that the launcher can place by its host's number. */
    void (*locate)(int nodes[], int size);
    int (*put)(const char *key, const void *value, size_t bytes);
    int (*barrier)(void);
    int (*get)(int rank, const char *key, void *value, size_t bytes);
    void (*leave)(void);
    /* Whether the launcher is our mpiexec; NULL means no. Only there do `get` and `join` still work
     * after `leave`. */
    bool (*is_ours)(void);
    /* Asks the launcher to end the job. May come before `join`. */
    void (*abort)(int exit_status);
} MPIU_Pmi_client;

extern const MPIU_Pmi_client MPIU_pmix_client, MPIU_singleton_client;

/* Takes the inherited socket, and keeps it from this process's children. */
const MPIU_Pmi_client *MPIU_pmi1_client_on(int fd);

/* ---- For spawn.c */

/* Of a process that has joined. */
const MPIU_Pmi_client *MPIU_pmi_client(void);

bool MPIU_pmi1_is_hydra(void);

/* Of a key that the launcher has put. The text stays valid until the next request. */
int MPIU_pmi1_get_text(const char *key, const char **text);

/* As request.h describes; and PMI-1's own commands, already written out. */
int MPIU_pmi1_request_job(int ranks, int socket);
int MPIU_pmi1_spawn(const char *commands, size_t bytes);

static inline int MPIU_pmi_wrong_length(int rank, const char *key, size_t bytes)
{
    return MPIR_Error(MPI_ERR_INTERN, "rank %d did not put %zu bytes under the PMI key '%s'", rank,
                      bytes, key);
}

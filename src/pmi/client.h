/* client.h - one way of reaching a launcher. pmi.c picks the client and checks the arguments. */
#pragma once

#include "pmi/pmi.h"

#include <stdbool.h>

enum {
    MPIU_PMI_KEY_MAX = 40
};

typedef struct {
    /* Whether this process is meant to use the client. */
    bool (*offered)(void);
    int (*join)(MPIU_Job *job);
    /* Fills in each rank's host number. False if the launcher does not tell. */
    bool (*locate)(int nodes[], int size);
    int (*put)(const char *key, const void *value, size_t bytes);
    int (*barrier)(void);
    int (*get)(int rank, const char *key, void *value, size_t bytes);
    void (*leave)(void);
    /* Asks the launcher to end the job. May come before `join`. */
    void (*abort)(int exit_status);
} MPIU_Pmi_client;

extern const MPIU_Pmi_client MPIU_pmi1_client, MPIU_singleton_client;

/* The value of PMI_FD in the children of an MPI process. They are no part of its job, whatever
 * other variables of the launcher they inherit. */
#define MPIU_PMI_FD_TAKEN "-1"

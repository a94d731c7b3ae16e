/* pmi.c - picks the client that reaches this process's launcher, and learns where the ranks are. */
#include "pmi/pmi.h"

#include "pmi/client.h"
#include "pmi/wire.h"
#include "util/error.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

MPIU_Job MPIU_job = {.size = 1, .appnum = -1, .universe_size = -1};

static const MPIU_Pmi_client *client; /* NULL unless joined */
static int *nodes;                    /* by rank */

static const MPIU_Pmi_client *offered_client(void)
{
    static const MPIU_Pmi_client *const launched[] = {&MPIU_pmi1_client};
    for (size_t i = 0; i < MPIU_LENGTH(launched); i++)
        if (launched[i]->offered())
            return launched[i];
    return &MPIU_singleton_client;
}

typedef char Host_name[sizeof((struct utsname *)0)->nodename];

/* Numbers the hosts in order of their first rank. `names` has room for one host per rank. */
static int number_hosts(Host_name names[])
{
    static const char key[] = "meridian-host";
    gethostname(names[0], sizeof(Host_name) - 1);
    MPIR_TRY(client->put(key, names[0], sizeof(Host_name)));
    MPIR_TRY(client->barrier());

    for (int rank = 0, hosts = 0; rank < MPIU_job.size; rank++) {
        MPIR_TRY(client->get(rank, key, names[hosts], sizeof(Host_name)));
        int host = 0;
        while (memcmp(names[host], names[hosts], sizeof(Host_name)) != 0)
            host++;
        nodes[rank] = host;
        hosts += host == hosts;
    }
    return MPI_SUCCESS;
}

static int locate_ranks(void)
{
    nodes = calloc(MPIU_job.size, sizeof *nodes);
    if (nodes && (MPIU_job.size == 1 || client->locate(nodes, MPIU_job.size)))
        return MPI_SUCCESS;

    Host_name *names = nodes ? calloc(MPIU_job.size, sizeof *names) : NULL;
    if (!names)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the hosts of %d ranks", MPIU_job.size);
    int err = number_hosts(names);
    free(names);
    return err;
}

static void forget_job(void)
{
    free(nodes);
    nodes = NULL;
    client = NULL;
}

int MPIU_pmi_init(void)
{
    if (client)
        return MPI_SUCCESS;

    client = offered_client();
    int err = client->join(&MPIU_job);
    if (!err)
        err = locate_ranks();
    if (err)
        forget_job();
    return err;
}

int MPIU_pmi_node_of(int rank)
{
    return nodes[rank];
}

static int check_key(const char *key)
{
    size_t length = 0;
    while (isgraph((unsigned char)key[length]) && !strchr("=#", key[length]))
        length++;
    if (key[length] || length == 0 || length > MPIU_PMI_KEY_MAX)
        return MPIR_Error(MPI_ERR_INTERN, "'%s' cannot be a PMI key", key);
    return MPI_SUCCESS;
}

int MPIU_pmi_put(const char *key, const void *value, size_t bytes)
{
    MPIR_TRY(check_key(key));
    return bytes ? client->put(key, value, bytes) : MPI_SUCCESS;
}

int MPIU_pmi_barrier(void)
{
    return client->barrier();
}

int MPIU_pmi_get(int rank, const char *key, void *value, size_t bytes)
{
    MPIR_TRY(check_key(key));
    return bytes ? client->get(rank, key, value, bytes) : MPI_SUCCESS;
}

void MPIU_pmi_finalize(void)
{
    if (client)
        client->leave();
    forget_job();
}

void MPIU_pmi_abort(int exit_code)
{
    int status = MPIU_wire_exit_status(exit_code);
    fflush(stdout);
    fflush(stderr);
    offered_client()->abort(status);
    _exit(status);
}

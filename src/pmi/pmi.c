/* pmi.c - this process's membership of its job, and where the job's ranks are. */
#include "pmi/pmi.h"

#include "pmi/launcher.h"
#include "pmi/wire.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

MPIU_Job MPIU_job = {.size = 1, .appnum = -1, .universe_size = -1};

static const MPIU_Pmi_client *client; /* NULL until the launcher is known */
static bool joined;                   /* as the launcher sees it */
static pid_t finalized_in;            /* 0 while MPI runs; not a forked child's */
static int *nodes;                    /* by rank; NULL unless the store may be used */

static int find_launcher(void)
{
    return client ? MPI_SUCCESS : MPIU_launcher_claim(&client);
}

const MPIU_Pmi_client *MPIU_pmi_client(void)
{
    return client;
}

static bool is_ours(void)
{
    return client->is_ours && client->is_ours();
}

typedef char Host_name[sizeof((struct utsname *)0)->nodename];

/* `names` has room for one host per rank. */
static int compare_host_names(Host_name names[], int numbers[])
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
        numbers[rank] = host;
        hosts += host == hosts;
    }
    return MPI_SUCCESS;
}

static int no_memory(void)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the hosts of %d ranks", MPIU_job.size);
}

static int number_by_name(int numbers[])
{
    Host_name *names = calloc(MPIU_job.size, sizeof *names);
    int err = names ? compare_host_names(names, numbers) : no_memory();
    free(names);
    return err;
}

/* False unless the launcher places every rank. */
static bool number_by_launcher(int numbers[])
{
    int size = MPIU_job.size, hosts = 0, rank = 0;
    memset(numbers, -1, size * sizeof *numbers);
    client->locate(numbers, size);

    int *order = calloc(size, sizeof *order); /* by the launcher's number; counts from 1 */
    for (; order && rank < size && numbers[rank] >= 0 && numbers[rank] < size; rank++) {
        if (!order[numbers[rank]])
            order[numbers[rank]] = ++hosts;
        numbers[rank] = order[numbers[rank]] - 1;
    }
    free(order);
    return rank == size;
}

static int locate_ranks(void)
{
    int *numbers = calloc(MPIU_job.size, sizeof *numbers);
    if (!numbers)
        return no_memory();
    int err = MPI_SUCCESS;
    if (MPIU_job.size > 1 && !number_by_launcher(numbers))
        err = number_by_name(numbers);
    if (err)
        free(numbers);
    else
        nodes = numbers;
    return err;
}

/* The launcher's pipe stands in for a terminal. Full buffering would cut lines at block
 * boundaries, and lose the last ones of a rank that crashes or is killed. */
static void buffer_stdout_by_line(void)
{
    struct stat file;
    if (fstat(STDOUT_FILENO, &file) == 0 && S_ISFIFO(file.st_mode)) {
        setvbuf(stdout, NULL, _IOLBF, 0);
        fflush(stdout);
    }
}

int MPIU_pmi_init(void)
{
    MPIR_TRY(find_launcher());
    MPIU_Job job = MPIU_job;
    if (!joined)
        MPIR_TRY(client->join(&job));
    joined = true;
    finalized_in = 0;
    if (nodes)
        return MPI_SUCCESS;

    MPIU_job = job;
    if (client != &MPIU_singleton_client)
        buffer_stdout_by_line();
    if (!is_ours())
        MPIR_fatal_exit = MPIU_pmi_abort; /* Slurm lets a job run on after a rank has died */
    return locate_ranks();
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
    if (!nodes || rank < 0 || rank >= MPIU_job.size)
        return MPIR_Error(MPI_ERR_INTERN, "this process is in no job with a rank %d", rank);
    return bytes ? client->get(rank, key, value, bytes) : MPI_SUCCESS;
}

static void leave(void)
{
    if (joined)
        client->leave();
    joined = false;
}

void MPIU_pmi_finalize(void)
{
    finalized_in = getpid();
    if (joined && is_ours())
        leave();
}

/* Runs after the program's exit handlers, which may still use MPI. */
static __attribute__((destructor)) void leave_for_good(void)
{
    if (finalized_in != getpid())
        return;
    leave();
    free(nodes);
    nodes = NULL;
}

void MPIU_pmi_abort(int exit_code)
{
    int status = MPIU_wire_exit_status(exit_code);
    fflush(stdout);
    fflush(stderr);
    if (find_launcher() == MPI_SUCCESS)
        client->abort(status);
    _exit(status);
}

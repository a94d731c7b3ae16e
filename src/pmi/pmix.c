/* pmix.c - the client for launchers that serve PMIx: srun --mpi=pmix and Open MPI's mpiexec.
 *
 * Invariants:
 *  - libpmix is loaded only under such a launcher. We use only calls that its version 3 has, and
 *    none of its macros, which call others.
 *  - A barrier asks for all values to be brought to all hosts. Open MPI 5's servers still fetch
 *    each at its first get, and never answer if its owner has exited. So in a job of several hosts
 *    no process leaves before all are ready to.
 */
#include "pmi/client.h"
#include "util/error.h"

#include <dlfcn.h>
#include <limits.h>
#include <pmix.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libpmix.so.2"
#define HOST_RANKS_KEY "meridian.host-ranks"
#define REMEDY "Use srun --mpi=pmi2, or start the program with Meridian MPI's mpiexec"

#define CALLS(X) X(Abort) X(Commit) X(Error_string) X(Fence) X(Finalize) X(Get) X(Init) X(Put)
#define POINTER(name) typeof(&PMIx_##name) name;
#define LOOK_UP(name) &&(pmix.name = dlsym(library, "PMIx_" #name))

static struct {
    CALLS(POINTER)
} pmix;

static pmix_proc_t self;
static bool connected, spans_hosts;

static int check(pmix_status_t status, const char *call)
{
    if (status == PMIX_SUCCESS)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_OTHER, "the launcher failed %s: %s", call, pmix.Error_string(status));
}

static int load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (library CALLS(LOOK_UP))
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_OTHER,
                      "this program was started by a PMIx launcher, but cannot load " LIBRARY
                      " (%.200s). Put it on LD_LIBRARY_PATH. Or: " REMEDY,
                      dlerror());
}

/* PMIx_Init loses a few bytes, which would fail every program that is built with LeakSanitizer. */
static void excuse_leaks(bool begins)
{
    void (*call)(void) = dlsym(RTLD_DEFAULT, begins ? "__lsan_disable" : "__lsan_enable");
    if (call)
        call();
}

static int connect_to_server(void)
{
    if (connected)
        return MPI_SUCCESS;
    MPIR_TRY(load_library());

    /* libpmix starts a thread, which must not take the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    excuse_leaks(true);
    pmix_status_t status = pmix.Init(&self, NULL, 0);
    excuse_leaks(false);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (status != PMIX_SUCCESS)
        return MPIR_Error(MPI_ERR_OTHER,
                          "this program was started by a PMIx launcher (PMIX_NAMESPACE=%.100s), "
                          "but cannot reach its server: %s. " REMEDY,
                          getenv("PMIX_NAMESPACE"), pmix.Error_string(status));
    connected = true;
    return MPI_SUCCESS;
}

static pmix_status_t fetch_with(const pmix_info_t *directive, pmix_rank_t rank, const char *key,
                                pmix_value_t **value)
{
    pmix_proc_t owner = self;
    owner.rank = rank;
    return pmix.Get(&owner, key, directive, 1, value);
}

/* What the launcher tells about the job. It may leave some out. */
static bool fetch_fact(pmix_rank_t rank, const char *key, pmix_value_t **value)
{
    pmix_info_t at_once = {.key = PMIX_IMMEDIATE, .value = {.type = PMIX_BOOL, .data.flag = true}};
    return fetch_with(&at_once, rank, key, value) == PMIX_SUCCESS;
}

/* What a rank has put. */
static pmix_status_t fetch(pmix_rank_t rank, const char *key, pmix_value_t **value)
{
    pmix_info_t seconds = {.key = PMIX_TIMEOUT, .value = {.type = PMIX_INT, .data.integer = 300}};
    return fetch_with(&seconds, rank, key, value);
}

static void release(pmix_value_t *value)
{
    if (value->type == PMIX_BYTE_OBJECT)
        free(value->data.bo.bytes);
    else if (value->type == PMIX_STRING)
        free(value->data.string);
    free(value);
}

/* -1 if unknown. */
static int fetch_number(pmix_rank_t rank, const char *key)
{
    pmix_value_t *value;
    if (!fetch_fact(rank, key, &value))
        return -1;
    bool fits = value->type == PMIX_UINT32 && value->data.uint32 <= INT_MAX;
    int number = fits ? (int)value->data.uint32 : -1;
    release(value);
    return number;
}

static int join(MPIU_Job *job)
{
    MPIR_TRY(connect_to_server());
    int size = fetch_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    if (size < 1 || self.rank >= (pmix_rank_t)size)
        return MPIR_Error(MPI_ERR_OTHER, "the PMIx launcher names no job size. " REMEDY);
    *job = (MPIU_Job){.rank = (int)self.rank,
                      .size = size,
                      .appnum = fetch_number(self.rank, PMIX_APPNUM),
                      .universe_size = fetch_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE)};
    return MPI_SUCCESS;
}

/* Keys that begin with "pmix" are reserved. */
static const char *own_key(pmix_key_t name, const char *key)
{
    snprintf(name, sizeof(pmix_key_t), "mpi.%s", key);
    return name;
}

static int put(const char *key, const void *value, size_t bytes)
{
    pmix_key_t name;
    pmix_value_t object = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)value, bytes}};
    return check(pmix.Put(PMIX_GLOBAL, own_key(name, key), &object), "PMIx_Put");
}

static int barrier(void)
{
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                           .value = {.type = PMIX_BOOL, .data.flag = true}};
    MPIR_TRY(check(pmix.Commit(), "PMIx_Commit"));
    return check(pmix.Fence(NULL, 0, &collect, 1), "PMIx_Fence");
}

static int get(int rank, const char *key, void *value, size_t bytes)
{
    pmix_key_t name;
    pmix_value_t *object;
    pmix_status_t status = fetch(rank, own_key(name, key), &object);
    if (status != PMIX_SUCCESS)
        return MPIR_Error(MPI_ERR_OTHER, "the launcher has no '%s' of rank %d: %s", key, rank,
                          pmix.Error_string(status));
    bool fits = object->type == PMIX_BYTE_OBJECT && object->data.bo.size == bytes;
    if (fits)
        memcpy(value, object->data.bo.bytes, bytes);
    release(object);
    return fits ? MPI_SUCCESS : MPIU_pmi_wrong_length(rank, key, bytes);
}

/* Places the ranks of a list such as "0,1,4", and gives how many those are. */
static int place_ranks(const pmix_value_t *list, int node, int nodes[], int size)
{
    int count = 0;
    const char *at = list->type == PMIX_STRING ? list->data.string : NULL;
    for (char *end; at; at = *end == ',' ? end + 1 : NULL) {
        unsigned long rank = strtoul(at, &end, 10);
        if (end != at && rank < (unsigned long)size && nodes[rank] < 0) {
            nodes[rank] = node;
            count++;
        }
    }
    return count;
}

/* Places this host's ranks, and gives how many those are. The first of them offers the list. */
static int offer_own_host(int nodes[], int size)
{
    pmix_value_t unknown = {.type = PMIX_STRING, .data.string = "?"}, *list;
    if (!fetch_fact(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, &list))
        list = &unknown;
    int count = place_ranks(list, 0, nodes, size);
    pmix_rank_t first = 0;
    while (first < self.rank && nodes[first] < 0)
        first++;
    if (first == self.rank && count < size)
        pmix.Put(PMIX_GLOBAL, HOST_RANKS_KEY, list);
    if (list != &unknown)
        release(list);
    return count;
}

/* Servers know their own host well. Asked about another, some fail and some never answer. So the
 * hosts swap their lists, and all ranks succeed or fail alike. */
static void locate(int nodes[], int size)
{
    spans_hosts = offer_own_host(nodes, size) < size;
    if (!spans_hosts)
        return;
    memset(nodes, -1, size * sizeof *nodes);
    if (barrier())
        return;
    for (int rank = 0; rank < size; rank++) {
        if (nodes[rank] >= 0)
            continue;
        pmix_value_t *list;
        if (fetch(rank, HOST_RANKS_KEY, &list) != PMIX_SUCCESS)
            return;
        place_ranks(list, rank, nodes, size);
        release(list);
    }
}

static void leave(void)
{
    if (spans_hosts)
        pmix.Fence(NULL, 0, NULL, 0);
    pmix.Finalize(NULL, 0);
    connected = false;
}

static void abort_job(int exit_status)
{
    if (connect_to_server() == MPI_SUCCESS)
        pmix.Abort(exit_status, "MPI_Abort", NULL, 0);
}

const MPIU_Pmi_client MPIU_pmix_client = {.join = join,
                                          .locate = locate,
                                          .put = put,
                                          .barrier = barrier,
                                          .get = get,
                                          .leave = leave,
                                          .abort = abort_job};

#include "launch/offspring.h"

#include "launch/family.h"
#include "launch/spawn.h"
#include "pmi/request.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

typedef struct Offspring {
    struct Offspring *next;
    pid_t process;
    int rank;
} Offspring;

static Offspring *running;
static int64_t slots_taken; /* by all that were started here, so that they spread over the hosts */

[[noreturn]] static void become_mpiexec(const Job *job, int socket)
{
    die_through(NULL);
    dup2(socket, STDIN_FILENO);
    spawn_restore_inheritance();

    Strings argv = {0};
    strings_append(&argv, "mpiexec");
    strings_append(&argv, MPIU_REQUEST_OPTION);
    strings_append(&argv, formatted("%d", (int)((job->next_slot + slots_taken) % INT_MAX)));
    for (int i = 0; i < job->spawn_options.count; i++)
        strings_append(&argv, job->spawn_options.items[i]);
    strings_append(&argv, NULL);
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
        execv(path, argv.items);
    _exit(0); /* the rank sees the socket close */
}

bool offspring_start(const Job *job, int rank, int ranks, int socket)
{
    pid_t child = family_fork(FAMILY_NO_RANK);
    if (child == 0)
        become_mpiexec(job, socket);
    if (child < 0)
        return false;
    Offspring *offspring = allocate(1, sizeof *offspring);
    *offspring = (Offspring){running, child, rank};
    running = offspring;
    slots_taken += ranks;
    return true;
}

int offspring_forget(pid_t child)
{
    Offspring *offspring;
    LL_SEARCH_SCALAR(running, offspring, process, child);
    if (!offspring)
        return -1;
    int rank = offspring->rank;
    LL_DELETE(running, offspring);
    free(offspring);
    return rank;
}

bool offspring_is_running(int rank)
{
    const Offspring *offspring;
    LL_SEARCH_SCALAR(running, offspring, rank, rank);
    return offspring;
}

void offspring_signal(int signal)
{
    for (const Offspring *each = running; each; each = each->next)
        kill(each->process, signal);
}

/* spawn.c - a new job, by a request to our mpiexec or by PMI-1's own command. */
#include "pmi/spawn.h"

#include "pmi/client.h"
#include "pmi/request.h"
#include "util/descriptor.h"
#include "util/door.h"
#include "util/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define HYDRA_PORT_KEY "PARENT_ROOT_PORT_NAME"

static bool is_singleton(void)
{
    return MPIU_pmi_client() == &MPIU_singleton_client;
}

static bool is_ours(void)
{
    return MPIU_pmi_client()->is_ours && MPIU_pmi_client()->is_ours();
}

static bool is_hydra(void)
{
    return !is_singleton() && MPIU_pmi_client()->is_ours && MPIU_pmi1_is_hydra();
}

static int cannot_spawn(const char *action, int failure)
{
    return MPIR_Error(MPI_ERR_SPAWN, "cannot %s: %s", action, strerror(failure));
}

bool MPIU_pmi_spawns_here(const MPIU_Program programs[], int count)
{
    const char *value;
    for (int i = 0; i < count; i++)
        if (programs[i].hosts || programs[i].host_file)
            return false;
    return is_ours() ? !MPIU_pmi1_get_text(MPIU_REQUEST_ONE_HOST_KEY, &value)
                     : is_singleton() && !getenv("SLURM_JOB_ID");
}

/* ---- Our mpiexec, for a singleton */

/* It is installed beside the library's folder, or beside the one above as for lib/x86_64-linux-gnu.
 */
static int find_mpiexec(char path[PATH_MAX])
{
    Dl_info self;
    char library[PATH_MAX];
    if (!dladdr(&MPIU_job, &self) || !realpath(self.dli_fname, library))
        return cannot_spawn("find the library's own file", errno);
    const char *folder = dirname(library);
    for (int up = 1; up <= 2; up++)
        if (snprintf(path, PATH_MAX, "%s/%.*sbin/mpiexec", folder, 3 * up, "../../") < PATH_MAX &&
            access(path, X_OK) == 0)
            return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_SPAWN,
                      "there is no %.200s/../bin/mpiexec; start this program with it", folder);
}

static void *reap(void *process)
{
    waitpid((pid_t)(intptr_t)process, NULL, 0);
    return NULL;
}

static int start_mpiexec(int socket)
{
    char path[PATH_MAX];
    MPIR_TRY(find_mpiexec(path));
    pid_t process;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    int failure = posix_spawn(&process, path, &actions, NULL,
                              (char *[]){path, MPIU_REQUEST_OPTION, "0", NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return cannot_spawn("run mpiexec", failure);

    pthread_t reaper;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (MPIU_thread_start(&reaper, "mpi-reaper", reap, (void *)(intptr_t)process) == 0)
        pthread_detach(reaper);
    return MPI_SUCCESS;
}

/* ---- Our mpiexec */

static void write_item(FILE *text, char kind, const char *prefix, const char *value)
{
    if (value)
        fprintf(text, "%c%s%s%c", kind, prefix, value, '\0');
}

static void write_request(FILE *text, const MPIU_Program programs[], int count, const char *port)
{
    for (char **variable = environ; variable && *variable; variable++)
        write_item(text, MPIU_REQUEST_VARIABLE, "", *variable);
    write_item(text, MPIU_REQUEST_VARIABLE, MPIU_PARENT_PORT_VARIABLE "=", port);
    for (const MPIU_Program *program = programs; program < programs + count; program++) {
        fprintf(text, "%c-n=%d%c", MPIU_REQUEST_WORD, program->ranks, '\0');
        write_item(text, MPIU_REQUEST_WORD, "-host=", program->hosts);
        write_item(text, MPIU_REQUEST_WORD, "-hostfile=", program->host_file);
        write_item(text, MPIU_REQUEST_WORD, "-wdir=", program->directory);
        write_item(text, MPIU_REQUEST_WORD, "-path=", program->search_path);
        write_item(text, MPIU_REQUEST_WORD, "", "--");
        write_item(text, MPIU_REQUEST_WORD, "", program->command);
        for (char **argument = program->arguments; argument && *argument; argument++)
            write_item(text, MPIU_REQUEST_WORD, "", *argument);
        write_item(text, program + 1 < programs + count ? MPIU_REQUEST_NEXT : MPIU_REQUEST_END, "",
                   "");
    }
}

/* If mpiexec has died, the watch will say so. */
static void send_request(int watch, const char *text, size_t bytes)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        MPIU_send_descriptor(watch, "", 1, fcntl(fd, F_GETFD) == 0 ? fd : -1);
    MPIU_swap(watch, text, bytes, NULL, 0, (MPIU_Patience){0});
}

static int ask_mpiexec(const MPIU_Program programs[], int count, const char *text, size_t bytes,
                       int *watch)
{
    int ends[2];
    long ranks = 0;
    for (int i = 0; i < count; i++)
        ranks += programs[i].ranks;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return cannot_spawn("open a socket", errno);
    *watch = ends[0];
    int err = is_singleton() ? start_mpiexec(ends[1])
                             : MPIU_pmi1_request_job((int)MPIU_MIN(ranks, INT_MAX), ends[1]);
    close(ends[1]);
    if (!err)
        send_request(*watch, text, bytes);
    return err;
}

int MPIU_pmi_spawn_failure(int watch)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    ssize_t got = watch < 0 ? 0 : recv(watch, cause, sizeof cause - 1, MSG_DONTWAIT);
    if (watch < 0 || (got < 0 && (errno == EAGAIN || errno == EINTR)))
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_SPAWN, "%s", got > 0 ? cause : "the new job's mpiexec has ended");
}

void MPIU_pmi_spawn_finish(int watch, bool wanted)
{
    if (watch < 0)
        return;
    if (wanted)
        send(watch, "", 1, MSG_NOSIGNAL);
    close(watch);
}

/* ---- Hydra */

static bool write_line(FILE *text, const char *name, int number, const char *value)
{
    if (number < 0)
        fprintf(text, "%s=%s\n", name, value);
    else
        fprintf(text, "%s%d=%s\n", name, number, value);
    return !strchr(value, '\n');
}

/* False if a word cannot be written. */
static bool write_command(FILE *text, const MPIU_Program *program, int index, int count,
                          const char *port, const char *directory)
{
    fprintf(text, "mcmd=spawn\nnprocs=%d\n", program->ranks);
    bool fits = write_line(text, "execname", -1, program->command);
    fprintf(text, "totspawns=%d\nspawnssofar=%d\n", count, index + 1);
    int arguments = 0;
    for (; program->arguments && program->arguments[arguments]; arguments++)
        fits &= write_line(text, "arg", arguments + 1, program->arguments[arguments]);
    fprintf(text, "argcnt=%d\npreput_num=1\npreput_key_0=" HYDRA_PORT_KEY "\npreput_val_0=%s\n",
            arguments, port);

    const char *infos[][2] = {{"wdir", program->directory ? program->directory : directory},
                              {"path", program->search_path},
                              {"host", program->hosts},
                              {"hostfile", program->host_file}};
    fprintf(text, "info_num=%d\n", 1 + !!infos[1][1] + !!infos[2][1] + !!infos[3][1]);
    for (int i = 0, written = 0; i < (int)MPIU_LENGTH(infos); i++)
        if (infos[i][1])
            fits &= write_line(text, "info_key_", written, infos[i][0]) &&
                    write_line(text, "info_val_", written++, infos[i][1]);
    fputs("endcmd\n", text);
    return fits;
}

/* ---- Either */

int MPIU_pmi_spawn(const MPIU_Program programs[], int count, const char *port, int *watch)
{
    if (!is_singleton() && !is_ours() && !is_hydra())
        return MPIR_Error(MPI_ERR_SPAWN, "this job's launcher cannot start more processes; start "
                                         "the job with Meridian MPI's mpiexec");
    char directory[PATH_MAX], *request;
    size_t bytes;
    if (!getcwd(directory, sizeof directory))
        return cannot_spawn("find the working directory", errno);
    FILE *text = open_memstream(&request, &bytes);
    if (!text)
        return cannot_spawn("write the request", errno);

    bool fits = true;
    for (int i = 0; i < count && is_hydra(); i++)
        fits &= write_command(text, &programs[i], i, count, port, directory);
    if (!is_hydra()) {
        fprintf(text, "%s%c", directory, '\0');
        if (MPIU_job.universe_size > 0)
            fprintf(text, "%cMPIEXEC_UNIVERSE_SIZE=%d%c", MPIU_REQUEST_VARIABLE,
                    MPIU_job.universe_size, '\0');
        write_request(text, programs, count, port);
    }
    int err = fclose(text) ? cannot_spawn("write the request", errno) : MPI_SUCCESS;
    if (!err && !fits)
        err = MPIR_Error(MPI_ERR_SPAWN, "Hydra cannot pass on an argument with a line break");
    if (!err)
        err = is_hydra() ? MPIU_pmi1_spawn(request, bytes)
                         : ask_mpiexec(programs, count, request, bytes, watch);
    free(request);
    return err;
}

int MPIU_pmi_take_parent_port(char port[MPI_MAX_PORT_NAME])
{
    const char *value = is_ours() ? getenv(MPIU_PARENT_PORT_VARIABLE) : NULL;
    if (getenv("PMI_SPAWNED") && is_hydra())
        MPIR_TRY(MPIU_pmi1_get_text(HYDRA_PORT_KEY, &value));
    snprintf(port, MPI_MAX_PORT_NAME, "%s", value ? value : "");
    if (value) { /* a job that this process starts by itself has no parent */
        unsetenv(MPIU_PARENT_PORT_VARIABLE);
        unsetenv("PMI_SPAWNED");
    }
    return MPI_SUCCESS;
}

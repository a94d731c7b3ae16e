#include "launch/starter.h"

#include "launch/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void append_all(Strings *argv, char *const words[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        strings_append(argv, words[i]);
}

static char *own_path(void)
{
    static char path[PATH_MAX];
    must((int)readlink("/proc/self/exe", path, sizeof path - 1), "find mpiexec's own path");
    return path;
}

/* For the remote login shell. These forms mean the same to sh, csh and fish. */
static char *quoted(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";
    if (!word[strspn(word, plain)])
        return formatted("%s", word);
    char *text = allocate(4 * strlen(word) + 3, 1), *to = stpcpy(text, "'");
    for (; *word; word++)
        to += sprintf(to, strchr("'\\!", *word) ? "'\\%c'" : "%c", *word);
    *to = '\'';
    return text;
}

/* ssh takes the first value that it is given, so the user's options win. It gives up before we do,
 * since it can say why. */
static void add_ssh_arguments(Strings *argv, const Job *job, int host)
{
    char *options[] = {"-x", "-T", "-oBatchMode=yes",
                       formatted("-oConnectTimeout=%d", MPIU_MAX(job->launcher.timeout / 3, 1))};
    if (strcmp(basename(job->launcher.command.items[0]), "ssh") == 0)
        append_all(argv, options, MPIU_LENGTH(options));
    strings_append(argv, job->hosts.items[host]);
}

/* One step, with a task on each node that has all of the allocation's CPUs there. */
static void add_srun_arguments(Strings *argv, const Job *job)
{
    /* srun would take these for options, though they were meant for the ranks. */
    static const char *const inherited[] = {
        "SLURM_CPUS_PER_TASK",  "SRUN_CPUS_PER_TASK",    "SLURM_TRES_PER_TASK",
        "SLURM_GPUS_PER_TASK",  "SLURM_NTASKS_PER_CORE", "SLURM_NTASKS_PER_SOCKET",
        "SLURM_NTASKS_PER_GPU", "SLURM_DISTRIBUTION",    "SLURM_HOSTFILE",
        "SLURM_EXACT",          "SLURM_LABELIO",         "SLURM_UNBUFFEREDIO",
        "SLURM_STDOUTMODE",     "SLURM_STDERRMODE"};
    for (size_t i = 0; i < MPIU_LENGTH(inherited); i++)
        unsetenv(inherited[i]);

    Bytes nodes = {0};
    for (int i = 0; i < job->hosts.count; i++) {
        bytes_append(&nodes, job->hosts.items[i], strlen(job->hosts.items[i]));
        bytes_append(&nodes, i + 1 < job->hosts.count ? "," : "", 1);
    }
    char *options[] = {formatted("--nodelist=%s", nodes.data),
                       formatted("--nodes=%d", job->hosts.count),
                       formatted("--ntasks=%d", job->hosts.count),
                       "--ntasks-per-node=1",
                       "--overlap",
                       "--cpu-bind=none",
                       "--mpi=none",
                       "--export=ALL",
                       "--input=all",
                       "--wait=0",
                       "--kill-on-bad-exit=0"};
    append_all(argv, options, MPIU_LENGTH(options));
}

[[noreturn]] static void become_starter(const Job *job, Launcher_kind kind, int first, int count)
{
    Strings argv = {0};
    if (kind != LAUNCHER_FORK)
        append_all(&argv, job->launcher.command.items, job->launcher.command.count);
    if (kind == LAUNCHER_SSH)
        add_ssh_arguments(&argv, job, first);
    if (kind == LAUNCHER_SLURM)
        add_srun_arguments(&argv, job);

    strings_append(&argv, kind == LAUNCHER_SSH ? quoted(own_path()) : own_path());
    strings_append(&argv, PROXY_OPTION);
    if (kind != LAUNCHER_SLURM) {
        strings_append(&argv, formatted("%d", first));
        strings_append(&argv, formatted("%d", count));
    }
    strings_append(&argv, NULL);
    execvp(argv.items[0], argv.items);
    fprintf(stderr, "cannot run '%s': %s\n", argv.items[0], strerror(errno));
    _exit(STATUS_NOT_FOUND);
}

Starter starter_run(const Job *job, Launcher_kind kind, int first, int count)
{
    int pipes[3][2];
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        must(pipe2(pipes[fd], O_CLOEXEC), "create a pipe");

    pid_t parent = getpid(), child = must(fork(), "start a process");
    if (child == 0) {
        die_through(NULL);
        setsid(); /* with no terminal, a question about a password fails instead of hanging */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent)
            _exit(STATUS_FAILED);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            dup2(pipes[fd][fd != STDIN_FILENO], fd);
        signals_prepare_child();
        become_starter(job, kind, first, count);
    }

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(pipes[fd][fd != STDIN_FILENO]);
    Starter starter = {child, pipes[STDIN_FILENO][1], pipes[STDOUT_FILENO][0],
                       pipes[STDERR_FILENO][0]};
    fcntl(starter.output, F_SETFL, O_NONBLOCK);
    fcntl(starter.errors, F_SETFL, O_NONBLOCK);
    return starter;
}

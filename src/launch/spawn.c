#include "launch/spawn.h"

#include "launch/binding.h"
#include "launch/drop_in.h"
#include "launch/environment.h"
#include "launch/family.h"
#include "launch/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 20,
    PMI_FD_MIN = 10 /* shell scripts redirect the lower ones at will */
};

typedef struct {
    char *file;
    char *directory; /* absolute, or NULL to stay */
    Strings environment;
} Prepared;

static const Job *job;
static Prepared *prepared; /* by program */
static struct rlimit inherited_limit;

/* Open on /dev/null. In a rank the PMI socket takes its number, which is low whatever the rank. */
static int null_fd;

static void raise_descriptor_limit(int ranks)
{
    rlim_t needed = (rlim_t)ranks * (job->merge_output ? 2 : 3) + SPARE_DESCRIPTORS;
    getrlimit(RLIMIT_NOFILE, &inherited_limit);
    if (inherited_limit.rlim_max < needed)
        die(STATUS_FAILED, "%d ranks need %ju open files, but the hard limit (ulimit -Hn) is %ju",
            ranks, (uintmax_t)needed, (uintmax_t)inherited_limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){inherited_limit.rlim_max, inherited_limit.rlim_max});
}

/* The absolute path of `name` in a directory, if that can be run. Else notes a telling reason. */
static char *executable_in(const char *directory, const char *name, int *reason)
{
    char *base = *name == '/' ? formatted("%s", "") : realpath(*directory ? directory : ".", NULL);
    if (!base)
        return NULL;
    char *path = formatted("%s%s%s", base, *base ? "/" : "", name);
    free(base);

    struct stat file;
    int error = stat(path, &file) || access(path, X_OK) ? errno : 0;
    if (!error && !S_ISDIR(file.st_mode))
        return path;
    if (error != ENOENT && error != ENOTDIR && (strchr(name, '/') || access(path, F_OK) == 0))
        *reason = error ? error : EISDIR;
    free(path);
    return NULL;
}

static char *executable_on(const char *search_path, const char *name, int *reason)
{
    char *copy = formatted("%s", search_path), *file = NULL;
    for (char *rest = copy; rest && !file;)
        file = executable_in(strsep(&rest, ":"), name, reason);
    free(copy);
    return file;
}

/* As a shell would look, then in the ranks' directory, then in mpiexec's. */
static char *find_program(const Program *program, const Prepared *setup)
{
    const char *name = program->argv[0];
    const char *path = environment_lookup(&setup->environment, "PATH");
    if (!path)
        path = getenv("PATH");

    int reason = ENOENT;
    char *file = NULL;
    bool searched = !strchr(name, '/');
    if (searched && program->search_path)
        file = executable_on(program->search_path, name, &reason);
    if (searched && !file)
        file = executable_on(path ? path : "/usr/bin:/bin", name, &reason);
    if (!file && setup->directory)
        file = executable_in(setup->directory, name, &reason);
    if (!file)
        file = executable_in(".", name, &reason);
    if (!file)
        die(reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run '%s': %s", name,
            reason == ENOENT && searched ? "not found on PATH or in the working directory"
                                         : strerror(reason));
    return file;
}

static char *find_directory(const char *name)
{
    char *inside = formatted("%s/.", name);
    char *directory = access(inside, X_OK) == 0 ? realpath(name, NULL) : NULL;
    if (!directory)
        die(STATUS_FAILED, "cannot run in the directory '%s': %s", name, strerror(errno));
    free(inside);
    return directory;
}

void spawn_prepare(const Job *whole_job, int host, int local_size)
{
    job = whole_job;
    raise_descriptor_limit(local_size);
    int fd = must(open("/dev/null", O_RDONLY), "open /dev/null");
    null_fd = must(fcntl(fd, F_DUPFD_CLOEXEC, PMI_FD_MIN), "open /dev/null");
    close(fd);

    prepared = allocate(job->program_count, sizeof *prepared);
    for (int i = 0; i < job->program_count; i++) {
        if (!job_runs_on(job, i, host))
            continue;
        const Program *program = &job->programs[i];
        Prepared *setup = &prepared[i];
        Strings *environment = &setup->environment;
        environment_build(environment, &job->environment, &program->environment);
        if (program->directory) {
            setup->directory = find_directory(program->directory);
            environment_set(environment, formatted("PWD=%s", setup->directory));
        }
        environment_set(environment, formatted("PMI_FD=%d", null_fd));
        environment_set(environment, formatted("PMI_SIZE=%d", job->size));
        environment_set(environment, formatted("MPI_LOCALNRANKS=%d", local_size));
        setup->file = find_program(program, setup);
        if (job->size > 1)
            drop_in_check_program(setup->file);
    }
}

[[noreturn]] static void give_up(int pmi_fd, int status, const char *action)
{
    const char *cause = status == STATUS_NOT_FOUND ? "its interpreter is missing" : strerror(errno);
    dprintf(pmi_fd, "cmd=" SPAWN_FAILED_COMMAND " exitcode=%d message=cannot %s: %s\n", status,
            action, cause);
    _exit(status);
}

void spawn_restore_inheritance(void)
{
    setrlimit(RLIMIT_NOFILE, &inherited_limit);
    signals_prepare_child();
}

[[noreturn]] static void become_rank(const Spawn_request *request, const Spawn_result *ends)
{
    die_through(NULL);
    Prepared *setup = &prepared[request->appnum];
    if (!binding_apply(request->local_rank))
        give_up(ends->pmi, STATUS_FAILED, "be bound to its CPUs");
    if (setup->directory && chdir(setup->directory) < 0)
        give_up(ends->pmi, STATUS_FAILED, "enter its directory");

    dup2(request->input_fd >= 0 ? request->input_fd : null_fd, STDIN_FILENO);
    dup2(ends->output[CHANNEL_OUT], STDOUT_FILENO);
    dup2(ends->output[CHANNEL_ERR] < 0 ? STDOUT_FILENO : ends->output[CHANNEL_ERR], STDERR_FILENO);
    dup2(ends->pmi, null_fd);
    spawn_restore_inheritance();

    environment_set(&setup->environment, formatted("PMI_RANK=%d", request->rank));
    environment_set(&setup->environment, formatted("MPI_LOCALRANKID=%d", request->local_rank));
    strings_append(&setup->environment, NULL);
    /* Unlike execve, this gives a script without "#!" to the shell. */
    execvpe(setup->file, job->programs[request->appnum].argv, setup->environment.items);
    give_up(null_fd, errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "be run");
}

static bool connect_ends(int *ours, int *theirs, bool both_ways)
{
    int pair[2];
    if (both_ways ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                  : pipe2(pair, O_CLOEXEC))
        return false;
    *ours = pair[0];
    *theirs = pair[1];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

static void close_ends(const Spawn_result *ends)
{
    int error = errno, fds[] = {ends->pmi, ends->output[CHANNEL_OUT], ends->output[CHANNEL_ERR]};
    for (size_t i = 0; i < MPIU_LENGTH(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    errno = error;
}

bool spawn_rank(const Spawn_request *request, Spawn_result *result)
{
    Spawn_result ours = {-1, {-1, -1}}, theirs = ours;
    bool connected = connect_ends(&ours.pmi, &theirs.pmi, true);
    for (int i = 0; connected && i < (job->merge_output ? 1 : CHANNELS); i++)
        connected = connect_ends(&ours.output[i], &theirs.output[i], false);

    pid_t child = connected ? family_fork(request->local_rank) : -1;
    if (child == 0)
        become_rank(request, &theirs);
    close_ends(&theirs);
    if (child < 0)
        close_ends(&ours);
    else
        *result = ours;
    return child > 0;
}

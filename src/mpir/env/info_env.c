#include "mpir/env/info_env.h"

#include "mpir/runtime.h"
#include "pmi/pmi.h"
#include "util/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A longer value is cut short. */
typedef char Value[MPI_MAX_INFO_VAL + 1];

static MPIR_Info env = {.object = MPIU_PREDEFINED(MPI_INFO_ENV)};
static MPIR_Info spawn_keys;

static void join_arguments(int argc, char *const argv[], Value joined)
{
    size_t used = 0;
    for (int i = 1; i < argc && argv[i] && used < sizeof(Value); i++)
        used +=
            (size_t)snprintf(joined + used, sizeof(Value) - used, i > 1 ? " %s" : "%s", argv[i]);
}

/* The kernel ends each argument with a null character. */
static void read_own_arguments(Value joined)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return;
    int last;
    do /* pass over the command */
        last = getc(file);
    while (last > 0);
    size_t length = last == EOF ? 0 : fread(joined, 1, MPI_MAX_INFO_VAL, file);
    fclose(file);
    for (size_t i = 0; i + 1 < length; i++)
        if (!joined[i])
            joined[i] = ' ';
}

static int describe_command(MPIR_Info *info, int argc, char *const argv[])
{
    bool given = argc > 0 && argv[0];
    Value command, arguments = "";
    snprintf(command, sizeof command, "%s", given ? argv[0] : program_invocation_name);
    if (given)
        join_arguments(argc, argv, arguments);
    else
        read_own_arguments(arguments);
    MPIR_TRY(MPIR_Info_set(info, "command", command));
    return arguments[0] ? MPIR_Info_set(info, "argv", arguments) : MPI_SUCCESS;
}

static int describe_process(MPIR_Info *info, int argc, char *const argv[])
{
    MPIR_TRY(describe_command(info, argc, argv));

    struct utsname system;
    uname(&system);
    MPIR_TRY(MPIR_Info_set(info, "host", system.nodename));
    MPIR_TRY(MPIR_Info_set(info, "arch", system.machine));

    Value value;
    if (getcwd(value, sizeof value))
        MPIR_TRY(MPIR_Info_set(info, "wdir", value));
    const char *size = getenv("PMI_SIZE"); /* most launchers say so before MPI has started */
    if (MPIR_runtime_active()) {
        snprintf(value, sizeof value, "%d", MPIU_job.size);
        size = value;
    }
    if (size)
        MPIR_TRY(MPIR_Info_set(info, "maxprocs", size));
    MPIR_TRY(MPIR_Info_set(info, "mpi_initial_errhandler", "mpi_errors_are_fatal"));
    return MPIR_Info_merge(info, &spawn_keys);
}

int MPIR_info_env_add(const char *key, const char *value)
{
    MPIR_TRY(MPIR_Info_set(&spawn_keys, key, value));
    return env.entries ? MPIR_Info_set(&env, key, value) : MPI_SUCCESS;
}

MPIR_Info *MPIR_info_env(void)
{
    bool learns_size = MPIR_runtime_active() && !MPIR_Info_value(&env, "maxprocs");
    if (!env.entries || learns_size)
        (void)describe_process(&env, 0, NULL); /* every key is optional */
    return &env;
}

int MPIR_Info_create_env(int argc, char *argv[], MPIR_Info **out)
{
    MPIR_Info *info;
    MPIR_TRY(MPIR_Info_create(&info));
    return MPIR_Info_finish(info, describe_process(info, argc, argv), out);
}

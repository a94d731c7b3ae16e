/* spawn.c - starting a job and meeting it.
 *
 * The root opens a port that only the new job is told of. That job connects in MPI_Init, and its
 * ranks then get the terms that no launcher can carry.
 */
#include "pmi/spawn.h"
#include "coll/coll.h"
#include "mpir/datatype.h"
#include "mpir/dynamic/internal.h"
#include "mpir/env/info_env.h"
#include "mpir/errhandler.h"
#include "pmi/pmi.h"
#include "util/clock.h"

#include <argz.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 1000000
};

/* What the root has made of one command's arguments. */
typedef struct {
    int asked, started; /* processes */
    int appnum;
    int errhandler;                /* in `errhandlers` */
    size_t first_key, end_of_keys; /* in the plan's `keys` */
} Part;

typedef struct {
    uint64_t family;
    int64_t count; /* of parts */
    size_t key_bytes;
} Terms;

typedef struct {
    Terms terms;
    Part *parts;
    char *keys;             /* for MPI_INFO_ENV: keys and values by turns, as an argz vector */
    MPIU_Program *programs; /* the root's; those that start no process are left out */
    int program_count;
    int64_t deadline;
    const MPIR_Dialect *dialect; /* of the caller, who reads the error codes */
} Plan;

static const struct {
    const char *name;
    MPIR_Errhandler *errhandler;
} errhandlers[] = {{"mpi_errors_are_fatal", &MPIR_errors_are_fatal},
                   {"mpi_errors_abort", &MPIR_errors_abort},
                   {"mpi_errors_return", &MPIR_errors_return}};

/* ---- The info keys */

static bool read_number(const char **text, long *number)
{
    char *end;
    *number = strtol(*text, &end, 10);
    bool is_number = end != *text && *number >= INT_MIN && *number <= INT_MAX;
    *text = end + strspn(end, " ");
    return is_number;
}

/* If there is one. */
static bool read_after_colon(const char **text, long *number)
{
    if (**text != ':')
        return true;
    ++*text;
    return read_number(text, number);
}

/* The largest of first, first + step, ... up to last that is at most `most`; negative if none. */
static long largest_in(long first, long last, long step, long most)
{
    if (step < 0) {
        long steps = first > most ? (first - most - step - 1) / -step : 0;
        return first + steps * step >= last ? first + steps * step : -1;
    }
    long top = MPIU_MIN(last, most);
    return top < first ? -1 : first + (top - first) / step * step;
}

/* The value lists numbers and ranges, as in "1,4:8,16:64:16". */
static int read_soft(const char *value, Part *part)
{
    long best = -1;
    for (const char *at = value;; at++) {
        long first, last, step = 1;
        bool is_valid = read_number(&at, &first);
        last = first;
        is_valid = is_valid && read_after_colon(&at, &last) && read_after_colon(&at, &step) && step;
        if (!is_valid || (*at && *at != ','))
            return MPIR_Error(MPI_ERR_INFO_VALUE, "soft is \"%s\", not a list like 1,4:8,16:64:16",
                              value);
        best = MPIU_MAX(best, largest_in(first, last, step, part->asked));
        if (!*at)
            break;
    }
    if (best < 0)
        return MPIR_Error(MPI_ERR_SPAWN,
                          "soft is \"%s\", which allows no number up to maxprocs, %d", value,
                          part->asked);
    part->started = (int)best;
    return MPI_SUCCESS;
}

static int read_appnum(const char *value, Part *part)
{
    long appnum;
    const char *at = value;
    if (!read_number(&at, &appnum) || *at || appnum < 0)
        return MPIR_Error(MPI_ERR_INFO_VALUE, "appnum is \"%s\", not a natural number", value);
    part->appnum = (int)appnum;
    return MPI_SUCCESS;
}

static int read_errhandler(const char *value, Part *part)
{
    for (part->errhandler = 0; part->errhandler < (int)MPIU_LENGTH(errhandlers); part->errhandler++)
        if (strcasecmp(value, errhandlers[part->errhandler].name) == 0)
            return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_INFO_VALUE,
                      "mpi_initial_errhandler is \"%s\", not a name like mpi_errors_return", value);
}

static int check_architecture(const char *value, Part *part [[maybe_unused]])
{
    struct utsname system;
    uname(&system);
    if (strcmp(value, system.machine) != 0)
        return MPIR_Error(MPI_ERR_SPAWN, "arch is \"%s\", but all processes must run on %s", value,
                          system.machine);
    return MPI_SUCCESS;
}

static int keep_keys(Plan *plan, Part *part, const MPIR_Info *info)
{
    static const char *const shown[] = {
        "soft", "host", "arch", "wdir", "file", "path", "mpi_initial_errhandler"};
    size_t *bytes = &plan->terms.key_bytes;
    part->first_key = *bytes;
    for (size_t i = 0; i < MPIU_LENGTH(shown); i++) {
        const char *value = MPIR_Info_value(info, shown[i]);
        if (value &&
            (argz_add(&plan->keys, bytes, shown[i]) || argz_add(&plan->keys, bytes, value)))
            return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the keys of a command");
    }
    part->end_of_keys = *bytes;
    return MPI_SUCCESS;
}

static int add_command(Plan *plan, int index, const char *command, char **argv, int maxprocs,
                       const MPIR_Info *info)
{
    static const struct {
        const char *key;
        int (*read)(const char *value, Part *part);
    } keys[] = {{"soft", read_soft},
                {"appnum", read_appnum},
                {"mpi_initial_errhandler", read_errhandler},
                {"arch", check_architecture}};

    if (!command || !*command)
        return MPIR_Error(MPI_ERR_ARG, "command %d is %s", index, command ? "empty" : "NULL");
    if (maxprocs < 0 || maxprocs > MOST_PROCESSES)
        return MPIR_Error(MPI_ERR_ARG, "maxprocs is %d, not from 0 to %d", maxprocs,
                          MOST_PROCESSES);
    Part *part = &plan->parts[index];
    *part = (Part){.asked = maxprocs, .started = maxprocs, .appnum = index};
    for (size_t i = 0; i < MPIU_LENGTH(keys); i++)
        if (MPIR_Info_value(info, keys[i].key))
            MPIR_TRY(keys[i].read(MPIR_Info_value(info, keys[i].key), part));
    if (MPIR_Info_value(info, "timeout"))
        MPIR_TRY(port_deadline(info, 0, &plan->deadline));

    if (part->started)
        plan->programs[plan->program_count++] = (MPIU_Program){command,
                                                               argv,
                                                               part->started,
                                                               MPIR_Info_value(info, "host"),
                                                               MPIR_Info_value(info, "file"),
                                                               MPIR_Info_value(info, "wdir"),
                                                               MPIR_Info_value(info, "path")};
    return keep_keys(plan, part, info);
}

static int make_room(Plan *plan)
{
    if (!plan->parts)
        plan->parts = calloc(plan->terms.count + 1, sizeof *plan->parts);
    if (!plan->programs)
        plan->programs = calloc(plan->terms.count + 1, sizeof *plan->programs);
    if (!plan->keys && plan->terms.key_bytes)
        plan->keys = malloc(plan->terms.key_bytes);
    if (!plan->parts || !plan->programs || (!plan->keys && plan->terms.key_bytes))
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for %d commands", (int)plan->terms.count);
    return MPI_SUCCESS;
}

static int free_plan(Plan *plan, int err)
{
    free(plan->parts);
    free(plan->programs);
    free(plan->keys);
    return err;
}

/* ---- The parents */

static int await_children(const Plan *plan, const MPIU_Door *door, int watch, int *connection)
{
    for (;;) {
        MPIR_TRY(port_admit(door, watch, connection));
        if (*connection >= 0)
            return MPI_SUCCESS;
        MPIR_TRY(MPIU_pmi_spawn_failure(watch));
        if (plan->deadline && MPIU_now() > plan->deadline)
            return MPIR_Error(MPI_ERR_SPAWN, "the new processes did not call MPI_Init in time");
    }
}

static int launch(const Plan *plan, int *connection)
{
    if (!plan->program_count)
        return MPIR_Error(MPI_ERR_SPAWN, "there is no process to start");
    MPIU_Door door;
    int watch = -1, err = MPIU_door_open(&door);
    if (!err && !MPIU_pmi_spawns_here(plan->programs, plan->program_count))
        err = MPIU_door_open_to_network(&door);
    if (!err)
        err = MPIU_pmi_spawn(plan->programs, plan->program_count, door.address, &watch);
    if (!err)
        err = await_children(plan, &door, watch, connection);
    MPIU_pmi_spawn_finish(watch, !err);
    MPIU_door_close(&door);
    return err;
}

/* For parents and children alike. */
static int broadcast_plan(Plan *plan, int root, MPIR_Comm *comm)
{
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    MPIR_TRY(MPIR_Bcast(&plan->terms, sizeof plan->terms, byte, root, comm));
    MPIR_TRY(make_room(plan));
    MPIR_TRY(MPIR_Bcast(plan->parts, plan->terms.count * sizeof *plan->parts, byte, root, comm));
    return MPIR_Bcast(plan->keys, plan->terms.key_bytes, byte, root, comm);
}

static void fill_errcodes(const Plan *plan, int err, int errcodes[])
{
    int failure = err ? err : MPI_ERR_SPAWN;
    if (plan->dialect->spell_error)
        failure = plan->dialect->spell_error(failure);
    for (const Part *part = plan->parts; errcodes && part < plan->parts + plan->terms.count; part++)
        for (int i = 0; i < part->asked; i++)
            *errcodes++ = !err && i < part->started ? MPI_SUCCESS : failure;
}

/* The plan and the error are the root's. */
static int spawn(Plan *plan, int err, int root, MPIR_Comm *comm, MPIR_Comm **out, int errcodes[])
{
    MPIR_TRY(MPID_may_meet_other_jobs());
    plan->terms.family = names_family();
    MPIR_TRY(MPIR_Comm_tell(comm, root, plan->parts ? MPI_SUCCESS : err, &plan->terms, 0));
    MPIR_TRY(broadcast_plan(plan, root, comm));

    int connection = -1;
    if (comm->rank == root && !err)
        err = launch(plan, &connection);
    MPIR_Comm *children;
    err = port_meet(comm, root, err, connection, &children);
    if (!err)
        err = MPIR_Comm_deliver(
            children, broadcast_plan(plan, comm->rank ? MPI_PROC_NULL : MPI_ROOT, children), out);
    fill_errcodes(plan, err, errcodes);
    return err;
}

int MPIR_Comm_spawn(const char *command, char *argv[], int maxprocs, MPIR_Info *info, int root,
                    MPIR_Comm *comm, MPIR_Comm **out, int errcodes[], const MPIR_Dialect *dialect)
{
    Plan plan = {.terms.count = 1, .dialect = dialect};
    int err = make_room(&plan);
    if (!err && comm->rank == root)
        err = add_command(&plan, 0, command, argv, maxprocs, info);
    return free_plan(&plan, spawn(&plan, err, root, comm, out, errcodes));
}

int MPIR_Comm_spawn_multiple(int count, char *commands[], char **argvs[], const int maxprocs[],
                             const MPI_Info infos[], int root, MPIR_Comm *comm, MPIR_Comm **out,
                             int errcodes[], const MPIR_Dialect *dialect)
{
    Plan plan = {.dialect = dialect};
    int err = MPI_SUCCESS;
    if (comm->rank == root) {
        plan.terms.count = count;
        err = commands ? make_room(&plan) : MPIR_Error(MPI_ERR_ARG, "array_of_commands is NULL");
        for (int i = 0; i < count && !err; i++) {
            const MPIR_Info *info = infos ? MPIR_Info_find(infos[i]) : NULL;
            if (infos && !info && infos[i] != MPI_INFO_NULL)
                err = MPIR_Error(MPI_ERR_INFO, "array_of_info[%d] is no info object", i);
            else
                err =
                    add_command(&plan, i, commands[i], argvs ? argvs[i] : NULL, maxprocs[i], info);
        }
    }
    return free_plan(&plan, spawn(&plan, err, root, comm, out, errcodes));
}

/* ---- The children */

static int show_keys(const Plan *plan, const Part *part)
{
    for (size_t at = part->first_key; at < part->end_of_keys;) {
        const char *key = plan->keys + at, *value = key + strlen(key) + 1;
        MPIR_TRY(MPIR_info_env_add(key, value));
        at += strlen(key) + strlen(value) + 2;
    }
    char maxprocs[16];
    snprintf(maxprocs, sizeof maxprocs, "%d", part->asked);
    return MPIR_info_env_add("maxprocs", maxprocs);
}

static int take_terms(Plan *plan, MPIR_Comm *parent)
{
    MPIR_TRY(broadcast_plan(plan, 0, parent));
    const Part *part = plan->parts;
    for (int rank = parent->rank; (rank -= part->started) >= 0;)
        part++;
    MPIR_TRY(show_keys(plan, part));
    names_join_family(plan->terms.family);
    MPIU_job.appnum = part->appnum;
    MPIR_Comm *const predefined[] = {&MPIR_comm_world, &MPIR_comm_self, parent};
    for (size_t i = 0; part->errhandler && i < MPIU_LENGTH(predefined); i++)
        MPIR_TRY(MPIR_Comm_set_errhandler(predefined[i], errhandlers[part->errhandler].errhandler));
    return MPIR_Comm_set_name(parent, "MPI_COMM_PARENT");
}

int MPIR_dynamic_meet_parent(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPIR_TRY(MPIU_pmi_take_parent_port(port));
    if (!*port)
        return MPI_SUCCESS;

    int connection = -1;
    int err = MPIR_comm_world.rank == 0 ? port_call(port, 0, &connection) : MPI_SUCCESS;
    MPIR_Comm *parent;
    MPIR_TRY(port_meet(&MPIR_comm_world, 0, err, connection, &parent));
    Plan plan = {0};
    return MPIR_Comm_deliver(parent, free_plan(&plan, take_terms(&plan, parent)),
                             &MPIR_comm_parent);
}

void MPIR_dynamic_finalize(void)
{
    ports_close_all();
    names_withdraw_all();
}

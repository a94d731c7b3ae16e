/* launcher.c - launchers run inside one another, and each process inherits the variables of all.
 * These facts tell the innermost:
 *
 *  - Launchers close the descriptors that they inherit, so an open PMI_FD is the innermost's.
 *  - A rank sets PMI_FD to "-1," and a list of the launches that it saw. Those are not its
 *    children's, but any other is. A plain "-1" is the user's wish to ignore all launchers.
 *  - If srun started this very process, no other launcher came between.
 *  - The name of a PMIx job of Slurm's says which step it serves.
 *
 * Where they leave doubt, we refuse: several processes that each took themselves for rank 0 would
 * compute nonsense in silence.
 */
#include "pmi/launcher.h"

#include "config.h"
#include "pmi/wire.h"
#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ALONE "-1"
#define RUN_ALONE "To run the program on its own, set PMI_FD=" ALONE
#define OUR_MPIEXEC "start it with Meridian MPI's mpiexec"
#define SLURM_PMIX_PREFIX "slurm.pmix."

#ifdef HAVE_PMIX
#define PMIX_CLIENT (&MPIU_pmix_client)
#define SRUN_WITH_PMI "use srun --mpi=pmi2 or --mpi=pmix"
#define WITHOUT_PMIX ""
#else
#define PMIX_CLIENT NULL
#define SRUN_WITH_PMI "use srun --mpi=pmi2"
#define WITHOUT_PMIX "rebuild Meridian MPI with libpmix, or "
#endif

typedef enum {
    HYDRA_PORT,
    OPEN_MPI,
    PMIX,
    OTHER_PMI,
    SRUN,
    LAUNCHERS
} Kind;

/* In the order in which they nest most often, the innermost first. */
static const struct {
    const char *variable;
    bool is_job_size;
    const char *identity[2]; /* variables that tell one launch from another */
    const char *name, *remedy;
} launchers[LAUNCHERS] = {
    [HYDRA_PORT] = {.variable = "PMI_PORT",
                    .identity = {"PMI_PORT", "PMI_ID"},
                    .name = "a launcher in PMI port mode",
                    .remedy = "leave out -pmi-port, or " OUR_MPIEXEC},
    [OPEN_MPI] = {.variable = "OMPI_COMM_WORLD_SIZE",
                  .is_job_size = true,
                  .identity = {"OMPI_COMM_WORLD_SIZE", "OMPI_MCA_ess_base_jobid"},
                  .name = "Open MPI's launcher",
                  .remedy = WITHOUT_PMIX OUR_MPIEXEC},
    [PMIX] = {.variable = "PMIX_RANK",
              .identity = {"PMIX_NAMESPACE", "PMIX_RANK"},
              .name = "a PMIx launcher",
              .remedy = WITHOUT_PMIX "use srun --mpi=pmi2, or " OUR_MPIEXEC},
    [OTHER_PMI] = {.variable = "PMI_SIZE",
                   .is_job_size = true,
                   .identity = {"PMI_SIZE", "PMI_RANK"},
                   .name = "a launcher that sets no PMI_FD",
                   .remedy = OUR_MPIEXEC},
    [SRUN] = {.variable = "SLURM_STEP_NUM_TASKS",
              .is_job_size = true,
              .identity = {"SLURM_JOB_ID", "SLURM_STEP_ID"},
              .name = "Slurm's srun",
              .remedy = SRUN_WITH_PMI ", or " OUR_MPIEXEC},
};

enum {
    LABEL_MAX = 320
};

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value ? value : "";
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *label_launch(char label[static LABEL_MAX], Kind kind)
{
    snprintf(label, LABEL_MAX, "%s:%.255s:%.32s,", launchers[kind].variable,
             value_of(launchers[kind].identity[0]), value_of(launchers[kind].identity[1]));
    return label;
}

static void mark_launches_taken(void)
{
    char mark[sizeof ALONE + (size_t)LAUNCHERS * LABEL_MAX] = ALONE ",";
    for (Kind kind = 0; kind < LAUNCHERS; kind++)
        if (getenv(launchers[kind].variable))
            label_launch(mark + strlen(mark), kind);
    setenv("PMI_FD", mark, 1);
}

static bool is_task_of_srun(void)
{
    int task;
    return getenv(launchers[SRUN].variable) && MPIU_wire_number(getenv("SLURM_TASK_PID"), &task) &&
           task == getpid();
}

static bool pmix_serves_this_step(void)
{
    char name[LABEL_MAX];
    snprintf(name, sizeof name, SLURM_PMIX_PREFIX "%s.%s", value_of("SLURM_JOB_ID"),
             value_of("SLURM_STEP_ID"));
    return strcmp(value_of("PMIX_NAMESPACE"), name) == 0;
}

/* Whether that launcher's variables are set, and may be meant for this process. */
static bool is_candidate(Kind kind)
{
    char label[LABEL_MAX];
    if (!getenv(launchers[kind].variable) || strstr(value_of("PMI_FD"), label_launch(label, kind)))
        return false;
    if (kind == PMIX && has_prefix(value_of("PMIX_NAMESPACE"), SLURM_PMIX_PREFIX))
        return pmix_serves_this_step();
    return kind == SRUN || !is_task_of_srun();
}

static int refuse_unless_alone(void)
{
    for (Kind kind = 0; kind < LAUNCHERS; kind++) {
        if (!is_candidate(kind))
            continue;
        const char *value = value_of(launchers[kind].variable);
        if (launchers[kind].is_job_size && strcmp(value, "1") == 0)
            break;
        return MPIR_Error(MPI_ERR_OTHER,
                          "this program was started by %s (%s=%.40s), which gives it no way to "
                          "find the other ranks: %s. " RUN_ALONE,
                          launchers[kind].name, launchers[kind].variable, value,
                          launchers[kind].remedy);
    }
    return MPI_SUCCESS;
}

static int choose(const MPIU_Pmi_client **client)
{
    const char *fd_text = getenv("PMI_FD");
    int fd;
    struct stat file;
    if (MPIU_wire_number(fd_text, &fd) && fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode)) {
        *client = MPIU_pmi1_client_on(fd);
        return MPI_SUCCESS;
    }
    if (fd_text && !has_prefix(fd_text, ALONE ",") && !is_task_of_srun())
        return MPIR_Error(MPI_ERR_OTHER,
                          "PMI_FD=%.20s is not an open socket: whatever runs between the launcher "
                          "and this program must leave that descriptor open. If it is an outer "
                          "launcher's, unset it. " RUN_ALONE,
                          fd_text);

    bool by_pmix = getenv("PMIX_NAMESPACE") && is_candidate(PMIX) && !is_candidate(HYDRA_PORT);
    const MPIU_Pmi_client *pmix = by_pmix ? PMIX_CLIENT : NULL;
    if (!pmix)
        MPIR_TRY(refuse_unless_alone());
    *client = pmix ? pmix : &MPIU_singleton_client;
    return MPI_SUCCESS;
}

int MPIU_launcher_claim(const MPIU_Pmi_client **client)
{
    if (strcmp(value_of("PMI_FD"), ALONE) == 0) {
        *client = &MPIU_singleton_client;
        return MPI_SUCCESS;
    }
    MPIR_TRY(choose(client));
    if (*client != &MPIU_singleton_client)
        mark_launches_taken();
    return MPI_SUCCESS;
}

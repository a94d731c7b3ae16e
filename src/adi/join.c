/* join.c - joining the job and leaving it.
 *
 * Joining takes two barriers of the launcher. Before the first, processes offer what they have;
 * between them they attach to it and publish their addresses; after the second they may send.
 */
#include "adi/adi.h"
#include "adi/guest.h"
#include "adi/haul.h"
#include "adi/helper.h"
#include "adi/node.h"
#include "adi/sim/simulation.h"
#include "adi/wait.h"
#include "pmi/pmi.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/settings.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>

/* What rank 0 settles for everyone. */
typedef struct {
    uint64_t key;
    MPIR_Settings settings;
    uint64_t torus, complaints; /* digests */
    uint64_t is_simulated;      /* so wide that no unset padding is sent */
} Terms;

/* What each rank tells of itself. */
typedef struct {
    cpu_set_t cpus;
    uint64_t complaints;
} Report;

/* What each host's leader finds out. */
typedef struct {
    int ranks, cpus;
} Load;

static bool job_is_crowded;
static uint64_t first_context, contexts_minted;
static char *complaints; /* about this rank's settings */

static int read_settings(void)
{
    size_t length;
    free(complaints);
    FILE *stream = open_memstream(&complaints, &length);
    if (!stream)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to read the settings");
    MPIR_settings_load(stream);
    int err = node_init(stream);
    fclose(stream);
    if (MPIU_job.rank == 0)
        fputs(complaints, stderr);
    return err;
}

/* Of the ranks that have the same complaints, the lowest speaks. Rank 0 has done so. */
static int complain(const Terms *terms)
{
    uint64_t own = MPIU_hash_text(complaints);
    if (!own || own == terms->complaints)
        return MPI_SUCCESS;
    for (int rank = MPIU_job.rank - 1; rank > 0; rank--) {
        Report report;
        MPIR_TRY(MPIU_pmi_get(rank, "report", &report, sizeof report));
        if (report.complaints == own)
            return MPI_SUCCESS;
    }
    fputs(complaints, stderr);
    return MPI_SUCCESS;
}

static int offer_terms(void)
{
    Terms terms = {0, MPIR_cvar, MPIU_torus_digest(&MPID_torus), MPIU_hash_text(complaints),
                   MPID_simulated != NULL};
    if (getrandom(&terms.key, sizeof terms.key, 0) != sizeof terms.key)
        return MPIR_Error(MPI_ERR_OTHER, "cannot draw a key for the job: %s", strerror(errno));
    return MPIU_pmi_put("terms", &terms, sizeof terms);
}

static int accept_terms(Terms *terms)
{
    MPIR_TRY(MPIU_pmi_get(0, "terms", terms, sizeof *terms));
    MPIR_TRY(complain(terms));
    MPIR_TRY(MPIR_settings_agree(&terms->settings));
    if (terms->is_simulated != (MPID_simulated != NULL))
        return MPIR_Error(MPI_ERR_OTHER, "DCMF_SIMULATE must be set on all ranks or on none");
    if (terms->torus != MPIU_torus_digest(&MPID_torus))
        return MPIR_Error(MPI_ERR_OTHER,
                          "BG_MAPPING places the ranks here otherwise than on rank 0");
    return MPI_SUCCESS;
}

static int offer_report(void)
{
    Report report = {.complaints = MPIU_hash_text(complaints)};
    if (sched_getaffinity(0, sizeof report.cpus, &report.cpus))
        memset(&report.cpus, 0xff, sizeof report.cpus); /* there are more than the set can hold */
    return MPIU_pmi_put("report", &report, sizeof report);
}

static int count_load(void)
{
    Load load = {0};
    cpu_set_t all;
    CPU_ZERO(&all);
    for (int rank = MPIU_job.rank; rank < MPIU_job.size; rank++) {
        if (MPIU_pmi_node_of(rank) != MPIU_pmi_node_of(MPIU_job.rank))
            continue;
        Report report;
        MPIR_TRY(MPIU_pmi_get(rank, "report", &report, sizeof report));
        CPU_OR(&all, &all, &report.cpus);
        load.ranks++;
    }
    load.cpus = CPU_COUNT(&all);
    return MPIU_pmi_put("load", &load, sizeof load);
}

static int adapt_to_load(void)
{
    Load load;
    MPIR_TRY(MPIU_pmi_get(0, "load", &load, sizeof load));
    job_is_crowded = load.ranks > load.cpus && !MPID_simulated;
    if (MPID_placement.host_leader != 0)
        MPIR_TRY(MPIU_pmi_get(MPID_placement.host_leader, "load", &load, sizeof load));
    MPID_placement.host_ranks = load.ranks;
    MPID_placement.host_cpus = load.cpus;
    node_adapt_to_load();
    return MPI_SUCCESS;
}

static int offer(void)
{
    if (MPIU_job.rank == 0)
        MPIR_TRY(offer_terms());
    MPIR_TRY(offer_report());
    MPIR_TRY(node_offer());
    MPIR_TRY(shm_offer());
    MPIR_TRY(simulation_offer());
    return MPID_placement.many_nodes ? ofi_offer() : MPI_SUCCESS;
}

static int attach(const Terms *terms)
{
    MPID_placement.job_key = terms->key;
    first_context = MPIU_hash(0, terms->key) >> (1 + MPID_CONTEXT_FREE_BITS)
                                                    << MPID_CONTEXT_FREE_BITS;
    MPIR_TRY(shm_attach());
    haul_init();
    MPIR_TRY(simulation_attach());
    if (MPIU_job.rank == MPID_placement.host_leader)
        MPIR_TRY(count_load());
    return MPID_placement.many_nodes ? ofi_attach() : MPI_SUCCESS;
}

static int join(void)
{
    MPIR_TRY(MPIU_pmi_init());
    MPIR_TRY(read_settings());

    Terms terms;
    MPIR_TRY(offer());
    MPIR_TRY(MPIU_pmi_barrier());
    MPIR_TRY(accept_terms(&terms));
    MPIR_TRY(attach(&terms));
    MPIR_TRY(MPIU_pmi_barrier());

    MPIR_TRY(adapt_to_load());
    MPID_peers_init(terms.settings.eager_limit);
    if (MPID_placement.many_nodes)
        ofi_begin();
    simulation_begin();
    return MPI_SUCCESS;
}

int MPID_init(void)
{
    MPIR_TRY(simulation_resume());
    if (!MPID_peers)
        MPIR_TRY(join());
    else
        MPIR_TRY(MPIU_pmi_init());
    MPID_helper_allow();
    return MPI_SUCCESS;
}

/* What a fabric has accepted from a process can be lost if that exits. So it stays, with its helper
 * making progress, until all have come this far. */
static void linger(void)
{
    static bool has_lingered;
    if (has_lingered) {
        for (MPID_Waiter waiter = {0}; ofi_is_sending();)
            MPID_wait_turn(&waiter);
        return;
    }
    has_lingered = true;
    ofi_set_leaving(true);
    MPID_helper_stand_in(true);
    MPID_unlock();
    MPIU_pmi_barrier();
    MPID_lock();
    MPID_helper_stand_in(false);
}

void MPID_leave(void)
{
    simulation_end();
    guests_leave();
    if (MPID_torus.nodes > 1 && MPID_helper_is_running())
        linger();
    MPID_helper_stop();
    ofi_set_leaving(false); /* not before: the helper's last poll may find that peers have gone */
    MPIU_pmi_finalize();
}

bool MPID_job_is_crowded(void)
{
    return job_is_crowded;
}

/* Each rank counts in a range of its own. A job's ranges begin at a random point of 2^61, so those
 * of two jobs meet with a chance of about their ranks times a rank's ids in 2^60. */
uint64_t MPID_context_mint(void)
{
    const int counter_bits = 40;
    return first_context + ((uint64_t)(MPIU_job.rank + 1) << counter_bits) +
           (contexts_minted++ << MPID_CONTEXT_FREE_BITS);
}

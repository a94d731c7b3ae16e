/* simulation.c - setting a simulation up, and its prediction at the end. */
#include "adi/sim/simulation.h"

#include "adi/node.h"
#include "adi/sim/clock.h"
#include "adi/sim/links.h"
#include "adi/wait.h"
#include "pmi/pmi.h"
#include "util/error.h"
#include "util/settings.h"

#include <math.h>

const Model_machine *MPID_simulated;

int simulation_plan(MPIU_Torus_plan *plan)
{
    static Model_machine machine;
    const char *path = MPIR_cvar_string(MPIR_cvar.simulate);
    char fault[MODEL_FAULT_BYTES];
    if (!path || !*path)
        return MPI_SUCCESS;
    if (!model_machine_read(path, &machine, fault))
        return MPIR_Error(MPI_ERR_OTHER, "DCMF_SIMULATE: %s", fault);
    for (int rank = 1; rank < MPIU_job.size; rank++)
        if (MPIU_pmi_node_of(rank) != MPIU_pmi_node_of(0))
            return MPIR_Error(MPI_ERR_OTHER,
                              "a simulation runs on one host, but rank %d is on "
                              "another than rank 0",
                              rank);

    MPID_simulated = &machine;
    if (machine.ranks_per_node || !plan->ranks_per_node)
        plan->ranks_per_node = MPIU_MAX(machine.ranks_per_node, 1);
    const int *extent = machine.torus.extent;
    if (!extent[0])
        return MPI_SUCCESS;
    memcpy(plan->extent, extent, sizeof plan->extent);
    double room = (double)extent[0] * extent[1] * extent[2] * plan->ranks_per_node;
    if (room < MPIU_job.size)
        return MPIR_Error(MPI_ERR_OTHER, "the torus of %s has room for %.0f ranks, not %d", path,
                          room, MPIU_job.size);
    return MPI_SUCCESS;
}

int simulation_offer(void)
{
    if (!MPID_simulated || MPIU_job.rank != 0)
        return MPI_SUCCESS;
    return arena_offer(sizeof(World) + MPIU_job.size * sizeof(Rank) + links_bytes());
}

int simulation_attach(void)
{
    return MPID_simulated ? arena_attach() : MPI_SUCCESS;
}

void simulation_begin(void)
{
    if (!MPID_simulated)
        return;
    bool crowded = MPID_waiting.crowded;
    MPID_waiting = (MPID_Waiting){0};
    MPID_flow.first_credit = -1;
    world = arena_root();
    own_rank = &world->ranks[MPIU_job.rank];
    engine_begin(crowded);
    clock_begin();
    MPID_simulated_catch_up();
}

int simulation_resume(void)
{
    if (own_rank && own_rank->state == RANK_GONE)
        return MPIR_Error(MPI_ERR_OTHER,
                          "a simulation ends at MPI_Finalize, so no session can begin after it");
    return MPI_SUCCESS;
}

int MPID_may_meet_other_jobs(void)
{
    if (MPID_simulated)
        return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION,
                          "a simulated job cannot spawn another or connect to one");
    return MPI_SUCCESS;
}

/* A rank that has ended waits for the last. */
static void predict(void)
{
    static const char *const names[SPENT_KINDS] = {"computing", "overhead", "waiting"};
    int ranks = MPIU_job.size, nodes = MPID_torus.nodes;
    double end = 0, mean[SPENT_KINDS] = {0};
    for (const Rank *rank = world->ranks; rank < world->ranks + ranks; rank++)
        end = MPIU_MAX(end, rank->clock);
    for (const Rank *rank = world->ranks; rank < world->ranks + ranks; rank++) {
        for (Spent kind = 0; kind < SPENT_KINDS; kind++)
            mean[kind] += rank->spent[kind] / ranks;
        mean[SPENT_WAITING] += (end - rank->clock) / ranks;
    }

    fflush(stdout);
    fprintf(stderr, "Predicted time: %.9f s, for %d rank%s on %d node%s. The mean rank's:\n", end,
            ranks, ranks == 1 ? "" : "s", nodes, nodes == 1 ? "" : "s");
    for (Spent kind = 0; kind < SPENT_KINDS; kind++)
        fprintf(stderr, "  %-13s %.9f s %5.1f%%\n", names[kind], mean[kind],
                end > 0 ? 100 * mean[kind] / end : 0);
    if (MPID_simulated->compute_scale == 0)
        fputs("  Computation is left out, since compute-scale is 0.\n", stderr);
    for (Model_way way = MODEL_NETWORK; way <= MODEL_NODE; way++)
        if (world->lacks_way[way])
            fprintf(stderr,
                    "  Messages %s are free, since the machine file has no costs for them.\n",
                    way == MODEL_NODE ? "within a node" : "between nodes");
}

void simulation_end(void)
{
    if (!MPID_simulated)
        return;
    clock_enter();
    if (++world->ranks_gone == MPIU_job.size)
        predict();
    engine_stop(RANK_GONE, INFINITY);
    clock_leave();
}

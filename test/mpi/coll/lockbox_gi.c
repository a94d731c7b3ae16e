/* The lockbox as the GI barrier's step within each node. Nodes have 3, 3 and 1 ranks; 2 and 2; 3.
 */
// ranks: 7 with DCMF_RANKS_PER_NODE=3 DCMF_BARRIER=GI
// ranks: 4 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=GI DCMF_SPIN=0 DCMF_YIELD=0
// ranks: 3 with DCMF_RANKS_PER_NODE=3 DCMF_BARRIER=GI DCMF_LOCALBARRIER=LOCKBOX
// ranks: 4 with DCMF_RANKS_PER_NODE=2 DCMF_BARRIER=GI DCMF_LOCALBARRIER=BINOM
#include "forms.h"
#include "lockbox.h"

#include <time.h>

enum {
    CALLS = 150
};

static double seconds_on_host(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm comm; /* a node's ranks are not consecutive in it */
    MPI_Comm_split(MPI_COMM_WORLD, 0, world_rank % 2, &comm);
    const char *local = getenv("DCMF_LOCALBARRIER");
    bool allowed = !local || strcmp(local, "BINOM") != 0;

    MPI_Request persistent;
    MPI_Barrier_init(comm, MPI_INFO_NULL, &persistent);
    double came[CALLS], left[CALLS];
    for (int call = 0; call < CALLS; call++) {
        if (call % world_size == world_rank)
            usleep(300);
        came[call] = seconds_on_host();
        MPI_Request request = MPI_REQUEST_NULL;
        if (call % FORMS == PERSISTENT)
            run_once(PERSISTENT, &persistent);
        else
            finish(call % FORMS, &request, BEGIN(call % FORMS, &request, Barrier, barrier, comm));
        left[call] = seconds_on_host();
        char name[64];
        MPIX_Get_coll_protocol(comm, name, sizeof name);
        int uses = call / FORMS + 1 + (call % FORMS == NONBLOCKING); /* the _init call counts */
        EXPECT(!strcmp(name, allowed && uses >= BUSY ? "gi-lockbox" : "gi-binom"));
    }
    MPI_Request_free(&persistent);
    MPI_Allreduce(MPI_IN_PLACE, came, CALLS, MPI_DOUBLE, MPI_MAX, comm);
    EXPECT_EQ(used_lockbox(comm), is_one_node());
    for (int call = 0; call < CALLS; call++)
        EXPECT(left[call] >= came[call]);

    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}

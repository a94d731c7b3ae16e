/* Taking lockboxes from the pool, being refused, and giving them back. Settings can forbid them. */
// ranks: 2 5
// ranks: 3 with DCMF_SPIN=0 DCMF_YIELD=0
// ranks: 2 with DCMF_COLLECTIVES=0
// ranks: 2 with DCMF_ALLREDUCE=MPICH
// ranks: 2 with DCMF_LOCALBARRIER=BINOM
#include "lockbox.h"

static void obeys_settings(void)
{
    bool any = !getenv("DCMF_COLLECTIVES");
    EXPECT(!keep_busy(MPI_COMM_WORLD, BUSY - 1, 0));
    EXPECT_EQ(keep_busy(MPI_COMM_WORLD, 1, 0), any && !getenv("DCMF_ALLREDUCE"));
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_EQ(used_lockbox(MPI_COMM_WORLD), any && !getenv("DCMF_LOCALBARRIER"));
}

/* Only ranks 0 and 1 run out, and the others get back the drawers that they offered. */
static void is_refused(void)
{
    MPI_Comm pair, held[POOL - 1], late = duplicate(MPI_COMM_WORLD);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < 2 ? 0 : MPI_UNDEFINED, 0, &pair);
    for (int i = 0; pair != MPI_COMM_NULL && i < LENGTH(held); i++)
        EXPECT(keep_busy(held[i] = duplicate(pair), BUSY, i));
    EXPECT(!keep_busy(late, BUSY + NEXT_TRY, 0));

    /* A lockbox that one rank has freed is not yet free. */
    for (int freer = 0; freer < 2; freer++) {
        if (world_rank == freer)
            MPI_Comm_free(&held[0]);
        MPI_Barrier(MPI_COMM_WORLD);
        EXPECT_EQ(keep_busy(late, NEXT_TRY, 0), freer == 1);
    }
    for (int i = 1; pair != MPI_COMM_NULL && i < LENGTH(held); i++) {
        EXPECT(keep_busy(held[i], 3, i));
        MPI_Comm_free(&held[i]);
    }
    if (pair != MPI_COMM_NULL)
        MPI_Comm_free(&pair);
    MPI_Comm_free(&late);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void has_whole_pool(void)
{
    MPI_Comm comms[POOL];
    for (int i = 0; i < POOL; i++)
        EXPECT_EQ(keep_busy(comms[i] = duplicate(MPI_COMM_WORLD), BUSY, i), i < POOL - 1);
    for (int i = 0; i < POOL; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The root frees each communicator while the others have yet to read its last posts. */
static void cycles(void)
{
    for (int cycle = 0; cycle < 100; cycle++) {
        MPI_Comm comm = duplicate(MPI_COMM_WORLD);
        EXPECT(keep_busy(comm, BUSY + cycle % 5, cycle));
        for (int i = 0, root = cycle % world_size; i < 10; i++) {
            int value = world_rank == root ? cycle + i : -1;
            MPI_Bcast(&value, 1, MPI_INT, root, comm);
            EXPECT_EQ(value, cycle + i);
        }
        MPI_Comm_free(&comm);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    start_on_one_node(MPI_THREAD_SINGLE);
    obeys_settings();
    if (keep_busy(MPI_COMM_WORLD, 1, 0)) {
        is_refused();
        cycles();
        has_whole_pool();
    }
    MPI_Finalize();
    return 0;
}

/* Every collective in every form, on intra- and intercommunicators, against a naive model. */
// ranks: 1 2 3 5 8 17
// ranks: 2 3 with DCMF_EAGER=0
// ranks: 4 with DCMF_RANKS_PER_NODE=2
#include "model.h"

/* Sizes for one cache line, one packet, several, and for segments and chunks. */
static void test_communicator(MPI_Comm comm, int side)
{
    use_communicator(comm, side);
    for (t.kind = 0; t.kind < (t.inter ? SCAN : KINDS); t.kind++) {
        bool one_vector =
            t.kind == BCAST || t.kind == REDUCE || t.kind == ALLREDUCE || t.kind >= SCAN;
        int longest = one_vector ? 70001 : world_size > 8 || t.inter ? 1201 : 9001;
        const int sizes[] = {0, 1, 1, 3, 100, 1500 / t.size / t.others + 300, longest};
        for (int i = 0; i < LENGTH(sizes); i++) {
            int first_form = (int)random_below(&common_seed, FORMS);
            int forms = sizes[i] == longest && world_size > 3 ? 1 : FORMS;
            for (int turn = 0; turn < forms; turn++) {
                t.form = (first_form + turn) % FORMS;
                t.pairs = sizes[i];
                test_call();
            }
        }
    }
}

int main(void)
{
    start_model();
    MPI_Comm shuffled, half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, 0, world_rank * 7 % 5, &shuffled);
    test_communicator(shuffled, 0);
    MPI_Comm_free(&shuffled);

    if (world_size > 1) {
        int side = world_rank % 3 == 1;
        MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !side, 0, &inter);
        test_communicator(inter, side ^ (world_size == 5));
        MPI_Comm_free(&inter);
        MPI_Comm_free(&half);
    }
    MPI_Op_free(&compose_op);
    MPI_Finalize();
    return 0;
}

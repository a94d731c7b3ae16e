// ranks: 1 2 3 7
// ranks: 40 with TEST_ROUNDS=12
// ranks: 2 5 with DCMF_RINGS=0
// ranks: 6 with DCMF_RINGS=1
// ranks: 3 with DCMF_EAGER=0
// ranks: 2 4 with DCMF_EAGER=1M
// ranks: 2 5 with DCMF_SPIN=0 DCMF_YIELD=0
// ranks: 5 with DCMF_RANKS_PER_NODE=2
// ranks: 3 with DCMF_RANKS_PER_NODE=1 DCMF_SPIN=0 DCMF_YIELD=0
#include "traffic.h"

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    run_traffic(comm, 0, 30);
    MPI_Finalize();
    return 0;
}

// ranks: 1 2 3 7 40
// ranks: 2 5 with DCMF_RINGS=0
// ranks: 6 with DCMF_RINGS=1
// ranks: 3 with DCMF_EAGER=0
// ranks: 2 4 with DCMF_EAGER=1M
// ranks: 2 5 with DCMF_SPIN=0 DCMF_YIELD=0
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

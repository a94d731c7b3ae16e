/* lockbox.h - what the lockbox's tests share. */
#pragma once

#include "../expect.h"

#include <mpix.h>

enum {
    BUSY = 33,       /* calls after which a communicator has asked for a lockbox */
    NEXT_TRY = 1025, /* and after which it has asked again */
    POOL = 8
};

static inline void start_on_one_node(int thread_level)
{
    unsetenv("DCMF_RANKS_PER_NODE");
    start_mpi(thread_level);
}

static inline bool used_lockbox(MPI_Comm comm)
{
    char name[64];
    MPIX_Get_coll_protocol(comm, name, sizeof name);
    return strncmp(name, "lockbox", strlen("lockbox")) == 0;
}

/* Sums that differ from call to call. True if the last went through a lockbox. */
static inline bool keep_busy(MPI_Comm comm, int calls, int salt)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int call = 0; call < calls; call++) {
        int sum = salt + call + rank;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
        EXPECT_EQ(sum, (salt + call) * size + size * (size - 1) / 2);
    }
    return used_lockbox(comm);
}

static inline MPI_Comm duplicate(MPI_Comm comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    return copy;
}

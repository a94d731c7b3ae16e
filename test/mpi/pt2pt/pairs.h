/* pairs.h - for tests between partners, in which a lone rank is its own partner. */
#pragma once

#include "../expect.h"

#define WORLD MPI_COMM_WORLD

/* In ints: short, one packet, several eager packets, rendezvous. */
static const int sizes[] = {2, 500, 10000, 100000};

enum {
    MOST_INTS = 100000
};

static int partner, outgoing[MOST_INTS + 1], incoming[MOST_INTS + 1];

static inline int value_from(int rank, int round, int i)
{
    return 1 + rank + 2 * round + 1000 * i;
}

static inline void prepare(int round)
{
    for (int i = 0; i <= MOST_INTS; i++) {
        outgoing[i] = value_from(world_rank, round, i);
        incoming[i] = 0;
    }
}

/* Also that nothing was written past the end. */
static inline void expect_incoming(int round, int count)
{
    for (int i = 0; i < count; i++)
        EXPECT_EQ(incoming[i], value_from(partner, round, i));
    EXPECT_EQ(incoming[count], 0);
}

static inline void expect_status(const MPI_Status *status, int source, int tag, int ints)
{
    int count, cancelled;
    MPI_Get_count(status, MPI_INT, &count);
    MPI_Test_cancelled(status, &cancelled);
    EXPECT_EQ(status->MPI_SOURCE, source);
    EXPECT_EQ(status->MPI_TAG, tag);
    EXPECT_EQ(count, ints);
    EXPECT(!cancelled);
}

/* Runs every case at every size, with errors returned. */
static inline int run_cases(void (*const cases[])(int count), int case_count)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    partner = world_size - 1 - world_rank;
    for (int i = 0; i < case_count * LENGTH(sizes); i++) {
        prepare(0);
        cases[i / LENGTH(sizes)](sizes[i % LENGTH(sizes)]);
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
    return 0;
}

/* calls.c - makes the commonest calls on 2 ranks, each from a function that callgrind can count.
 * Rank 0 runs under callgrind. It comes late to each call, so that it need not wait. */
#include "../mpi/expect.h"

#define WORLD MPI_COMM_WORLD

static double out[2] = {1, 1}, in[2];
static int other;
static MPI_Request request;
static MPI_Win window;

/* clang-format off */
#define CALLS(X) \
    X(send, MPI_Send(out, 1, MPI_DOUBLE, other, 0, WORLD)) \
    X(recv, MPI_Recv(in, 1, MPI_DOUBLE, other, 0, WORLD, MPI_STATUS_IGNORE)) \
    X(isend, MPI_Isend(out, 1, MPI_DOUBLE, other, 0, WORLD, &request); MPI_Wait(&request, MPI_STATUS_IGNORE)) \
    X(irecv, MPI_Irecv(in, 1, MPI_DOUBLE, other, 0, WORLD, &request); MPI_Wait(&request, MPI_STATUS_IGNORE)) \
    X(barrier, MPI_Barrier(WORLD)) \
    X(bcast, MPI_Bcast(in, 1, MPI_DOUBLE, 1, WORLD)) \
    X(allreduce, MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, WORLD)) \
    X(allgather, MPI_Allgather(out, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, WORLD)) \
    X(alltoall, MPI_Alltoall(out, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, WORLD)) \
    X(iallreduce, MPI_Iallreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request); MPI_Wait(&request, MPI_STATUS_IGNORE)) \
    X(put, MPI_Put(out, 1, MPI_DOUBLE, other, 0, 1, MPI_DOUBLE, window); MPI_Win_flush(other, window))
/* clang-format on */

#define DEFINE(name, statements) \
    static __attribute__((noinline)) void counted_##name(void) \
    { \
        statements; \
        __asm__ volatile(""); /* no tail call */ \
    }
CALLS(DEFINE)

int main(void)
{
    enum {
        WARM_ROUNDS = 200,
        ROUNDS = WARM_ROUNDS + 20
    };
    void *memory;
    start_mpi(MPI_THREAD_SINGLE);
    other = !world_rank;
    MPI_Win_allocate(sizeof(double), 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < ROUNDS; round++) {
#define MAKE(name, statements) \
    if (world_rank == 0 && round >= WARM_ROUNDS) { \
        usleep(500); \
        counted_##name(); \
    } else { \
        statements; \
    }
        CALLS(MAKE)
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}

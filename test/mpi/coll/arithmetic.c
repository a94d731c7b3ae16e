/* Sums give the same bits on every rank, in every form and whatever the timing. Pairs with padding
 * are reduced by value and index. */
// ranks: 3 4 5 7
#include "forms.h"

static void same_bits(int count, int runs)
{
    const double terms[] = {1e16, 1, -1e16, 1};
    double *own = zeroed(count, sizeof *own), *sum = zeroed(count, sizeof *sum);
    double *first = zeroed(count, sizeof *first);
    uint64_t seed = (uint64_t)getpid();
    for (int k = 0; k < count; k++)
        own[k] = terms[(world_rank + k) % LENGTH(terms)];

    for (int run = 0; run < runs; run++) {
        MPI_Request request;
        int form = run % FORMS;
        usleep((useconds_t)random_below(&seed, 300));
        finish(form, &request,
               BEGIN(form, &request, Allreduce, allreduce, own, sum, count, MPI_DOUBLE, MPI_SUM,
                     MPI_COMM_WORLD));
        if (run == 0) {
            memcpy(first, sum, count * sizeof *sum);
            MPI_Bcast(first, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        }
        EXPECT(memcmp((char *)sum, (char *)first, count * sizeof *sum) == 0);
    }
    free(own);
    free(sum);
    free(first);
}

static void locations(int count)
{
    struct {
        double value;
        int rank;
    } *pairs = zeroed(count, sizeof *pairs);
    for (int k = 0; k < count; k++) {
        pairs[k].value = world_rank >= k % world_size ? k : k + 0.5;
        pairs[k].rank = world_rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, pairs, count, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
    for (int k = 0; k < count; k++)
        EXPECT(pairs[k].value == k && pairs[k].rank == k % world_size);
    free(pairs);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    same_bits(1, 100);
    same_bits(50001, 6);
    locations(1);
    locations(9);
    locations(30001);
    MPI_Finalize();
    return 0;
}

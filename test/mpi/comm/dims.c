/* MPI_Dims_create, against a search of all factorizations. */
// ranks: 1
#include "../expect.h"

#include <limits.h>

enum {
    MAX_DIMS = 40
};

/* The least that the largest of ascending factors can be, given the one before them. */
static int least_largest(int rest, int places, int previous)
{
    if (places == 1)
        return rest >= previous ? rest : INT_MAX;
    int best = INT_MAX;
    for (int factor = previous; factor <= rest / factor; factor++) {
        int largest = rest % factor ? INT_MAX : least_largest(rest / factor, places - 1, factor);
        best = largest < best ? largest : best;
    }
    return best;
}

static int least_spread(int nodes, int places)
{
    int best = places == 1 ? 0 : INT_MAX;
    for (int smallest = 1; places > 1 && smallest <= nodes / smallest; smallest++) {
        int largest =
            nodes % smallest ? INT_MAX : least_largest(nodes / smallest, places - 1, smallest);
        if (largest != INT_MAX && largest - smallest < best)
            best = largest - smallest;
    }
    return best;
}

static int checked_spread(int nodes, int places)
{
    int dims[MAX_DIMS] = {0};
    long long product = 1;
    MPI_Dims_create(nodes, places, dims);
    for (int dim = 0; dim < places; dim++) {
        EXPECT(dims[dim] > 0 && (dim == 0 || dims[dim] <= dims[dim - 1]));
        product *= dims[dim];
    }
    EXPECT_EQ(product, nodes);
    return dims[0] - dims[places - 1];
}

static void expect_dims(int nodes, int count, int dims[], const int expected[])
{
    MPI_Dims_create(nodes, count, dims);
    for (int dim = 0; dim < count; dim++)
        EXPECT_EQ(dims[dim], expected[dim]);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    expect_dims(1, 0, NULL, NULL);
    expect_dims(6, 3, (int[]){0, 3, 0}, (int[]){2, 3, 1});
    expect_dims(6, 2, (int[]){2, 3}, (int[]){2, 3});
    expect_dims(72, 2, (int[2]){0}, (int[]){9, 8});
    expect_dims(19 * 16, 3, (int[3]){0}, (int[]){19, 4, 4});
    expect_dims(360, 3, (int[3]){0}, (int[]){10, 6, 6});                  /* as spread as 9, 8, 5 */
    expect_dims(144 * 49 * 23, 5, (int[5]){0}, (int[]){23, 14, 9, 8, 7}); /* or 23, 12, 12, 7, 7 */
    expect_dims(INT_MAX, 3, (int[3]){0}, (int[]){INT_MAX, 1, 1});

    for (int nodes = 1; nodes <= 5000; nodes++)
        for (int places = 1; places <= 6; places++)
            EXPECT_EQ(checked_spread(nodes, places), least_spread(nodes, places));

    /* The ints with the most divisors and the most factors, and large primes among small ones. */
    static const int hard[] = {2095133040, 1 << 30, 2039 << 20, 1396755360, 46337 * 46337};
    for (int i = 0; i < LENGTH(hard); i++) {
        for (int places = 1; places <= MAX_DIMS; places++) {
            int spread = checked_spread(hard[i], places);
            EXPECT(places > 3 || spread == least_spread(hard[i], places));
        }
    }
    return MPI_Finalize();
}

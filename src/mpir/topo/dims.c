/* dims.c - MPI_Dims_create: a number as a product of factors that are as close as can be.
 *
 * The result has the least difference between its largest and smallest factor, and among those the
 * largest trailing factors. A branch-and-bound search tries descending rows.
 */
#include "mpir/topo/internal.h"

#include <limits.h>
#include <string.h>

enum {
    MAX_PRIME_FACTORS = 30, /* of an int, which 2^30 has */
    MAX_DIVISORS = 1600     /* of an int, which 2,095,133,040 has */
};

typedef struct {
    int primes[MAX_PRIME_FACTORS], prime_count; /* ascending, with repeats */
    int divisors[MAX_DIVISORS], divisor_count;  /* ascending */
    int length;                                 /* of a row */
    int row[MAX_PRIME_FACTORS], best[MAX_PRIME_FACTORS];
    int best_spread;
} Search;

static void find_primes(Search *search, int number)
{
    for (int prime = 2; prime <= number / prime; prime += prime == 2 ? 1 : 2)
        for (; number % prime == 0; number /= prime)
            search->primes[search->prime_count++] = prime;
    if (number > 1)
        search->primes[search->prime_count++] = number;
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void find_divisors(Search *search)
{
    int count = 1, newest = 0;
    search->divisors[0] = 1;
    for (int i = 0; i < search->prime_count; i++) {
        /* A repeated prime gives something new only with the divisors that it has just made. */
        int from = i > 0 && search->primes[i] == search->primes[i - 1] ? newest : 0;
        for (newest = count; from < newest; from++)
            search->divisors[count++] = search->divisors[from] * search->primes[i];
    }
    qsort(search->divisors, count, sizeof(int), compare_ints);
    search->divisor_count = count;
}

/* Exact up to INT_MAX, and beyond it otherwise. */
static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0 && result <= INT_MAX)
        result *= base;
    return result;
}

static int largest_prime_of(const Search *search, int divisor)
{
    for (int i = search->prime_count - 1; i >= 0; i--)
        if (divisor % search->primes[i] == 0)
            return search->primes[i];
    return 1;
}

static void keep_if_better(Search *search)
{
    int at = search->length - 1, spread = search->row[0] - search->row[at];
    if (spread == search->best_spread) {
        while (at > 0 && search->row[at] == search->best[at])
            at--;
        if (search->row[at] < search->best[at])
            return;
    }
    search->best_spread = spread;
    memcpy(search->best, search->row, sizeof search->row);
}

/* Completes the row from place `at` with factors of `rest`, among the first `choices` divisors. */
static void complete_row(Search *search, int at, int rest, int choices)
{
    int later = search->length - at - 1;
    if (later == 0) {
        search->row[at] = rest;
        keep_if_better(search);
        return;
    }
    int least = largest_prime_of(search, rest);
    for (int i = 0; i < choices && search->divisors[i] <= rest; i++) {
        int factor = search->divisors[i];
        if (factor < least || rest % factor != 0 || power(factor, later + 1) < rest)
            continue;
        search->row[at] = factor;
        /* A row as good has no factor below this. Larger choices here leave even less. */
        int floor = MPIU_MAX(search->row[0] - search->best_spread, 1);
        if (power(floor, later) > rest / factor)
            break;
        complete_row(search, at + 1, rest / factor, i + 1);
    }
}

/* Sets `best` and `length`. Further places get 1. */
static void balance(Search *search, int number, int places)
{
    search->prime_count = 0;
    find_primes(search, number);
    search->length = MPIU_MIN(places, search->prime_count);
    if (places >= search->prime_count) {
        for (int at = 0; at < search->length; at++)
            search->best[at] = search->primes[search->length - 1 - at];
        return;
    }
    find_divisors(search);
    search->best_spread = INT_MAX;
    complete_row(search, 0, number, search->divisor_count);
}

int MPIR_Dims_create(int nnodes, int ndims, int dims[])
{
    if (nnodes <= 0 || ndims < 0)
        return MPIR_Error(MPI_ERR_DIMS, "cannot lay out %d nodes in %d dimensions", nnodes, ndims);
    int rest = nnodes, places = 0;
    for (int dim = 0; dim < ndims; dim++) {
        if (dims[dim] == 0)
            places++;
        else if (dims[dim] > 0 && rest % dims[dim] == 0)
            rest /= dims[dim];
        else
            return MPIR_Error(MPI_ERR_DIMS, "no grid of %d nodes has these dims: dims[%d] is %d",
                              nnodes, dim, dims[dim]);
    }
    if (places == 0 && rest != 1)
        return MPIR_Error(MPI_ERR_DIMS, "the dims are all given and make %d nodes, not %d",
                          nnodes / rest, nnodes);

    Search search;
    balance(&search, rest, places);
    for (int dim = 0, at = 0; dim < ndims; dim++)
        if (dims[dim] == 0)
            dims[dim] = at < search.length ? search.best[at++] : 1;
    return MPI_SUCCESS;
}

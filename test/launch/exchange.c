/* exchange.c - drives the PMI client alone, under whatever launcher starts it, and prints what it
 * learnt of the job. With an argument, its last rank aborts with that code, or is "fatal". */
#include "../mpi/expect.h"
#include "pmi/pmi.h"
#include "util/error.h"

static const size_t lengths[] = {0, 1, 255, 256, 257, 5000};

static void succeed(int err)
{
    char message[MPI_MAX_ERROR_STRING] = "";
    MPIR_error_message(err, message);
    if (err)
        FAIL("%s", message);
}

static void describe(int rank, size_t length, char key[32], unsigned char value[])
{
    snprintf(key, 32, "value-%zu", length);
    for (size_t i = 0; i < length; i++)
        value[i] = (unsigned char)(i + i / 256 + rank);
}

static void put_values(void)
{
    char key[32];
    unsigned char value[5000];
    for (int i = 0; i < LENGTH(lengths); i++) {
        describe(MPIU_job.rank, lengths[i], key, value);
        succeed(MPIU_pmi_put(key, value, lengths[i]));
    }
    succeed(MPIU_pmi_barrier());
}

static void get_values(void)
{
    char key[32];
    unsigned char expected[5000], value[5000];
    for (int rank = 0; rank < MPIU_job.size; rank++) {
        for (int i = 0; i < LENGTH(lengths); i++) {
            describe(rank, lengths[i], key, expected);
            memset(value, 0xee, sizeof value);
            succeed(MPIU_pmi_get(rank, key, value, lengths[i]));
            EXPECT(memcmp(value, expected, lengths[i]) == 0);
        }
    }

    if (!getenv("PMIX_RANK")) /* which waits for the key to be put */
        EXPECT(MPIU_pmi_get(0, "absent", value, 1));
    EXPECT(MPIU_pmi_get(MPIU_job.size, "value-1", value, 1));
    EXPECT(MPIU_pmi_get(0, "value-255", value, 254));
    EXPECT(MPIU_pmi_get(0, "value-256", value, 257));
    EXPECT(MPIU_pmi_put("two words", value, 1));
    EXPECT(MPIU_pmi_put("forty-one-characters-are-one-too-many----", value, 1));
}

int main(int argc, char **argv)
{
    succeed(MPIU_pmi_init());
    succeed(MPIU_pmi_init());
    world_rank = MPIU_job.rank;
    if (argc > 1 && world_rank == MPIU_job.size - 1 && strcmp(argv[1], "fatal") == 0)
        MPIR_fatal("a fault with no call to fail");
    if (argc > 1 && world_rank == MPIU_job.size - 1)
        MPIU_pmi_abort((int)strtol(argv[1], NULL, 10));
    put_values();
    if (world_rank != 0)
        get_values();

    printf("rank %d of %d, program %d, universe %d, hosts", world_rank, MPIU_job.size,
           MPIU_job.appnum, MPIU_job.universe_size);
    for (int rank = 0; rank < MPIU_job.size; rank++)
        printf(" %d", MPIU_pmi_node_of(rank));
    putchar('\n');
    MPIU_pmi_finalize();

    /* It returns for the values of ranks that have had time to exit. */
    if (world_rank == 0) {
        usleep(200 * 1000);
        succeed(MPIU_pmi_init());
        EXPECT_EQ(MPIU_job.rank, 0);
        get_values();
        MPIU_pmi_finalize();
    }
    return 0;
}

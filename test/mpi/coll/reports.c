/* What DCMF_VERBOSE and DCMF_STATISTICS print, and the memory that the storage settings keep. */
// ranks: 2 with DCMF_RANKS_PER_NODE=0
// ranks: 2 with DCMF_RANKS_PER_NODE=0 DCMF_ALLREDUCE_REUSE_STORAGE=N DCMF_ALLTOALL_PREMALLOC=N
// ranks: 2 with DCMF_RANKS_PER_NODE=0 DCMF_REDUCE_REUSE_STORAGE=N
// ranks: 2 with DCMF_RANKS_PER_NODE=0 DCMF_ALLREDUCE_REUSE_STORAGE_LIMIT=4K
// ranks: 2 with DCMF_RANKS_PER_NODE=0 DCMF_REDUCE_REUSE_STORAGE_LIMIT=4K
#include "forms.h"

#include <mpix.h>

enum {
    ITEMS = 4000,
    EARLY = 5
};

static char printed[1 << 14];

static int times_printed(const char *text)
{
    int times = 0;
    for (const char *at = printed; (at = strstr(at, text)); at++)
        times++;
    return times;
}

static long number_after(const char *text)
{
    EXPECT_EQ(times_printed(text), 1);
    return strtol(strstr(printed, text) + strlen(text), NULL, 10);
}

static void expect_protocol(int length, const char *expected)
{
    char name[] = "untouched";
    MPIX_Get_coll_protocol(MPI_COMM_WORLD, name, length);
    EXPECT(!strcmp(name, expected));
}

static void make_calls(void)
{
    static int in[ITEMS], out[ITEMS];
    const int counts[] = {1, 1}, displs[] = {0, 1};
    MPI_Comm comm = MPI_COMM_WORLD;
    expect_protocol(8, "");
    for (int form = 0; form < FORMS; form++) {
        MPI_Request request;
        for (int count = 1; count <= ITEMS; count += ITEMS - 1)
            finish(form, &request,
                   BEGIN(form, &request, Allreduce, allreduce, in, out, count, MPI_INT, MPI_SUM,
                         comm));
    }
    for (int call = 0; call < 100; call++)
        MPI_Reduce(in, out, 1, MPI_INT, MPI_SUM, 0, comm);
    MPI_Reduce(in, out, ITEMS, MPI_INT, MPI_SUM, 0, comm);
    expect_protocol(8, "binom");
    expect_protocol(3, "bi");
    expect_protocol(0, "untouched");
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_INT, out, counts, displs, MPI_INT, comm);
    MPI_Alltoallv(in, counts, displs, MPI_INT, out, counts, displs, MPI_INT, comm);

    /* Received in reverse, so all but the last come unexpected. */
    for (int tag = 0; tag <= EARLY; tag++) {
        if (world_rank == 1)
            MPI_Send(NULL, 0, MPI_INT, 0, tag, comm);
        else
            MPI_Recv(NULL, 0, MPI_INT, 1, EARLY - tag, comm, MPI_STATUS_IGNORE);
    }
}

/* A scatterv by broadcast learns the sizes from the root, and still checks them. */
static void scatter_too_much(void)
{
    const int blocks[] = {1, 2, 3, 4}, counts[] = {2, 2}, displs[] = {0, 2};
    int got[3] = {0};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    EXPECT_CLASS(MPI_Scatterv(blocks, counts, displs, MPI_INT, got, world_rank ? 1 : 3, MPI_INT, 0,
                              MPI_COMM_WORLD),
                 world_rank ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    expect_protocol(8, "bcast");
    EXPECT(got[1] == (world_rank ? 0 : 2) && got[2] == 0);
}

static void expect_kept(long kept, const char *reuse, const char *limit)
{
    if (getenv(reuse))
        EXPECT_EQ(kept, 0);
    else if (getenv(limit))
        EXPECT(kept > 0 && kept <= 4096);
    else
        EXPECT(kept >= ITEMS * (long)sizeof(int));
}

int main(void)
{
    const char *const settings[][2] = {{"DCMF_VERBOSE", "1"},      {"DCMF_STATISTICS", "1"},
                                       {"DCMF_ALLREDUCE", "ccmi"}, {"DCMF_REDUCE", "B"},
                                       {"DCMF_ALLTOALLV", "t"},    {"DCMF_SCATTERV", "BCAST"}};
    for (int i = 0; i < LENGTH(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
    FILE *capture = tmpfile();
    int real_stderr = dup(STDERR_FILENO);
    EXPECT(capture && real_stderr >= 0);

    start_mpi(MPI_THREAD_SINGLE);
    dup2(fileno(capture), STDERR_FILENO);
    make_calls();
    scatter_too_much();
    MPI_Finalize();
    dup2(real_stderr, STDERR_FILENO);
    EXPECT(pread(fileno(capture), printed, sizeof printed - 1, 0) > 0);
    fclose(capture);
    fputs(printed, stdout);
    fflush(stdout);

    int once = world_rank == 0;
    EXPECT_EQ(times_printed("DCMF: allreduce on 2 ranks uses ccmi\n"), once);
    EXPECT_EQ(times_printed("DCMF: alltoallv on 2 ranks uses torus\n"), once);
    EXPECT_EQ(times_printed("uses mpich-swap, because TORUS needs a send buffer"), once);
    EXPECT_EQ(times_printed("DCMF: barrier on 2 ranks uses lockbox-pair\n"), once);
    EXPECT_EQ(times_printed(": barrier by lockbox-pair: 1 calls, 0 bytes, "), 1);
    EXPECT_EQ(times_printed(": allreduce by ccmi: 6 calls, 48012 bytes, "), 1);
    EXPECT_EQ(times_printed(": reduce by binom: 101 calls, 16400 bytes, "), 1);
    EXPECT_EQ(times_printed(": alltoallv by torus: 1 calls, 8 bytes, "), 1);
    if (world_rank != 0)
        return 0;

    EXPECT(number_after("queues: ") >= EARLY && number_after("at most ") >= EARLY);
    EXPECT(number_after("passed over ") >= EARLY - 1);
    expect_kept(number_after("bytes kept: "), "DCMF_ALLREDUCE_REUSE_STORAGE",
                "DCMF_ALLREDUCE_REUSE_STORAGE_LIMIT");
    expect_kept(number_after("for allreduce, "), "DCMF_REDUCE_REUSE_STORAGE",
                "DCMF_REDUCE_REUSE_STORAGE_LIMIT");
    EXPECT_EQ(number_after("for reduce, ") > 0, !getenv("DCMF_ALLTOALL_PREMALLOC"));
    return 0;
}

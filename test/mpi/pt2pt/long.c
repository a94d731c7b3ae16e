/* Long messages, which the kernel or the fabric may read from the sender's own buffer: alone, in
 * streams, from many senders at once, in a receive that is too short, and when the kernel begins to
 * refuse at either end. */
// ranks: 2 3
// ranks: 2 with DCMF_RINGS=0
// ranks: 2 with DCMF_RANKS_PER_NODE=1
#include "../seccomp.h"

#define WORLD MPI_COMM_WORLD

enum {
    MOST_WORDS = (5 << 20) + 3,
    GUARD = -1,
    WINDOW = 5
};

static int *out, *in, serial;

static int word_of(int sender, int index)
{
    return (serial * 4 + sender) * 1009 + index;
}

static void prepare(int words)
{
    serial++;
    for (int i = 0; i < words; i++)
        out[i] = word_of(world_rank, i);
    in[words] = GUARD;
}

static void check(const int *got, int sender, int words)
{
    for (int i = 0; i < words; i++)
        EXPECT_EQ(got[i], word_of(sender, i));
}

/* The sender overwrites its buffer at once, so a send that ends too early is found. */
static void pass_on(int words)
{
    prepare(words);
    if (world_rank == 0) {
        MPI_Send(out, words, MPI_INT, 1, 0, WORLD);
        memset(out, 0, words * sizeof *out);
    } else if (world_rank == 1) {
        MPI_Recv(in, words + 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        check(in, 0, words);
        EXPECT_EQ(in[words], GUARD);
    }
}

/* Each rank streams to all others, so hauls wait for one another. */
static void stream(int words)
{
    MPI_Request requests[2 * 3 * WINDOW];
    MPI_Status statuses[LENGTH(requests)];
    int count = 0;
    prepare(words);
    for (int i = 0; i < WINDOW * world_size; i++) {
        MPI_Irecv(in + (size_t)i * words, words, MPI_INT, i % world_size, 0, WORLD,
                  &requests[count++]);
        MPI_Isend(out, words, MPI_INT, i % world_size, 0, WORLD, &requests[count++]);
    }
    MPI_Waitall(count, requests, statuses);
    for (int i = 0; i < WINDOW * world_size; i++)
        check(in + (size_t)i * words, i % world_size, words);
}

static void truncate_one(int words)
{
    prepare(words);
    in[words - 1] = GUARD;
    if (world_rank == 0) {
        MPI_Send(out, words, MPI_INT, 1, 0, WORLD);
    } else if (world_rank == 1) {
        EXPECT_CLASS(MPI_Recv(in, words - 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE),
                     MPI_ERR_TRUNCATE);
        check(in, 0, words - 1);
        EXPECT_EQ(in[words - 1], GUARD);
    }
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    out = zeroed(MOST_WORDS, sizeof *out);
    in = zeroed(MOST_WORDS + 1, sizeof *in);
    truncate_one(1 << 20);
    for (int words = 60000; words < 60040; words++) /* eager, with every length of padding */
        pass_on(words);
    for (int refusing = -1; refusing < 2; refusing++) {
        if (world_rank == refusing)
            deny_attach(EPERM);
        pass_on(MOST_WORDS);
        pass_on(3 << 18);
        stream(70001);
    }
    free(out);
    free(in);
    return MPI_Finalize();
}

/* Random collectives through a lockbox, against a model and against their schedules' bits. */
// ranks: 2 3 8 19 70
// ranks: 2 5 with DCMF_SPIN=0 DCMF_YIELD=0
#include "forms.h"
#include "lockbox.h"

#include <math.h>

enum {
    SLAB_INTS = (64 << 10) / sizeof(int),
    NOTE_INTS = 124,
    SLICED_IN_ANY_CROWD = (512 << 10) / sizeof(double),
    GAP = -7
};

static MPI_Comm comm;
static int rank, size, call;
static uint64_t choices; /* the same on all ranks */

static int form; /* blocking or not */

#define CALL(Name, name, ...) \
    do { \
        MPI_Request begun; \
        finish(form, &begun, BEGIN(form, &begun, Name, name, __VA_ARGS__)); \
    } while (0)

static void expect_lockbox(int count, bool if_blocking)
{
    bool takes_messages = form != BLOCKING && (count > SLAB_INTS || (size == 2 && count <= 2));
    EXPECT_EQ(used_lockbox(comm), if_blocking && !takes_messages);
}

static int pick(int bound)
{
    return (int)random_below(&choices, bound);
}

static int value(int owner, int index)
{
    return call * 7919 + owner * 104729 + index;
}

/* Around the limits of a line, a note, a slab and all slabs. */
static int pick_count(int most)
{
    static const int limits[] = {2, 12, NOTE_INTS, 1024, SLAB_INTS / 2, SLAB_INTS, 5 * SLAB_INTS};
    int count = limits[pick(LENGTH(limits))] + pick(3) - 1;
    return count <= most ? count : 1 + pick(most);
}

/* Integers, which on some ranks have gaps between them. */
typedef struct {
    int *memory;
    int count, stride;
    MPI_Datatype type;
} Ints;

static MPI_Datatype spaced;

static Ints ints(int count)
{
    int stride = 1 + (pick(4) == rank % 4);
    Ints a = {zeroed((size_t)count * stride + 1, sizeof(int)), count, stride,
              stride == 1 ? MPI_INT : spaced};
    for (int i = 0; i <= count * stride; i++)
        a.memory[i] = GAP;
    return a;
}

static int *at(Ints a, int index)
{
    return &a.memory[(size_t)index * a.stride];
}

static void discard(Ints a)
{
    for (int i = 1; a.stride == 2 && i < 2 * a.count; i += 2)
        EXPECT_EQ(a.memory[i], GAP);
    EXPECT_EQ(*at(a, a.count), GAP);
    free(a.memory);
}

/* Several in a row, so that the root runs ahead. */
static void bcasts(void)
{
    int root = pick(size), count = pick_count(size < 10 ? INT32_MAX : 2 * SLAB_INTS);
    Ints data = ints(count);
    for (int repeats = count < 200 && size < 20 ? 150 : 2; repeats; repeats--, call++) {
        for (int i = 0; rank == root && i < count; i++)
            *at(data, i) = value(root, i);
        CALL(Bcast, bcast, data.memory, count, data.type, root, comm);
        expect_lockbox(count, size > 2 || count <= NOTE_INTS || count > SLAB_INTS);
        for (int i = 0; i < count; i++)
            EXPECT_EQ(*at(data, i), value(root, i));
    }
    discard(data);
}

static void exchange(bool personal, int count)
{
    int sent = personal ? size * count : count;
    bool in_place = pick(2);
    Ints in = ints(sent), out = ints(size * count);
    for (int i = 0; i < sent; i++)
        *(in_place ? at(out, personal ? i : rank * count + i) : at(in, i)) = value(rank, i);

    const void *input = in_place ? MPI_IN_PLACE : in.memory;
    if (personal)
        CALL(Alltoall, alltoall, input, count, in.type, out.memory, count, out.type, comm);
    else
        CALL(Allgather, allgather, input, count, in.type, out.memory, count, out.type, comm);
    expect_lockbox(count, !personal || size == 2 || sent <= SLAB_INTS);
    for (int i = 0; i < size * count; i++)
        EXPECT_EQ(*at(out, i), value(i / count, (personal ? rank * count : 0) + i % count));
    discard(in);
    discard(out);
}

/* Of such different magnitudes that any other bracketing rounds differently. */
static double term(int owner, int index)
{
    uint64_t seed = (uint64_t)value(owner, index);
    return 1.0 / (double)(1 + random_below(&seed, 1000));
}

/* The same call on a new communicator takes its schedule, and is in flight meanwhile. */
static void reduction(int count, int root)
{
    bool in_place = pick(2), has_result = root < 0 || root == rank;
    double *terms = zeroed(3 * (size_t)count, sizeof *terms);
    double *sums = terms + count, *scheduled = sums + count;
    for (int i = 0; i < count; i++) {
        terms[i] = term(rank, i);
        sums[i] = in_place ? terms[i] : -1;
    }

    const void *input = in_place && has_result ? MPI_IN_PLACE : terms;
    MPI_Request request;
    MPI_Comm fresh = duplicate(comm);
    if (root < 0) {
        MPI_Iallreduce(terms, scheduled, count, MPI_DOUBLE, MPI_SUM, fresh, &request);
        CALL(Allreduce, allreduce, input, sums, count, MPI_DOUBLE, MPI_SUM, comm);
    } else {
        MPI_Ireduce(terms, scheduled, count, MPI_DOUBLE, MPI_SUM, root, fresh, &request);
        CALL(Reduce, reduce, input, sums, count, MPI_DOUBLE, MPI_SUM, root, comm);
    }
    bool is_sliced = count <= SLICED_IN_ANY_CROWD && (root < 0 || (size > 2 && count >= SLAB_INTS));
    if (size == 2 && count == 1)
        expect_lockbox(count, root < 0);
    else if (size <= 64 ? is_sliced : root < 0 && count < 20)
        EXPECT(used_lockbox(comm));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(!used_lockbox(fresh));
    MPI_Comm_free(&fresh);

    for (int i = 0; i < count; i++)
        EXPECT(sums[i] == (has_result ? scheduled[i] : in_place ? terms[i] : -1));
    for (int i = count - 1; has_result && i >= 0; i -= 97) {
        double expected = 0;
        for (int owner = 0; owner < size; owner++)
            expected += term(owner, i);
        EXPECT(fabs(sums[i] - expected) < 1e-12);
    }
    free(terms);
}

/* Nobody leaves before the latecomer has come, who must first get a message that needs progress. */
static void barrier(void)
{
    int late = pick(size), sender = (late + 1) % size;
    Ints data = ints(5 * SLAB_INTS);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == sender)
        MPI_Isend(data.memory, data.count, data.type, late, 0, comm, &request);
    if (rank == late) {
        MPI_Recv(data.memory, data.count, data.type, sender, 0, comm, MPI_STATUS_IGNORE);
        usleep(3000);
    }
    double came = MPI_Wtime();
    CALL(Barrier, barrier, comm);
    double left = MPI_Wtime();
    expect_lockbox(0, true);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(&came, 1, MPI_DOUBLE, late, comm);
    EXPECT(left >= came);
    discard(data);
}

/* Rank 0 has a count of its own. All stay within their buffers, and can go on afterwards. */
static void disagree(int own_count, int common_count)
{
    int count = rank ? common_count : own_count;
    int expected = (rank != 0) == (own_count > common_count) ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT;
    Ints in = ints(size * count), out = ints(size * count);
    EXPECT_CLASS(MPI_Alltoall(in.memory, count, in.type, out.memory, count, out.type, comm),
                 expected);
    EXPECT_CLASS(MPI_Allgather(in.memory, count, in.type, out.memory, count, out.type, comm),
                 expected);
    EXPECT_CLASS(MPI_Bcast(out.memory, count, out.type, 0, comm),
                 rank && rank <= 16 ? expected : MPI_SUCCESS);
    EXPECT(used_lockbox(comm));
    discard(in);
    discard(out);
}

int main(void)
{
    start_on_one_node(MPI_THREAD_SINGLE);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    MPI_Comm_rank(comm, &rank);
    size = world_size;
    EXPECT(keep_busy(comm, BUSY, 0));
    form = NONBLOCKING;
    for (int i = 0; i < BUSY; i++)
        CALL(Barrier, barrier, comm);

    MPI_Request persistent;
    int own = 1, total = 0;
    MPI_Allreduce_init(&own, &total, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &persistent);
    for (int round = 0; round < 2 + 80 / size; round++, call++) {
        own = round;
        form = round % 2 ? NONBLOCKING : BLOCKING;
        MPI_Start(&persistent);
        int most = size < 10 ? INT32_MAX : SLAB_INTS;
        bcasts();
        reduction(1 + pick(3), -1);
        exchange(false, 1 + pick(2));
        exchange(true, 1 + pick(2));
        exchange(false, pick_count((size < 20 ? 24 : 2) * SLAB_INTS / size));
        reduction(pick_count(most), pick(size));
        exchange(true, pick_count((size > 2 ? 2 : 24) * SLAB_INTS / size));
        reduction(pick_count(most), -1);
        barrier();
        MPI_Wait(&persistent, MPI_STATUS_IGNORE);
        EXPECT_EQ(total, round * size);
    }
    MPI_Request_free(&persistent);

    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    disagree(1, 2);
    disagree(size > 2 && size <= 80 ? 200 : 50, 1); /* where all still choose the lockbox */
    disagree(2, 3);
    EXPECT(keep_busy(comm, 100, 0));

    MPI_Comm_free(&comm);
    MPI_Type_free(&spaced);
    MPI_Finalize();
    return 0;
}

/* Random types sent round a ring, in sizes that reach every protocol. */
// ranks: 1 2 3
// ranks: 2 with DCMF_EAGER=0
// ranks: 2 with DCMF_RINGS=0 DCMF_PACK_AVX512=0
#include "model.h"

static int next_rank(void)
{
    return (world_rank + 1) % world_size;
}

/* Every rank has the same sample, so each receives what it sends. */
static MPI_Status pass(const void *data, int count, MPI_Datatype type, void *room, int room_count,
                       MPI_Datatype room_type)
{
    MPI_Request send;
    MPI_Status status;
    MPI_Isend(data, count, type, next_rank(), 0, MPI_COMM_WORLD, &send);
    if (one_in(2)) /* so that the message is unexpected */
        MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(room, room_count, room_type, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    return status;
}

static void check_to_packed(const Sample *s)
{
    uint8_t *packed = blank(s->bytes);
    pass(origin(s, s->memory), s->count, s->model.handle, packed, (int)s->bytes, MPI_PACKED);
    EXPECT(memcmp(packed, s->stream, s->bytes) == 0);
    free(packed);
}

static void check_short_message(const Sample *s)
{
    uint8_t *memory = blank(s->span);
    int bytes = between(0, (int)s->bytes), got;
    MPI_Status status =
        pass(s->stream, bytes, MPI_PACKED, origin(s, memory), s->count, s->model.handle);
    MPI_Get_count(&status, MPI_PACKED, &got);
    EXPECT_EQ(got, bytes);
    expect_unpacked(s, memory, 0, bytes);
}

/* The type is freed while both requests need it, and a new one takes its place in the pool. */
static void check_typed(Sample *s)
{
    uint8_t *memory = blank(s->span);
    MPI_Request requests[2];
    MPI_Datatype usurper;
    MPI_Irecv(origin(s, memory), s->count, s->model.handle, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
              &requests[0]);
    MPI_Isend(origin(s, s->memory), s->count, s->model.handle, next_rank(), 0, MPI_COMM_WORLD,
              &requests[1]);
    if (s->model.derived)
        MPI_Type_free(&s->model.handle);
    s->model.derived = false;
    MPI_Type_vector(3, 1, 2, MPI_INT, &usurper);
    MPI_Type_commit(&usurper);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&usurper);
    expect_unpacked(s, memory, 0, s->bytes);
}

int main(void)
{
    static const int sizes[] = {0, 20, 300, 20, 3000, 40000, 0, 300000};
    start_mpi(MPI_THREAD_SINGLE);
    for (int round = 0; round < rounds(240); round++) {
        seed = (2ull << 32) + round;
        Sample s = random_sample(sizes[round % LENGTH(sizes)]);
        check_to_packed(&s);
        check_short_message(&s);
        check_typed(&s);
        discard_sample(&s);
    }
    return MPI_Finalize();
}

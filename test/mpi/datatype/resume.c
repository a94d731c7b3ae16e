/* Any part of a random type's stream can be packed, unpacked or listed on its own, as the device
 * does it. This test reaches inside the library, so it links its objects. */
// ranks: 1
// ranks: 1 with DCMF_PACK_AVX512=0
#include "model.h"
#include "mpir/op.h"

static MPIU_Buffer buffer_of(const Sample *s, const uint8_t *memory)
{
    return MPIR_buffer(origin(s, memory), s->count, MPIR_Datatype_find(s->model.handle));
}

static void check_copies(const Sample *s, size_t from, size_t to)
{
    uint8_t *packed = blank(to - from + 1), *memory = blank(s->span);
    MPIU_Buffer source = buffer_of(s, s->memory), target = buffer_of(s, memory);
    EXPECT_EQ(source.bytes, s->bytes);
    MPIU_buffer_read(&source, from, to - from, packed);
    EXPECT(memcmp(packed, s->stream + from, to - from) == 0);
    EXPECT_EQ(packed[to - from], UNTOUCHED);
    MPIU_buffer_write(&target, from, to - from, packed);
    expect_unpacked(s, memory, from, to);
    free(packed);
}

static void check_list(const Sample *s, size_t from, size_t to)
{
    MPIU_Buffer buffer = buffer_of(s, s->memory);
    while (from < to) {
        struct iovec pieces[40];
        size_t room = between(1, LENGTH(pieces)), count = room;
        size_t end = from + MPIR_buffer_iovec(&buffer, from, to - from, pieces, &count);
        EXPECT(end == to ? count <= room : count == room);
        for (size_t p = 0; p < count; p++) {
            for (size_t b = 0; b < pieces[p].iov_len; b++)
                EXPECT((uint8_t *)pieces[p].iov_base + b == s->memory + s->places[from++]);
            EXPECT(from == to || s->places[from] != s->places[from - 1] + 1);
        }
        EXPECT_EQ(from, end);
    }
}

/* The operations that only one-sided calls may use. */
static void check_replace(const Sample *s)
{
    for (int replace = 0; replace < 2; replace++) {
        uint8_t *memory = blank(s->span);
        MPIR_Op_apply(MPIR_Op_find(replace ? MPI_REPLACE : MPI_NO_OP),
                      MPIR_Datatype_find(s->model.handle), origin(s, s->memory), origin(s, memory),
                      s->count);
        expect_unpacked(s, memory, 0, replace ? s->bytes : 0);
    }
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    for (int round = 0; round < rounds(1500); round++) {
        seed = (1ull << 32) + round;
        Sample s = random_sample(one_in(2) ? 100 : 6000);
        for (int part = 0; part < 6 && s.bytes; part++) {
            size_t from = between(0, (int)s.bytes), left = s.bytes - from;
            size_t to = from + between(0, (int)(part % 2 ? left : MIN(left, 70)));
            check_copies(&s, from, to);
            check_list(&s, from, to);
        }
        check_replace(&s);
        discard_sample(&s);
    }
    return MPI_Finalize();
}

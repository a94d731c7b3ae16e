/* Random nested types against the model: bounds, packing, external32 and element counts. */
// ranks: 1
// ranks: 1 with DCMF_PACK_AVX512=0
#include "model.h"

static void check_bounds(const Model *model)
{
    MPI_Count size;
    MPI_Aint lb, extent;
    MPI_Type_size_c(model->handle, &size);
    EXPECT_EQ(size, model->size);
    MPI_Type_get_extent(model->handle, &lb, &extent);
    EXPECT_EQ(lb, model->lb);
    EXPECT_EQ(extent, model->extent);
    MPI_Type_get_true_extent(model->handle, &lb, &extent);
    EXPECT_EQ(lb, model->true_lb);
    EXPECT_EQ(extent, model->true_extent);
}

static void check_packing(const Sample *s)
{
    int start = between(0, 70), position = start, size;
    MPI_Pack_size(s->count, s->model.handle, MPI_COMM_WORLD, &size);
    EXPECT_EQ(size, s->bytes);
    uint8_t *packed = blank(start + size + 64), *memory = blank(s->span);
    MPI_Pack(origin(s, s->memory), s->count, s->model.handle, packed, start + size, &position,
             MPI_COMM_WORLD);
    EXPECT_EQ(position, start + size);
    EXPECT(memcmp(packed + start, s->stream, size) == 0);
    for (int i = 0; i < start + 64; i++)
        EXPECT_EQ(packed[i < start ? i : i + size], UNTOUCHED);

    position = start;
    MPI_Unpack(packed, start + size, &position, origin(s, memory), s->count, s->model.handle,
               MPI_COMM_WORLD);
    EXPECT_EQ(position, start + size);
    expect_unpacked(s, memory, 0, s->bytes);
    free(packed);
}

/* For the model's basic types, external32 only fixes the order of each number's bytes. */
static void check_external(const Sample *s)
{
    MPI_Aint size, position = 0;
    MPI_Pack_external_size("external32", s->count, s->model.handle, &size);
    EXPECT_EQ(size, s->bytes);
    uint8_t *packed = blank(size), *memory = blank(s->span);
    MPI_Pack_external("external32", origin(s, s->memory), s->count, s->model.handle, packed, size,
                      &position);
    EXPECT_EQ(position, size);

    bool swapped = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    for (size_t at = 0, e = 0; at < s->bytes; e = (e + 1) % s->model.count) {
        const Entry *entry = &s->model.entries[e];
        for (int part = 0; part < entry->parts; part++) {
            int width = entry->size / entry->parts;
            for (int b = 0; b < width; b++)
                EXPECT_EQ(packed[at + b], s->stream[at + (swapped ? width - 1 - b : b)]);
            at += width;
        }
    }

    position = 0;
    MPI_Unpack_external("external32", packed, size, &position, origin(s, memory), s->count,
                        s->model.handle);
    EXPECT_EQ(position, size);
    expect_unpacked(s, memory, 0, s->bytes);
    free(packed);
}

static void check_counts(const Sample *s)
{
    MPI_Count bytes = 0, elements = 0, got;
    int wanted = between(0, (int)s->bytes), last_size = 1;
    for (int e = 0; bytes < wanted; e = (e + 1) % s->model.count) {
        if (s->model.entries[e].size > 0) {
            bytes += last_size = s->model.entries[e].size;
            elements++;
        }
    }
    MPI_Status status = {0};
    MPI_Status_set_elements_c(&status, s->model.handle, elements);
    MPI_Get_count_c(&status, MPI_BYTE, &got);
    EXPECT_EQ(got, bytes);
    MPI_Get_elements_c(&status, s->model.handle, &got);
    EXPECT_EQ(got, elements);
    MPI_Get_count_c(&status, s->model.handle, &got);
    EXPECT_EQ(got, !bytes ? 0 : bytes % s->model.size ? MPI_UNDEFINED : bytes / s->model.size);
    if (last_size > 1) {
        MPI_Status_set_elements_c(&status, MPI_BYTE, bytes - 1);
        MPI_Get_elements_x(&status, s->model.handle, &got);
        EXPECT_EQ(got, MPI_UNDEFINED);
    }
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    for (int round = 0; round < rounds(2500); round++) {
        seed = round;
        Sample s = random_sample(one_in(2) ? 100 : 6000);
        check_bounds(&s.model);
        check_packing(&s);
        check_external(&s);
        check_counts(&s);
        discard_sample(&s);
    }
    return MPI_Finalize();
}

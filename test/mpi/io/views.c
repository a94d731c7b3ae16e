/* views.c - random views, hints and calls, against a table of who owns each cell of the file.
 * TEST_SEEDS sets how many are tried. */
// ranks: 1 2 5
#include "files.h"

enum {
    NOBODY = -1,
    MOST_CELLS = 1 << 15, /* of a tile */
    UNTOUCHED = 0xee
};

typedef struct {
    uint64_t random; /* the same on all ranks */
    int cell;        /* bytes */
    int cells, disp;
    int owner[MOST_CELLS];
    MPI_Datatype etype, filetype;
} Plan;

static int below(Plan *plan, int bound)
{
    return (int)random_below(&plan->random, bound);
}

#define ONE_OF(plan, Type, ...) \
    ((Type[]){__VA_ARGS__})[below(plan, LENGTH(((Type[]){__VA_ARGS__})))]

/* Runs of random lengths and owners. */
static MPI_Datatype scattered(Plan *plan)
{
    static int lengths[MOST_CELLS], places[MOST_CELLS];
    int longest = ONE_OF(plan, int, 1, 3, 40), holes = below(plan, 2), count = 0;
    plan->cells = 1 + below(plan, ONE_OF(plan, int, 20, 500, MOST_CELLS));
    for (int at = 0; at < plan->cells;) {
        int owner = below(plan, world_size + holes) - holes, length = below(plan, longest + 1);
        length = length < plan->cells - at ? length : plan->cells - at;
        if (owner == world_rank && (length || count < at)) {
            lengths[count] = length;
            places[count++] = at;
        }
        while (length--)
            plan->owner[at++] = owner;
    }
    MPI_Datatype runs, tile;
    MPI_Type_indexed(count, lengths, places, plan->etype, &runs);
    MPI_Type_create_resized(runs, 0, (MPI_Aint)plan->cells * plan->cell, &tile);
    MPI_Type_free(&runs);
    return tile;
}

/* Side by side in a box, perhaps with a margin. */
static MPI_Datatype boxes(Plan *plan)
{
    int width = 1 + below(plan, 9), margin = below(plan, 2), tall = 1 + below(plan, 12);
    int sizes[] = {1 + below(plan, 12), tall + margin, width * world_size + margin};
    plan->cells = sizes[0] * sizes[1] * sizes[2];
    for (int at = 0; at < plan->cells; at++) {
        int x = at % sizes[2] - margin, y = at / sizes[2] % sizes[1];
        plan->owner[at] = x < 0 || y >= tall ? NOBODY : x / width;
    }
    MPI_Datatype tile;
    MPI_Type_create_subarray(3, sizes, (int[]){sizes[0], tall, width},
                             (int[]){0, 0, margin + width * world_rank}, MPI_ORDER_C, plan->etype,
                             &tile);
    return tile;
}

static MPI_Datatype dealt(Plan *plan)
{
    int block = ONE_OF(plan, int, 1, 1, 2, 7, 900);
    plan->cells = below(plan, 2) ? block * world_size : 1 + below(plan, 5000);
    for (int at = 0; at < plan->cells; at++)
        plan->owner[at] = at / block % world_size;
    MPI_Datatype tile;
    MPI_Type_create_darray(world_size, world_rank, 1, &plan->cells, &(int){MPI_DISTRIBUTE_CYCLIC},
                           &block, &world_size, MPI_ORDER_C, plan->etype, &tile);
    return tile;
}

static MPI_File open_randomly(Plan *plan)
{
    const char *hints[] = {"romio_cb_write",
                           NULL,
                           "romio_cb_read",
                           NULL,
                           "romio_ds_write",
                           NULL,
                           "romio_ds_read",
                           NULL,
                           "cb_buffer_size",
                           NULL,
                           "ind_wr_buffer_size",
                           NULL,
                           "ind_rd_buffer_size",
                           NULL,
                           "striping_unit",
                           NULL,
                           "cb_nodes",
                           NULL,
                           NULL};
    for (int i = 0; i < 4; i++)
        hints[2 * i + 1] = ONE_OF(plan, const char *, "automatic", "enable", "enable", "disable");
    for (int i = 4; i < 8; i++)
        hints[2 * i + 1] = ONE_OF(plan, const char *, "1000", "4096", "70001", "none");
    hints[17] = ONE_OF(plan, const char *, "1", "2", "3", "99");
    MPI_File file =
        open_with(ONE_OF(plan, const char *, "", "ufs:", "NFS:", "lustre:"), SCRATCH, hints);
    OK(MPI_File_set_atomicity(file, below(plan, 8) == 0));
    return file;
}

#define BOTH_WAYS(suffix, ...) \
    OK(writing ? MPI_File_write##suffix(__VA_ARGS__) : MPI_File_read##suffix(__VA_ARGS__))
#define STARTED(suffix, ...) \
    OK(writing ? MPI_File_iwrite##suffix(__VA_ARGS__) : MPI_File_iread##suffix(__VA_ARGS__))

/* Gives the bytes transferred. */
static MPI_Count transfer(Plan *plan, MPI_File file, bool writing, MPI_Offset offset, void *data,
                          int count, MPI_Datatype type)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    int form = below(plan, 10);
    bool own_pointer = form % 2;
    if (own_pointer)
        OK(MPI_File_seek(file, offset, MPI_SEEK_SET));
    switch (form) {
    case 0:
        BOTH_WAYS(_at, file, offset, data, count, type, &status);
        break;
    case 1:
        BOTH_WAYS(_c, file, data, count, type, &status);
        break;
    case 2:
        BOTH_WAYS(_at_all, file, offset, data, count, type, &status);
        break;
    case 3:
        BOTH_WAYS(_all, file, data, count, type, &status);
        break;
    case 4:
        STARTED(_at, file, offset, data, count, type, &request);
        break;
    case 5:
        STARTED(, file, data, count, type, &request);
        break;
    case 6:
        STARTED(_at_all, file, offset, data, count, type, &request);
        break;
    case 7:
        STARTED(_all, file, data, count, type, &request);
        break;
    case 8:
        BOTH_WAYS(_at_all_begin, file, offset, data, count, type);
        BOTH_WAYS(_at_all_end, file, data, &status);
        break;
    default:
        BOTH_WAYS(_all_begin, file, data, count, type);
        BOTH_WAYS(_all_end, file, data, &status);
    }
    if (request != MPI_REQUEST_NULL)
        OK(MPI_Wait(&request, &status));
    MPI_Offset position;
    OK(MPI_File_get_position(file, &position));
    EXPECT(!own_pointer || position == offset + count);
    return count_of(&status, MPI_BYTE);
}

/* Some of one rank's cells. */
typedef struct {
    int first, count;
    int *offsets;
} Share;

static Share choose_share(Plan *plan, int rank, int cells)
{
    Share share = {.offsets = zeroed(cells, sizeof(int))};
    int owned = 0;
    for (int at = 0; at < cells; at++)
        if (plan->owner[at % plan->cells] == rank)
            share.offsets[owned++] = plan->disp + at * plan->cell;
    bool all = below(plan, 2);
    share.first = all ? 0 : below(plan, owned + 1);
    share.count = all ? owned : below(plan, owned - share.first + 1);
    memmove(share.offsets, share.offsets + share.first, share.count * sizeof(int));
    return share;
}

static uint8_t content(int offset)
{
    return (uint8_t)(offset + offset / 251);
}

static void try_seed(uint64_t seed)
{
    static Plan plan;
    plan.random = seed;
    plan.cell = ONE_OF(&plan, int, 1, 2, 3, 4, 8, 8, 24);
    plan.disp = ONE_OF(&plan, int, 0, 0, 1, 64, 5000);
    MPI_Type_contiguous(plan.cell, MPI_BYTE, &plan.etype);
    MPI_Type_commit(&plan.etype);
    typedef MPI_Datatype (*Maker)(Plan *);
    plan.filetype = ONE_OF(&plan, Maker, scattered, boxes, dealt)(&plan);
    MPI_Type_commit(&plan.filetype);
    int cells = 1 + below(&plan, ONE_OF(&plan, int, 300, 5000, 60000));
    int room = plan.disp + cells * plan.cell, size = below(&plan, 2) ? room : below(&plan, room);

    /* The file starts with bytes that must survive wherever nobody writes. */
    uint8_t *model = zeroed(room + 1, 1), *found = zeroed(room + 1, 1);
    memset(model, 0x55, size);
    MPI_File file = open_randomly(&plan);
    OK(MPI_File_write_at(file, 0, model, world_rank ? 0 : size, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, plan.disp, plan.etype, plan.filetype, "native", MPI_INFO_NULL));

    Share mine = {0};
    for (int rank = 0; rank < world_size; rank++) {
        Share share = choose_share(&plan, rank, cells);
        for (int i = 0; i < share.count * plan.cell; i++) {
            int offset = share.offsets[i / plan.cell] + i % plan.cell;
            model[offset] = content(offset);
            size = offset < size ? size : offset + 1;
        }
        free(rank == world_rank ? mine.offsets : share.offsets);
        if (rank == world_rank)
            mine = share;
    }

    int spacing = plan.cell + ONE_OF(&plan, int, 0, 0, 5), bytes = mine.count * plan.cell;
    MPI_Datatype item;
    MPI_Type_create_resized(plan.etype, 0, spacing, &item);
    MPI_Type_commit(&item);
    uint8_t *data = zeroed(mine.count, spacing);
    for (int i = 0; i < bytes; i++)
        data[i / plan.cell * spacing + i % plan.cell] =
            content(mine.offsets[i / plan.cell] + i % plan.cell);
    EXPECT_EQ(transfer(&plan, file, true, mine.first, data, mine.count, item), bytes);
    if (peek(found, room + 1) != (size_t)size || memcmp(found, model, size) != 0)
        FAIL("seed %d: the file differs from the model", (int)seed);

    if (below(&plan, 2))
        OK(MPI_File_set_size(file, size = below(&plan, size + 1)));
    memset(data, UNTOUCHED, (size_t)mine.count * spacing);
    MPI_Count got = transfer(&plan, file, false, mine.first, data, mine.count, item);
    for (int i = 0; i < mine.count * spacing; i++) {
        int offset = mine.offsets[i / spacing] + i % spacing;
        bool is_read = i % spacing < plan.cell && offset < size;
        got -= is_read;
        if (data[i] != (is_read ? model[offset] : UNTOUCHED))
            FAIL("seed %d: byte %d of the buffer is wrong", (int)seed, i);
    }
    EXPECT_EQ(got, 0);
    if (mine.count) {
        MPI_Offset offset;
        OK(MPI_File_get_byte_offset(file, mine.first + mine.count / 2, &offset));
        EXPECT_EQ(offset, mine.offsets[mine.count / 2]);
    }

    MPI_Type_free(&item);
    MPI_Type_free(&plan.etype);
    MPI_Type_free(&plan.filetype);
    OK(MPI_File_close(&file));
    free(mine.offsets);
    free(data);
    free(found);
    free(model);
}

int main(void)
{
    start_files(MPI_THREAD_SINGLE);
    const char *seeds = getenv("TEST_SEEDS");
    for (long seed = 0; seed < (seeds ? strtol(seeds, NULL, 10) : 150); seed++)
        try_seed(seed + 1000000L * world_size);
    return end_files();
}

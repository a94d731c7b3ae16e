/* movers.c - the innermost loops of packing, for any CPU.
 *
 * Nearly all come down to one job, copying many runs of one size, which is specialised so that a
 * run is one or two loads and stores. None reads or writes a byte outside its runs.
 */
#include "mpir/datatype/dataloop.h"

enum {
    WIDEST_MOVE = 64,
    BATCH = 64, /* items that stay in the first-level cache while their members are copied */
    TILE_COLUMNS = 16,
    TILE_LINES = 512, /* of the first-level cache, which a tile may fill */
    CACHE_WAY = 4096,
    NARROW_COLUMN = 32 /* bytes from one column to the next, if they are to share cache lines */
};

/* Runs of one size: in memory at a stride or at offsets, and in the stream at a stride. */
typedef struct {
    uintptr_t origin;
    ptrdiff_t stride;
    const ptrdiff_t *offsets;
    char *packed;
    size_t packed_stride;
    size_t size, count;
} Runs;

MPIU_INLINE void copy_fixed(char *to, const char *from, size_t width)
{
    size_t part = MPIU_MIN(width, 16); /* a longer memcpy may become a slow string instruction */
#pragma GCC unroll 4
    for (size_t at = 0; at < width; at += part)
        memcpy(to + at, from + at, part);
}

/* A run is a head and a tail of fixed widths, or without a head a memcpy. The two may overlap, but
 * on some CPUs that doubles the time, so common sizes have a tail that fits. */
MPIU_INLINE void copy_run(char *to, const char *from, size_t size, size_t head, size_t tail)
{
    if (!head)
        memcpy(to, from, size);
    copy_fixed(to, from, head);
    copy_fixed(to + size - tail, from + size - tail, tail);
}

MPIU_INLINE void copy_each(Runs runs, bool listed, bool unpacking, size_t head, size_t tail)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < runs.count; i++) {
        char *memory = (char *)(runs.origin + (listed ? runs.offsets[i] : 0));
        if (unpacking)
            copy_run(memory, runs.packed, runs.size, head, tail);
        else
            copy_run(runs.packed, memory, runs.size, head, tail);
        runs.origin += listed ? 0 : runs.stride;
        runs.packed += runs.packed_stride;
    }
}

/* Stores limit a loop that moves single words, so this gathers a vector of them for each store. */
MPIU_INLINE void pack_words(Runs runs, bool listed, size_t width)
{
    typedef uint32_t Singles __attribute__((vector_size(16)));
    typedef uint64_t Doubles __attribute__((vector_size(16)));
    size_t per_vector = sizeof(Singles) / width;
#pragma GCC unroll 2
    for (; runs.count >= per_vector; runs.count -= per_vector) {
        Singles singles = {0};
        Doubles doubles = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < per_vector; i++) {
            const char *from = (char *)(runs.origin + (listed ? *runs.offsets++ : 0));
            runs.origin += listed ? 0 : runs.stride;
            uint32_t single;
            uint64_t twice;
            if (width == sizeof single) {
                memcpy(&single, from, sizeof single);
                singles[i] = single;
            } else {
                memcpy(&twice, from, sizeof twice);
                doubles[i] = twice;
            }
        }
        singles |= (Singles)doubles;
        memcpy(runs.packed, &singles, sizeof singles);
        runs.packed += sizeof singles;
    }
    copy_each(runs, listed, false, width, 0);
}

MPIU_INLINE void copy_by_size(Runs runs, bool listed, bool unpacking)
{
    size_t size = runs.size;
    bool dense = !unpacking && runs.packed_stride == size;
    /* clang-format off */
    if (size == 8 && dense)           pack_words(runs, listed, 8);
    else if (size == 4 && dense)      pack_words(runs, listed, 4);
    else if (size == 8)               copy_each(runs, listed, unpacking, 8, 0);
    else if (size == 4)               copy_each(runs, listed, unpacking, 4, 0);
    else if (size == 16)              copy_each(runs, listed, unpacking, 16, 0);
    else if (size == 1)               copy_each(runs, listed, unpacking, 1, 0);
    else if (size < 4)                copy_each(runs, listed, unpacking, 2, 2);
    else if (size < 8)                copy_each(runs, listed, unpacking, 4, 4);
    else if (size <= 12)              copy_each(runs, listed, unpacking, 8, 4);
    else if (size < 16)               copy_each(runs, listed, unpacking, 8, 8);
    else if (size <= 20)              copy_each(runs, listed, unpacking, 16, 4);
    else if (size <= 24)              copy_each(runs, listed, unpacking, 16, 8);
    else if (size <= 32)              copy_each(runs, listed, unpacking, 16, 16);
    else if (size <= 40)              copy_each(runs, listed, unpacking, 32, 8);
    else if (size <= 48)              copy_each(runs, listed, unpacking, 32, 16);
    else if (size <= 64)              copy_each(runs, listed, unpacking, 32, 32);
    else if (size <= 2 * WIDEST_MOVE) copy_each(runs, listed, unpacking, WIDEST_MOVE, WIDEST_MOVE);
    else                              copy_each(runs, listed, unpacking, 0, 0);
    /* clang-format on */
}

static void copy_runs(const Runs *runs, bool unpacking)
{
    if (runs->offsets && unpacking)
        copy_by_size(*runs, true, true);
    else if (runs->offsets)
        copy_by_size(*runs, true, false);
    else if (unpacking)
        copy_by_size(*runs, false, true);
    else
        copy_by_size(*runs, false, false);
}

/* Items of one size, each taken as a single run. */
static Runs items_of(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                     char *packed)
{
    return (Runs){.origin = loop->offsets ? origin : origin + MPIR_item_offset(loop, first),
                  .stride = loop->stride,
                  .offsets = loop->offsets ? loop->offsets + first : NULL,
                  .packed = packed,
                  .packed_stride = loop->item_size,
                  .size = loop->item_size,
                  .count = count};
}

static void move_alike(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                       char *packed, bool unpacking)
{
    Runs runs = items_of(loop, origin, first, count, packed);
    copy_runs(&runs, unpacking);
}

static void move_unlike(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                        char *packed, bool unpacking)
{
    const ptrdiff_t *offsets = loop->offsets + first;
    const size_t *starts = loop->starts + first;
    for (size_t i = 0; i < count; i++) {
        char *memory = (char *)(origin + offsets[i]);
        size_t size = starts[i + 1] - starts[i];
        MPIU_copy(unpacking ? memory : packed, unpacking ? packed : memory, size);
        packed += size;
    }
}

/* An array of structs: a batch at a time, and in each batch one member of every item at a time. */
static void move_members(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                         char *packed, bool unpacking)
{
    const MPIR_Loop *members = loop->child;
    for (size_t done = 0; done < count; done += BATCH) {
        Runs runs = items_of(loop, origin, first + done, MPIU_MIN(BATCH, count - done),
                             packed + done * loop->item_size);
        uintptr_t batch = runs.origin;
        for (size_t i = 0; i < members->count; i++) {
            runs.origin = batch + MPIR_item_offset(members, i);
            runs.size = MPIR_item_size(members, i);
            copy_runs(&runs, unpacking);
            runs.packed += runs.size;
        }
    }
}

/* Columns of a matrix: in tiles, so that each cache line is fetched once for all its columns. */
static void move_columns(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                         char *packed, bool unpacking)
{
    const MPIR_Loop *rows = loop->child;
    /* Rows that lie a multiple of a power of two apart can use only a part of the cache. */
    size_t spacing = (size_t)1 << __builtin_ctzl(rows->stride | CACHE_WAY);
    size_t height = TILE_LINES * MPIU_CACHE_LINE / MPIU_MAX(spacing, MPIU_CACHE_LINE);
    for (size_t left = 0; left < count; left += TILE_COLUMNS) {
        for (size_t top = 0; top < rows->count; top += height) {
            Runs runs = items_of(rows, origin + MPIR_item_offset(loop, first + left), top,
                                 MPIU_MIN(height, rows->count - top),
                                 packed + left * rows->size + top * rows->item_size);
            for (size_t column = left; column < MPIU_MIN(left + TILE_COLUMNS, count); column++) {
                copy_runs(&runs, unpacking);
                runs.origin += loop->stride;
                runs.packed += rows->size;
            }
        }
    }
}

MPIR_Mover *MPIR_mover_for(const MPIR_Loop *loop)
{
    const MPIR_Loop *child = loop->child;
    if (MPIR_loop_is_flat(loop))
        return loop->starts ? move_unlike : move_alike;
    if (!child || !MPIR_loop_is_flat(child))
        return NULL;
    if (child->count <= MPIR_FEW_RUNS)
        return move_members;
    bool narrow = !loop->offsets && loop->stride > 0 && loop->stride <= NARROW_COLUMN;
    return narrow && !child->offsets ? move_columns : NULL;
}

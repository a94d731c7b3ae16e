/* compile.c - turns a type's map into a dataloop, in time and memory that follow its description.
 *
 * Adjacent runs merge, strides that continue each other collapse, evenly spaced lists become
 * strides, and small nests become plain lists of runs.
 */
#include "mpir/datatype/dataloop.h"
#include "mpir/datatype/recipe.h"
#include "util/error.h"

#include <limits.h>
#include <stdlib.h>

enum {
    /* Short blocks of several lengths move faster cut into parts of one length, which leaves no
     * branch to guess. This is the most parts per block, on average, that are worth it. */
    MAX_CUTS = 3
};

typedef struct MPIR_Allocation {
    struct MPIR_Allocation *next;
    max_align_t data[];
} Allocation;

void *MPIR_dataloop_allocate(MPIR_Dataloop *dataloop, size_t count, size_t size)
{
    Allocation *allocation = malloc(sizeof *allocation + count * size);
    if (!allocation)
        return NULL;
    allocation->next = dataloop->allocations;
    dataloop->allocations = allocation;
    return allocation->data;
}

void MPIR_dataloop_free(MPIR_Dataloop *dataloop)
{
    while (dataloop && dataloop->allocations) {
        Allocation *allocation = dataloop->allocations;
        dataloop->allocations = allocation->next;
        free(allocation);
    }
    free(dataloop);
}

static int no_memory(void)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory to commit the datatype");
}

static size_t runs_of(const MPIR_Loop *loop)
{
    return loop ? loop->runs : 1;
}

static int list(MPIR_Dataloop *dataloop, MPIR_Piece *pieces, size_t count, MPIR_Piece *out);

static MPIU_NOINLINE int flatten(MPIR_Dataloop *dataloop, const MPIR_Loop *loop, ptrdiff_t offset,
                                 MPIR_Piece *out)
{
    struct iovec runs[MPIR_FEW_RUNS];
    MPIR_Piece pieces[MPIR_FEW_RUNS];
    size_t count = MPIR_loop_runs(loop, loop->size, runs, MPIR_FEW_RUNS);
    for (size_t i = 0; i < count; i++)
        pieces[i] = (MPIR_Piece){offset + (ptrdiff_t)runs[i].iov_base, runs[i].iov_len, NULL};
    return list(dataloop, pieces, count, out);
}

static int finish(MPIR_Dataloop *dataloop, const MPIR_Loop *draft, ptrdiff_t offset,
                  MPIR_Piece *out)
{
    bool endless = draft->size > PTRDIFF_MAX;
    if (draft->runs <= MPIR_FEW_RUNS && !MPIR_loop_is_flat(draft) && !endless)
        return flatten(dataloop, draft, offset, out);

    MPIR_Loop *loop = MPIR_dataloop_allocate(dataloop, 1, sizeof *loop);
    if (!loop)
        return no_memory();
    *loop = *draft;
    loop->mover = MPIR_mover_for(loop);
    MPIR_windows_offer(dataloop, loop);
    *out = (MPIR_Piece){offset, loop->size, loop};
    return MPI_SUCCESS;
}

/* Replaces the piece by `count` of it, `stride` apart. */
static int repeat(MPIR_Dataloop *dataloop, MPIR_Piece *piece, size_t count, ptrdiff_t stride)
{
    const MPIR_Loop *inner = piece->loop;
    if (count == 1 || (!inner && (size_t)stride == piece->size)) {
        piece->size *= count;
        return MPI_SUCCESS;
    }
    MPIR_Loop draft = {.count = count,
                       .size = count * piece->size,
                       .runs = count * runs_of(inner),
                       .stride = stride,
                       .item_size = piece->size,
                       .child = inner};
    if (inner && !inner->offsets && MPIR_item_offset(inner, inner->count) == (uintptr_t)stride) {
        draft.count *= inner->count;
        draft.stride = inner->stride;
        draft.item_size = inner->item_size;
        draft.child = inner->child;
    }
    return finish(dataloop, &draft, piece->offset, piece);
}

static size_t merge_adjacent(MPIR_Piece *pieces, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        MPIR_Piece *last = &pieces[kept ? kept - 1 : 0];
        if (kept && !last->loop && !pieces[i].loop &&
            last->offset + (ptrdiff_t)last->size == pieces[i].offset)
            last->size += pieces[i].size;
        else
            pieces[kept++] = pieces[i];
    }
    return kept;
}

static size_t gcd(size_t a, size_t b)
{
    return b ? gcd(b, a % b) : a;
}

typedef struct {
    size_t size, runs;
    size_t grain; /* divides the size of every piece */
    bool flat, alike, evenly_spaced;
} Survey;

static Survey survey(const MPIR_Piece *pieces, size_t count)
{
    Survey found = {.grain = pieces[0].size, .flat = true, .alike = true, .evenly_spaced = true};
    for (size_t i = 0; i < count; i++) {
        const MPIR_Piece *piece = &pieces[i];
        found.size += piece->size;
        found.runs += runs_of(piece->loop);
        if (piece->size != found.grain)
            found.grain = gcd(piece->size, found.grain);
        found.flat &= !piece->loop;
        found.alike &= piece->size == pieces[0].size && piece->loop == pieces[0].loop;
        found.evenly_spaced &=
            i < 2 || piece->offset - piece[-1].offset == pieces[1].offset - pieces[0].offset;
    }
    return found;
}

/* Fills in a list of items of one size, cutting runs into as many as they hold. */
static int list_alike(MPIR_Dataloop *dataloop, const MPIR_Piece *pieces, size_t count, size_t grain,
                      MPIR_Loop *draft)
{
    draft->count = draft->size / grain;
    draft->item_size = grain;
    draft->child = pieces[0].loop;
    draft->runs = draft->count * runs_of(draft->child);
    ptrdiff_t *offsets = MPIR_dataloop_allocate(dataloop, draft->count, sizeof *offsets);
    if (!offsets)
        return no_memory();
    draft->offsets = offsets;
    for (size_t i = 0; i < count; i++)
        for (size_t cut = 0; cut < pieces[i].size; cut += grain)
            *offsets++ = pieces[i].offset - pieces[0].offset + (ptrdiff_t)cut;
    return MPI_SUCCESS;
}

static int list_unlike(MPIR_Dataloop *dataloop, const MPIR_Piece *pieces, size_t count, bool flat,
                       MPIR_Loop *draft)
{
    ptrdiff_t *offsets = MPIR_dataloop_allocate(dataloop, count, sizeof *offsets);
    size_t *starts = MPIR_dataloop_allocate(dataloop, count + 1, sizeof *starts);
    const MPIR_Loop **children =
        flat ? NULL : MPIR_dataloop_allocate(dataloop, count, sizeof(MPIR_Loop *));
    if (!offsets || !starts || (!flat && !children))
        return no_memory();

    starts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = pieces[i].offset - pieces[0].offset;
        starts[i + 1] = starts[i] + pieces[i].size;
        if (children)
            children[i] = pieces[i].loop;
    }
    draft->offsets = offsets;
    draft->starts = starts;
    draft->children = children;
    return MPI_SUCCESS;
}

/* Joins pieces, none of them empty. Their array is used up. */
static int list(MPIR_Dataloop *dataloop, MPIR_Piece *pieces, size_t count, MPIR_Piece *out)
{
    count = merge_adjacent(pieces, count);
    *out = count ? pieces[0] : (MPIR_Piece){0};
    if (count < 2)
        return MPI_SUCCESS;

    Survey found = survey(pieces, count);
    if (found.alike && found.evenly_spaced)
        return repeat(dataloop, out, count, pieces[1].offset - pieces[0].offset);

    bool cut = found.flat && count > MPIR_FEW_RUNS && found.size / found.grain <= MAX_CUTS * count;
    MPIR_Loop draft = {.count = count, .size = found.size, .runs = found.runs};
    MPIR_TRY(found.alike || cut ? list_alike(dataloop, pieces, count, found.grain, &draft)
                                : list_unlike(dataloop, pieces, count, found.flat, &draft));
    return finish(dataloop, &draft, pieces[0].offset, out);
}

static int compile_item(MPIR_Datatype *type);

/* As if the block's place were 0. */
static int compile_block(MPIR_Dataloop *dataloop, MPIR_Block block, MPIR_Piece *out)
{
    MPIR_Datatype *type = block.type;
    MPIR_TRY(compile_item(type));
    *out = type->dataloop ? type->dataloop->item : (MPIR_Piece){.size = type->size};
    return repeat(dataloop, out, block.length, (ptrdiff_t)type->extent);
}

/* With `cut`, each item of a block is a piece of its own. */
static int compile_listed(MPIR_Dataloop *dataloop, const MPIR_Map *map, bool cut,
                          MPIR_Piece *pieces)
{
    MPIR_Piece *next = pieces, first = {0};
    MPIR_Block last = {0};
    for (MPI_Count i = 0; i < map->count; i++) {
        MPIR_Block block = MPIR_map_block(map, i);
        if (!block.length || !block.type->size)
            continue;
        MPI_Count parts = cut ? block.length : 1;
        block.length /= parts;
        if (block.type != last.type || block.length != last.length) /* else they share a loop */
            MPIR_TRY(compile_block(dataloop, block, &first));
        last = block;
        for (MPI_Count part = 0; part < parts; part++, next++) {
            *next = first;
            next->offset += (ptrdiff_t)(block.place * map->scale + part * block.type->extent);
        }
    }
    return list(dataloop, pieces, next - pieces, &dataloop->item);
}

/* For a type that has data. */
static int compile_map(MPIR_Dataloop *dataloop, const MPIR_Datatype *type)
{
    const MPIR_Map *map = &type->recipe->map;
    if (!map->places) {
        MPIR_TRY(compile_block(dataloop, MPIR_map_block(map, 0), &dataloop->item));
        dataloop->item.offset += (ptrdiff_t)(map->place * map->scale);
        return repeat(dataloop, &dataloop->item, map->count,
                      map->count > 1 ? (ptrdiff_t)(map->stride * map->scale) : 0);
    }
    MPI_Count items = map->type ? type->size / map->type->size : 0;
    bool cut = map->type && items <= MAX_CUTS * map->count;
    MPIR_Piece *pieces = reallocarray(NULL, cut ? items : map->count, sizeof *pieces);
    int err = pieces ? compile_listed(dataloop, map, cut, pieces) : no_memory();
    free(pieces);
    return err;
}

/* A type that is only a part of another needs no more than this. */
static int compile_item(MPIR_Datatype *type)
{
    if (!type->recipe || type->dataloop)
        return MPI_SUCCESS;
    MPIR_Dataloop *dataloop = calloc(1, sizeof *dataloop);
    if (!dataloop)
        return no_memory();
    int err = type->size ? compile_map(dataloop, type) : MPI_SUCCESS;
    if (err)
        MPIR_dataloop_free(dataloop);
    else
        type->dataloop = dataloop;
    return err;
}

int MPIR_dataloop_compile(MPIR_Datatype *type)
{
    MPIR_TRY(compile_item(type));
    MPIR_Dataloop *dataloop = type->dataloop;
    MPIR_Piece stream = dataloop->item;
    if (stream.size)
        MPIR_TRY(repeat(dataloop, &stream, SIZE_MAX / stream.size, (ptrdiff_t)type->extent));
    dataloop->stream = stream.loop;
    type->start = stream.offset;
    type->max_in_piece = !stream.loop ? LLONG_MAX : !dataloop->item.loop;
    type->layout = MPIR_dataloop_layout;
    return MPI_SUCCESS;
}

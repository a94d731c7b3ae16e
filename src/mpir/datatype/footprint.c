/* footprint.c - a type's size, bounds and alignment, as the standard defines them on its type map.
 *
 * Each follows from those of the types in its blocks, so the map is never expanded.
 */
#include "mpir/datatype/recipe.h"
#include "util/error.h"

/* The least and greatest of some displacements. */
typedef struct {
    bool any;
    MPI_Count low, high;
} Range;

typedef struct {
    Range data, entries; /* entries are data and markers alike */
    Range lb_markers, ub_markers;
    MPI_Count size, elements, external_size;
    int leading_alignment, alignment;
    MPIR_Datatype *unit;
    const MPIR_Datatype *sole; /* the type of every block, if they have one */
    bool overflow;
} Tally;

static MPI_Count add(Tally *tally, MPI_Count a, MPI_Count b)
{
    MPI_Aint sum;
    tally->overflow |= ckd_add(&sum, a, b);
    return sum;
}

static MPI_Count subtract(Tally *tally, MPI_Count a, MPI_Count b)
{
    MPI_Aint difference;
    tally->overflow |= ckd_sub(&difference, a, b);
    return difference;
}

static MPI_Count multiply(Tally *tally, MPI_Count a, MPI_Count b)
{
    MPI_Aint product;
    tally->overflow |= ckd_mul(&product, a, b);
    return product;
}

/* Moves one end of `origins` out, to cover `count` copies of it that are `step` apart. */
static void repeat(Tally *tally, Range *origins, MPI_Count count, MPI_Count step)
{
    MPI_Count *end = step < 0 ? &origins->low : &origins->high;
    *end = add(tally, *end, multiply(tally, count - 1, step));
}

/* Takes in what lies from `low` to `high` of an item, for items at each of `origins`. */
static void cover(Tally *tally, Range *range, Range origins, MPI_Count low, MPI_Count high)
{
    low = add(tally, origins.low, low);
    high = add(tally, origins.high, high);
    range->low = range->any ? MPIU_MIN(range->low, low) : low;
    range->high = range->any ? MPIU_MAX(range->high, high) : high;
    range->any = true;
}

static void count_data(Tally *tally, const MPIR_Datatype *type, MPI_Count items, Range origins)
{
    Range before = tally->data;
    cover(tally, &tally->data, origins, type->true_lb, type->true_lb + type->true_extent);
    if (!before.any || tally->data.low < before.low)
        tally->leading_alignment = type->leading_alignment;
    tally->alignment = MPIU_MAX(tally->alignment, type->alignment);
    tally->unit = !before.any || tally->unit == type->unit ? type->unit : NULL;

    tally->size = add(tally, tally->size, multiply(tally, items, type->size));
    tally->elements = add(tally, tally->elements, multiply(tally, items, type->elements));
    tally->external_size =
        add(tally, tally->external_size, multiply(tally, items, type->external_size));
}

/* Takes in `copies` of a block, at the map's stride. */
static void count_block(Tally *tally, const MPIR_Map *map, MPIR_Block block, MPI_Count copies)
{
    const MPIR_Datatype *type = block.type;
    if (!block.length || !(type->size || type->sticky_lb || type->sticky_ub))
        return;

    MPI_Count first = multiply(tally, block.place, map->scale);
    Range origins = {true, first, first};
    repeat(tally, &origins, block.length, type->extent);
    if (copies > 1)
        repeat(tally, &origins, copies, multiply(tally, map->stride, map->scale));

    MPI_Count ub = type->lb + type->extent;
    tally->sole = !tally->entries.any || tally->sole == type ? type : NULL;
    cover(tally, &tally->entries, origins, type->lb, ub - type->padding);
    if (type->sticky_lb)
        cover(tally, &tally->lb_markers, origins, type->lb, type->lb);
    if (type->sticky_ub)
        cover(tally, &tally->ub_markers, origins, ub, ub);
    if (type->size)
        count_data(tally, type, multiply(tally, block.length, copies), origins);
}

/* Aligned copies of one type need just the padding of the last. The standard's rule assumes
 * alignment, so copies that lack it get no more, as in MPICH. */
static void set_bounds(Tally *tally, const MPIR_Map *map, MPIR_Datatype *type)
{
    type->sticky_lb = map->resized || tally->lb_markers.any;
    type->sticky_ub = map->resized || tally->ub_markers.any;
    type->padding = 0;
    if (map->resized) {
        type->lb = add(tally, map->lb, 0);
        type->extent = add(tally, map->extent, 0);
    } else {
        type->lb = type->sticky_lb ? tally->lb_markers.low : tally->entries.low;
        MPI_Count ub = type->sticky_ub ? tally->ub_markers.high : tally->entries.high;
        MPI_Count reach = subtract(tally, ub, type->lb);
        if (tally->sole)
            type->padding = tally->sole->padding;
        else if (!type->sticky_ub && type->size && reach % type->leading_alignment)
            type->padding = type->leading_alignment - (int)(reach % type->leading_alignment);
        type->extent = add(tally, reach, type->padding);
    }
    add(tally, type->lb, type->extent); /* the upper bound has to fit too */
}

int MPIR_footprint_measure(const MPIR_Map *map, MPIR_Datatype *type)
{
    Tally tally = {0};
    int depth = map->type ? map->type->depth : 0;
    for (MPI_Count i = 0; i < (map->places ? map->count : MPIU_MIN(map->count, 1)); i++) {
        MPIR_Block block = MPIR_map_block(map, i);
        count_block(&tally, map, block, map->places ? 1 : map->count);
        depth = MPIU_MAX(depth, block.type->depth);
    }
    if (depth >= MPIR_DATATYPE_MAX_DEPTH)
        return MPIR_Error(MPI_ERR_TYPE, "the datatype would be nested more than %d deep",
                          MPIR_DATATYPE_MAX_DEPTH);

    type->depth = depth + 1;
    type->size = tally.size;
    type->elements = tally.elements;
    type->external_size = tally.external_size;
    type->true_lb = tally.data.low;
    type->true_extent = subtract(&tally, tally.data.high, tally.data.low);
    type->alignment = tally.alignment;
    type->leading_alignment = MPIU_MAX(tally.leading_alignment, tally.alignment);
    type->unit = tally.unit;
    type->family = !tally.size  ? MPIR_FAMILY_EMPTY
                   : tally.unit ? tally.unit->family
                                : MPIR_FAMILY_NONE;
    set_bounds(&tally, map, type);
    if (tally.overflow)
        return MPIR_Error(MPI_ERR_VALUE_TOO_LARGE,
                          "the datatype's size or bounds would overflow a %zu-bit MPI_Aint",
                          8 * sizeof(MPI_Aint));
    return MPI_SUCCESS;
}

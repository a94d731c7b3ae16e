/* stored.c - cooks a type's recipe again, from basic types of other sizes. */
#include "mpir/datatype/stored.h"

#include "mpir/datatype/recipe.h"
#include "util/error.h"

#include <stdlib.h>

typedef struct {
    MPIR_Stored_size *size_of;
    const void *context;
} Sizes;

static int store(const Sizes *sizes, MPIR_Datatype *type, MPIR_Datatype **out);

static int no_memory(void)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a datatype's layout in the file");
}

static int store_basic(const Sizes *sizes, MPIR_Datatype *type, MPIR_Datatype **out)
{
    MPI_Count size;
    MPIR_TRY(sizes->size_of(sizes->context, type, &size));
    MPIR_Datatype *element = MPIU_pool_take_zeroed(&MPIR_datatype_pool);
    if (!element)
        return no_memory();
    element->size = element->extent = element->true_extent = size;
    element->elements = element->alignment = element->leading_alignment = 1;
    element->max_in_piece = INT64_MAX;
    element->committed = true;
    *out = element;
    return MPI_SUCCESS;
}

static bool counts_bytes(int combiner)
{
    return combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED ||
           combiner == MPI_COMBINER_HINDEXED_BLOCK || combiner == MPI_COMBINER_STRUCT ||
           combiner == MPI_COMBINER_RESIZED;
}

/* Fits a map whose displacements count items to items of another extent. */
static int rescale(MPIR_Map *map, MPI_Count old_extent, MPI_Count extent)
{
    map->scale = extent;
    if (map->resized && old_extent && ckd_mul(&map->extent, map->extent / old_extent, extent))
        return MPIR_Error(MPI_ERR_VALUE_TOO_LARGE, "the array's extent in the file would overflow");
    return MPI_SUCCESS;
}

/* The last of the `count` + 1 parts is the type itself, whose arrays the new map goes on using. */
static int assemble(MPIR_Datatype *const parts[], MPI_Count count, MPIR_Datatype **out)
{
    const MPIR_Datatype *type = parts[count];
    MPIR_Map map = type->recipe->map;
    if (type->object.predefined && map.types) { /* a pair, which loses its hole */
        const int lengths[] = {1, 1};
        const MPI_Count places[] = {0, parts[0]->extent};
        return MPIR_Type_create_struct(2, MPIR_COUNTS(lengths), MPIR_COUNTS(places), parts, out,
                                       false);
    }
    if (map.type && !counts_bytes(type->recipe->call.combiner))
        MPIR_TRY(rescale(&map, map.type->extent, parts[0]->extent));

    MPIR_Recipe *recipe;
    MPIR_TRY(MPIR_recipe_write(&(MPIR_Call){.type_count = count + 1, .types = parts}, &recipe));
    if (map.type)
        map.type = parts[0];
    else
        map.types = recipe->call.types;
    recipe->map = map;
    return MPIR_Datatype_make(recipe, out);
}

static int store(const Sizes *sizes, MPIR_Datatype *type, MPIR_Datatype **out)
{
    if (!type->recipe && !type->size) { /* a marker */
        *out = type;
        return MPI_SUCCESS;
    }
    if (!type->recipe || (type->object.predefined && type->elements == 1))
        return store_basic(sizes, type, out);

    const MPIR_Map *map = &type->recipe->map;
    MPI_Count count = map->type ? 1 : map->count, made = 0;
    MPIR_Datatype *const *olds = map->type ? &map->type : map->types;
    MPIR_Datatype **parts = calloc(count + 1, sizeof(MPIR_Datatype *));
    int err = parts ? MPI_SUCCESS : no_memory();
    for (; !err && made < count; made += !err) {
        if (made && olds[made] == olds[made - 1])
            MPIR_Datatype_hold(parts[made] = parts[made - 1]);
        else
            err = store(sizes, olds[made], &parts[made]);
    }
    if (!err) {
        parts[count] = type;
        err = assemble(parts, count, out);
    }
    while (made)
        MPIR_Datatype_release(parts[--made]);
    free(parts);
    return err;
}

int MPIR_Datatype_stored(MPIR_Datatype *type, MPIR_Stored_size *size_of, const void *context,
                         MPIR_Datatype **out)
{
    MPIR_Datatype *stored;
    MPIR_TRY(store(&(Sizes){size_of, context}, type, &stored));
    int err = MPIR_Type_commit(stored);
    if (err)
        MPIR_Datatype_release(stored);
    else
        *out = stored;
    return err;
}

/* construct.c - the constructors that take blocks: each states its call and its map. */
#include "mpir/datatype/recipe.h"
#include "util/error.h"

int MPIR_Type_contiguous(MPI_Count count, MPIR_Datatype *old, MPIR_Datatype **out, bool large)
{
    MPIR_Call call = {MPI_COMBINER_CONTIGUOUS, large, {MPIR_SCALAR(COUNT, count)}, 1, &old};
    return MPIR_Datatype_derive(&call, &(MPIR_Map){.count = 1, .length = count, .type = old}, out);
}

static int make_strided(int combiner, MPI_Count count, MPI_Count length, MPI_Count stride,
                        MPIR_Datatype *old, MPIR_Datatype **out, bool large)
{
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR;
    MPIR_Call call = {combiner,
                      large,
                      {MPIR_SCALAR(COUNT, count),
                       MPIR_SCALAR(COUNT, length),
                       {in_bytes ? MPIR_AS_ADDRESS : MPIR_AS_COUNT, 1, MPIR_COUNTS(&stride)}},
                      1,
                      &old};
    MPIR_Map map = {.count = count,
                    .scale = in_bytes ? 1 : old->extent,
                    .stride = stride,
                    .length = length,
                    .type = old};
    return MPIR_Datatype_derive(&call, &map, out);
}

int MPIR_Type_vector(MPI_Count count, MPI_Count length, MPI_Count stride, MPIR_Datatype *old,
                     MPIR_Datatype **out, bool large)
{
    return make_strided(MPI_COMBINER_VECTOR, count, length, stride, old, out, large);
}

int MPIR_Type_create_hvector(MPI_Count count, MPI_Count length, MPI_Count stride,
                             MPIR_Datatype *old, MPIR_Datatype **out, bool large)
{
    return make_strided(MPI_COMBINER_HVECTOR, count, length, stride, old, out, large);
}

/* The constructors that list their blocks differ in what they give for each and what for all. */
static int make_listed(int combiner, MPI_Count count, MPIR_Counts lengths, MPIR_Counts places,
                       MPIR_Datatype *const types[], MPIR_Datatype **out, bool large)
{
    bool one_type = combiner != MPI_COMBINER_STRUCT;
    bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_bytes = combiner != MPI_COMBINER_INDEXED && combiner != MPI_COMBINER_INDEXED_BLOCK;
    MPIR_Call call = {combiner,
                      large,
                      {MPIR_SCALAR(COUNT, count),
                       MPIR_ARRAY(COUNT, one_length ? 1 : count, lengths),
                       {in_bytes ? MPIR_AS_ADDRESS : MPIR_AS_COUNT, count, places}},
                      one_type ? 1 : count,
                      types};
    MPIR_Recipe *recipe;
    MPIR_TRY(MPIR_recipe_write(&call, &recipe));
    recipe->map = (MPIR_Map){.count = count,
                             .scale = in_bytes ? 1 : types[0]->extent,
                             .places = MPIR_recipe_argument(recipe, 2),
                             .length = one_length ? MPIR_counts_at(lengths, 0) : 0,
                             .lengths = one_length ? NULL : MPIR_recipe_argument(recipe, 1),
                             .type = one_type ? types[0] : NULL,
                             .types = one_type ? NULL : recipe->call.types};
    return MPIR_Datatype_make(recipe, out);
}

int MPIR_Type_indexed(MPI_Count count, MPIR_Counts lengths, MPIR_Counts places, MPIR_Datatype *old,
                      MPIR_Datatype **out, bool large)
{
    return make_listed(MPI_COMBINER_INDEXED, count, lengths, places, &old, out, large);
}

int MPIR_Type_create_hindexed(MPI_Count count, MPIR_Counts lengths, MPIR_Counts places,
                              MPIR_Datatype *old, MPIR_Datatype **out, bool large)
{
    return make_listed(MPI_COMBINER_HINDEXED, count, lengths, places, &old, out, large);
}

int MPIR_Type_create_indexed_block(MPI_Count count, MPI_Count length, MPIR_Counts places,
                                   MPIR_Datatype *old, MPIR_Datatype **out, bool large)
{
    return make_listed(MPI_COMBINER_INDEXED_BLOCK, count, MPIR_COUNTS(&length), places, &old, out,
                       large);
}

int MPIR_Type_create_hindexed_block(MPI_Count count, MPI_Count length, MPIR_Counts places,
                                    MPIR_Datatype *old, MPIR_Datatype **out, bool large)
{
    return make_listed(MPI_COMBINER_HINDEXED_BLOCK, count, MPIR_COUNTS(&length), places, &old, out,
                       large);
}

int MPIR_Type_create_struct(MPI_Count count, MPIR_Counts lengths, MPIR_Counts places,
                            MPIR_Datatype *const types[], MPIR_Datatype **out, bool large)
{
    return make_listed(MPI_COMBINER_STRUCT, count, lengths, places, types, out, large);
}

int MPIR_Type_create_resized(MPIR_Datatype *old, MPI_Count lb, MPI_Count extent,
                             MPIR_Datatype **out, bool large)
{
    MPIR_Call call = {MPI_COMBINER_RESIZED,
                      large,
                      {MPIR_SCALAR(ADDRESS, lb), MPIR_SCALAR(ADDRESS, extent)},
                      1,
                      &old};
    MPIR_Map map = {
        .count = 1, .length = 1, .type = old, .resized = true, .lb = lb, .extent = extent};
    return MPIR_Datatype_derive(&call, &map, out);
}

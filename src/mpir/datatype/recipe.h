/* recipe.h - how a derived type was made: its constructor's arguments, and the map that they mean.
 *
 * Every constructor comes down to one form, a list of blocks. Nothing else in the engine knows one
 * constructor from another.
 */
#pragma once

#include "mpir/datatype.h"

#include <assert.h>

/* `length` items of `type`, an extent apart, from `place` times the map's scale. */
typedef struct {
    MPI_Count place, length;
    MPIR_Datatype *type;
} MPIR_Block;

/* Where an array is NULL, the scalar beside it serves every block. */
typedef struct {
    MPI_Count count;
    MPI_Count scale; /* bytes in one unit of the stride and the places */
    MPI_Count place; /* of the first block, if the rest follow at a stride */
    MPI_Count stride, length;
    const MPI_Count *places, *lengths;
    MPIR_Datatype *type, *const *types;
    bool resized; /* then the next two replace the bounds */
    MPI_Count lb, extent;
} MPIR_Map;

/* Of a strided map, only the first block may be asked for. */
MPIU_INLINE MPIR_Block MPIR_map_block(const MPIR_Map *map, MPI_Count i)
{
    assert(map->types || map->type);
    return (MPIR_Block){.place = map->places ? map->places[i] : map->place,
                        .length = map->lengths ? map->lengths[i] : map->length,
                        .type = map->types ? map->types[i] : map->type};
}

/* Which of MPI_Type_get_contents's arrays gives an argument back. */
typedef enum {
    MPIR_AS_INTEGER,
    MPIR_AS_COUNT,  /* integers, or large counts if the constructor was a _c form */
    MPIR_AS_ADDRESS /* addresses, or likewise */
} MPIR_Argument_kind;

typedef struct {
    MPIR_Argument_kind kind;
    MPI_Count count;
    MPIR_Counts values;
} MPIR_Argument;

#define MPIR_SCALAR(as, variable) {MPIR_AS_##as, 1, MPIR_COUNTS(&(variable))}
#define MPIR_ARRAY(as, count, view) {MPIR_AS_##as, (count), (view)}

enum {
    MPIR_MAX_ARGUMENTS = 8 /* darray has so many; unused ones have a count of 0 */
};

/* A constructor's call. */
typedef struct {
    int combiner;
    bool large;
    MPIR_Argument arguments[MPIR_MAX_ARGUMENTS];
    MPI_Count type_count;
    MPIR_Datatype *const *types;
} MPIR_Call;

/* Owns a copy of the call's arrays, and a reference to each type of the call and of the map. */
typedef struct MPIR_Recipe {
    MPIR_Call call;
    MPIR_Map map;
    MPI_Count values[];
} MPIR_Recipe;

/* Copies the call. The caller then fills in the map, and gives the recipe to MPIR_Datatype_make. */
int MPIR_recipe_write(const MPIR_Call *call, MPIR_Recipe **out);

MPIU_INLINE const MPI_Count *MPIR_recipe_argument(const MPIR_Recipe *recipe, int index)
{
    return recipe->call.arguments[index].values.values;
}

/* Both take the recipe over, even if they fail. The second gives it to a type that exists. */
int MPIR_Datatype_make(MPIR_Recipe *recipe, MPIR_Datatype **out);
int MPIR_Datatype_define(MPIR_Datatype *type, MPIR_Recipe *recipe);

/* A new type whose map needs nothing from the copy of its call. */
int MPIR_Datatype_derive(const MPIR_Call *call, const MPIR_Map *map, MPIR_Datatype **out);

/* Works out the type's sizes, bounds, alignment, unit and depth. */
int MPIR_footprint_measure(const MPIR_Map *map, MPIR_Datatype *type);

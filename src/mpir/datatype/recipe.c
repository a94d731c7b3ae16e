/* recipe.c - keeps a constructor's arguments, and gives them back as envelope and contents. */
#include "mpir/datatype/recipe.h"

#include "util/error.h"

#include <stdlib.h>

int MPIR_recipe_write(const MPIR_Call *call, MPIR_Recipe **out)
{
    /* The arrays are in the user's memory, so their lengths cannot make this overflow. */
    size_t values = 0;
    for (int i = 0; i < MPIR_MAX_ARGUMENTS; i++)
        values += call->arguments[i].count;
    MPIR_Recipe *recipe = malloc(sizeof *recipe + values * sizeof(MPI_Count) +
                                 call->type_count * sizeof(MPIR_Datatype *));
    if (!recipe)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a datatype of %zu numbers", values);

    *recipe = (MPIR_Recipe){.call = *call};
    MPI_Count *next = recipe->values;
    for (int i = 0; i < MPIR_MAX_ARGUMENTS; i++) {
        const MPIR_Argument *given = &call->arguments[i];
        recipe->call.arguments[i].values = MPIR_COUNTS(next);
        for (MPI_Count k = 0; k < given->count; k++)
            *next++ = MPIR_counts_at(given->values, k);
    }
    MPIR_Datatype **types = (MPIR_Datatype **)next;
    for (MPI_Count i = 0; i < call->type_count; i++)
        types[i] = call->types[i];
    recipe->call.types = types;
    *out = recipe;
    return MPI_SUCCESS;
}

typedef enum {
    INTEGERS,
    ADDRESSES,
    LARGE_COUNTS
} Destination;

static Destination destination(const MPIR_Call *call, const MPIR_Argument *argument)
{
    if (call->large && argument->kind != MPIR_AS_INTEGER)
        return LARGE_COUNTS;
    return argument->kind == MPIR_AS_ADDRESS ? ADDRESSES : INTEGERS;
}

static MPI_Count count_for(const MPIR_Call *call, Destination wanted)
{
    MPI_Count count = 0;
    for (int i = 0; i < MPIR_MAX_ARGUMENTS; i++)
        if (destination(call, &call->arguments[i]) == wanted)
            count += call->arguments[i].count;
    return count;
}

static const MPIR_Call *call_of(const MPIR_Datatype *type)
{
    static const MPIR_Call named = {.combiner = MPI_COMBINER_NAMED};
    return type->recipe ? &type->recipe->call : &named;
}

static int check_form(const MPIR_Datatype *type, const MPI_Count *large_counts)
{
    if (call_of(type)->large && !large_counts)
        return MPIR_Error(MPI_ERR_TYPE,
                          "%s has large counts, so it needs the _c form and a place for them",
                          MPIR_Datatype_label(type));
    return MPI_SUCCESS;
}

int MPIR_Type_get_envelope(MPIR_Datatype *type, MPI_Count *integers, MPI_Count *addresses,
                           MPI_Count *large_counts, MPI_Count *types, int *combiner)
{
    const MPIR_Call *call = call_of(type);
    MPIR_TRY(check_form(type, large_counts));
    *integers = count_for(call, INTEGERS);
    *addresses = count_for(call, ADDRESSES);
    if (large_counts)
        *large_counts = count_for(call, LARGE_COUNTS);
    *types = call->type_count;
    *combiner = call->combiner;
    return MPI_SUCCESS;
}

static int check_room(const char *what, MPI_Count room, MPI_Count needed)
{
    if (room < needed)
        return MPIR_Error(MPI_ERR_ARG, "max_%s is %lld, but the datatype has %lld", what, room,
                          needed);
    return MPI_SUCCESS;
}

int MPIR_Type_get_contents(MPIR_Datatype *type, MPI_Count max_integers, MPI_Count max_addresses,
                           MPI_Count max_large_counts, MPI_Count max_types, int integers[],
                           MPI_Aint addresses[], MPI_Count large_counts[], MPIR_Datatype *types[])
{
    const MPIR_Call *call = call_of(type);
    MPIR_TRY(check_form(type, large_counts));
    if (call->combiner == MPI_COMBINER_NAMED)
        return MPIR_Error(MPI_ERR_TYPE, "%s is a named datatype, which has no contents",
                          MPIR_Datatype_label(type));
    MPIR_TRY(check_room("integers", max_integers, count_for(call, INTEGERS)));
    MPIR_TRY(check_room("addresses", max_addresses, count_for(call, ADDRESSES)));
    MPIR_TRY(check_room("large_counts", max_large_counts, count_for(call, LARGE_COUNTS)));
    MPIR_TRY(check_room("datatypes", max_types, call->type_count));

    const MPI_Count *next = type->recipe->values;
    for (int i = 0; i < MPIR_MAX_ARGUMENTS; i++) {
        Destination to = destination(call, &call->arguments[i]);
        for (MPI_Count k = 0; k < call->arguments[i].count; k++, next++) {
            if (to == INTEGERS)
                *integers++ = (int)*next;
            else if (to == ADDRESSES)
                *addresses++ = (MPI_Aint)*next;
            else
                *large_counts++ = *next;
        }
    }
    for (MPI_Count i = 0; i < call->type_count; i++) {
        MPIR_Datatype_hold(call->types[i]);
        types[i] = call->types[i];
    }
    return MPI_SUCCESS;
}

/* predefined.c - the predefined types that are built from others: pairs, and Fortran's kinds.
 *
 * An unnamed one is made when first asked for. All last as long as the process, since a user's type
 * may refer to them from one session to the next.
 */
#include "mpir/attr.h"
#include "mpir/datatype/recipe.h"
#include "util/error.h"

#include <float.h>
#include <stdlib.h>
#include <utlist.h>

static const struct {
    MPI_Datatype pair, value, index;
} named_pairs[] = {
    {MPI_SHORT_INT, MPI_SHORT, MPI_INT},
    {MPI_2INT, MPI_INT, MPI_INT},
    {MPI_LONG_INT, MPI_LONG, MPI_INT},
    {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT},
    {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
    {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
    {MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER},
    {MPI_2REAL, MPI_REAL, MPI_REAL},
    {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
};

typedef struct Unnamed {
    int request[3]; /* the combiner and its arguments */
    MPIR_Datatype *type;
    struct Unnamed *next;
} Unnamed;

static Unnamed *unnamed_types;

static MPIR_Datatype *find_unnamed(const int request[3])
{
    for (const Unnamed *entry = unnamed_types; entry; entry = entry->next)
        if (memcmp(entry->request, request, sizeof entry->request) == 0)
            return entry->type;
    return NULL;
}

/* Makes a new type predefined, or destroys it. */
static int keep_unnamed(const int request[3], MPIR_Datatype *type, MPIR_Datatype **out)
{
    Unnamed *entry = malloc(sizeof *entry);
    int err = entry ? MPIR_Type_commit(type)
                    : MPIR_Error(MPI_ERR_NO_MEM, "no memory for another datatype");
    if (err) {
        free(entry);
        MPIR_Datatype_destroy(type);
        return err;
    }
    *entry = (Unnamed){{request[0], request[1], request[2]}, type, NULL};
    LL_PREPEND(unnamed_types, entry);
    MPIU_handle_give(&type->object);
    type->object.predefined = true;
    *out = type;
    return MPI_SUCCESS;
}

/* A pair is a C struct of its value and its index. */
static int write_pair(int combiner, MPIR_Datatype *value, MPIR_Datatype *index, MPIR_Recipe **out)
{
    const MPI_Count places[] = {0, MPIU_ROUND_UP(value->size, index->alignment)};
    MPIR_Call call = {combiner,
                      false,
                      {MPIR_ARRAY(ADDRESS, 2, MPIR_COUNTS(places))},
                      2,
                      (MPIR_Datatype *[]){value, index}};
    MPIR_Recipe *recipe;
    MPIR_TRY(MPIR_recipe_write(&call, &recipe));
    recipe->map = (MPIR_Map){.count = 2,
                             .scale = 1,
                             .length = 1,
                             .places = MPIR_recipe_argument(recipe, 0),
                             .types = recipe->call.types};
    /* The places are no part of its contents, and a named type has no contents at all. */
    recipe->call.arguments[0].count = 0;
    recipe->call.type_count = combiner == MPI_COMBINER_NAMED ? 0 : 2;
    *out = recipe;
    return MPI_SUCCESS;
}

static void become_pair(MPIR_Datatype *type)
{
    type->family = MPIR_FAMILY_PAIR;
    type->unit = type;
    type->depth = 0;
}

MPIR_Pair MPIR_Datatype_pair(const MPIR_Datatype *type)
{
    const MPIR_Map *map = &type->recipe->map;
    return (MPIR_Pair){map->types[0], map->types[1], map->places[1]};
}

static bool is_integer(const MPIR_Datatype *type)
{
    return type->object.predefined &&
           (type->family == MPIR_FAMILY_C_INTEGER || type->family == MPIR_FAMILY_FORTRAN_INTEGER);
}

int MPIR_Type_get_value_index(MPIR_Datatype *value, MPIR_Datatype *index, MPIR_Datatype **out)
{
    const int request[] = {MPI_COMBINER_VALUE_INDEX, value->object.handle, index->object.handle};
    MPIR_Datatype *pair = find_unnamed(request);
    for (size_t i = 0; i < MPIU_LENGTH(named_pairs); i++)
        if (named_pairs[i].value == request[1] && named_pairs[i].index == request[2])
            pair = MPIR_Datatype_builtin(named_pairs[i].pair);

    bool floating = value->object.predefined && value->family == MPIR_FAMILY_FLOATING;
    if (pair || !(floating || is_integer(value)) || !is_integer(index)) {
        *out = pair;
        return MPI_SUCCESS;
    }
    MPIR_Recipe *recipe;
    MPIR_TRY(write_pair(MPI_COMBINER_VALUE_INDEX, value, index, &recipe));
    MPIR_TRY(MPIR_Datatype_make(recipe, &pair));
    become_pair(pair);
    return keep_unnamed(request, pair, out);
}

/* A kind of Fortran number, with its decimal precision and exponent range. Each list is in the
 * order in which selected_int_kind and selected_real_kind choose, and ends with a zero. */
typedef struct {
    MPI_Datatype type;
    int precision, range;
} Kind;

#define RANGE(PREFIX) MPIU_MIN(PREFIX##_MAX_10_EXP, -PREFIX##_MIN_10_EXP)
#define FLOATING_KINDS(single, twice, extended, quad) \
    { \
        {single, FLT_DIG, RANGE(FLT)}, \
        {twice, DBL_DIG, RANGE(DBL)}, \
        {extended, LDBL_DIG, RANGE(LDBL)}, \
        {quad, 33, 4931}, \
        {0}, \
    }

static const Kind integer_kinds[] = {{MPI_INTEGER1, 0, 2},   {MPI_INTEGER2, 0, 4},
                                     {MPI_INTEGER4, 0, 9},   {MPI_INTEGER8, 0, 18},
                                     {MPI_INTEGER16, 0, 38}, {0}};
static const Kind real_kinds[] = FLOATING_KINDS(MPI_REAL4, MPI_REAL8, MPI_LONG_DOUBLE, MPI_REAL16);
static const Kind complex_kinds[] =
    FLOATING_KINDS(MPI_COMPLEX8, MPI_COMPLEX16, MPI_C_LONG_DOUBLE_COMPLEX, MPI_COMPLEX32);

static int select_kind(int combiner, const Kind *kind, int precision, int range,
                       MPIR_Datatype **out)
{
    const int request[] = {combiner, precision, range};
    MPIR_Datatype *type = find_unnamed(request);
    if (type) {
        *out = type;
        return MPI_SUCCESS;
    }
    bool integer = combiner == MPI_COMBINER_F90_INTEGER;
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_ARG, "%s MPI_UNDEFINED", integer ? "r is" : "p and r are both");
    while (kind->type && (kind->precision < precision || kind->range < range))
        kind++;
    if (!kind->type)
        return MPIR_Error(MPI_ERR_ARG, "no Fortran kind has a %s of %d",
                          kind[-1].range < range ? "range" : "precision",
                          kind[-1].range < range ? range : precision);

    MPIR_Datatype *named = MPIR_Datatype_builtin(kind->type);
    MPIR_Call call = {combiner,
                      .arguments = {MPIR_ARRAY(INTEGER, !integer, MPIR_COUNTS(&precision)),
                                    MPIR_SCALAR(INTEGER, range)}};
    MPIR_TRY(
        MPIR_Datatype_derive(&call, &(MPIR_Map){.count = 1, .length = 1, .type = named}, &type));
    type->format = named->format;
    type->depth = 0;
    return keep_unnamed(request, type, out);
}

int MPIR_Type_create_f90_integer(int range, MPIR_Datatype **out)
{
    return select_kind(MPI_COMBINER_F90_INTEGER, integer_kinds, MPI_UNDEFINED, range, out);
}

int MPIR_Type_create_f90_real(int precision, int range, MPIR_Datatype **out)
{
    return select_kind(MPI_COMBINER_F90_REAL, real_kinds, precision, range, out);
}

int MPIR_Type_create_f90_complex(int precision, int range, MPIR_Datatype **out)
{
    return select_kind(MPI_COMBINER_F90_COMPLEX, complex_kinds, precision, range, out);
}

int MPIR_Type_match_size(int typeclass, int size, MPIR_Datatype **out)
{
    static const MPI_Datatype sized[][6] = {
        [MPI_TYPECLASS_REAL] = {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16},
        [MPI_TYPECLASS_INTEGER] = {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8,
                                   MPI_INTEGER16},
        [MPI_TYPECLASS_COMPLEX] = {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32},
    };
    if ((unsigned)typeclass >= MPIU_LENGTH(sized) || !sized[typeclass][0])
        return MPIR_Error(MPI_ERR_ARG, "typeclass is %d, which is no MPI_TYPECLASS_", typeclass);
    for (const MPI_Datatype *handle = sized[typeclass]; *handle; handle++) {
        if (MPIR_Datatype_builtin(*handle)->size == size) {
            *out = MPIR_Datatype_builtin(*handle);
            return MPI_SUCCESS;
        }
    }
    return MPIR_Error(MPI_ERR_ARG, "no datatype of that class has a size of %d", size);
}

int MPIR_datatype_init(void)
{
    for (size_t i = 0; i < MPIU_LENGTH(named_pairs); i++) {
        MPIR_Datatype *pair = MPIR_Datatype_builtin(named_pairs[i].pair);
        if (pair->recipe)
            continue;
        MPIR_Recipe *recipe;
        MPIR_TRY(write_pair(MPI_COMBINER_NAMED, MPIR_Datatype_builtin(named_pairs[i].value),
                            MPIR_Datatype_builtin(named_pairs[i].index), &recipe));
        MPIR_TRY(MPIR_Datatype_define(pair, recipe));
        become_pair(pair);
        MPIR_TRY(MPIR_Type_commit(pair));
        if (!MPIR_Datatype_find(named_pairs[i].pair))
            MPIR_TRY(MPIU_pool_install(&MPIR_datatype_pool, &pair->object));
    }
    return MPI_SUCCESS;
}

void MPIR_datatype_finalize(void)
{
    for (int slot = 0; slot < MPIR_DATATYPE_SLOTS; slot++)
        MPIR_attributes_discard(&MPIR_named_datatypes[slot].attributes);
    for (Unnamed *entry = unnamed_types; entry; entry = entry->next)
        MPIR_attributes_discard(&entry->type->attributes);
}

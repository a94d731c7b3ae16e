/* datatype.c - the life of a datatype, and the plain questions about one. */
#include "mpir/attr.h"
#include "mpir/datatype/dataloop.h"
#include "mpir/datatype/recipe.h"
#include "util/error.h"

#include <stdlib.h>

/* Five named pairs have the first handles. */
MPIU_Pool MPIR_datatype_pool = MPIU_POOL(MPIR_Datatype, MPI_DATATYPE_NULL,
                                         MPIR_DATATYPE_SLOTS - MPIR_DATATYPE_FIRST_PAIR_SLOT);

static void for_each_ingredient(const MPIR_Recipe *recipe, void (*action)(MPIR_Datatype *))
{
    for (MPI_Count i = 0; i < recipe->call.type_count; i++)
        action(recipe->call.types[i]);
    if (recipe->map.type)
        action(recipe->map.type);
}

static void hold(MPIR_Datatype *type)
{
    MPIR_Datatype_hold(type);
}

static void release(MPIR_Datatype *type)
{
    MPIR_Datatype_release(type);
}

int MPIR_Datatype_define(MPIR_Datatype *type, MPIR_Recipe *recipe)
{
    int err = MPIR_footprint_measure(&recipe->map, type);
    if (err) {
        free(recipe);
        return err;
    }
    for_each_ingredient(recipe, hold);
    type->recipe = recipe;
    return MPI_SUCCESS;
}

int MPIR_Datatype_make(MPIR_Recipe *recipe, MPIR_Datatype **out)
{
    MPIR_Datatype *type = MPIU_pool_take_zeroed(&MPIR_datatype_pool);
    if (!type) {
        free(recipe);
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another datatype");
    }
    int err = MPIR_Datatype_define(type, recipe);
    if (err)
        MPIR_Datatype_destroy(type);
    else
        *out = type;
    return err;
}

int MPIR_Datatype_derive(const MPIR_Call *call, const MPIR_Map *map, MPIR_Datatype **out)
{
    MPIR_Recipe *recipe;
    MPIR_TRY(MPIR_recipe_write(call, &recipe));
    recipe->map = *map;
    return MPIR_Datatype_make(recipe, out);
}

void MPIR_Datatype_destroy(MPIR_Datatype *type)
{
    MPIR_attributes_discard(&type->attributes);
    MPIR_dataloop_free(type->dataloop);
    if (type->recipe)
        for_each_ingredient(type->recipe, release);
    free(type->recipe);
    MPIU_pool_put(&MPIR_datatype_pool, &type->object);
}

int MPIR_Type_commit(MPIR_Datatype *type)
{
    if (!type->committed)
        MPIR_TRY(MPIR_dataloop_compile(type));
    type->committed = true;
    return MPI_SUCCESS;
}

static int inherit(MPIR_Datatype *dup, MPIR_Datatype *old)
{
    if (old->committed)
        MPIR_TRY(MPIR_Type_commit(dup));
    int err = MPIR_attributes_copy(old->object.handle, &old->attributes, &dup->attributes);
    if (err) {
        MPIR_attributes_delete(MPIU_handle_give(&dup->object), &dup->attributes);
        MPIU_handle_take(&dup->object);
    }
    return err;
}

int MPIR_Type_dup(MPIR_Datatype *old, MPIR_Datatype **out)
{
    MPIR_Call call = {.combiner = MPI_COMBINER_DUP, .type_count = 1, .types = &old};
    MPIR_Datatype *dup;
    MPIR_TRY(MPIR_Datatype_derive(&call, &(MPIR_Map){.count = 1, .length = 1, .type = old}, &dup));
    int err = inherit(dup, old);
    if (err)
        MPIR_Datatype_release(dup);
    else
        *out = dup;
    return err;
}

int MPIR_Type_free(MPIR_Datatype *type)
{
    if (type->object.predefined)
        return MPIR_Error(MPI_ERR_TYPE, "%s is predefined and cannot be freed",
                          MPIR_Datatype_label(type));
    /* MPI_Type_get_contents may have given the user this handle more than once. */
    if (type->object.user_refs == 1)
        MPIR_TRY(MPIR_attributes_delete(type->object.handle, &type->attributes));
    MPIR_Datatype_release(type);
    return MPI_SUCCESS;
}

int MPIR_Type_size(MPIR_Datatype *type, MPI_Count *size)
{
    *size = type->size;
    return MPI_SUCCESS;
}

int MPIR_Type_get_extent(MPIR_Datatype *type, MPI_Count *lb, MPI_Count *extent)
{
    *lb = type->lb;
    *extent = type->extent;
    return MPI_SUCCESS;
}

int MPIR_Type_get_true_extent(MPIR_Datatype *type, MPI_Count *true_lb, MPI_Count *true_extent)
{
    *true_lb = type->true_lb;
    *true_extent = type->true_extent;
    return MPI_SUCCESS;
}

int MPIR_Type_extent(MPIR_Datatype *type, MPI_Count *extent)
{
    *extent = type->extent;
    return MPI_SUCCESS;
}

int MPIR_Type_lb(MPIR_Datatype *type, MPI_Count *lb)
{
    *lb = type->lb;
    return MPI_SUCCESS;
}

int MPIR_Type_ub(MPIR_Datatype *type, MPI_Count *ub)
{
    *ub = type->lb + type->extent;
    return MPI_SUCCESS;
}

int MPIR_Type_get_name(MPIR_Datatype *type, char *name, int *length)
{
    *length = (int)(stpcpy(name, type ? type->name : "MPI_DATATYPE_NULL") - name);
    return MPI_SUCCESS;
}

int MPIR_Type_set_name(MPIR_Datatype *type, const char *name)
{
    size_t length = strnlen(name, sizeof type->name - 1);
    while (length && name[length - 1] == ' ') /* trailing spaces are not significant */
        length--;
    memcpy(type->name, name, length);
    type->name[length] = '\0';
    return MPI_SUCCESS;
}

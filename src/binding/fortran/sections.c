/* sections.c - array sections as buffers.
 *
 * A call must act as if the section's elements lay side by side. Where the buffer has its own count
 * and datatype, and no item straddles a gap, a new datatype says where the items are. Otherwise the
 * call works on a packed copy, which is put back when the call or its request completes.
 */
#include "binding/fortran/held.h"

enum {
    CHEAP_COPY = 8192 /* bytes that are packed in less time than a datatype takes to make */
};

/* gfortran's CFI_cdesc_t, whose header other C compilers do not find. */
typedef struct {
    char *base;
    size_t element_bytes;
    int version;
    signed char rank, attribute;
    short type;
    struct {
        ptrdiff_t lower, length, stride;
    } dims[];
} C_array;

/* Strides count elements where they can, as a tool in Fortran may expect, and else bytes. */
static MPIU_NOINLINE MPIF_Array *convert_dims(const C_array *c, MPIF_Array *array)
{
    for (int i = 0; i < c->rank; i++)
        if (!array->span || c->dims[i].stride % array->span)
            array->span = 1;
    for (int i = 0; i < c->rank; i++)
        array->dims[i] = (MPIF_Dim){c->dims[i].stride / array->span, 0, c->dims[i].length - 1};
    return array;
}

MPIF_Array *MPIF_from_c(const void *descriptor, MPIF_Array *array)
{
    /* The two number the four numeric types alike, but not strings and structures. */
    static const signed char types[16] = {5, 1, 2, 3, 4, 6, 5, 5, 5, [15] = 5};
    const C_array *c = descriptor;
    array->base = c->base;
    array->element_bytes = c->element_bytes;
    array->span = (ptrdiff_t)c->element_bytes;
    array->offset = array->version = array->attribute = 0;
    array->rank = c->rank;
    array->type = types[c->type & 15];
    if (c->rank == 0)
        return array;
    if (c->rank > 1 || c->dims[0].stride != array->span)
        return convert_dims(c, array);
    array->dims[0] = (MPIF_Dim){1, 0, c->dims[0].length - 1};
    return array;
}

static void find_shape(const MPIF_Array *array, MPIF_Shape *shape)
{
    shape->base = array->base;
    shape->run = shape->bytes = array->element_bytes;
    shape->dims = 0;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t length = array->dims[i].upper - array->dims[i].lower + 1;
        ptrdiff_t stride = array->dims[i].stride * (array->span ?: (ptrdiff_t)array->element_bytes);
        if (length <= 0 || !shape->run) { /* empty, or of assumed size and so contiguous */
            shape->dims = 0;
            return;
        }
        shape->bytes *= length;
        if (!shape->dims && stride == (ptrdiff_t)shape->run) {
            shape->run *= length;
        } else if (length > 1) {
            shape->length[shape->dims] = length;
            shape->stride[shape->dims++] = stride;
        }
    }
}

/* Packed copies */

/* While a request is pending, the program may use elements that the operation does not. A second
 * copy shows which bytes the operation has changed, so that only those are put back. */
static bool keeps_original(int use)
{
    return use == (MPIF_WRITES | MPIF_UNTIL_REQUEST);
}

MPIU_INLINE void move_runs_of(size_t run, char *to, ptrdiff_t to_step, const char *from,
                              ptrdiff_t from_step, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, run);
}

static void move_runs(size_t run, char *to, ptrdiff_t to_step, const char *from,
                      ptrdiff_t from_step, ptrdiff_t count)
{
    if (run == 4)
        move_runs_of(4, to, to_step, from, from_step, count);
    else if (run == 8)
        move_runs_of(8, to, to_step, from, from_step, count);
    else
        move_runs_of(run, to, to_step, from, from_step, count);
}

static void put_changes(char *place, const char *packed, const char *original, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (packed[i] != original[i])
            place[i] = packed[i];
}

/* Moves the runs in the first `dims` dimensions, and gives the end of their packed form. */
static char *move(const MPIF_Held *copy, int dims, char *place, char *packed, bool inwards)
{
    const MPIF_Shape *shape = &copy->shape;
    ptrdiff_t count = shape->length[dims - 1], stride = shape->stride[dims - 1];
    ptrdiff_t run = (ptrdiff_t)shape->run;
    if (dims > 1) {
        for (ptrdiff_t i = 0; i < count; i++)
            packed = move(copy, dims - 1, place + i * stride, packed, inwards);
        return packed;
    }
    if (inwards)
        move_runs(run, packed, run, place, stride, count);
    else if (!keeps_original(copy->use))
        move_runs(run, place, stride, packed, run, count);
    else
        for (ptrdiff_t i = 0; i < count; i++)
            put_changes(place + i * stride, packed + i * run, packed + i * run + shape->bytes, run);
    return packed + count * run;
}

void MPIF_copy_in(MPIF_Held *copy)
{
    move(copy, copy->shape.dims, copy->shape.base, copy->memory, true);
    if (keeps_original(copy->use))
        memcpy(copy->memory + copy->shape.bytes, copy->memory, copy->shape.bytes);
}

void MPIF_copy_out(MPIF_Held *copy)
{
    if (copy->use & MPIF_WRITES)
        move(copy, copy->shape.dims, copy->shape.base, copy->memory, false);
}

static void *refuse(MPIF_Call *call, const char *problem)
{
    call->problem = problem;
    return NULL;
}

static void *packed_copy(MPIF_Call *call, const MPIF_Shape *shape, int use)
{
    if (!MPIF_hold(call, shape->bytes * (1 + keeps_original(use))))
        return NULL;
    call->held->shape = *shape;
    call->held->use = use;
    MPIF_copy_in(call->held);
    return call->held->memory;
}

/* Datatypes */

static void free_type(MPI_Datatype type)
{
    if (type != MPI_DATATYPE_NULL)
        PMPI_Type_free(&type);
}

/* A type for the first items in the first `dims` dimensions, or MPI_DATATYPE_NULL. */
static MPI_Datatype first_items(const MPIF_Shape *shape, int dims, MPI_Count per_run,
                                MPIF_Items items)
{
    MPI_Datatype all = MPI_DATATYPE_NULL, rows = MPI_DATATYPE_NULL;
    if (!dims) {
        PMPI_Type_contiguous_c(items.count, items.datatype, &all);
        return all;
    }

    MPI_Count per_row = per_run, stride = shape->stride[dims - 1];
    for (int i = 0; i < dims - 1; i++)
        per_row *= shape->length[i];
    MPI_Count whole = items.count / per_row, rest = items.count % per_row;
    MPI_Datatype row = first_items(shape, dims - 1, per_run, (MPIF_Items){per_row, items.datatype});
    if (row != MPI_DATATYPE_NULL)
        PMPI_Type_create_hvector_c(whole, 1, stride, row, &rows);
    free_type(row);
    if (!rest || rows == MPI_DATATYPE_NULL)
        return rows;

    row = first_items(shape, dims - 1, per_run, (MPIF_Items){rest, items.datatype});
    if (row != MPI_DATATYPE_NULL)
        PMPI_Type_create_struct_c(2, (MPI_Count[]){1, 1}, (MPI_Count[]){0, whole * stride},
                                  (MPI_Datatype[]){rows, row}, &all);
    free_type(row);
    free_type(rows);
    return all;
}

static void *describe(MPIF_Call *call, const MPIF_Shape *shape, MPI_Count per_run,
                      MPIF_Items *items)
{
    if (!MPIF_hold(call, 0))
        return NULL;
    MPI_Datatype *type = &call->held->datatype;
    *type = first_items(shape, shape->dims, per_run, *items);
    if (*type == MPI_DATATYPE_NULL || PMPI_Type_commit(type))
        return refuse(call, MPIF_no_memory);
    *items = (MPIF_Items){1, *type};
    return shape->base;
}

/* The address for a section with gaps, where the call says which items it uses. */
static void *place_items(MPIF_Call *call, const MPIF_Shape *shape, int use, MPIF_Items *items)
{
    MPI_Count lb, extent, start, length, last;
    /* The C call finds fault with these, or touches nothing. */
    if (items->count <= 0 || items->datatype == MPI_DATATYPE_NULL ||
        PMPI_Type_get_extent_c(items->datatype, &lb, &extent) ||
        PMPI_Type_get_true_extent_c(items->datatype, &start, &length) || !length)
        return shape->base;

    if (ckd_mul(&last, items->count - 1, extent) || MPIU_MIN(last, 0) < -start ||
        MPIU_MAX(last, 0) > (MPI_Count)shape->bytes - start - length)
        return refuse(call, "count and datatype reach outside the array section");

    bool whole_items = extent >= start + length && shape->run % extent == 0;
    bool blocking = !(use & (MPIF_UNTIL_REQUEST | MPIF_UNTIL_LATER));
    /* Putting back a copy writes every element, also those that other operations are using. */
    bool copy_is_better =
        blocking && shape->bytes <= CHEAP_COPY &&
        (!(use & MPIF_WRITES) || items->count * length == (MPI_Count)shape->bytes);
    if (whole_items && !copy_is_better)
        return describe(call, shape, (MPI_Count)shape->run / extent, items);
    if (use & MPIF_UNTIL_LATER)
        return refuse(call, "an item of the datatype straddles a gap in the array section, which "
                            "only calls that block or give a request allow");
    return packed_copy(call, shape, use);
}

void *MPIF_section(MPIF_Call *call, const MPIF_Array *array, int use, MPIF_Items *items)
{
    MPIF_Shape shape;
    find_shape(array, &shape);
    if (!shape.dims)
        return MPIF_f08_buffer(array->base);
    if (items)
        return place_items(call, &shape, use, items);
    if (use & MPIF_UNTIL_LATER)
        return refuse(call, "the array section has gaps, but this call needs contiguous memory");
    return packed_copy(call, &shape, use);
}

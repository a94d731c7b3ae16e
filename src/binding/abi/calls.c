/* calls.c - the calls that hide constants where their rows do not show them. */
#include "binding/abi/translate.h"

MPIA_NAMESAKE(MPI_Type_get_envelope_c);

void MPIA_version_out(int *major, int *minor)
{
    *major = 1;
    *minor = 0;
}

void MPIA_attribute_out(int keyval, int **value, bool found)
{
    static const int constants[] = {ABI_PROC_NULL,          ABI_ANY_SOURCE,
                                    ABI_WIN_FLAVOR_CREATE,  ABI_WIN_FLAVOR_ALLOCATE,
                                    ABI_WIN_FLAVOR_DYNAMIC, ABI_WIN_FLAVOR_SHARED,
                                    ABI_WIN_UNIFIED,        ABI_WIN_SEPARATE};
    static _Atomic int last_used_class;

    int (*translate)(int) = NULL;
    if (keyval == ABI_HOST || keyval == ABI_IO)
        translate = MPIA_rank_out;
    else if (keyval == ABI_WIN_CREATE_FLAVOR)
        translate = MPIA_flavor_out;
    else if (keyval == ABI_WIN_MODEL)
        translate = MPIA_model_out;

    if (found && keyval == ABI_LASTUSEDCODE) {
        last_used_class = MPIA_error_out(**value);
        *value = (int *)&last_used_class;
    }
    for (size_t i = 0; found && translate && i < MPIU_LENGTH(constants); i++) {
        if (constants[i] == translate(**value)) {
            *value = (int *)&constants[i];
            return;
        }
    }
}

void MPIA_detached(void **buffer)
{
    if (*buffer == MPI_BUFFER_AUTOMATIC)
        *buffer = (void *)ABI_BUFFER_AUTOMATIC;
}

/* In both forms an array's integers end with its order. Before that, a distributed one has its
 * distributions, their arguments and the grid, each as long as its third integer says. */
void MPIA_contents_out(MPIA_Handle datatype, int integers[])
{
    MPI_Count count, other;
    int combiner;
    MPIB_MPI_Type_get_envelope_c(MPIA_handle_in(datatype), &count, &other, &other, &other,
                                 &combiner);
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return;
    int *order = &integers[count - 1];
    *order = MPIA_order_out(*order);
    ptrdiff_t dimensions = combiner == MPI_COMBINER_DARRAY ? integers[2] : 0;
    int *distributions = order - 3 * dimensions, *arguments = distributions + dimensions;
    for (int i = 0; i < dimensions; i++) {
        distributions[i] = MPIA_distribution_out(distributions[i]);
        arguments[i] = MPIA_darg_out(arguments[i]);
    }
}

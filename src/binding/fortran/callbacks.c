/* callbacks.c - calls Fortran's callbacks, and defines the predefined ones of mpif.h.
 *
 * A handle of mpi_f08 is a structure of one integer, so one way of calling serves all three
 * bindings. Reduction functions need nothing, as C passes their arguments by address too.
 */
#include "binding/fortran/held.h"

#include <stdlib.h>

/* Values and states are MPI_Aint, or MPI_Fint in the old dialect. */
typedef void Copy(MPI_Fint *owner, MPI_Fint *keyval, void *state, void *value, void *copy,
                  MPI_Fint *keep, MPI_Fint *ierror);
typedef void Delete(MPI_Fint *owner, MPI_Fint *keyval, void *value, void *state, MPI_Fint *ierror);
typedef void Convert(void *user, MPI_Fint *datatype, void *count, void *file, MPI_Offset *position,
                     MPI_Aint *state, MPI_Fint *ierror);

#define WIDE(pointer) (&(MPI_Aint){(MPI_Aint)(pointer)})
#define NARROW(pointer) (&(MPI_Fint){(MPI_Fint)(MPI_Aint)(pointer)})

static int handle_error(MPIR_Callback *callback, [[maybe_unused]] MPIR_Owner_kind kind, int owner,
                        int code)
{
    ((void (*)(MPI_Fint *, MPI_Fint *))callback)(&owner, &code);
    return code;
}

static int copy_attribute(MPIR_Callback *callback, int owner, int keyval, void *state, void *value,
                          void **copy, int *keep)
{
    MPI_Fint ierror = MPI_SUCCESS;
    MPI_Aint result = 0;
    ((Copy *)callback)(&owner, &keyval, WIDE(state), WIDE(value), &result, keep, &ierror);
    *copy = (void *)result;
    return ierror;
}

static int copy_old_attribute(MPIR_Callback *callback, int owner, int keyval, void *state,
                              void *value, void **copy, int *keep)
{
    MPI_Fint ierror = MPI_SUCCESS, result = 0;
    ((Copy *)callback)(&owner, &keyval, NARROW(state), NARROW(value), &result, keep, &ierror);
    *copy = (void *)(MPI_Aint)result;
    return ierror;
}

static int delete_attribute(MPIR_Callback *callback, int owner, int keyval, void *value,
                            void *state)
{
    MPI_Fint ierror = MPI_SUCCESS;
    ((Delete *)callback)(&owner, &keyval, WIDE(value), WIDE(state), &ierror);
    return ierror;
}

static int delete_old_attribute(MPIR_Callback *callback, int owner, int keyval, void *value,
                                void *state)
{
    MPI_Fint ierror = MPI_SUCCESS;
    ((Delete *)callback)(&owner, &keyval, NARROW(value), NARROW(state), &ierror);
    return ierror;
}

static int convert_data(MPIR_Callback *callback, bool large, void *user, int datatype,
                        MPI_Count count, void *file, MPI_Offset position, void *state)
{
    MPI_Fint ierror = MPI_SUCCESS, small = (MPI_Fint)count;
    ((Convert *)callback)(user, &datatype, large ? (void *)&count : &small, file, &position,
                          WIDE(state), &ierror);
    return ierror;
}

static int file_extent(MPIR_Callback *callback, int datatype, MPI_Aint *extent, void *state)
{
    MPI_Fint ierror = MPI_SUCCESS;
    ((void (*)(MPI_Fint *, MPI_Aint *, MPI_Aint *, MPI_Fint *))callback)(&datatype, extent,
                                                                         WIDE(state), &ierror);
    return ierror;
}

const MPIR_Dialect MPIF_dialect = {.handle_error = handle_error,
                                   .copy_attribute = copy_attribute,
                                   .delete_attribute = delete_attribute,
                                   .convert_data = convert_data,
                                   .file_extent = file_extent,
                                   .integer_size = sizeof(MPI_Aint)};

const MPIR_Dialect MPIF_old_dialect = {.copy_attribute = copy_old_attribute,
                                       .delete_attribute = delete_old_attribute,
                                       .integer_size = sizeof(MPI_Fint)};

/* Predefined attributes */

int MPIF_c_keyval(MPI_Fint keyval)
{
    bool of_comm = keyval > MPI_TAG_UB && keyval <= MPI_APPNUM + 1;
    bool of_win = keyval > MPI_WIN_BASE && keyval <= MPI_WIN_MODEL + 1;
    return (of_comm || of_win) && keyval % 2 == 0 ? keyval - 1 : keyval;
}

/* C gets a predefined attribute's address, but Fortran its value. */
MPI_Aint MPIF_attribute(MPI_Fint keyval, void *value)
{
    int key = MPIF_c_keyval(keyval);
    if (key == keyval || key == MPI_WIN_BASE)
        return (MPI_Aint)value;
    return key == MPI_WIN_SIZE ? *(MPI_Aint *)value : *(int *)value;
}

/* Generalised requests */

typedef struct {
    void (*query)(MPI_Aint *state, MPI_Status *status, MPI_Fint *ierror);
    void (*release)(MPI_Aint *state, MPI_Fint *ierror);
    void (*cancel)(MPI_Aint *state, MPI_Fint *complete, MPI_Fint *ierror);
    /* The standard passes the state by value, so its variable may be gone. Other MPIs pass the
     * variable, and programs count on seeing a callback's change there. */
    MPI_Aint state, state_before, *variable;
} Grequest;

void *MPIF_grequest_state(MPIF_Call *call, void *query, void *release, void *cancel,
                          MPI_Aint *extra_state)
{
    Grequest *request = malloc(sizeof *request);
    if (request)
        *request = (Grequest){query, release, cancel, *extra_state, *extra_state, extra_state};
    else
        call->problem = MPIF_no_memory;
    return request;
}

static void show_change(Grequest *request)
{
    if (request->state != request->state_before)
        *request->variable = request->state_before = request->state;
}

int MPIF_query_fn(void *state, MPI_Status *status)
{
    Grequest *request = state;
    MPI_Fint ierror = MPI_SUCCESS;
    request->query(&request->state, status, &ierror);
    show_change(request);
    return ierror;
}

int MPIF_free_fn(void *state)
{
    Grequest *request = state;
    MPI_Fint ierror = MPI_SUCCESS;
    request->release(&request->state, &ierror);
    show_change(request);
    free(request);
    return ierror;
}

/* The callback may complete a freed request, and so end `state`. */
int MPIF_cancel_fn(void *state, int complete)
{
    Grequest request = *(Grequest *)state;
    MPI_Fint ierror = MPI_SUCCESS;
    request.cancel(&request.state, &(MPI_Fint){complete != 0}, &ierror);
    show_change(&request);
    return ierror;
}

/* The predefined callbacks */

#define UNUSED_KEY [[maybe_unused]] MPI_Fint *owner, [[maybe_unused]] MPI_Fint *keyval

static void duplicate(UNUSED_KEY, [[maybe_unused]] void *state, const MPI_Aint *value,
                      MPI_Aint *copy, MPI_Fint *keep, MPI_Fint *ierror)
{
    *copy = *value;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

static void duplicate_old(UNUSED_KEY, [[maybe_unused]] void *state, const MPI_Fint *value,
                          MPI_Fint *copy, MPI_Fint *keep, MPI_Fint *ierror)
{
    *copy = *value;
    *keep = true;
    *ierror = MPI_SUCCESS;
}

static void copy_nothing(UNUSED_KEY, [[maybe_unused]] void *state, [[maybe_unused]] void *value,
                         [[maybe_unused]] void *copy, MPI_Fint *keep, MPI_Fint *ierror)
{
    *keep = false;
    *ierror = MPI_SUCCESS;
}

static void delete_nothing(UNUSED_KEY, [[maybe_unused]] void *value, [[maybe_unused]] void *state,
                           MPI_Fint *ierror)
{
    *ierror = MPI_SUCCESS;
}

/* Only its address is used. */
static void no_conversion(void)
{
}

#define WITH_F08(function, lower, upper) \
    MPIF_SPELLINGS(function, lower, upper); \
    MPIF_ALIAS(function, __mpi_f08_callbacks_MOD_mpi_##lower)

MPIF_SPELLINGS(duplicate_old, dup_fn, DUP_FN);
MPIF_SPELLINGS(copy_nothing, null_copy_fn, NULL_COPY_FN);
MPIF_SPELLINGS(delete_nothing, null_delete_fn, NULL_DELETE_FN);
WITH_F08(duplicate, comm_dup_fn, COMM_DUP_FN);
WITH_F08(duplicate, type_dup_fn, TYPE_DUP_FN);
WITH_F08(duplicate, win_dup_fn, WIN_DUP_FN);
WITH_F08(copy_nothing, comm_null_copy_fn, COMM_NULL_COPY_FN);
WITH_F08(copy_nothing, type_null_copy_fn, TYPE_NULL_COPY_FN);
WITH_F08(copy_nothing, win_null_copy_fn, WIN_NULL_COPY_FN);
WITH_F08(delete_nothing, comm_null_delete_fn, COMM_NULL_DELETE_FN);
WITH_F08(delete_nothing, type_null_delete_fn, TYPE_NULL_DELETE_FN);
WITH_F08(delete_nothing, win_null_delete_fn, WIN_NULL_DELETE_FN);
WITH_F08(no_conversion, conversion_fn_null, CONVERSION_FN_NULL);
WITH_F08(no_conversion, conversion_fn_null_c, CONVERSION_FN_NULL_C);

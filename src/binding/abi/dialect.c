/* dialect.c - calls C callbacks in the standard ABI. It takes the place of ../dialect.c. */
#include "binding/abi/translate.h"

MPIA_NAMESAKE(MPI_Grequest_start);

enum {
    ABI_DUP_FN = 1
};

static int handle_error(MPIR_Callback *callback, [[maybe_unused]] MPIR_Owner_kind kind, int owner,
                        int code)
{
    typedef void Function(MPIA_Handle *, int *, ...);
    int given = MPIA_result(code), left = given;
    ((Function *)callback)(&(MPIA_Handle){MPIA_handle_out(owner)}, &left);
    return left == given ? code : MPIA_error_in(left);
}

static int copy_attribute(MPIR_Callback *callback, int owner, int keyval, void *state, void *value,
                          void **copy, int *keep)
{
    typedef int Function(MPIA_Handle, int, void *, void *, void *, int *);
    if ((intptr_t)callback != ABI_DUP_FN)
        return MPIA_error_in(
            ((Function *)callback)(MPIA_handle_out(owner), keyval, state, value, copy, keep));
    *copy = value;
    *keep = true;
    return MPI_SUCCESS;
}

static int delete_attribute(MPIR_Callback *callback, int owner, int keyval, void *value,
                            void *state)
{
    typedef int Function(MPIA_Handle, int, void *, void *);
    return MPIA_error_in(((Function *)callback)(MPIA_handle_out(owner), keyval, value, state));
}

static int convert_data(MPIR_Callback *callback, bool large, void *user, int datatype,
                        MPI_Count count, void *file, MPI_Offset position, void *state)
{
    typedef int Small(void *, MPIA_Handle, int, void *, MPI_Offset, void *);
    typedef int Large(void *, MPIA_Handle, MPI_Count, void *, MPI_Offset, void *);
    MPIA_Handle type = MPIA_handle_out(datatype);
    return MPIA_error_in(large
                             ? ((Large *)callback)(user, type, count, file, position, state)
                             : ((Small *)callback)(user, type, (int)count, file, position, state));
}

static int file_extent(MPIR_Callback *callback, int datatype, MPI_Aint *extent, void *state)
{
    typedef int Function(MPIA_Handle, MPI_Aint *, void *);
    return MPIA_error_in(((Function *)callback)(MPIA_handle_out(datatype), extent, state));
}

static void reduce(MPIR_Callback *callback, void *in, void *inout, void *count, int datatype)
{
    typedef void Function(void *, void *, void *, MPIA_Handle *);
    ((Function *)callback)(in, inout, count, &(MPIA_Handle){MPIA_handle_out(datatype)});
}

const MPIR_Dialect MPIB_dialect = {.handle_error = handle_error,
                                   .copy_attribute = copy_attribute,
                                   .delete_attribute = delete_attribute,
                                   .convert_data = convert_data,
                                   .file_extent = file_extent,
                                   .reduce = reduce,
                                   .spell_safety = MPIA_safety_out,
                                   .spell_error = MPIA_error_out};

/* A generalized request carries its own state, so its callbacks are wrapped instead. */

typedef struct {
    int (*query)(void *state, MPIA_Status *status);
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
} Generalized;

static int query_request(void *state, MPI_Status *status)
{
    const Generalized *user = state;
    MPIA_Status answer = {0};
    MPIA_status_store(&answer, status);
    int code = user->query(user->state, &answer);
    *status = MPIA_status_copy_in(&answer);
    status->MPI_SOURCE = MPIA_rank_in(answer.source);
    status->MPI_TAG = MPIA_tag_in(answer.tag);
    status->MPI_ERROR = MPIA_error_in(answer.error);
    return MPIA_error_in(code);
}

static int free_request(void *state)
{
    Generalized user = *(Generalized *)state;
    free(state);
    return MPIA_error_in(user.free(user.state));
}

static int cancel_request(void *state, int complete)
{
    const Generalized *user = state;
    return MPIA_error_in(user->cancel(user->state, complete));
}

int MPIA_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *state, MPI_Request *request)
{
    Generalized *user = malloc(sizeof *user);
    if (!user) {
        MPID_lock();
        return MPIB_fail_comm("MPI_Grequest_start",
                              MPIR_Error(MPI_ERR_NO_MEM, "no memory for another request"),
                              MPI_COMM_NULL);
    }
    *user = (Generalized){(int (*)(void *, MPIA_Status *))query_fn, free_fn, cancel_fn, state};
    int code =
        MPIB_MPI_Grequest_start(query_fn ? query_request : NULL, free_fn ? free_request : NULL,
                                cancel_fn ? cancel_request : NULL, user, request);
    if (code)
        free(user);
    return code;
}

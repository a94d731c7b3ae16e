/* completion.c - the wait, test and get-status calls, over one request or many. */
#include "mpir/pt2pt/internal.h"

typedef enum {
    WAIT,
    TEST,
    LOOK /* tests, and leaves the requests as they are */
} Manner;

/* NULL for the null handle and for inactive requests. */
MPIU_INLINE int find_active(MPI_Request handle, MPIR_Request **request)
{
    if (handle == MPI_REQUEST_NULL) {
        *request = NULL;
        return MPI_SUCCESS;
    }
    MPIR_TRY(request_find(handle, request));
    if (unlikely((*request)->inactive))
        *request = NULL;
    return MPI_SUCCESS;
}

/* Reports on a request that is done and, unless only looking, ends it. */
MPIU_INLINE int conclude(MPIR_Request *request, MPI_Request *handle, MPI_Status *status,
                         Manner manner)
{
    int err = request_report(request, status);
    if (unlikely(err))
        request_blame(request->comm, err);
    if (manner == LOOK)
        return err;
    if (unlikely(request->ops) && request->ops->start) {
        request->inactive = true;
        return err;
    }
    *handle = MPI_REQUEST_NULL;
    int destroy_err = request_destroy(request);
    return err ? err : destroy_err;
}

static MPIU_NOINLINE int wait_other(MPI_Request *handle, MPI_Status *status)
{
    MPIR_Request *request;
    MPIR_TRY(find_active(*handle, &request));
    if (unlikely(!request)) {
        MPIR_Status_set_empty(status);
        return MPI_SUCCESS;
    }
    MPID_wait(&request->device);
    return conclude(request, handle, status, WAIT);
}

MPIU_INLINE int wait_one(MPI_Request *handle, MPI_Status *status)
{
    if (*handle == MPIR_REQUEST_DONE) {
        *handle = MPI_REQUEST_NULL;
        MPIR_Status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        return MPI_SUCCESS;
    }
    MPIR_Request *request = MPIU_pool_find(&MPIR_request_pool, *handle);
    if (likely(request && !request->ops)) {
        /* Said apart so that the compiler drops all that only other kinds need. */
        MPID_wait(&request->device);
        if (request->ops)
            unreachable();
        return conclude(request, handle, status, WAIT);
    }
    return wait_other(handle, status);
}

int MPIR_Wait(MPI_Request *handle, MPI_Status *status)
{
    return wait_one(handle, status);
}

/* ---- Calls with an array of statuses, whose MPI_ERROR fields are set only if one has an error */

MPIU_INLINE MPI_Status *status_at(MPI_Status *statuses, int i)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];
}

/* Gives the call's error so far, now that status `i` has had its result. */
static MPIU_COLD int record_error(int call_error, MPI_Status *statuses, int i, int err)
{
    if (statuses != MPI_STATUSES_IGNORE) {
        for (int earlier = 0; !call_error && earlier < i; earlier++)
            statuses[earlier].MPI_ERROR = MPI_SUCCESS;
        statuses[i].MPI_ERROR = err;
    }
    if (call_error)
        return call_error;
    char cause[MPI_MAX_ERROR_STRING];
    return MPIR_Error(MPI_ERR_IN_STATUS, "status %d has an error: %s", i,
                      MPIR_error_message(err, cause) ? cause : "see its MPI_ERROR field");
}

MPIU_INLINE int record(int call_error, MPI_Status *statuses, int i, int err)
{
    return unlikely(call_error | err) ? record_error(call_error, statuses, i, err) : MPI_SUCCESS;
}

MPIU_INLINE int wait_for_each(int count, MPI_Request handles[], MPI_Status *statuses)
{
    int call_error = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        MPI_Request handle = handles[i];
        int err = wait_one(&handles[i], status_at(statuses, i));
        if (unlikely(err) && handles[i] == handle && !MPIU_pool_find(&MPIR_request_pool, handle))
            return err; /* a bad argument, not a failed operation */
        call_error = record(call_error, statuses, i, err);
    }
    return call_error;
}

int MPIR_Waitall(int count, MPI_Request handles[], MPI_Status *statuses)
{
    /* The commonest case gets a loop with no status code in it. */
    if (statuses == MPI_STATUSES_IGNORE)
        return wait_for_each(count, handles, MPI_STATUSES_IGNORE);
    return wait_for_each(count, handles, statuses);
}

/* ---- Looking over several requests */

typedef struct {
    int first_done; /* MPI_UNDEFINED if none is */
    bool any_pending;
} Survey;

typedef enum {
    FOR_ANY,
    FOR_ALL
} Goal;

/* Stops as soon as the goal is known to be met or missed. */
MPIU_INLINE int survey(int count, const MPI_Request handles[], Goal goal, Survey *found, bool *met)
{
    *found = (Survey){.first_done = MPI_UNDEFINED};
    for (int i = 0; i < count; i++) {
        MPIR_Request *request;
        MPIR_TRY(find_active(handles[i], &request));
        if (request && !request->device.done) {
            found->any_pending = true;
            if (goal == FOR_ALL)
                break;
        } else if (request && goal == FOR_ANY) {
            found->first_done = i;
            break;
        }
    }
    *met = !found->any_pending || found->first_done != MPI_UNDEFINED;
    return MPI_SUCCESS;
}

/* Makes progress until the goal is met or, unless waiting, while that needs no waiting. */
MPIU_INLINE int pursue(int count, const MPI_Request handles[], Goal goal, Manner manner,
                       Survey *found, bool *met)
{
    if (manner != WAIT)
        MPID_poll_begins(count == 1 ? MPID_POLL_TEST : MPID_POLL_TEST_MANY);
    MPIR_TRY(survey(count, handles, goal, found, met));
    if (manner == WAIT) {
        for (MPID_Waiter waiter = {0}; !*met;) {
            MPID_wait_turn(&waiter);
            MPIR_TRY(survey(count, handles, goal, found, met));
        }
        return MPI_SUCCESS;
    }
    for (int polls = 0; !*met && polls < MOST_POLLS_PER_TEST; polls++) {
        if (!MPID_poll()) {
            MPID_poll_missed();
            break;
        }
        MPIR_TRY(survey(count, handles, goal, found, met));
    }
    return MPI_SUCCESS;
}

MPIU_INLINE int complete_any(int count, MPI_Request handles[], int *index, int *flag,
                             MPI_Status *status, Manner manner)
{
    Survey found;
    bool met;
    MPIR_TRY(pursue(count, handles, FOR_ANY, manner, &found, &met));
    *flag = met;
    *index = found.first_done;
    if (found.first_done == MPI_UNDEFINED) {
        if (met)
            MPIR_Status_set_empty(status);
        return MPI_SUCCESS;
    }
    MPIR_Request *request;
    MPIR_TRY(request_find(handles[found.first_done], &request));
    return conclude(request, &handles[found.first_done], status, manner);
}

static int complete_some(int count, MPI_Request handles[], int *done, int indices[],
                         MPI_Status *statuses, Manner manner)
{
    /* A server that always has one request ready must still hear from the other clients. */
    MPID_catch_up();
    MPID_poll();
    Survey found;
    bool met;
    MPIR_TRY(pursue(count, handles, FOR_ANY, manner, &found, &met));
    if (found.first_done == MPI_UNDEFINED) {
        *done = met ? MPI_UNDEFINED : 0;
        return MPI_SUCCESS;
    }

    int call_error = MPI_SUCCESS;
    *done = 0;
    for (int i = found.first_done; i < count; i++) {
        MPIR_Request *request;
        MPIR_TRY(find_active(handles[i], &request));
        if (!request || !request->device.done)
            continue;
        int err = conclude(request, &handles[i], status_at(statuses, *done), manner);
        call_error = record(call_error, statuses, *done, err);
        indices[(*done)++] = i;
    }
    return call_error;
}

static int test_all(int count, MPI_Request handles[], int *flag, MPI_Status *statuses,
                    Manner manner)
{
    Survey found;
    bool met;
    MPIR_TRY(pursue(count, handles, FOR_ALL, manner, &found, &met));
    *flag = met;

    int call_error = MPI_SUCCESS;
    for (int i = 0; met && i < count; i++) {
        MPIR_Request *request;
        MPIR_TRY(find_active(handles[i], &request));
        int err = MPI_SUCCESS;
        if (request)
            err = conclude(request, &handles[i], status_at(statuses, i), manner);
        else
            MPIR_Status_set_empty(status_at(statuses, i));
        call_error = record(call_error, statuses, i, err);
    }
    return call_error;
}

int MPIR_Waitany(int count, MPI_Request handles[], int *index, MPI_Status *status)
{
    int flag;
    return complete_any(count, handles, index, &flag, status, WAIT);
}

int MPIR_Waitsome(int count, MPI_Request handles[], int *done, int indices[], MPI_Status *statuses)
{
    return complete_some(count, handles, done, indices, statuses, WAIT);
}

int MPIR_Test(MPI_Request *handle, int *flag, MPI_Status *status)
{
    int index;
    return complete_any(1, handle, &index, flag, status, TEST);
}

int MPIR_Testany(int count, MPI_Request handles[], int *index, int *flag, MPI_Status *status)
{
    return complete_any(count, handles, index, flag, status, TEST);
}

int MPIR_Testsome(int count, MPI_Request handles[], int *done, int indices[], MPI_Status *statuses)
{
    return complete_some(count, handles, done, indices, statuses, TEST);
}

int MPIR_Testall(int count, MPI_Request handles[], int *flag, MPI_Status *statuses)
{
    return test_all(count, handles, flag, statuses, TEST);
}

/* The casts below are safe: looking writes no handle. */

int MPIR_Request_get_status_any(int count, const MPI_Request handles[], int *index, int *flag,
                                MPI_Status *status)
{
    return complete_any(count, (MPI_Request *)handles, index, flag, status, LOOK);
}

int MPIR_Request_get_status(MPI_Request handle, int *flag, MPI_Status *status)
{
    int index;
    return MPIR_Request_get_status_any(1, &handle, &index, flag, status);
}

int MPIR_Request_get_status_some(int count, const MPI_Request handles[], int *done, int indices[],
                                 MPI_Status *statuses)
{
    return complete_some(count, (MPI_Request *)handles, done, indices, statuses, LOOK);
}

int MPIR_Request_get_status_all(int count, const MPI_Request handles[], int *flag,
                                MPI_Status *statuses)
{
    return test_all(count, (MPI_Request *)handles, flag, statuses, LOOK);
}

/* forms.h - calls a collective in each of its three forms. */
#pragma once

#include "../expect.h"

enum {
    BLOCKING,
    NONBLOCKING,
    PERSISTENT,
    FORMS
};

/* Starts a call, which `finish` completes. `suffix` is empty or _c. */
#define BEGIN_AS(suffix, form, request, Name, name, ...) \
    (*(request) = MPI_REQUEST_NULL, \
     (form) == BLOCKING      ? MPI_##Name##suffix(__VA_ARGS__) \
     : (form) == NONBLOCKING ? MPI_I##name##suffix(__VA_ARGS__, request) \
                             : MPI_##Name##_init##suffix(__VA_ARGS__, MPI_INFO_NULL, request))

#define BEGIN(...) BEGIN_AS(, __VA_ARGS__)
#define BEGIN_LARGE(...) BEGIN_AS(_c, __VA_ARGS__)

static inline int run_once(int form, MPI_Request *request)
{
    if (form == PERSISTENT)
        MPI_Start(request);
    return MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* Gives the error of the call that began with `begin_error`. */
static inline int finish(int form, MPI_Request *request, int begin_error)
{
    int error = begin_error ? begin_error : run_once(form, request);
    if (*request != MPI_REQUEST_NULL)
        MPI_Request_free(request);
    return error;
}

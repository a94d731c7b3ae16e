/* rejects.h - expects a call to fail with a class, and a message with its name and some text. */
#pragma once

#include "../expect.h"

#define REJECTS(call, error_class, text) rejects(call, #call, error_class, text, __LINE__)

static void rejects(int code, const char *call, int error_class, const char *text, int line)
{
    char message[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, message, &length);
    size_t name = strcspn(call, "(");
    bool names_call = strncmp(message, call, name) == 0 && message[name] == ':';
    if (class_of(code) != error_class || !names_call || !strstr(message, text))
        FAIL("line %d: %s gave class %d, \"%s\"; expected class %d, \"%s\"", line, call,
             class_of(code), message, error_class, text);
}

static void start_mpi_returning_errors(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

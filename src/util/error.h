/* error.h - error codes that carry a message. Whoever detects an error words it.
 *
 * A code holds its class in the low bits and, above them, a ticket for one of the most recent
 * messages. A code whose message has been overwritten still has its class.
 */
#pragma once

#include "util/compiler.h"

#include <mpi.h>

/* Only where the function holds nothing that it must release. */
#define MPIR_TRY(call) \
    do { \
        int err_ = (call); \
        if (unlikely(err_)) \
            return err_; \
    } while (0)

enum {
    MPIR_ERROR_CLASS_MASK = 0x7f
};

MPIU_COLD MPIU_PRINTF(2) int MPIR_error_record(int error_class, const char *format, ...);

/* A new code of a predefined class. The class is repeated so that compilers see it is not 0. */
#define MPIR_Error(error_class, ...) (MPIR_error_record(error_class, __VA_ARGS__) | (error_class))

/* Copies the message of a code from MPIR_Error. False if it has none, or none any more. */
bool MPIR_error_message(int code, char message[MPI_MAX_ERROR_STRING]);

/* How MPIR_fatal ends the process. */
extern void (*MPIR_fatal_exit)(int status);

/* Prints the message and ends the process, and so the job: for faults with no call to fail. */
[[noreturn]] MPIU_COLD MPIU_PRINTF(1) void MPIR_fatal(const char *format, ...);

#include "util/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    KEPT_MESSAGES = 64,
    TICKET_SHIFT = 7,
    TICKETS = MPI_ERR_LASTCODE >> TICKET_SHIFT
};

static struct {
    int code;
    char text[MPI_MAX_ERROR_STRING];
} messages[KEPT_MESSAGES];

static int last_ticket;

/* Errors also arise in calls that do not take the library's lock. */
static pthread_mutex_t messages_lock = PTHREAD_MUTEX_INITIALIZER;

int MPIR_error_record(int error_class, const char *format, ...)
{
    pthread_mutex_lock(&messages_lock);
    last_ticket = last_ticket % TICKETS + 1;
    int slot = last_ticket % KEPT_MESSAGES;
    int code = messages[slot].code = last_ticket << TICKET_SHIFT | error_class;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(messages[slot].text, sizeof messages[slot].text, format, arguments);
    va_end(arguments);
    pthread_mutex_unlock(&messages_lock);
    return code;
}

bool MPIR_error_message(int code, char message[MPI_MAX_ERROR_STRING])
{
    if (code <= MPIR_ERROR_CLASS_MASK)
        return false;

    int slot = (code >> TICKET_SHIFT) % KEPT_MESSAGES;
    pthread_mutex_lock(&messages_lock);
    bool kept = messages[slot].code == code;
    if (kept)
        memcpy(message, messages[slot].text, sizeof messages[slot].text);
    pthread_mutex_unlock(&messages_lock);
    return kept;
}

void (*MPIR_fatal_exit)(int status) = _exit;

void MPIR_fatal(const char *format, ...)
{
    char text[MPI_MAX_ERROR_STRING];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fflush(stdout);
    fprintf(stderr, "Meridian MPI: %s\n", text);
    MPIR_fatal_exit(1);
    unreachable();
}

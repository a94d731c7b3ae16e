#include "launch/request.h"

#include "launch/loop.h"
#include "launch/options.h"
#include "launch/text.h"
#include "pmi/request.h"
#include "pmi/wire.h"
#include "util/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static Watch asker = {.fd = -1};
static bool is_unmet; /* the asker has not met the job, and may never */

static void take_word_from_asker(Watch *watch)
{
    char byte;
    ssize_t size = watch->fd < 0 ? -1 : recv(watch->fd, &byte, 1, MSG_DONTWAIT);
    if (watch->fd < 0 || (size < 0 && errno == EAGAIN))
        return;
    watch_close(watch);
    is_unmet = size <= 0;
    if (is_unmet)
        raise(SIGTERM);
}

void request_watch(void)
{
    asker.ready = take_word_from_asker;
    if (is_unmet)
        watch_for(&asker, EPOLLIN);
}

void request_answer(int status [[maybe_unused]], const char *cause)
{
    if (asker.ready)
        take_word_from_asker(&asker);
    if (!is_unmet)
        return;
    if (!*cause)
        cause = "the new processes exited without calling MPI_Init";
    if (asker.fd >= 0)
        send(asker.fd, cause, strlen(cause), MSG_NOSIGNAL);
    _exit(0);
}

/* What a singleton had open is not for the new job to keep open. */
static void take_descriptors(void)
{
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    asker.fd = must(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "keep a socket");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        char byte;
        int given = -1;
        if (fd != STDIN_FILENO && MPIU_receive_descriptor(asker.fd, &byte, 1, &given) != 1)
            die(STATUS_USAGE, MPIU_REQUEST_OPTION " is only for MPI_Comm_spawn");
        if (given < 0)
            given = must(open("/dev/null", O_RDWR), "open /dev/null");
        dup2(given, fd);
        close(given);
    }
}

/* Reading ahead loses nothing: the asker says no more until the job has started. */
static char *read_string(FILE *stream)
{
    char *string = NULL;
    if (getdelim(&string, &(size_t){0}, '\0', stream) <= 0)
        die(STATUS_FAILED, "the request for a job is cut short");
    return string;
}

Job *request_read(char **argv)
{
    static Strings words, kept;
    int first_slot;
    if (!MPIU_wire_number(argv[0], &first_slot) || first_slot < 0)
        die(STATUS_USAGE, MPIU_REQUEST_OPTION " is only for MPI_Comm_spawn");
    take_descriptors();
    is_unmet = true;
    die_through(request_answer);

    FILE *stream = must_have(fdopen(must(dup(asker.fd), "keep a socket"), "r"));
    char *item = read_string(stream);
    if (chdir(item) < 0)
        die(STATUS_FAILED, "cannot run in the directory '%s': %s", item, strerror(errno));
    clearenv();
    do {
        strings_append(&kept, item);
        item = read_string(stream);
        if (*item == MPIU_REQUEST_VARIABLE)
            putenv(item + 1);
        else if (*item == MPIU_REQUEST_WORD)
            strings_append(&words, item + 1);
        else
            strings_append(&words, *item == MPIU_REQUEST_NEXT ? text_line_break : NULL);
    } while (*item != MPIU_REQUEST_END);
    free(item);
    fclose(stream);
    return options_parse_request(argv + 1, words.items, first_slot);
}

#include "launch/source_line.h"

#include "launch/loop.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* 0 if it cannot be started. */
static pid_t start_addr2line(const char *object, uint64_t address, int output)
{
    char *file = formatted("--exe=%s", object), *number = formatted("%#" PRIx64, address);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    if (posix_spawnp(&child, "addr2line", &actions, NULL,
                     (char *[]){"addr2line", file, number, NULL}, environ))
        child = 0;
    posix_spawn_file_actions_destroy(&actions);
    free(number);
    free(file);
    return child;
}

/* Leaves `answer` as it is if there is none. */
static void ask_addr2line(const char *object, uint64_t address, char answer[static PIPE_BUF],
                          int milliseconds)
{
    int ends[2];
    if (milliseconds <= 0 || pipe2(ends, O_CLOEXEC))
        return;
    pid_t child = start_addr2line(object, address, ends[1]);
    close(ends[1]);
    if (child) {
        if (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, milliseconds) > 0 &&
            read(ends[0], answer, PIPE_BUF - 1) < 0)
            *answer = '\0';
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
}

char *source_line(const char *object, uint64_t address, int *milliseconds_left)
{
    /* "FILE:LINE", perhaps with " (discriminator N)". What it does not know is "?" or 0. */
    char answer[PIPE_BUF] = "";
    int64_t began = loop_now();
    ask_addr2line(object, address, answer, *milliseconds_left);
    *milliseconds_left -= (int)(loop_now() - began);
    char *colon = strrchr(answer, ':');
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    if (line <= 0)
        return formatted("%s+%#" PRIx64, object, address);
    return formatted("%.*s:%ld", (int)(colon - answer), answer, line);
}

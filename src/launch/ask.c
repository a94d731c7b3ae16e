#include "launch/ask.h"

#include "launch/loop.h"
#include "launch/support.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* 0 if it cannot be started. */
static pid_t start(char *const arguments[], int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    if (posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ))
        child = 0;
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static void read_until(int64_t deadline, int fd, Bytes *answer)
{
    char piece[PIPE_BUF];
    for (int64_t left; (left = deadline - loop_now()) > 0;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left) <= 0)
            return;
        ssize_t size = read(fd, piece, sizeof piece);
        if (size <= 0)
            return;
        bytes_append(answer, piece, (size_t)size);
    }
}

char *ask_command(char *const arguments[], int milliseconds)
{
    Bytes answer = {0};
    int ends[2];
    if (milliseconds > 0 && pipe2(ends, O_CLOEXEC) == 0) {
        pid_t child = start(arguments, ends[1]);
        close(ends[1]);
        if (child) {
            read_until(loop_now() + milliseconds, ends[0], &answer);
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
        }
        close(ends[0]);
    }
    bytes_append(&answer, "", 1);
    return answer.storage;
}

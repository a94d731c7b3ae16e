#include "launch/input.h"

#include "launch/loop.h"
#include "launch/support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum {
    BACKGROUND_RETRY_MS = 200 /* `fg` does not tell a running process */
};

static Watch terminal, to_rank;

/* Read and not yet passed on. A pipe takes this much whole or not at all. */
static char typed[PIPE_BUF];
static ssize_t typed_size;

static void stop(void)
{
    watch_close(&terminal);
    watch_close(&to_rank);
}

static void pass_on([[maybe_unused]] Watch *watch)
{
    bool passed = write(to_rank.fd, typed, typed_size) == typed_size;
    if (!passed && errno != EAGAIN)
        stop();
    watch_for(&to_rank, passed ? 0 : EPOLLOUT);
    watch_for(&terminal, passed ? EPOLLIN : 0);
}

static void listen_to_terminal(void)
{
    watch_for(&terminal, EPOLLIN);
}

static void read_terminal([[maybe_unused]] Watch *watch)
{
    static Timer retry = {.expired = listen_to_terminal};
    typed_size = read(terminal.fd, typed, sizeof typed);
    if (typed_size > 0) {
        pass_on(&to_rank);
    } else if (typed_size < 0 && errno == EIO) { /* we are in the background */
        watch_for(&terminal, 0);
        timer_start(&retry, BACKGROUND_RETRY_MS);
    } else if (typed_size == 0 || errno != EAGAIN) {
        stop();
    }
}

int input_open(void)
{
    /* Opened anew, because O_NONBLOCK on stdin would affect the shell too. */
    bool controlling = tcgetpgrp(STDIN_FILENO) >= 0;
    int fd = controlling ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return STDIN_FILENO;

    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "create a pipe");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    terminal = (Watch){.fd = fd, .ready = read_terminal};
    to_rank = (Watch){.fd = ends[1], .ready = pass_on};
    listen_to_terminal();
    return ends[0];
}

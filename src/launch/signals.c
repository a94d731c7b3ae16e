#include "launch/signals.h"

#include "launch/loop.h"
#include "launch/support.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const int caught[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP};

static sigset_t inherited_mask;
static void (*on_signal)(int signal);
static Watch queue;

static void read_signal(Watch *watch)
{
    struct signalfd_siginfo info;
    if (read(watch->fd, &info, sizeof info) == sizeof info)
        on_signal((int)info.ssi_signo);
}

void signals_start(void (*handler)(int signal))
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < MPIU_LENGTH(caught); i++) {
        /* nohup means it. A script's `&` ignores SIGINT unasked, and `kill -INT` should work. */
        if (signal(caught[i], SIG_DFL) == SIG_IGN && caught[i] == SIGHUP)
            signal(SIGHUP, SIG_IGN);
        else
            sigaddset(&set, caught[i]);
    }

    on_signal = handler;
    queue.fd = must(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "receive signals");
    queue.ready = read_signal;
    watch_for(&queue, EPOLLIN);

    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGTTIN);
    sigprocmask(SIG_BLOCK, &set, &inherited_mask);
}

void signals_prepare_child(void)
{
    /* A rank is never in the terminal's foreground. Touching it must not stop the rank forever. */
    signal(SIGTTIN, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void signals_suffer(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

#include "launch/family.h"

#include "launch/support.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t group; /* 0 once it is empty, since the number may then be reused */
    bool running;
} Member;

static Member *members; /* by rank; shared with the keeper */
static int member_count;
static pid_t self, keeper;

static pid_t *spared;
static int spared_count;

/* Calls `visit` for every living child. Without /proc it finds none. */
static int visit_children(bool (*visit)(pid_t child))
{
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        return 0;
    int accepted = 0;
    for (char word[16]; fscanf(list, "%15s", word) == 1;) {
        /* Under another PID namespace's /proc the numbers are not ours. */
        pid_t child = (pid_t)strtol(word, NULL, 10);
        siginfo_t info;
        if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
            accepted += visit(child);
    }
    fclose(list);
    return accepted;
}

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool spare(pid_t child)
{
    spared = must_have(reallocarray(spared, spared_count + 1, sizeof *spared));
    spared[spared_count++] = child;
    return true;
}

/* The job's, and within our power to kill. */
static bool is_ours(pid_t child)
{
    for (int i = 0; i < spared_count; i++)
        if (spared[i] == child)
            return false;
    return child != keeper && getpgid(child) != getpgrp() && kill(child, 0) == 0;
}

static bool kill_if_ours(pid_t child)
{
    return is_ours(child) && kill(child, SIGKILL) == 0;
}

static void signal_groups(int signal)
{
    for (int i = 0; i < member_count; i++)
        if (members[i].group)
            kill(-members[i].group, signal);
}

/* Sleeps until mpiexec's end of the pipe closes, in a group that signals to mpiexec's miss. */
[[noreturn]] static void keep(const int lifeline[2])
{
    setpgid(0, 0);
    prctl(PR_SET_NAME, "mpi-keeper");
    close(lifeline[1]);
    char nothing;
    if (read(lifeline[0], &nothing, 1) == 0)
        signal_groups(SIGKILL);
    _exit(0);
}

void family_start(int ranks)
{
    self = getpid();
    if (has_children())
        visit_children(spare);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    member_count = ranks;
    members = mmap(NULL, ranks * sizeof *members, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(members == MAP_FAILED ? -1 : 0, "map memory");

    int lifeline[2];
    must(pipe2(lifeline, O_CLOEXEC), "create a pipe");
    keeper = must(fork(), "start a process");
    if (keeper == 0)
        keep(lifeline);
    close(lifeline[0]);
}

pid_t family_fork(int rank)
{
    pid_t child = fork();
    if (child < 0)
        return child;

    setpgid(child, child); /* on both sides, as either may run first */
    if (child && rank != FAMILY_NO_RANK) {
        members[rank] = (Member){.group = child, .running = true};
    } else if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != self)
            _exit(STATUS_FAILED);
    }
    return child;
}

pid_t family_reap(int *rank, int *status)
{
    pid_t child = waitpid(-1, status, WNOHANG);
    if (child > 0) {
        *rank = FAMILY_NO_RANK;
        if (child == keeper)
            keeper = 0;
        for (int i = 0; i < member_count; i++) {
            if (members[i].running && members[i].group == child) {
                members[i].running = false;
                *rank = i;
            }
        }
        return child;
    }

    for (int i = 0; i < member_count; i++)
        if (!members[i].running && members[i].group && kill(-members[i].group, 0) < 0)
            members[i].group = 0;
    return 0;
}

void family_signal(int signal)
{
    signal_groups(signal);
    if (signal == SIGKILL)
        visit_children(kill_if_ours);
}

bool family_is_alive(void)
{
    for (int i = 0; i < member_count; i++)
        if (members[i].group)
            return true;
    return visit_children(is_ours) > 0;
}

void family_end(void)
{
    if (keeper && kill(keeper, SIGKILL) == 0)
        waitpid(keeper, NULL, 0);
    keeper = 0;
}

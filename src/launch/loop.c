#include "launch/loop.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

static int epoll_fd;
static Timer *timers; /* those that are running: a handful */

void loop_start(void)
{
    epoll_fd = must(epoll_create1(EPOLL_CLOEXEC), "create an event queue");
}

int64_t loop_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void watch_for(Watch *watch, uint32_t events)
{
    if (events == watch->events || watch->fd < 0)
        return;
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = watch};
    must(epoll_ctl(epoll_fd, change, watch->fd, &event), "watch a descriptor");
    watch->events = events;
}

void watch_close(Watch *watch)
{
    watch_for(watch, 0);
    if (watch->fd >= 0)
        close(watch->fd);
    watch->fd = -1;
}

bool loop_can_watch(int fd)
{
    return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){0}) == 0 &&
           epoll_ctl(epoll_fd, EPOLL_CTL_DEL, fd, NULL) == 0;
}

bool watch_read(Watch *watch, Bytes *bytes)
{
    static char data[64 * 1024];
    ssize_t size = read(watch->fd, data, sizeof data);
    if (size > 0)
        bytes_append(bytes, data, size);
    else if (size == 0 || errno != EAGAIN)
        watch_close(watch);
    return size > 0;
}

void timer_start(Timer *timer, int milliseconds)
{
    if (!timer->running)
        LL_PREPEND(timers, timer);
    timer->running = true;
    timer->deadline = loop_now() + milliseconds;
}

static Timer *next_timer(void)
{
    Timer *next = timers;
    for (Timer *timer = timers; timer; timer = timer->next)
        if (timer->deadline < next->deadline)
            next = timer;
    return next;
}

void loop_turn(void)
{
    Timer *timer = next_timer();
    int64_t left = timer ? timer->deadline - loop_now() : 0;
    struct epoll_event events[64];
    int count =
        epoll_wait(epoll_fd, events, MPIU_LENGTH(events), timer ? (int)MPIU_MAX(left, 0) : -1);
    if (count < 0 && errno == EINTR)
        return;
    must(count, "wait for events");

    for (int i = 0; i < count; i++) {
        Watch *watch = events[i].data.ptr;
        if (watch->events)
            watch->ready(watch);
    }

    timer = next_timer();
    if (timer && timer->deadline <= loop_now()) {
        LL_DELETE(timers, timer);
        timer->running = false;
        timer->expired();
    }
}

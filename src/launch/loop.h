/* loop.h - the event loop: mpiexec has one thread, and waits only here.
 *
 * Watches and timers belong to their callers, and must not move or be freed while the loop runs.
 */
#pragma once

#include "launch/support.h"

#include <sys/epoll.h>

typedef struct Watch {
    int fd;
    void (*ready)(struct Watch *watch);
    uint32_t events;
} Watch;

typedef struct Timer {
    void (*expired)(void);
    bool running;
    int64_t deadline;
    struct Timer *next;
} Timer;

void loop_start(void);

/* Waits for something to happen, then serves descriptors and, after them, timers. */
void loop_turn(void);

/* Milliseconds, monotonic. */
int64_t loop_now(void);

/* EPOLLIN or EPOLLOUT, or 0 to pause. */
void watch_for(Watch *watch, uint32_t events);

/* False for a file, which is always ready. */
bool loop_can_watch(int fd);

/* Appends what one read gives. False if that is nothing; at the end it also closes the watch. */
bool watch_read(Watch *watch, Bytes *bytes);

/* Closes the descriptor and sets it to -1. */
void watch_close(Watch *watch);

/* Replaces any earlier deadline. */
void timer_start(Timer *timer, int milliseconds);

/* clock.h - monotonic time in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    MPIU_MICROSECOND = 1000,
    MPIU_MILLISECOND = 1000000,
    MPIU_SECOND = 1000000000
};

static inline int64_t MPIU_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * MPIU_SECOND + now.tv_nsec;
}

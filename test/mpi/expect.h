/* expect.h - what every MPI test program shares. The first failed expectation ends the job. */
#pragma once

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum {
    EXIT_SKIPPED = 77
};

static int world_rank __attribute__((unused)), world_size __attribute__((unused));

#define FAIL(...) \
    do { \
        fprintf(stderr, "%s:%d: rank %d: ", __FILE__, __LINE__, world_rank); \
        fprintf(stderr, __VA_ARGS__); \
        fputc('\n', stderr); \
        _exit(1); \
    } while (0)

#define EXPECT(condition) \
    do { \
        if (!(condition)) \
            FAIL("expected %s", #condition); \
    } while (0)

#define EXPECT_EQ(actual, expected) \
    do { \
        long long actual_ = (long long)(actual), expected_ = (long long)(expected); \
        if (actual_ != expected_) \
            FAIL("%s is %lld, expected %lld", #actual, actual_, expected_); \
    } while (0)

#define EXPECT_CLASS(call, expected) EXPECT_EQ(class_of(call), expected)

static inline int class_of(int code)
{
    int error_class = -1;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static inline void start_mpi(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    EXPECT(provided >= thread_level);
}

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    EXPECT(memory);
    return memory;
}

/* SplitMix64: the same numbers from the same seed on every machine. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % bound;
}

/* The whole suite also runs on virtual nodes. */
static inline int ranks_per_node(void)
{
    const char *setting = getenv("DCMF_RANKS_PER_NODE");
    int ranks = setting ? (int)strtol(setting, NULL, 10) : 0;
    return ranks > 0 && ranks < world_size ? ranks : world_size;
}

static inline bool is_one_node(void)
{
    return ranks_per_node() == world_size;
}

/* Tests that need several GiB run only with TEST_BIG=1. */
static inline void skip_unless_big(void)
{
    const char *big = getenv("TEST_BIG");
    if (!big || strcmp(big, "1") != 0)
        exit(EXIT_SKIPPED);
}

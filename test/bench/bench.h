/* bench.h - what the benchmark's cases share. Portable MPI C: it is built for every peer too.
 *
 * Every sender writes its buffer before each send and every receiver checks all that arrives.
 * Each message holds its own pattern, so stale or misplaced data is found. */
#pragma once

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* What one batch of a case is asked to do. All ranks get the same. */
typedef struct {
    const char *argument; /* a size in bytes or a layout's name */
    int bytes;            /* the argument as a number, or 0 */
    long repeats;
    uint64_t serial; /* numbers the first repeat; no two repeats of a job share a number */
} Batch;

typedef struct {
    const char *name;
    /* Returns the number of operations in one repeat, which the time is divided by. */
    int (*run)(Batch batch);
} Case;

/* Each ends with a row whose name is NULL. */
extern const Case pt2pt_cases[], collective_cases[], datatype_cases[], window_cases[], file_cases[];
extern const Case spawn_cases[], form_cases[], mode_cases[], fortran_cases[];

/* The part of a spawned job, too. */
void greet_and_disconnect(MPI_Comm other);

enum {
    THREADS = 2
};

extern int rank, ranks;
extern MPI_Comm duplicates[THREADS]; /* of the world, as old as the job */

/* A batch starts with the clock running. resume_clock waits for all ranks first. */
void pause_clock(void);
void resume_clock(void);

[[noreturn]] void give_up(const char *problem, const char *subject);
[[noreturn]] void wrong_data(void);

/* Page-aligned, resident and kept between batches. */
char *send_buffer(size_t bytes);
char *receive_buffer(size_t bytes);

void fill_long(char *buffer, size_t bytes, uint64_t stamp);
void check_long(const char *buffer, size_t bytes, uint64_t stamp);

/* Element i is first + i * step. */
void fill_doubles(double *values, int count, double first, double step);
void check_doubles(const double *values, int count, double first, double step);

/* The first word of a message's pattern. `which` tells apart the messages of one repeat. */
static inline uint64_t stamp_of(uint64_t serial, int which)
{
    return serial * 0x9e3779b97f4a7c15 + (uint64_t)which * 0xbf58476d1ce4e5b9;
}

/* One word is inline, since a call would be a good part of such a message's time. */
static inline void fill(char *buffer, size_t bytes, uint64_t stamp)
{
    if (bytes == sizeof stamp)
        memcpy(buffer, &stamp, sizeof stamp);
    else
        fill_long(buffer, bytes, stamp);
}

static inline void check(const char *buffer, size_t bytes, uint64_t stamp)
{
    if (bytes != sizeof stamp)
        check_long(buffer, bytes, stamp);
    else if (memcmp(buffer, &stamp, sizeof stamp) != 0)
        wrong_data();
}

#define FOR_EACH_REPEAT(serial, batch) \
    for (uint64_t serial = (batch).serial; (serial) < (batch).serial + (batch).repeats; (serial)++)

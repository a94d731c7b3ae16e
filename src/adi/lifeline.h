/* lifeline.h - this process's door, and the ties by which connected jobs end together.
 *
 * From the first meeting on a thread serves the door. It hands out the node's shared memory, and
 * watches one process of each other job through a connection on which nothing is said but goodbye.
 * It never takes the library's lock, so one process may call another while holding its own.
 */
#pragma once

#include "adi/shm/segment.h"
#include "util/door.h"

struct sockaddr_storage;

/* Opens the door, unless it is open. */
int lifelines_start(bool for_other_machines);
const MPIU_Door *lifelines_door(void);
bool lifelines_have_thread(void);

/* Says goodbye to the watchers, and closes the door. */
void lifelines_stop(void);

/* Calls to another process's door. */
int lifelines_fetch_segment(const char *door, Segment *segment);
int lifelines_find_source(const char *door, struct sockaddr_storage *source);

/* Whether that process has certainly closed its link to this one, or has ended. */
bool lifelines_link_is_gone(const char *door);

/* To one other job. */
typedef struct Lifeline Lifeline;

Lifeline *lifeline_hold(uint64_t job);
void lifeline_release(Lifeline *lifeline);

/* Names the process of that job that hears of an abort, and perhaps watches it too. */
int lifeline_tie(Lifeline *lifeline, const char *door, bool watches);

/* The other job's end matters only while the count is not 0. */
void lifeline_count_connection(Lifeline *lifeline, int change);

/* deadlock.h - the controller keeps the ranks' records, and judges whether the job can go on.
 *
 * It cannot if every host stands still and every frame that was sent has arrived. The hosts need
 * not have looked at one moment: the first to be woken afterwards would have got a frame that its
 * sender had counted and it had not.
 */
#pragma once

#include "launch/job.h"

/* `end` is called if the job is to be ended. */
void deadlock_start(const Job *job, void (*end)(void));

/* Takes an MPIU_Standstill. */
void deadlock_take_record(int rank, const char *data, size_t size);

/* The job is ending, so nothing more is judged. */
void deadlock_stop(void);

/* The lines that say what the ranks were last known to do. NULL if none was waiting. */
char *deadlock_picture(void);

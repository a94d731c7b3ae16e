/* picture.h - the ranks' records in words: who waits for whom, with like ranks grouped.
 *
 * Its length is bounded, whatever the size of the job.
 */
#pragma once

#include "launch/job.h"
#include "pmi/standstill.h"

/* Indented lines, each after a newline, for the caller to free. NULL if no rank waits. */
char *picture_draw(const Job *job, const MPIU_Standstill records[]);

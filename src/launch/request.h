/* request.h - mpiexec as it runs a job that a process has spawned: see pmi/request.h. */
#pragma once

#include "launch/job.h"

/* Takes over the asker's output, directory and variables. `argv` follows MPIU_REQUEST_OPTION: the
 * slot to begin at, and the options that the asker's mpiexec passes on. */
Job *request_read(char **argv);

/* These two do nothing for a job that a user started. */

/* Once the loop has started. Ends the job if the asker gives up on it. */
void request_watch(void);

/* The job has ended. If the asker is still waiting for it, tells that why and exits. */
void request_answer(int status, const char *cause);

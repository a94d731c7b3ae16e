/* description.h - a job as it travels to other hosts, with what its ranks inherit from mpiexec.
 *
 * It is a series of terminated strings, so no character needs quoting. The first names the version.
 */
#pragma once

#include "launch/job.h"

typedef struct {
    Job job;
    const char *directory;
    int umask;
    Strings variables;
} Description;

/* Changes only the bytes. */
void description_write(Description *description, Bytes *bytes);

/* Fills in a zeroed description, which points into the data. False if that is malformed. */
bool description_read(Description *description, char *data, size_t size);

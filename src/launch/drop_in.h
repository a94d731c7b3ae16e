/* drop_in.h - running programs that were built for another MPI library. */
#pragma once

#include "launch/job.h"

/* The folder of the library that was installed with this mpiexec, or NULL in a build tree. */
char *drop_in_library_folder(void);

/* Makes the job's processes, and all that they start, load our libraries in place of others. */
void drop_in_enable(Job *job);

/* Dies if the file is a program for Open MPI's ABI, whose ranks would each run alone. */
void drop_in_check_program(const char *file);

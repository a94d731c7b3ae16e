/* options.h - reads the command line, in MPICH's and Open MPI's spellings. */
#pragma once

#include "launch/job.h"

/* The job points into argv, which is changed. Exits after --help, --version or an error. */
Job *options_parse(int argc, char **argv);

/* For a spawned job: options for all, then programs with text_line_break between them. */
Job *options_parse_request(char **defaults, char **words, int first_slot);

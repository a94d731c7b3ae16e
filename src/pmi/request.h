/* request.h - how a process asks our mpiexec for another job. Shared with the launcher.
 *
 * A second mpiexec runs that job. The first one starts it for a rank, or a singleton does by
 * itself. Its stdin is a socket to the asking process, which sends:
 *
 *  - a byte with its stdout, and a byte with its stderr;
 *  - strings with their terminators: its working directory, then a kind and a word at a time.
 *
 * If the job ends, the second mpiexec answers with the cause. An asker that has met the job first
 * sends one more byte; only then is the job's end reported, as an exit status and on stderr.
 */
#pragma once

#define MPIU_REQUEST_COMMAND "spawn_job" /* with `ranks`, and the socket */
#define MPIU_REQUEST_OPTION "--spawned"

/* In the first mpiexec's store, if new jobs run on the asker's host unless they name others. */
#define MPIU_REQUEST_ONE_HOST_KEY "meridian-one-host"

#define MPIU_PARENT_PORT_VARIABLE "PMI_PARENT_PORT"

enum {
    MPIU_REQUEST_VARIABLE = 'v', /* NAME=value */
    MPIU_REQUEST_WORD = 'w',     /* of a command line */
    MPIU_REQUEST_NEXT = 'n',     /* empty; another program follows */
    MPIU_REQUEST_END = 'e'       /* empty */
};

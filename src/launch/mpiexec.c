/* mpiexec.c - starts MPI programs as one job.
 *
 *   controller   options, hosts, values; store; input; output, sink
 *   proxy        spawn, environment, binding; server; family
 *   both         loop, signals, support
 *
 * What lasts as long as the job is never freed.
 */
#include "launch/controller.h"
#include "launch/options.h"

#include <fcntl.h>
#include <unistd.h>

/* Were one closed, the next descriptor that we open would take its place. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            must(open("/dev/null", O_RDWR), "open /dev/null");
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    return controller_run(options_parse(argc, argv));
}

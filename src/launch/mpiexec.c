/* mpiexec.c - starts MPI programs as one job.
 *
 *   controller   options, values, text, hostlist, slurm, layout; input; output
 *   proxy        spawn, environment, binding; server, store; family
 *   between      remote, agent, streams; tree, starter; frame, description
 *   spawned jobs offspring, request
 *   all          loop, sink, signals, support
 *
 * On one host the controller calls the proxy. Otherwise:
 *
 *   controller - remote - tree == link == agent - proxy
 *                              == link == agent - tree == link == ...
 *
 * What lasts as long as the job is never freed.
 */
#include "launch/agent.h"
#include "launch/controller.h"
#include "launch/options.h"
#include "launch/request.h"
#include "launch/starter.h"
#include "pmi/request.h"

#include <fcntl.h>
#include <string.h>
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
    if (argc > 1 && strcmp(argv[1], PROXY_OPTION) == 0)
        return agent_run(argv + 2);
    if (argc > 1 && strcmp(argv[1], MPIU_REQUEST_OPTION) == 0)
        return controller_run(request_read(argv + 2));
    return controller_run(options_parse(argc, argv));
}

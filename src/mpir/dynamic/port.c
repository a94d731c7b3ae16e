/* port.c - ports, and the connection between two roots over which their groups meet.
 *
 * A port is a door of its own, so the kernel queues its callers, and fails them when it closes.
 */
#include "config.h"
#include "mpir/dynamic/internal.h"
#include "util/clock.h"
#include "util/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

typedef struct Port {
    struct Port *next;
    MPIU_Door door;
    int accepts; /* that are waiting, and keep it from being freed */
    bool is_closed;
} Port;

static Port *ports;

int port_deadline(const MPIR_Info *info, double seconds, int64_t *deadline)
{
    const double longest = 1e9;
    const char *text = MPIR_Info_value(info, "timeout");
    if (text) {
        char *end;
        seconds = strtod(text, &end);
        if (end == text || *end || !(seconds >= 0))
            return MPIR_Error(MPI_ERR_INFO_VALUE, "timeout is \"%s\", not a number of seconds",
                              text);
    }
    *deadline = seconds > 0 ? MPIU_deadline(MPIU_MIN(seconds, longest)) : 0;
    return MPI_SUCCESS;
}

/* Jobs share the layout of their memory and packets, so both must run one release. */
static int say_hello(int connection)
{
    char ours[64] = PACKAGE_STRING, theirs[sizeof ours];
    if (!MPIU_swap(connection, ours, sizeof ours, theirs, sizeof theirs, MPID_patience(0)))
        return MPIR_Error(MPI_ERR_PORT, "the other end has gone: %s", strerror(errno));
    if (memcmp(ours, theirs, sizeof ours) != 0)
        return MPIR_Error(MPI_ERR_PORT, "the other end does not run " PACKAGE_STRING);
    return MPI_SUCCESS;
}

static int say_hello_or_close(int *connection)
{
    int err = say_hello(*connection);
    if (err) {
        close(*connection);
        *connection = -1;
    }
    return err;
}

int port_admit(const MPIU_Door *door, int other, int *connection)
{
    enum {
        MOMENT_MS = 100
    };
    struct pollfd watched[] = {
        {door->listeners[0], POLLIN, 0}, {door->listeners[1], POLLIN, 0}, {other, POLLIN, 0}};
    *connection = -1;
    MPID_patience(0).poll(watched, MPIU_LENGTH(watched), MOMENT_MS);
    for (int i = 0; i < 2 && *connection < 0; i++) {
        if (!watched[i].revents)
            continue;
        *connection = MPIU_door_admit(door, watched[i].fd, MPID_patience(0));
        if (*connection >= 0)
            say_hello_or_close(connection); /* a caller that has given up is no error here */
        else if (errno == EMFILE || errno == ENFILE)
            return MPIR_Error(MPI_ERR_OTHER, "cannot accept a connection: %s", strerror(errno));
    }
    return MPI_SUCCESS;
}

int port_call(const char *name, int64_t deadline, int *connection)
{
    MPIR_TRY(MPIU_door_call(name, MPID_patience(deadline), connection));
    return say_hello_or_close(connection);
}

int port_meet(MPIR_Comm *comm, int root, int err, int connection, MPIR_Comm **out)
{
    err = MPIR_Intercomm_over_socket(comm, root, err, connection, out);
    if (connection >= 0)
        close(connection);
    return err;
}

/* ---- Ports */

int MPIR_Open_port(const MPIR_Info *info [[maybe_unused]], char *name)
{
    Port *port = calloc(1, sizeof *port);
    if (!port)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a port");
    int err = MPIU_door_open(&port->door);
    if (!err)
        err = MPIU_door_open_to_network(&port->door);
    if (err) {
        MPIU_door_close(&port->door);
        free(port);
        return err;
    }
    LL_PREPEND(ports, port);
    stpcpy(name, port->door.address);
    return MPI_SUCCESS;
}

static int find_port(const char *name, Port **found)
{
    for (*found = ports; *found; *found = (*found)->next)
        if (strcmp((*found)->door.address, name) == 0)
            return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_PORT, "\"%.40s\" is no port that this process has open", name);
}

static void free_if_unused(Port *port)
{
    if (port->is_closed && !port->accepts) {
        MPIU_door_close(&port->door);
        free(port);
    }
}

static void close_port(Port *port)
{
    LL_DELETE(ports, port);
    port->is_closed = true;
    free_if_unused(port);
}

int MPIR_Close_port(const char *name)
{
    Port *port;
    MPIR_TRY(find_port(name, &port));
    close_port(port);
    return MPI_SUCCESS;
}

void ports_close_all(void)
{
    while (ports)
        close_port(ports);
}

/* ---- Connecting */

static int await_caller(const Port *port, int64_t deadline, int *connection)
{
    for (;;) {
        MPIR_TRY(port_admit(&port->door, -1, connection));
        if (*connection >= 0)
            return MPI_SUCCESS;
        if (port->is_closed)
            return MPIR_Error(MPI_ERR_PORT, "another thread has closed the port");
        if (deadline && MPIU_now() > deadline)
            return MPIR_Error(MPI_ERR_PORT, "nobody connected to the port in time");
    }
}

static int accept_at_root(const char *name, const MPIR_Info *info, int *connection)
{
    Port *port;
    int64_t deadline;
    MPIR_TRY(find_port(name, &port));
    MPIR_TRY(port_deadline(info, 0, &deadline));
    port->accepts++;
    int err = await_caller(port, deadline, connection);
    port->accepts--;
    free_if_unused(port);
    return err;
}

int MPIR_Comm_accept(const char *name, const MPIR_Info *info, int root, MPIR_Comm *comm,
                     MPIR_Comm **out)
{
    MPIR_TRY(MPID_may_meet_other_jobs());
    int connection = -1;
    int err = comm->rank == root ? accept_at_root(name, info, &connection) : MPI_SUCCESS;
    return port_meet(comm, root, err, connection, out);
}

static int connect_at_root(const char *name, const MPIR_Info *info, int *connection)
{
    int64_t deadline;
    MPIR_TRY(port_deadline(info, (double)MPIR_cvar.port_time, &deadline));
    return port_call(name, deadline, connection);
}

int MPIR_Comm_connect(const char *name, const MPIR_Info *info, int root, MPIR_Comm *comm,
                      MPIR_Comm **out)
{
    MPIR_TRY(MPID_may_meet_other_jobs());
    int connection = -1;
    int err = comm->rank == root ? connect_at_root(name, info, &connection) : MPI_SUCCESS;
    return port_meet(comm, root, err, connection, out);
}

/* Every byte that either side sends, the other reads before it returns: the socket is left empty.
 */
int MPIR_Comm_join(int fd, MPIR_Comm **out)
{
    int type = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) ||
        type != SOCK_STREAM)
        return MPIR_Error(MPI_ERR_ARG, "fd is %d, which is no stream socket", fd);
    if (!MPIR_Comm_find(MPI_COMM_SELF))
        return MPIR_Error(MPI_ERR_OTHER, "MPI_Comm_join needs MPI_Init");
    MPIR_TRY(MPID_may_meet_other_jobs());
    MPIR_TRY(say_hello(fd));

    /* Threads may join at once, and so cannot share a communicator. */
    MPIR_Comm *self;
    MPIR_TRY(MPIR_Comm_derive(&MPIR_comm_self, MPIR_comm_self.group, &self));
    int err = MPIR_Intercomm_over_socket(self, 0, MPI_SUCCESS, fd, out);
    MPIR_Comm_release(self);
    return err;
}

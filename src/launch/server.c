#include "launch/server.h"

#include "launch/offspring.h"
#include "launch/spawn.h"
#include "launch/stillness.h"
#include "launch/store.h"
#include "pmi/mapping.h"
#include "pmi/request.h"
#include "pmi/standstill.h"
#include "util/descriptor.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const Job *job;
static const Uplink *uplink;

static MPIU_PRINTF(3) void fail(Connection *connection, int status, const char *format, ...)
{
    char what[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    uplink->failed(connection->rank, status, what);
}

/* A rank reads each reply before it asks again, so there is always room for one. */
static MPIU_PRINTF(2) void reply(Connection *connection, const char *format, ...)
{
    char line[MPIU_WIRE_LINE_MAX];
    va_list arguments;
    va_start(arguments, format);
    size_t size = MPIU_wire_format(line, format, arguments);
    va_end(arguments);

    ssize_t sent = send(connection->watch.fd, line, size, MSG_NOSIGNAL);
    if (sent < 0 ? errno == EAGAIN : (size_t)sent < size) {
        fail(connection, STATUS_FAILED, "does not read the replies to its PMI requests");
        watch_close(&connection->watch);
    }
}

static void on_init(Connection *connection, const MPIU_Wire_message *request)
{
    if (connection->phase == PHASE_JOINED) {
        fail(connection, STATUS_FAILED, "started an MPI program before its last one finalized");
        return;
    }
    const char *version = MPIU_wire_field(request, "pmi_version");
    bool known = version && strcmp(version, "1") == 0;
    if (known)
        connection->phase = PHASE_JOINED;
    reply(connection, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d", known ? 0 : -1);
}

static void on_put(Connection *connection, const MPIU_Wire_message *request)
{
    const char *key = MPIU_wire_field(request, "key"), *value = MPIU_wire_field(request, "value");
    if (!key || !value || strlen(key) >= MPIU_WIRE_KEY_MAX ||
        strlen(value) >= MPIU_WIRE_VALUE_MAX) {
        reply(connection, "cmd=put_result rc=-1 msg=key_or_value_missing_or_too_long");
        return;
    }
    store_put(key, value);
    if (uplink->put)
        uplink->put(key, value);
    reply(connection, "cmd=put_result rc=0");
}

static void on_get(Connection *connection, const MPIU_Wire_message *request)
{
    const char *key = MPIU_wire_field(request, "key"), *value = key ? store_get(key) : NULL;
    if (value)
        reply(connection, "cmd=get_result rc=0 value=%s", value);
    else
        reply(connection, "cmd=get_result rc=-1 msg=key_not_found");
}

static void on_barrier(Connection *connection)
{
    if (connection->in_barrier) {
        fail(connection, STATUS_FAILED, "entered a PMI barrier twice");
        return;
    }
    connection->in_barrier = true;
    uplink->entered_barrier();
}

static void on_spawn(Connection *connection, const MPIU_Wire_message *request, int socket)
{
    int ranks;
    errno = socket < 0 ? EMFILE : EINVAL;
    if (socket >= 0 && MPIU_wire_number(MPIU_wire_field(request, "ranks"), &ranks) && ranks > 0 &&
        offspring_start(job, connection->rank, ranks, socket))
        reply(connection, "cmd=spawn_result rc=0");
    else
        reply(connection, "cmd=spawn_result rc=-1 msg=%s", strerror(errno));
}

static int exit_code_in(const MPIU_Wire_message *request)
{
    int code;
    return MPIU_wire_number(MPIU_wire_field(request, "exitcode"), &code)
               ? MPIU_wire_exit_status(code)
               : STATUS_FAILED;
}

/* `descriptor` came with the request, or is -1. */
static void serve(Connection *connection, const MPIU_Wire_message *request, int descriptor)
{
    const char *command = request->command;
    if (strcmp(command, "get") == 0) {
        on_get(connection, request);
    } else if (strcmp(command, "put") == 0) {
        on_put(connection, request);
    } else if (strcmp(command, "barrier_in") == 0) {
        on_barrier(connection);
    } else if (strcmp(command, "init") == 0) {
        on_init(connection, request);
    } else if (strcmp(command, "get_maxes") == 0) {
        reply(connection,
              "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d standstill=%zu",
              MPIU_WIRE_NAME_MAX, MPIU_WIRE_KEY_MAX, MPIU_WIRE_VALUE_MAX, sizeof(MPIU_Standstill));
    } else if (strcmp(command, "get_my_kvsname") == 0) {
        reply(connection, "cmd=my_kvsname rc=0 kvsname=%s", job->name);
    } else if (strcmp(command, "get_appnum") == 0) {
        reply(connection, "cmd=appnum rc=0 appnum=%d", connection->appnum);
    } else if (strcmp(command, "get_universe_size") == 0) {
        reply(connection, "cmd=universe_size rc=0 size=%d", job->universe_size);
    } else if (strcmp(command, "finalize") == 0) {
        connection->phase = PHASE_FINALIZED;
        reply(connection, "cmd=finalize_ack rc=0");
    } else if (strcmp(command, "standstill") == 0) {
        if (!stillness_hear(connection, MPIU_wire_field(request, "record")))
            fail(connection, STATUS_FAILED, "sent a malformed record of what it waits for");
    } else if (strcmp(command, MPIU_REQUEST_COMMAND) == 0) {
        on_spawn(connection, request, descriptor);
    } else if (strcmp(command, "abort") == 0) {
        fail(connection, exit_code_in(request), "aborted the job with status %d%s",
             exit_code_in(request), stillness_last_place(connection));
    } else if (strcmp(command, SPAWN_FAILED_COMMAND) == 0 && MPIU_wire_field(request, "message")) {
        fail(connection, exit_code_in(request), "%s", MPIU_wire_field(request, "message"));
    } else {
        fail(connection, STATUS_FAILED, "sent the PMI command '%.40s', which is not supported",
             command);
    }
}

/* False if there is nothing more to read for now. */
static bool receive(Connection *connection)
{
    size_t room;
    char *space = MPIU_wire_space(&connection->reader, &room);
    int descriptor;
    ssize_t size = MPIU_receive_descriptor(connection->watch.fd, space, room, &descriptor);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            watch_close(&connection->watch);
        return false;
    }
    MPIU_wire_filled(&connection->reader, size);

    MPIU_Wire_message request;
    MPIU_Wire_result result;
    while ((result = MPIU_wire_next(&connection->reader, &request)) == MPIU_WIRE_MESSAGE)
        serve(connection, &request, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    if (result == MPIU_WIRE_MALFORMED) {
        fail(connection, STATUS_FAILED, "wrote something to PMI_FD that is not a PMI-1 request");
        watch_close(&connection->watch);
    }
    return true;
}

static void connection_ready(Watch *watch)
{
    receive(MPIU_CONTAINER(watch, Connection, watch));
}

void server_start(const Job *given_job, const Uplink *given_uplink)
{
    job = given_job;
    uplink = given_uplink;
    if (strlen(job->mapping) < MPIU_WIRE_VALUE_MAX) /* else ranks compare their hosts' names */
        store_put(MPIU_MAPPING_KEY, job->mapping);
    if (job->spawns_here)
        store_put(MPIU_REQUEST_ONE_HOST_KEY, "1");
}

void server_accept(Connection *connection, int fd, int rank, int appnum)
{
    connection->watch = (Watch){.fd = fd, .ready = connection_ready};
    connection->rank = rank;
    connection->appnum = appnum;
    watch_for(&connection->watch, EPOLLIN);
}

void server_release(Connection *connection)
{
    connection->in_barrier = false;
    reply(connection, "cmd=barrier_out rc=0");
}

void server_close(Connection *connection)
{
    if (connection->watch.fd >= 0)
        shutdown(connection->watch.fd, SHUT_RD); /* or a child of the rank could keep us here */
    while (connection->watch.fd >= 0 && receive(connection))
        continue;
    watch_close(&connection->watch);
}

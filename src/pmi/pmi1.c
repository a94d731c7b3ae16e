/* pmi1.c - the client for launchers that hand down a PMI-1 socket: ours, Hydra, Slurm, Flux.
 *
 * Invariants:
 *  - One request at a time: Slurm hangs on a second.
 *  - Values travel as hex, since servers cut them at a space, and in chunks, since Slurm limits
 *    the whole line. Chunk n of rank r's "key" is stored under "key#r#n".
 */
#include "pmi/client.h"
#include "pmi/mapping.h"
#include "pmi/request.h"
#include "pmi/standstill.h"
#include "pmi/wire.h"
#include "util/descriptor.h"
#include "util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CHUNK_BYTES_MAX = 256
};

static struct {
    int fd; /* stays open after `leave`, for the next `join` */
    int rank, size;
    size_t chunk_bytes;
    bool takes_standstills;
    char kvsname[MPIU_WIRE_NAME_MAX + 1];
    MPIU_Wire_reader reader;
    MPIU_Wire_message reply; /* to the latest request */
} server;

static int connection_lost(const char *cause)
{
    return MPIR_Error(MPI_ERR_OTHER, "lost the connection to the launcher: %s", cause);
}

static int send_line(const char *line, size_t bytes)
{
    while (bytes) {
        ssize_t sent = send(server.fd, line, bytes, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return connection_lost(strerror(errno));
        line += MPIU_MAX(sent, 0);
        bytes -= MPIU_MAX(sent, 0);
    }
    return MPI_SUCCESS;
}

static int receive_reply(void)
{
    MPIU_Wire_result result;
    while ((result = MPIU_wire_next(&server.reader, &server.reply)) == MPIU_WIRE_INCOMPLETE) {
        size_t room;
        char *space = MPIU_wire_space(&server.reader, &room);
        ssize_t got = read(server.fd, space, room);
        if (got > 0)
            MPIU_wire_filled(&server.reader, got);
        else if (got == 0 || errno != EINTR)
            return connection_lost(got ? strerror(errno) : "it closed its end");
    }
    return result == MPIU_WIRE_MESSAGE ? MPI_SUCCESS : connection_lost("its reply is not PMI-1");
}

/* Sends a request and checks that the reply is a successful `answer`. */
static MPIU_PRINTF(2) int ask(const char *answer, const char *format, ...)
{
    char line[MPIU_WIRE_LINE_MAX];
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = MPIU_wire_format(line, format, arguments);
    va_end(arguments);
    MPIR_TRY(send_line(line, bytes));
    MPIR_TRY(receive_reply());

    const char *rc = MPIU_wire_field(&server.reply, "rc");
    if (strcmp(server.reply.command, answer) != 0 || (rc && strcmp(rc, "0") != 0))
        return MPIR_Error(MPI_ERR_OTHER, "the launcher refused '%.*s' with cmd=%.40s rc=%.10s",
                          (int)MPIU_MIN(bytes - 1, 120), line, server.reply.command, rc ? rc : "0");
    return MPI_SUCCESS;
}

static int reply_number(const char *name)
{
    int number;
    return MPIU_wire_number(MPIU_wire_field(&server.reply, name), &number) ? number : -1;
}

static int learn_store(void)
{
    MPIR_TRY(ask("maxes", "cmd=get_maxes"));
    int value_max = reply_number("vallen_max"); /* counts the terminator */
    if (value_max < 3)
        return MPIR_Error(MPI_ERR_OTHER, "the launcher's PMI store has no room for values");
    server.chunk_bytes = MPIU_MIN(CHUNK_BYTES_MAX, (value_max - 1) / 2);
    server.takes_standstills = reply_number("standstill") == sizeof(MPIU_Standstill);

    MPIR_TRY(ask("my_kvsname", "cmd=get_my_kvsname"));
    const char *name = MPIU_wire_field(&server.reply, "kvsname");
    if (!name || strlen(name) >= sizeof server.kvsname)
        return MPIR_Error(MPI_ERR_OTHER, "the launcher's PMI store has no usable name");
    memcpy(server.kvsname, name, strlen(name) + 1);
    return MPI_SUCCESS;
}

static int join(MPIU_Job *job)
{
    if (!MPIU_wire_number(getenv("PMI_RANK"), &server.rank) ||
        !MPIU_wire_number(getenv("PMI_SIZE"), &server.size) || server.rank < 0 ||
        server.rank >= server.size)
        return MPIR_Error(MPI_ERR_OTHER, "PMI_FD is set, but PMI_RANK and PMI_SIZE name no rank");

    MPIR_TRY(ask("response_to_init", "cmd=init pmi_version=1 pmi_subversion=1"));
    MPIR_TRY(learn_store());
    MPIR_TRY(ask("appnum", "cmd=get_appnum"));
    int appnum = reply_number("appnum");
    MPIR_TRY(ask("universe_size", "cmd=get_universe_size"));
    int universe_size = reply_number("size");

    *job = (MPIU_Job){.rank = server.rank,
                      .size = server.size,
                      .appnum = MPIU_MAX(appnum, -1),
                      .universe_size = universe_size > 0 ? universe_size : -1};
    return MPI_SUCCESS;
}

int MPIU_pmi1_get_text(const char *key, const char **text)
{
    MPIR_TRY(ask("get_result", "cmd=get kvsname=%s key=%s", server.kvsname, key));
    const char *value = MPIU_wire_field(&server.reply, "value");
    *text = value ? value : "";
    return MPI_SUCCESS;
}

static void locate(int nodes[], int size)
{
    const char *mapping;
    if (MPIU_pmi1_get_text(MPIU_MAPPING_KEY, &mapping) || !MPIU_mapping_parse(mapping, nodes, size))
        memset(nodes, -1, size * sizeof *nodes);
}

static const char *chunk_key(char name[static MPIU_WIRE_KEY_MAX], int rank, const char *key,
                             size_t offset)
{
    snprintf(name, MPIU_WIRE_KEY_MAX, "%s#%d#%zu", key, rank, offset / server.chunk_bytes);
    return name;
}

static int put(const char *key, const void *value, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += server.chunk_bytes) {
        char name[MPIU_WIRE_KEY_MAX], hex[2 * CHUNK_BYTES_MAX + 1];
        MPIU_wire_to_hex(hex, (const char *)value + at, MPIU_MIN(server.chunk_bytes, bytes - at));
        MPIR_TRY(ask("put_result", "cmd=put kvsname=%s key=%s value=%s", server.kvsname,
                     chunk_key(name, server.rank, key, at), hex));
    }
    return MPI_SUCCESS;
}

static int barrier(void)
{
    return ask("barrier_out", "cmd=barrier_in");
}

static int get(int rank, const char *key, void *value, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += server.chunk_bytes) {
        char name[MPIU_WIRE_KEY_MAX];
        const char *hex;
        MPIR_TRY(MPIU_pmi1_get_text(chunk_key(name, rank, key, at), &hex));
        if (!MPIU_wire_from_hex((char *)value + at, MPIU_MIN(server.chunk_bytes, bytes - at), hex))
            return MPIU_pmi_wrong_length(rank, key, bytes);
    }
    return MPI_SUCCESS;
}

static void leave(void)
{
    ask("finalize_ack", "cmd=finalize");
}

static bool is_ours(void)
{
    return strncmp(server.kvsname, MPIU_WIRE_OUR_STORE, strlen(MPIU_WIRE_OUR_STORE)) == 0;
}

bool MPIU_pmi1_is_hydra(void)
{
    return strncmp(server.kvsname, "kvs_", strlen("kvs_")) == 0;
}

static int await_spawn_result(void)
{
    MPIR_TRY(receive_reply());
    const char *cause = MPIU_wire_field(&server.reply, "msg");
    if (strcmp(server.reply.command, "spawn_result") != 0 || reply_number("rc") != 0)
        return MPIR_Error(MPI_ERR_SPAWN, "the launcher cannot start the job: %s",
                          cause ? cause : "it gives no cause");
    return MPI_SUCCESS;
}

int MPIU_pmi1_request_job(int ranks, int socket)
{
    char line[64];
    int bytes = snprintf(line, sizeof line, "cmd=" MPIU_REQUEST_COMMAND " ranks=%d\n", ranks);
    if (!MPIU_send_descriptor(server.fd, line, (size_t)bytes, socket))
        return connection_lost(strerror(errno));
    return await_spawn_result();
}

int MPIU_pmi1_spawn(const char *commands, size_t bytes)
{
    MPIR_TRY(send_line(commands, bytes));
    return await_spawn_result();
}

static void abort_job(int exit_status)
{
    char line[32];
    send_line(line, snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", exit_status));
}

bool MPIU_pmi_takes_standstills(void)
{
    return server.takes_standstills;
}

/* A local socket takes so short a line whole or not at all. */
void MPIU_pmi_tell_standstill(const MPIU_Standstill *record)
{
    char hex[2 * sizeof *record + 1] = "", line[MPIU_WIRE_LINE_MAX];
    if (record)
        MPIU_wire_to_hex(hex, record, sizeof *record);
    int bytes = snprintf(line, sizeof line, "cmd=standstill%s%s\n", record ? " record=" : "", hex);
    send(server.fd, line, bytes, MSG_NOSIGNAL | MSG_DONTWAIT);
}

const MPIU_Pmi_client *MPIU_pmi1_client_on(int fd)
{
    static const MPIU_Pmi_client client = {.join = join,
                                           .locate = locate,
                                           .put = put,
                                           .barrier = barrier,
                                           .get = get,
                                           .leave = leave,
                                           .is_ours = is_ours,
                                           .abort = abort_job};
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    server.fd = fd;
    return &client;
}

/* server.h - the proxy's end of each rank's PMI-1 socket.
 *
 * A rank that breaks the protocol fails the job: it would otherwise wait for a reply forever.
 */
#pragma once

#include "launch/loop.h"
#include "launch/proxy.h"
#include "pmi/wire.h"

typedef struct {
    Watch watch;
    int rank, appnum;
    Phase phase;
    bool in_barrier;
    MPIU_Wire_reader reader;
} Connection;

void server_start(const Job *job, const Uplink *uplink);
void server_accept(Connection *connection, int fd, int rank, int appnum);

/* From the barrier. */
void server_release(Connection *connection);

/* First serves what the rank sent before it died. */
void server_close(Connection *connection);

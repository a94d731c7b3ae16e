/* stillness.h - the proxy finds out when all ranks of its host stand still together.
 *
 * They do if each has looked for work after the last of them stopped. Only a frame from another
 * host can then wake one, short of the doubts that the records name.
 *
 * Invariants:
 *  - The controller hears nothing while some rank of the host runs, unless it asks.
 *  - Records go up in order of rank, and it is the last that is taken back. So whenever the
 *    controller holds a settled record of each rank of a host, they are of one moment.
 */
#pragma once

#include "launch/server.h"

void stillness_watch(const Connection *connection, const Uplink *uplink);

/* `hex` is a record, or NULL if the rank has been woken. False if it is malformed. */
bool stillness_hear(const Connection *connection, const char *hex);

/* For a rank that aborts: " at " and its source line, or "". Only the host's first gets one. */
const char *stillness_last_place(const Connection *connection);

/* Sends up what each rank is doing now, and nothing after that. */
void stillness_describe(void);

/* streams.h - the ranks' stdin and output on their way through a link, at the proxy's end.
 *
 * Invariants:
 *  - A stream sends only while less than STREAM_WINDOW of it waits to be granted again.
 *  - Output leaves in whole lines, unless a line is very long or its rank has stopped in the
 *    middle. The rest of a line could otherwise queue behind all other ranks' output.
 */
#pragma once

#include "launch/frame.h"

/* `send` fills in the frame's host. */
void streams_start(const Job *job, void (*send)(Frame frame));

/* As in the Uplink. */
int streams_open_input(void);
void streams_add_output(int rank, Channel channel, const char *data, size_t size);

void streams_take_input(const Frame *frame);
void streams_take_grant(const Frame *frame);

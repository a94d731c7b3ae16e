/* haul.h - long messages within a node, which the kernel copies once, from buffer to buffer.
 *
 * The receiver claims pieces from the front, and so can finish while the sender computes. A sender
 * that is idle claims from the back, and each then copies half.
 *
 * Invariants:
 *  - Only the receiver ends a haul: with MATCHED, or, if the kernel has refused either end, with a
 *    CLEAR for the whole message.
 *  - A sender touches nothing until a claim has succeeded, so a late HELP is harmless.
 */
#pragma once

#include "adi/send.h"

/* Once, after shared memory is attached. */
void haul_init(void);

/* The address for a REQUEST that is about to leave, or 0. */
uint64_t haul_offer(MPID_Peer *peer, const MPIU_Buffer *buffer);

/* Puts a matched receive in its peer's backlog, unless it cannot be hauled. */
bool haul_begin(MPID_Request *receive, uint32_t send_ticket, uint64_t source);

/* Copies one piece for the backlog's first request. False if it must wait for another haul. */
bool haul_step(MPID_Request *receive);

/* Acts on a HELP or HELPED packet. */
void haul_take_packet(MPID_Peer *peer, const MPID_Packet *packet);

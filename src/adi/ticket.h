/* ticket.h - small numbers that name requests in packets, where an address could not be checked. */
#pragma once

#include "adi/request.h"

/* Never 0. */
uint32_t ticket_issue(MPID_Request *request);

/* Gives the request that a peer's packet names, and takes its ticket back. */
MPID_Request *ticket_redeem(uint32_t ticket, const MPID_Peer *peer);

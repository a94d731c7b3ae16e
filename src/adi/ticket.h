/* ticket.h - small numbers that name requests in packets, where an address could not be checked. */
#pragma once

#include "adi/request.h"

/* Never 0. */
uint32_t ticket_issue(MPID_Request *request);

/* The request of a transfer with that peer, or NULL if the ticket names none. */
MPID_Request *ticket_holder(uint32_t ticket, const MPID_Peer *peer);

/* Gives a valid ticket's request, and takes the ticket back. */
MPID_Request *ticket_redeem(uint32_t ticket);

void ticket_visit(void (*visit)(const MPID_Request *holder));

/* The peer's next ticket after that one, or 0. Takes a search. */
uint32_t ticket_next(uint32_t ticket, const MPID_Peer *peer);

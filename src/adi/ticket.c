#include "adi/ticket.h"

#include "adi/memory.h"

typedef struct {
    MPID_Request *holder;
    uint32_t next_free;
} Ticket;

static Ticket *tickets;
static uint32_t capacity, first_free;

static MPIU_COLD void grow(void)
{
    uint32_t old_capacity = capacity;
    capacity = capacity ? 2 * capacity : 64;
    size_t bytes = capacity * sizeof *tickets;
    tickets = MPID_require(realloc(tickets, bytes), bytes, "transfers in flight");
    for (uint32_t i = capacity; i-- > old_capacity;) {
        tickets[i] = (Ticket){.next_free = first_free};
        first_free = i ? i : first_free;
    }
}

uint32_t ticket_issue(MPID_Request *request)
{
    if (unlikely(!first_free))
        grow();
    uint32_t ticket = first_free;
    first_free = tickets[ticket].next_free;
    tickets[ticket].holder = request;
    return ticket;
}

MPID_Request *ticket_holder(uint32_t ticket, const MPID_Peer *peer)
{
    MPID_Request *request = ticket < capacity ? tickets[ticket].holder : NULL;
    return request && request->peer == peer ? request : NULL;
}

MPID_Request *ticket_redeem(uint32_t ticket)
{
    MPID_Request *request = tickets[ticket].holder;
    tickets[ticket] = (Ticket){.next_free = first_free};
    first_free = ticket;
    return request;
}

void ticket_visit(void (*visit)(const MPID_Request *holder))
{
    for (uint32_t ticket = 0; ticket < capacity; ticket++)
        if (tickets[ticket].holder)
            visit(tickets[ticket].holder);
}

uint32_t ticket_next(uint32_t ticket, const MPID_Peer *peer)
{
    while (++ticket < capacity)
        if (ticket_holder(ticket, peer))
            return ticket;
    return 0;
}

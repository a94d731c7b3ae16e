/* listen.c - who acts on the calls of each context. */
#include "adi/adi.h"
#include "adi/memory.h"

#define uthash_fatal(message) MPIR_fatal("%s for the table of windows", message)
#include <uthash.h>

typedef struct {
    uint64_t context;
    MPID_Listener *listener;
    UT_hash_handle hh;
} Entry;

static Entry *entries, *latest;

static Entry *find(uint64_t context)
{
    if (!latest || latest->context != context)
        HASH_FIND(hh, entries, &context, sizeof context, latest);
    return latest;
}

void MPID_listen(uint64_t context, MPID_Listener *listener)
{
    Entry *entry = find(context);
    if (entry) {
        HASH_DEL(entries, entry);
        free(entry);
        latest = NULL;
    }
    if (listener) {
        entry = MPID_allocate(sizeof *entry, "a window");
        *entry = (Entry){.context = context, .listener = listener};
        HASH_ADD(hh, entries, context, sizeof context, entry);
    }
}

void recv_call(const MPID_Peer *peer, const MPID_Packet *packet, const char *data)
{
    const Entry *entry = find(packet->envelope.context);
    MPID_Call call = {packet->envelope, packet->bytes, {packet->send_ticket, packet->recv_ticket}};
    if (peer->is_remote)
        atomic_store_explicit(&MPID_helper.was_called, true, memory_order_relaxed);
    if (entry)
        entry->listener->hear(entry->listener, peer->index, &call,
                              MPIU_contiguous(data, packet->length));
}

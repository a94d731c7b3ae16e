/* ofi.h - the transport between nodes, over any reliable-datagram provider of libfabric.
 *
 * Packets travel in frames: numbered, marked with the job's key, and holding one packet or a burst.
 * The data of a large contiguous message goes directly from buffer to buffer instead.
 */
#pragma once

#include "adi/meet.h"
#include "adi/packet.h"

struct sockaddr;
typedef struct Ofi_frame Ofi_frame;

/* This process's connection with one peer. All zeros before first use. */
typedef struct {
    uint64_t address;
    uint64_t guest_key; /* of the peer's job, unless that is this one */
    bool has_address, has_answered;
    Ofi_frame *knock; /* that is under way */
    bool must_knock;
    bool is_parting, is_lost; /* only a guest's link outlives its loss */
    int64_t first_attempt;

    Ofi_frame *open;   /* still taking packets */
    Ofi_frame *queued; /* closed, and waiting for the provider */
    int unfinished;    /* frames, in any state */
    int pieces;        /* of direct transfers */
    MPID_Link waiting; /* in the list of peers with open or queued frames, unless `next` is NULL */
    unsigned burst, burst_poll;

    uint32_t frames_sent, frames_received;
    Ofi_frame *early; /* copies of frames that overtook others */

    uint32_t sent_at_check, received_at_check, sent_at_probe; /* the counts of frames back then */
    bool had_gap;
} Ofi_link;

/* Of one packet. */
MPIU_EXTERN uint32_t ofi_most_data;

/* One before, between and after the two barriers of joining. */
int ofi_offer(void);
int ofi_attach(void);
void ofi_begin(void);

/* In their place, when a job of one node meets another node. Providers over IP take the interface
 * that has that address, or with NULL the loopback. */
int ofi_open_late(const struct sockaddr *own_address);

/* What a guest needs to reach this process. */
int ofi_own_card(MPID_Fabric_card *card, bool for_other_machines);

/* Forgets a guest to which nothing is on its way. */
void ofi_disconnect(MPID_Peer *peer);

/* While leaving, the launcher cannot be asked for addresses, and peers may be gone. */
void ofi_set_leaving(bool leaving);

/* ---- Sending */

bool ofi_reserve(MPID_Peer *peer, uint32_t data_bytes, MPID_Room *room);
bool ofi_is_in_burst(MPID_Peer *peer, size_t data_bytes);
void ofi_publish(MPID_Peer *peer, bool in_burst);

/* A long eager message can leave from its own buffer. The send completes once that is free. */
bool ofi_would_borrow(const MPID_Peer *peer, const MPIU_Buffer *buffer);
void ofi_publish_borrowed(MPID_Request *send, const MPID_Room *room);

/* Completes a send when its burst leaves, so that waiting for it makes that happen. */
void ofi_complete_with_burst(MPID_Request *send);

/* Ends all bursts, and offers the provider what it refused before. True if anything left. */
bool ofi_flush(void);

bool ofi_is_sending(void);

/* ---- Direct transfers, which complete their request. False means "not now". */

bool ofi_fits_direct(const MPIU_Buffer *buffer);
bool ofi_recv_direct(MPID_Request *receive);
bool ofi_send_direct(MPID_Request *send);
bool ofi_has_direct_transfers(void);

/* ---- Progress */

/* Delivers what has arrived. True if anything happened. */
bool ofi_poll(void);

/* Call often. Ends the job, in time, if frames were lost without a word from the provider. */
void ofi_check_links(void);

typedef struct {
    int descriptor; /* becomes readable when there is work; -1 if there is none to rely on */
    bool must_poll; /* there may be work that the descriptor will not announce */
} Ofi_rest;

Ofi_rest ofi_prepare_to_sleep(void);

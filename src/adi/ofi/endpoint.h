/* endpoint.h - this process's one libfabric endpoint, and the addresses of its peers. */
#pragma once

#include "adi/node.h"
#include "adi/ofi/library.h"
#include "adi/peer.h"

#include <rdma/fi_endpoint.h>

enum {
    OFI_RECEIVING_FRAMES = 64
};

typedef struct {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_wait *wait_set;
    struct fid_cq *cq;
    struct fid_ep *ep;
    int wait_descriptor; /* -1 if the provider has none */
    MPID_Fabric_card card;
    bool is_stream; /* the provider writes each message straight to a TCP socket */
    bool leaving;
    bool peers_may_be_gone; /* since this process first began to leave */
} Ofi_endpoint;

MPIU_EXTERN Ofi_endpoint ofi;

/* Whatever is given to the provider, until its completion comes back. */
typedef struct Ofi_operation Ofi_operation;
struct Ofi_operation {
    struct fi_context2 context;
    /* `failure` is 0 or one of libfabric's error numbers. */
    void (*finish)(Ofi_operation *operation, size_t bytes, int failure);
    struct fid_mr *region;
    void *descriptor;
};

/* `own_address` is as for provider_choose. */
int endpoint_open(const struct sockaddr *own_address);

/* What marks a link's frames and transfers. Both ends have the same. */
static inline uint64_t endpoint_key(const MPID_Peer *peer)
{
    return MPID_placement.job_key ^ peer->ofi.guest_key;
}

/* For providers that need local memory registered; for others they do nothing. `access`
 * is FI_SEND, FI_RECV or both: read-only memory cannot be registered for receiving. */
void endpoint_register(Ofi_operation *operation, const void *memory, size_t bytes, uint64_t access);
void endpoint_deregister(Ofi_operation *operation);

/* Looks the peer's address up at first use. False if that cannot be done now. */
bool endpoint_resolve(MPID_Peer *peer);

/* Takes the result of a call that sends to a peer. True if the provider took the operation, false
 * if it should be tried again. Ends the job if the peer cannot be reached. */
bool endpoint_took(MPID_Peer *peer, ssize_t result);

/* Ends the job, unless it or the link is ending anyway. `peer` is NULL if the provider does not
 * tell. */
void endpoint_lost(MPID_Peer *peer, int failure);

/* internal.h - what the files of this folder share. */
#pragma once

#include "adi/standstill.h"
#include "mpir/diagnose.h"

typedef struct {
    char text[64];
} Phrase;

static inline bool comm_is_users(const MPIR_Comm *comm)
{
    return comm->object.key == comm->object.handle;
}

/* ---- caller.c */

/* Finds the MPI call that this thread is in, and where it was made, from the stack. */
void caller_find(MPIU_Standstill *record);

/* ---- collective.c */

/* Accepts NULL. */
Phrase phrase_for_comm(const MPIR_Comm *comm);

/* Such as "bcast with root 1". */
Phrase collective_of_tag(const MPIR_Comm *comm, int tag);

bool collective_tag_is_blocking(int tag);

/* Whether a message cannot be for the present blocking call on `comm`, nor for a later call. */
bool collective_is_astray(const MPIR_Comm *comm, int tag);

/* The peer that a receive's source stands for. */
int collective_peer(const MPIR_Comm *comm, int source);

/* The peer of a lockbox's member, or MPID_ANY_PEER if it is not in that communicator's. */
int collective_peer_of_member(const MPIR_Comm *comm, const void *member);

/* Of any form. */
uint64_t collective_count(const MPIR_Comm *comm);

/* Records the latest blocking call on `comm`. */
void collective_describe(const MPIR_Comm *comm, bool is_past, MPIU_Standstill *record);

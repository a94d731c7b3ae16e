/* sharing.h - memory that processes of a node come to share while they run. It has no name. */
#pragma once

#include "util/compiler.h"

/* ---- Ranges of addresses, in whole pages */

typedef struct {
    char *base; /* NULL if there is none */
    size_t bytes;
} MPID_Mapping;

size_t MPID_page_bytes(void);

/* Addresses with no memory behind them yet. `alignment` is a power of two. */
int MPID_mapping_reserve(size_t bytes, size_t alignment, MPID_Mapping *mapping);
void MPID_mapping_end(MPID_Mapping *mapping);

/* Fails if the node, or this process's cgroup, has not that much memory left. */
int MPID_memory_check(size_t bytes);
bool MPID_memory_is_left(size_t bytes);

/* ---- A segment, which one process makes and others take. None of this blocks. */

typedef struct {
    char name[6];
} MPID_Mailbox;

struct sockaddr_un;

/* Gives a Unix socket an abstract name that is free. */
bool MPID_mailbox_bind(int socket, MPID_Mailbox *mailbox);

/* Gives the address's length. */
unsigned MPID_mailbox_address(MPID_Mailbox mailbox, struct sockaddr_un *address);

typedef struct {
    int descriptor, mailbox; /* -1 if not open. A segment of one process needs no descriptor. */
} MPID_Segment;

/* Makes the segment if the descriptor is -1. */
int MPID_segment_grow(int *descriptor, uint64_t bytes);

/* In this order: a taker opens a mailbox, the maker sends to it, and the taker takes. */
int MPID_segment_expect(MPID_Segment *segment, MPID_Mailbox *mailbox);
int MPID_segment_send(const MPID_Segment *segment, MPID_Mailbox mailbox);
int MPID_segment_take(MPID_Segment *segment);

int MPID_segment_map(const MPID_Segment *segment, MPID_Mapping mapping);

/* Gives a part its memory now, near this process, so that touching it cannot raise a signal. */
int MPID_segment_commit(int descriptor, uint64_t offset, size_t bytes);

/* The mappings stay. */
void MPID_segment_close(MPID_Segment *segment);

/* ---- The heap: blocks that this process can lend to others of its node */

/* NULL if there can be no such block. It begins a page. */
void *MPID_heap_allocate(size_t bytes);

/* False if it is no block of the heap. */
bool MPID_heap_free(void *block);

typedef struct {
    int process, descriptor;
    uint64_t device, inode; /* prove that those two name the lender's heap */
    uint64_t offset;        /* of the first page */
} MPID_Loan;

/* False unless the memory lies in one block. */
bool MPID_heap_lend(const void *memory, size_t bytes, MPID_Loan *loan);

/* Maps a loan into reserved addresses. False where the system does not allow it. */
bool MPID_heap_borrow(const MPID_Loan *loan, void *place, size_t bytes);

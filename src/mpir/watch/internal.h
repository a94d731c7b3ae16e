/* internal.h - what the parts of --check and --profile share. */
#pragma once

#include "adi/memory.h"
#include "mpir/watch.h"
#include "pmi/pmi.h"

#include <stdio.h>
#include <uthash.h>

/* Ends the job with a finding of --check. */
[[noreturn]] MPIU_PRINTF(1) void watch_fail(const char *format, ...);

static inline void *watch_allocate(size_t bytes)
{
    return memset(MPID_allocate(bytes, "--check or --profile"), 0, bytes);
}

/* One block of a buffer. */
typedef struct {
    const void *base;
    MPI_Count count;
    MPIR_Datatype *type;
} Watch_block;

Watch_block watch_block(const MPIR_Watched_buffer *buffer, int index);

/* A digest of the basic types in the first `bytes` of a stream of the type. */
uint64_t watch_signature(const MPIR_Datatype *type, MPI_Count bytes);

/* ---- Operations: a call's buffers, from its start until the program learns that it is done */

typedef struct {
    Watch_block block; /* holds its type */
    bool written;
    MPIR_Watched_peer to, from;
} Watch_span;

typedef struct Watch_operation {
    const char *name;
    MPIR_Comm *comm;     /* which the call or the request holds; NULL if it has no peers */
    bool sends_messages; /* that receives match */
    bool active;
    struct Watch_region *regions;
    uint64_t checksum; /* of what it only reads */
    struct Watch_expectation *expectation;

    MPIR_Request *request;
    const MPIR_Request_ops *ops; /* the request's own */
    UT_hash_handle hh;

    int span_count;
    Watch_span spans[];
} Watch_operation;

void operation_begin(MPIR_Watched *call);
void operation_end(MPIR_Watched *call, int code);

/* ---- Buffers in flight */

void regions_claim(Watch_operation *operation);
/* `verify` that what it only reads has not changed. */
void regions_release(Watch_operation *operation, bool verify);

/* ---- Notes: a sender tells its receiver, beside each message, how it described the data */

typedef struct Watch_expectation Watch_expectation;

/* What all ranks of a collective must give alike. */
typedef struct {
    char call[32], op[24];
    int root;
} Watch_terms;

/* `traffic` is a MPIR_CONTEXT_ kind. A block without a type is empty. */
void note_send(const MPIR_Comm *comm, int traffic, MPIR_Watched_peer to, Watch_block block,
               Watch_terms terms);

/* The last note may stand for a message that will not come. */
void note_withdraw(const MPIR_Comm *comm, MPIR_Watched_peer to);

/* Made as a receive is posted. It is compared and freed once it has a block and an outcome. */
Watch_expectation *note_expect(const MPIR_Comm *comm, int traffic, MPIR_Watched_peer from);
void expectation_describe(Watch_expectation *expectation, Watch_block block, Watch_terms terms);
/* A rank of MPI_PROC_NULL says that no message came. */
void expectation_resolve(Watch_expectation *expectation, const MPIR_Comm *comm, int rank, int tag);

/* Compares what can be compared. */
void notes_settle(void);
/* Until no collective on the communicator lacks a note. */
void notes_await(const MPIR_Comm *comm);
void notes_finish(void);

/* Before a collective: compares its arguments with the other ranks'. */
void agreement_check(const MPIR_Watched *call);

/* ---- Handles that were never freed */

void leaks_add(const MPIU_Object *object, const char *call);

/* ---- The profile */

static inline bool is_profiling(void)
{
    return *MPIR_cvar_string(MPIR_cvar.profile);
}

void profile_start(void);
void profile_begin(MPIR_Watched *call);
void profile_end(const MPIR_Watched *call);
void profile_traffic(const Watch_operation *operation);

/* This rank's figures, as JSON. Forgets them. */
void profile_write(FILE *json);

void json_string(FILE *json, const char *text);
void page_open(void);
/* Collective over the job. */
void page_write(void);

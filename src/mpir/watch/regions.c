/* regions.c - finds buffers that overlap or change while they are in flight.
 *
 * Memory that operations write is in a tree. Its pieces never overlap, so one search finds any
 * conflict. Memory that they only read may be shared, and is checksummed instead.
 */
#include "mpir/watch/internal.h"
#include "util/hash.h"

#include <search.h>

typedef struct Watch_region {
    uintptr_t start, end;
    Watch_operation *operation;
    struct Watch_region *next;
} Region;

static void *tree;

static int compare(const void *one, const void *other)
{
    const Region *a = one, *b = other;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

static void release_all(Watch_operation *operation)
{
    for (Region *region; (region = operation->regions); free(region)) {
        operation->regions = region->next;
        tdelete(region, &tree, compare);
    }
}

/* Once a program has freed a request, nobody can say when it takes the buffer back. */
static bool is_given_up(const Watch_operation *operation)
{
    return operation->request &&
           operation->request->object.key != operation->request->object.handle;
}

static void check_free(const Region *piece, bool written)
{
    for (Region **found; (found = tfind(piece, &tree, compare));) {
        Watch_operation *owner = (*found)->operation;
        void *address = (void *)MPIU_MAX(piece->start, (*found)->start);
        if (owner == piece->operation)
            watch_fail("%s would %s the memory at %p", owner->name,
                       written ? "write twice to" : "both read and write", address);
        if (!is_given_up(owner))
            watch_fail("%s %s the memory at %p, into which an unfinished %s is receiving",
                       piece->operation->name, written ? "writes" : "reads", address, owner->name);
        release_all(owner);
    }
}

static void claim_piece(Watch_operation *operation, struct iovec piece, bool written)
{
    Region wanted = {(uintptr_t)piece.iov_base, (uintptr_t)piece.iov_base + piece.iov_len,
                     operation, operation->regions};
    check_free(&wanted, written);
    if (!written)
        return;
    operation->regions = watch_allocate(sizeof wanted);
    *operation->regions = wanted;
    if (!tsearch(operation->regions, &tree, compare))
        watch_fail("%s: no memory to follow its buffer", operation->name);
}

static void sum_piece(Watch_operation *operation, struct iovec piece, bool written [[maybe_unused]])
{
    for (size_t at = 0; at < piece.iov_len; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        MPIU_copy_short(&word, (char *)piece.iov_base + at,
                        MPIU_MIN(sizeof word, piece.iov_len - at));
        operation->checksum = MPIU_hash(operation->checksum, word);
    }
}

static void for_pieces(Watch_operation *operation, bool written,
                       void (*visit)(Watch_operation *operation, struct iovec piece, bool written))
{
    for (int i = 0; i < operation->span_count; i++) {
        Watch_block block = operation->spans[i].block;
        MPIU_Buffer buffer = MPIR_buffer(block.base, block.count, block.type);
        for (size_t done = 0; operation->spans[i].written == written && done < buffer.bytes;) {
            struct iovec pieces[64];
            size_t count = MPIU_LENGTH(pieces);
            done += MPIR_buffer_iovec(&buffer, done, buffer.bytes - done, pieces, &count);
            for (size_t piece = 0; piece < count; piece++)
                visit(operation, pieces[piece], written);
        }
    }
}

static uint64_t take_checksum(Watch_operation *operation)
{
    operation->checksum = 0;
    for_pieces(operation, false, sum_piece);
    return operation->checksum;
}

void regions_claim(Watch_operation *operation)
{
    for_pieces(operation, true, claim_piece);
    for_pieces(operation, false, claim_piece);
    take_checksum(operation);
}

void regions_release(Watch_operation *operation, bool verify)
{
    release_all(operation);
    uint64_t before = operation->checksum;
    if (verify && take_checksum(operation) != before)
        watch_fail("the send buffer of an %s changed before that was complete", operation->name);
}

/* heap.c - blocks in one anonymous file, which borrowers open through /proc.
 *
 * So a loan needs nothing of its lender, and costs nothing until it is used. Offsets in the file
 * are never reused. Freed blocks are kept for a while, since a new one costs system calls.
 */
#include "adi/shm/sharing.h"

#include "adi/node.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

enum {
    MOST_BLOCKS = 256, /* each takes at least a page, and one of the kernel's mappings */
    MOST_SPARES = 16,
    MOST_SPARE_BYTES = 64 << 20
};

typedef struct Block {
    struct Block *prev, *next;
    char *base;
    size_t bytes;
    off_t offset;
} Block;

static Block *blocks, *spares; /* newest first */
static int block_count, spare_count;
static size_t spare_bytes;
static int descriptor = -1;
static off_t next_offset;

static void give_back(Block *block)
{
    if (block->base != MAP_FAILED)
        munmap(block->base, block->bytes);
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block->offset,
              (off_t)block->bytes);
    free(block);
}

static Block *new_block(size_t bytes)
{
    off_t end;
    if (__builtin_add_overflow(next_offset, bytes, &end) || MPID_memory_check(bytes) ||
        MPID_segment_grow(&descriptor, (uint64_t)end))
        return NULL;
    Block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (Block){.base = MAP_FAILED, .bytes = bytes, .offset = next_offset};
    next_offset = end;
    if (!MPID_segment_commit(descriptor, (uint64_t)block->offset, bytes))
        block->base =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, block->offset);
    if (block->base != MAP_FAILED)
        return block;
    give_back(block);
    return NULL;
}

static Block *take_spare(Block *block)
{
    DL_DELETE(spares, block);
    spare_count--;
    spare_bytes -= block->bytes;
    return block;
}

void *MPID_heap_allocate(size_t bytes)
{
    if (!bytes || block_count == MOST_BLOCKS || MPID_placement.node_size == 1)
        return NULL;
    bytes = MPIU_ROUND_UP(bytes, MPID_page_bytes());
    Block *block = spares;
    while (block && (block->bytes < bytes || block->bytes / 2 > bytes))
        block = block->next;
    block = block ? take_spare(block) : new_block(bytes);
    if (!block)
        return NULL;
    DL_PREPEND(blocks, block);
    block_count++;
    return block->base;
}

static Block *block_around(const void *memory)
{
    Block *block = blocks;
    while (block && (uintptr_t)memory - (uintptr_t)block->base >= block->bytes)
        block = block->next;
    return block;
}

bool MPID_heap_free(void *memory)
{
    Block *block = block_around(memory);
    if (!block)
        return false;
    DL_DELETE(blocks, block);
    block_count--;
    DL_PREPEND(spares, block);
    spare_count++;
    spare_bytes += block->bytes;
    while (spares && (spare_count > MOST_SPARES || spare_bytes > MOST_SPARE_BYTES))
        give_back(take_spare(spares->prev)); // NOLINT(clang-analyzer-unix.Malloc): it is unlinked
    return true;
}

bool MPID_heap_lend(const void *memory, size_t bytes, MPID_Loan *loan)
{
    const Block *block = block_around(memory);
    size_t skipped = block ? (size_t)((const char *)memory - block->base) : 0;
    struct stat file;
    if (!block || bytes > block->bytes - skipped || fstat(descriptor, &file))
        return false;
    *loan = (MPID_Loan){getpid(), descriptor, file.st_dev, file.st_ino,
                        block->offset + skipped - skipped % MPID_page_bytes()};
    return true;
}

/* In another namespace of process ids the path may name anything, so look before opening. */
bool MPID_heap_borrow(const MPID_Loan *loan, void *place, size_t bytes)
{
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", loan->process, loan->descriptor);
    if (stat(path, &file) || file.st_dev != loan->device || file.st_ino != loan->inode)
        return false;
    int heap = open(path, O_RDWR | O_CLOEXEC);
    if (heap < 0)
        return false;
    void *mapped = mmap(place, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, heap,
                        (off_t)loan->offset);
    close(heap);
    return mapped != MAP_FAILED;
}

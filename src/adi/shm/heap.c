/* heap.c - blocks in one anonymous file, which borrowers open through /proc.
 *
 * So a loan needs nothing of its lender, and costs nothing until it is used. Offsets in the file
 * are never reused. Freed blocks are kept for a while, since a new one costs system calls.
 *
 * In all else a block is like the C library's: pages take memory where and when they are first
 * touched, and a child made by fork has a copy.
 */
#include "adi/shm/sharing.h"

#include "adi/node.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

enum {
    MOST_BLOCKS = 256, /* each takes at least a page, and one of the kernel's mappings */
    /* Programs make many small blocks, which must neither cost system calls nor crowd out the large
     * ones. A few are shared, for counters and flags. */
    SMALL = 64 << 10,
    MOST_SMALL_BLOCKS = 16,
    MOST_SPARES = 2 * MOST_SMALL_BLOCKS,
    MOST_SPARE_BYTES = 64 << 20
};

typedef struct Block {
    struct Block *prev, *next;
    char *base;
    char *copy; /* during a fork */
    size_t bytes;
    off_t offset;
} Block;

static Block *blocks, *spares; /* newest first */
static int block_count, small_count, spare_count;
static size_t spare_bytes;
static int descriptor = -1;
static off_t next_offset;
static bool is_child; /* has no file, and its blocks are private */

/* Keeps the lists whole for fork, which may be called with or without the library's lock. */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;

static void give_back(Block *block)
{
    munmap(block->base, block->bytes);
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block->offset,
              (off_t)block->bytes);
    free(block);
}

static Block *take_spare(Block *block)
{
    DL_DELETE(spares, block);
    spare_count--;
    spare_bytes -= block->bytes;
    return block;
}

/* ---- Forking. The copies are made beforehand, since the parent does not wait for its child. */

/* Pages that have never been touched stay so. */
static char *copy_of(const Block *block)
{
    char *copy =
        mmap(NULL, block->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    off_t end = block->offset + (off_t)block->bytes;
    for (off_t at = block->offset, hole; copy != MAP_FAILED && at < end; at = hole) {
        if ((at = lseek(descriptor, at, SEEK_DATA)) < 0 || at >= end)
            break;
        hole = lseek(descriptor, at, SEEK_HOLE);
        hole = hole < 0 ? end : MPIU_MIN(hole, end);
        memcpy(copy + (at - block->offset), block->base + (at - block->offset), hole - at);
    }
    return copy;
}

static void before_fork(void)
{
    const size_t stat_block = 512;
    struct stat file;
    pthread_mutex_lock(&changing);
    bool has_room = blocks && !fstat(descriptor, &file) &&
                    MPID_memory_is_left((size_t)file.st_blocks * stat_block);
    for (Block *block = blocks; block; block = block->next)
        block->copy = has_room ? copy_of(block) : MAP_FAILED;
}

static void after_fork_in_parent(void)
{
    for (const Block *block = blocks; block; block = block->next)
        if (block->copy != MAP_FAILED)
            munmap(block->copy, block->bytes);
    pthread_mutex_unlock(&changing);
}

/* With no room for a copy, the child may see the parent's later stores, but never the reverse. */
static void after_fork_in_child(void)
{
    for (const Block *block = blocks; block && descriptor >= 0; block = block->next)
        if (block->copy == MAP_FAILED ||
            mremap(block->copy, block->bytes, block->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                   block->base) == MAP_FAILED)
            (void)!mmap(block->base, block->bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, descriptor, block->offset);
    if (descriptor >= 0)
        close(descriptor);
    descriptor = -1;
    is_child = true;
    pthread_mutex_unlock(&changing);
}

/* ---- Blocks */

static Block *new_block(size_t bytes)
{
    static bool watches_forks;
    if (!watches_forks)
        watches_forks = !pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    off_t end;
    if (!watches_forks || ckd_add(&end, next_offset, bytes) || !MPID_memory_is_left(bytes) ||
        MPID_segment_grow(&descriptor, (uint64_t)end))
        return NULL;
    Block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (Block){.bytes = bytes, .offset = next_offset};
    block->base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, next_offset);
    if (block->base == MAP_FAILED) {
        free(block);
        return NULL;
    }
    next_offset = end;
    return block;
}

static bool suits(const Block *spare, size_t bytes)
{
    return spare->bytes >= bytes &&
           (bytes < SMALL ? spare->bytes < SMALL : spare->bytes / 2 <= bytes);
}

void *MPID_heap_allocate(size_t bytes)
{
    if (!bytes || block_count == MOST_BLOCKS || MPID_placement.node_size == 1 || is_child)
        return NULL;
    bytes = MPIU_ROUND_UP(bytes, MPID_page_bytes());
    if (bytes < SMALL && small_count == MOST_SMALL_BLOCKS)
        return NULL;
    Block *block = spares;
    while (block && !suits(block, bytes))
        block = block->next;
    block = block ? take_spare(block) : new_block(bytes);
    if (!block)
        return NULL;
    pthread_mutex_lock(&changing);
    DL_PREPEND(blocks, block);
    pthread_mutex_unlock(&changing);
    block_count++;
    small_count += block->bytes < SMALL;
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
    Block *block = (uintptr_t)memory & (MPID_page_bytes() - 1) ? NULL : block_around(memory);
    if (!block)
        return false;
    pthread_mutex_lock(&changing);
    DL_DELETE(blocks, block);
    pthread_mutex_unlock(&changing);
    block_count--;
    small_count -= block->bytes < SMALL;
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

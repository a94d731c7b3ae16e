/* arena.c - one sparse anonymous file, cut into blocks whose sizes are powers of two. */
#include "adi/sim/arena.h"

#include "pmi/pmi.h"
#include "util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SIZES = 33,
    LARGEST_KEPT = 64 << 20, /* the pages of larger blocks go back to the kernel */
    PAGE = 64 << 10          /* the largest that kernels have */
};

typedef struct {
    alignas(MPIU_CACHE_LINE) size_t lines_used;
    Ref first_free[SIZES];
} Header;

typedef struct {
    int process, descriptor;
    size_t bytes;
} Offer;

char *arena_base;
static Offer offer = {.descriptor = -1};

static int failure(void)
{
    return MPIR_Error(MPI_ERR_OTHER, "cannot share the simulator's memory: %s", strerror(errno));
}

/* Addresses for several times the host's memory, since most blocks are only partly used. */
static size_t addresses_to_take(void)
{
    size_t bytes = 4 * (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit addresses, file;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_FSIZE, &file);
    bytes = MPIU_MIN(bytes, (size_t)UINT32_MAX * MPIU_CACHE_LINE);
    return MPIU_MIN(bytes, MPIU_MIN(addresses.rlim_cur / 4, file.rlim_cur));
}

static int map(void)
{
    arena_base = mmap(NULL, offer.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, offer.descriptor, 0);
    if (arena_base == MAP_FAILED)
        return failure();
    madvise(arena_base, offer.bytes, MADV_DONTDUMP);
    return MPI_SUCCESS;
}

int arena_offer(size_t root_bytes)
{
    offer =
        (Offer){getpid(), memfd_create("meridian-simulation", MFD_CLOEXEC), addresses_to_take()};
    if (sizeof(Header) + root_bytes > offer.bytes)
        return MPIR_Error(MPI_ERR_NO_MEM, "no room to simulate a machine so large");
    if (offer.descriptor < 0 || ftruncate(offer.descriptor, (off_t)offer.bytes))
        return failure();
    MPIR_TRY(map());
    ((Header *)arena_base)->lines_used = (sizeof(Header) + root_bytes) / MPIU_CACHE_LINE + 1;
    return MPIU_pmi_put("simulation", &offer, sizeof offer);
}

int arena_attach(void)
{
    if (arena_base)
        return MPI_SUCCESS;
    MPIR_TRY(MPIU_pmi_get(0, "simulation", &offer, sizeof offer));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", offer.process, offer.descriptor);
    offer.descriptor = open(path, O_RDWR | O_CLOEXEC);
    return offer.descriptor < 0 ? failure() : map();
}

void *arena_root(void)
{
    close(offer.descriptor);
    return (Header *)arena_base + 1;
}

/* A block of this size has 1 << size lines. */
static int size_for(size_t bytes)
{
    return bytes <= MPIU_CACHE_LINE ? 0 : 64 - __builtin_clzll((bytes - 1) / MPIU_CACHE_LINE);
}

void *arena_take(size_t bytes)
{
    Header *header = (Header *)arena_base;
    int size = size_for(bytes);
    if (size < SIZES && header->first_free[size]) {
        Ref *block = arena_at(header->first_free[size]);
        header->first_free[size] = *block;
        return block;
    }
    size_t first = header->lines_used;
    header->lines_used += (size_t)1 << size;
    if (header->lines_used > offer.bytes / MPIU_CACHE_LINE)
        MPIR_fatal("out of memory: the simulator holds a copy of each message until it is "
                   "received, and has no room for %zu bytes more",
                   bytes);
    return arena_at((Ref)first);
}

void arena_give(void *block, size_t bytes)
{
    Ref *first_free = &((Header *)arena_base)->first_free[size_for(bytes)];
    if (bytes > LARGEST_KEPT)
        madvise((char *)block + -(uintptr_t)block % PAGE, (bytes / PAGE - 1) * PAGE, MADV_REMOVE);
    *(Ref *)block = *first_free;
    *first_free = arena_ref(block);
}

void refs_append(Refs *refs, const void *block)
{
    if (refs->count == refs->room) {
        uint32_t room = MPIU_MAX(2 * refs->room, MPIU_CACHE_LINE / sizeof(Ref));
        Ref *items = arena_take(room * sizeof(Ref));
        if (refs->room) {
            memcpy(items, refs_items(refs), refs->room * sizeof(Ref));
            arena_give(refs_items(refs), refs->room * sizeof(Ref));
        }
        *refs = (Refs){arena_ref(items), refs->count, room};
    }
    refs_items(refs)[refs->count++] = arena_ref(block);
}

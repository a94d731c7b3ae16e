/* windows.c - movers for CPUs that can compress and expand 64 bytes under a mask (AVX-512 VBMI2).
 *
 * A window is up to 64 bytes of memory with a bit for each byte that is data. However many short
 * runs it holds, it moves in one masked load and one masked store, with no branch. Masked bytes are
 * neither read nor written, so gaps may be unmapped or belong to another thread.
 */
#include "mpir/datatype/dataloop.h"

#ifdef __x86_64__

#include "util/settings.h"

#include <immintrin.h>
#include <stdlib.h>

#define VBMI2 __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi2,popcnt")))

enum {
    WIDTH = 64,
    MAX_RUNS_PER_PERIOD = 256,
    MAX_RUNS_PER_ITEM = 8,      /* of a list, which keeps memory in step with the description */
    MAX_AVERAGE_RUN = 2 * WIDTH /* longer ones are better left to memcpy */
};

typedef struct {
    __mmask64 mask;  /* of the data in memory */
    __mmask64 front; /* as many bits, all at the low end: of the same data in the stream */
    ptrdiff_t offset;
} Window;

/* For a list, windows over all of it. For a stride, over `period` items, and then they repeat. */
typedef struct MPIR_Windows {
    size_t period;
    size_t count;
    size_t *starts; /* where each window is in the stream, and then where the last one ends */
    Window each[];
} Windows;

/* The forms of compress and expand that zero would wait for their destination register on Zen. */
VBMI2 MPIU_INLINE void move_masked(uintptr_t address, __mmask64 mask, char *packed, __mmask64 front,
                                   bool unpacking)
{
    if (unpacking) {
        __m512i data = _mm512_maskz_loadu_epi8(front, packed);
        _mm512_mask_storeu_epi8((void *)address, mask, _mm512_mask_expand_epi8(data, mask, data));
    } else {
        __m512i data = _mm512_maskz_loadu_epi8(mask, (void *)address);
        _mm512_mask_storeu_epi8(packed, front, _mm512_mask_compress_epi8(data, mask, data));
    }
}

VBMI2 MPIU_INLINE char *move_window(uintptr_t address, uint64_t mask, char *packed, bool unpacking)
{
    unsigned bytes = (unsigned)_mm_popcnt_u64(mask);
    move_masked(address, mask, packed, _bzhi_u64(UINT64_MAX, bytes), unpacking);
    return packed + bytes;
}

/* Masks load twice as fast from memory as they come from integer registers, so none is computed. */
VBMI2 MPIU_INLINE char *move_windows(const Windows *windows, size_t first, size_t end,
                                     uintptr_t origin, char *packed, bool unpacking)
{
    const size_t *starts = windows->starts;
    uintptr_t stream = (uintptr_t)packed - starts[first];
    for (size_t i = first; i < end; i++) {
        const Window *window = &windows->each[i];
        move_masked(origin + window->offset, window->mask, (char *)(stream + starts[i]),
                    window->front, unpacking);
    }
    return (char *)(stream + starts[end]);
}

/* Moves the bytes from `from` to `to` of the windows' stream. */
VBMI2 MPIU_INLINE void move_range(const Windows *windows, uintptr_t origin, size_t from, size_t to,
                                  char *packed, bool unpacking)
{
    size_t first = from ? MPIR_search_starts(windows->starts, windows->count, from) : 0;
    size_t last = MPIR_search_starts(windows->starts, windows->count, to - 1);
    const Window *head = &windows->each[first], *tail = &windows->each[last];
    uint64_t wanted = UINT64_MAX << (from - windows->starts[first]);
    if (head < tail) {
        packed =
            move_window(origin + head->offset, _pdep_u64(wanted, head->mask), packed, unpacking);
        packed = move_windows(windows, first + 1, last, origin, packed, unpacking);
        wanted = UINT64_MAX;
    }
    wanted = _bzhi_u64(wanted, (unsigned)(to - windows->starts[last]));
    move_window(origin + tail->offset, _pdep_u64(wanted, tail->mask), packed, unpacking);
}

VBMI2 MPIU_INLINE void move_periods(const MPIR_Loop *loop, uintptr_t origin, size_t count,
                                    char *packed, bool unpacking)
{
    const Windows *windows = loop->windows;
    size_t period = windows->period;
    uintptr_t step = MPIR_item_offset(loop, period);
    if (windows->count == 1) { /* then the masks stay in registers */
        for (uint64_t mask = windows->each[0].mask; count >= period;
             count -= period, origin += step)
            packed = move_window(origin, mask, packed, unpacking);
    } else {
        for (; count >= period; count -= period, origin += step)
            packed = move_windows(windows, 0, windows->count, origin, packed, unpacking);
    }
    if (count)
        move_range(windows, origin, 0, count * loop->item_size, packed, unpacking);
}

VBMI2 static void move_strided(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                               char *packed, bool unpacking)
{
    origin += MPIR_item_offset(loop, first);
    if (unpacking)
        move_periods(loop, origin, count, packed, true);
    else
        move_periods(loop, origin, count, packed, false);
}

VBMI2 static void move_listed(const MPIR_Loop *loop, uintptr_t origin, size_t first, size_t count,
                              char *packed, bool unpacking)
{
    size_t from = MPIR_item_start(loop, first), to = MPIR_item_start(loop, first + count);
    if (unpacking)
        move_range(loop->windows, origin, from, to, packed, true);
    else
        move_range(loop->windows, origin, from, to, packed, false);
}

static uint64_t low_bits(size_t count)
{
    return UINT64_MAX >> (WIDTH - count);
}

/* Covers the runs with windows, and returns how many. Without `windows` it only counts. */
static size_t cover(const struct iovec *runs, size_t run_count, Windows *windows)
{
    size_t count = 0;
    uintptr_t opening = 0;
    size_t taken = WIDTH; /* of the open window; data can join it only further on */
    for (const struct iovec *run = runs; run < runs + run_count; run++) {
        uintptr_t address = (uintptr_t)run->iov_base;
        for (size_t left = run->iov_len; left;) {
            if (address - opening < taken || address - opening >= WIDTH) {
                opening = address;
                if (windows)
                    windows->each[count] = (Window){.offset = (ptrdiff_t)opening};
                count++;
            }
            size_t at = address - opening, bytes = MPIU_MIN(left, WIDTH - at);
            if (windows)
                windows->each[count - 1].mask |= low_bits(bytes) << at;
            taken = at + bytes;
            address += bytes;
            left -= bytes;
        }
    }
    return count;
}

/* Where the last run of an item ends. */
static ptrdiff_t item_end(const MPIR_Loop *loop, size_t i)
{
    const MPIR_Loop *child = MPIR_item_loop(loop, i);
    return (ptrdiff_t)MPIR_item_offset(loop, i) +
           (child ? item_end(child, child->count - 1) : (ptrdiff_t)MPIR_item_size(loop, i));
}

static size_t items_per_window(const MPIR_Loop *loop)
{
    ptrdiff_t end = item_end(loop, 0);
    return loop->stride > 0 && end > 0 && end < WIDTH ? (WIDTH - end) / loop->stride + 1 : 1;
}

/* How many items the windows should cover, or 0 if the loop is no case for them. */
static size_t choose_period(const MPIR_Loop *loop)
{
    size_t runs_per_item = loop->runs / loop->count;
    if (loop->size / loop->runs > MAX_AVERAGE_RUN)
        return 0;
    if (loop->offsets)
        return runs_per_item <= MAX_RUNS_PER_ITEM ? loop->count : 0;
    size_t period = items_per_window(loop);
    return period <= loop->count && runs_per_item <= MAX_RUNS_PER_PERIOD / period ? period : 0;
}

/* A window costs as much as two to four runs of one size, and less than a branch on the size. */
static bool pays(const MPIR_Loop *loop, size_t runs, size_t windows)
{
    bool in_registers = !loop->offsets && windows == 1;
    return loop->starts || 2 * runs >= (in_registers ? 4 : 7) * windows;
}

static void build(MPIR_Dataloop *dataloop, MPIR_Loop *loop, size_t period, const struct iovec *runs,
                  size_t run_count)
{
    size_t count = cover(runs, run_count, NULL);
    if (!pays(loop, loop->offsets ? loop->runs : run_count, count))
        return;
    Windows *windows = MPIR_dataloop_allocate(
        dataloop, 1, sizeof *windows + count * sizeof(Window) + (count + 1) * sizeof(size_t));
    if (!windows)
        return;
    *windows = (Windows){period, count, (size_t *)(windows->each + count)};
    cover(runs, run_count, windows);
    windows->starts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        size_t bytes = __builtin_popcountll(windows->each[i].mask);
        windows->each[i].front = low_bits(bytes);
        windows->starts[i + 1] = windows->starts[i] + bytes;
    }
    loop->windows = windows;
    loop->mover = loop->offsets ? move_listed : move_strided;
}

/* Short of memory, the loop just keeps the mover that it has. */
void MPIR_windows_offer(MPIR_Dataloop *dataloop, MPIR_Loop *loop)
{
    size_t period = choose_period(loop);
    if (!period || !MPIR_cvar.pack_avx512 || !__builtin_cpu_supports("avx512vbmi2"))
        return;
    size_t room = loop->offsets ? loop->runs : period * (loop->runs / loop->count);
    struct iovec *runs = reallocarray(NULL, room, sizeof *runs);
    if (runs)
        build(dataloop, loop, period, runs,
              MPIR_loop_runs(loop, MPIR_item_start(loop, period), runs, room));
    free(runs);
}

#else

void MPIR_windows_offer(MPIR_Dataloop *dataloop [[maybe_unused]], MPIR_Loop *loop [[maybe_unused]])
{
}

#endif

#include "mpir/io/window.h"

#include <stdlib.h>

enum {
    WORD = 64
};

void io_window_read(Io_window *window, Io_file *file)
{
    if (window->limit < window->span.end)
        return;
    Io_mover mover = {file, .writing = false};
    MPIR_Stride all = {window->span.first, window->span.end - window->span.first, .count = 1};
    size_t got = io_move(&mover, &all, 1, window->data);
    if (got < all.length) {
        window->limit = all.offset + got;
        window->failure = mover.failure;
    }
}

static void mark_run(uint64_t *words, size_t first, size_t end)
{
    size_t last = end - 1;
    uint64_t head = UINT64_MAX << first % WORD, tail = UINT64_MAX >> (WORD - 1 - last % WORD);
    if (first / WORD == last / WORD) {
        words[first / WORD] |= head & tail;
        return;
    }
    words[first / WORD] |= head;
    for (size_t i = first / WORD + 1; i < last / WORD; i++)
        words[i] = UINT64_MAX;
    words[last / WORD] |= tail;
}

/* Close runs are marked as many at a time as a word holds. */
static void mark_stride(uint64_t *words, size_t bit, size_t length, size_t count, size_t step)
{
    size_t together = count > WORD && step <= WORD / 2 ? WORD / step : 0;
    uint64_t pattern = 0;
    for (size_t i = 0; i < together; i++)
        mark_run(&pattern, i * step, i * step + length);
    for (; together && count > together; count -= together, bit += together * step) {
        words[bit / WORD] |= pattern << bit % WORD;
        words[bit / WORD + 1] |= pattern >> 1 >> (WORD - 1 - bit % WORD);
    }
    for (; count; count--, bit += step)
        mark_run(words, bit, bit + length);
}

void io_window_mark(Io_window *window, const MPIR_Stride strides[], size_t count)
{
    int shift = window->grain_bits;
    for (const MPIR_Stride *stride = strides; stride < strides + count; stride++)
        mark_stride(window->written, (stride->offset - window->span.first) >> shift,
                    stride->length >> shift, stride->count, (size_t)stride->step >> shift);
}

/* The first bit from `bit` on that is set, or clear. At most `end`. */
static size_t find_bit(const uint64_t *words, size_t bit, size_t end, bool set)
{
    for (; bit < end; bit += WORD - bit % WORD) {
        uint64_t word = (set ? words[bit / WORD] : ~words[bit / WORD]) >> bit % WORD;
        if (word)
            return MPIU_MIN(bit + __builtin_ctzll(word), end);
    }
    return end;
}

/* Packs the next runs in place, behind the first, and writes them. Gives the bit to go on from. */
static size_t write_batch(Io_window *window, Io_mover *mover, size_t bit, size_t bits)
{
    int shift = window->grain_bits;
    MPIR_Stride runs[IO_STRIDES];
    char *packed = window->data + (bit << shift);
    size_t count = 0, bytes = 0;
    do {
        size_t end = find_bit(window->written, bit, bits, false), length = (end - bit) << shift;
        if (count)
            memmove(packed + bytes, window->data + (bit << shift), length);
        runs[count] = (MPIR_Stride){window->span.first + (bit << shift), length, .count = 1};
        bytes += length;
        bit = find_bit(window->written, end, bits, true);
    } while (++count < IO_STRIDES && bit < bits);

    size_t done = io_move(mover, runs, count, packed);
    for (size_t i = 0; i < count; done -= runs[i++].length) {
        if (done < runs[i].length) {
            window->limit = runs[i].offset + done;
            window->failure = mover->failure;
            break;
        }
    }
    return bit;
}

void io_window_write(Io_window *window, Io_file *file)
{
    Io_mover mover = {file, .writing = true};
    size_t bits = (window->span.end - window->span.first) >> window->grain_bits;
    for (size_t bit = 0; bit < bits && !window->failure;)
        bit = write_batch(window, &mover, bit, bits);
    free(mover.sieve);
    memset(window->written, 0, (bits + WORD - 1) / WORD * sizeof *window->written);
}

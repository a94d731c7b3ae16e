/* bruck.c - Bruck's alltoall: few messages, for short blocks among many ranks.
 *
 * Block i of the working copy has i ranks still to travel. Each round covers one digit of that.
 */
#include "coll/generic/generic.h"

/* Packs or unpacks the blocks whose digit at `weight` is `digit`. With no `message`, only counts
 * their bytes. */
static size_t move_digit(Sched *s, Span work, int64_t weight, int digit, const Span *message,
                         bool packing)
{
    size_t bytes = 0;
    for (int64_t first = digit * weight; first < s->size; first += weight * s->radix) {
        Span run = sched_blocks(s, work, 0, (int)first, (int)MPIU_MIN(first + weight, s->size));
        if (message) {
            Span packed = span_part(*message, bytes, run.bytes);
            sched_copy(s, packing ? packed : run, packing ? run : packed);
        }
        bytes += run.bytes;
    }
    return bytes;
}

void bruck_alltoall(Sched *s)
{
    int64_t rank = s->rank, size = s->size;
    Span work = sched_scratch(s, coll_total_bytes(s->problem));
    size_t round_scratch = s->scratch_top;
    for (int i = 0; i < size; i++)
        sched_copy(s, sched_blocks(s, work, 0, i, i + 1),
                   sched_block(s, s->input, (int)((rank + i) % size)));

    for (int64_t weight = 1; weight < size; weight *= s->radix) {
        s->scratch_top = round_scratch;
        int digits = (int)MPIU_MIN(s->radix, (size + weight - 1) / weight);
        for (int digit = 1; digit < digits; digit++) {
            Span message = sched_scratch(s, move_digit(s, work, weight, digit, NULL, true));
            move_digit(s, work, weight, digit, &message, true);
            sched_send(s, (int)((rank + digit * weight) % size), message);
        }
        for (int digit = 1; digit < digits; digit++) {
            Span message = sched_scratch(s, move_digit(s, work, weight, digit, NULL, false));
            sched_recv(s, (int)((rank + size - digit * weight) % size), message);
            move_digit(s, work, weight, digit, &message, false);
        }
    }

    for (int i = 0; i < size; i++)
        sched_copy(s, sched_block(s, COLL_OUTPUT, (int)((rank + size - i) % size)),
                   sched_blocks(s, work, 0, i, i + 1));
}

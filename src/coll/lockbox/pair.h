/* pair.h - two ranks with at most a word each. Inlined, so that the call stays in registers. */
#pragma once

#include "coll/lockbox/internal.h"

MPIU_EXTERN const Coll_protocol lockbox_pair;

/* Room for all that a short copy could touch. */
typedef union {
    uint64_t word;
    char bytes[MPIU_SHORT_COPY];
} Pair_stage;

MPIU_INLINE uint64_t pair_load(MPIU_Buffer from, size_t at, size_t bytes)
{
    Pair_stage stage;
    stage.word = 0;
    MPIU_buffer_read(&from, at, bytes, stage.bytes);
    return stage.word;
}

MPIU_INLINE void pair_store(MPIU_Buffer to, size_t at, size_t bytes, uint64_t word)
{
    Pair_stage stage;
    stage.word = word;
    MPIU_buffer_write(&to, at, bytes, stage.bytes);
}

MPIU_INLINE uint64_t pair_take(Coll_lockbox *lockbox, size_t bytes)
{
    uint64_t word, label = MPID_lockbox_await_word(lockbox->box, &word);
    lockbox_check(lockbox, !lockbox->box->seat, label, bytes);
    return word;
}

MPIU_INLINE bool pair_serves(const Coll_lockbox *lockbox, Coll_kind kind, size_t bytes)
{
    return lockbox->box->size == 2 && bytes <= sizeof(uint64_t) && kind != COLL_REDUCE &&
           (kind != COLL_BARRIER || !lockbox->wire);
}

/* In place, `input` is `output`. */
MPIU_INLINE int pair_run(Coll_lockbox *lockbox, Coll_problem problem, MPIU_Buffer input,
                         MPIU_Buffer output, MPIR_Kernel *kernel)
{
    MPID_Lockbox *box = lockbox->box;
    size_t bytes = problem.bytes, own_at = box->seat * bytes, other_at = bytes - own_at;
    uint8_t label = (uint8_t)bytes;

    if (problem.kind == COLL_BARRIER) {
        MPID_lockbox_post_word(box, 0, 0);
        pair_take(lockbox, 0);
    } else if (problem.kind == COLL_BCAST && problem.root == box->seat) {
        MPID_lockbox_post_word(box, pair_load(output, 0, bytes), label);
    } else if (problem.kind == COLL_BCAST) {
        pair_store(output, 0, bytes, pair_take(lockbox, bytes));
    } else if (problem.kind == COLL_ALLREDUCE) {
        uint64_t own = pair_load(input, 0, bytes);
        MPID_lockbox_post_word(box, own, label);
        size_t items = bytes == problem.unit ? 1 : bytes / problem.unit;
        uint64_t other = pair_take(lockbox, bytes);
        kernel(output.base, box->seat ? &other : &own, box->seat ? &own : &other, items);
    } else {
        bool personal = problem.kind == COLL_ALLTOALL;
        uint64_t kept = pair_load(input, personal || problem.in_place ? own_at : 0, bytes);
        MPID_lockbox_post_word(box, personal ? pair_load(input, other_at, bytes) : kept, label);
        pair_store(output, own_at, bytes, kept);
        pair_store(output, other_at, bytes, pair_take(lockbox, bytes));
    }
    MPID_lockbox_finish(box, true);
    return lockbox_end(lockbox, &lockbox_pair);
}

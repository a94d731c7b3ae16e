/* pair.h - blocking calls of two ranks with at most a word each, which need no schedule.
 *
 * Inlined, so that the call stays in registers.
 */
#pragma once

#include "coll/lockbox/lockbox.h"
#include "coll/report.h"

MPIU_EXTERN const Coll_protocol lockbox_pair;

/* Tells DCMF_VERBOSE and DCMF_STATISTICS of the call that has just ended. */
MPIU_COLD void pair_report(const MPIR_Comm *comm, Coll_kind kind, size_t bytes, int64_t began);

/* Room for all that a short copy could touch. */
typedef union {
    uint64_t word;
    char bytes[MPIU_SHORT_COPY];
} Pair_stage;

MPIU_INLINE uint64_t pair_load(MPIU_Buffer from, size_t at, size_t bytes)
{
    Pair_stage stage;
    if (likely(!from.layout && bytes == sizeof stage.word)) {
        uint64_t word;
        memcpy(&word, from.base + at, sizeof word);
        return word;
    }
    stage.word = 0;
    MPIU_buffer_read(&from, at, bytes, stage.bytes);
    return stage.word;
}

MPIU_INLINE void pair_store(MPIU_Buffer to, size_t at, size_t bytes, uint64_t word)
{
    Pair_stage stage;
    if (likely(!to.layout && bytes == sizeof word)) {
        memcpy(to.base + at, &word, sizeof word);
        return;
    }
    stage.word = word;
    MPIU_buffer_write(&to, at, bytes, stage.bytes);
}

MPIU_INLINE uint64_t pair_take(MPID_Lockbox *box, uint16_t own_label, Coll_call *call)
{
    uint64_t word, label = MPID_lockbox_await_word(box, &word);
    if (unlikely(label != own_label) && !call->error)
        call->error = lockbox_labels_differ(call->comm, !box->seat, label, own_label);
    return word;
}

MPIU_INLINE bool pair_serves(const Coll_lockbox *lockbox, Coll_problem problem, Coll_call call)
{
    bool is_word = problem.kind == COLL_BARRIER || problem.bytes - 1 < sizeof(uint64_t);
    return lockbox && is_word && (!call.op || call.kernel) &&
           lockbox->pair_kinds >> problem.kind & 1;
}

MPIU_INLINE int pair_run(Coll_lockbox *lockbox, Coll_problem problem, Coll_call call,
                         MPIU_Buffer input, MPIU_Buffer output)
{
    int64_t began = unlikely(coll_is_counted | MPIR_cvar.verbose) ? coll_report_time() : 0;
    if (problem.in_place)
        input = output;
    MPID_Lockbox *box = lockbox->box;
    size_t bytes = problem.bytes, own_at = box->seat * bytes, other_at = bytes - own_at;
    uint16_t label = (uint16_t)lockbox_next_label(lockbox, &problem);

    if (problem.kind == COLL_BARRIER) {
        MPID_lockbox_post_word(box, 0, label);
        pair_take(box, label, &call);
    } else if (problem.kind == COLL_BCAST && problem.root == box->seat) {
        MPID_lockbox_post_word(box, pair_load(output, 0, bytes), label);
    } else if (problem.kind == COLL_BCAST) {
        pair_store(output, 0, bytes, pair_take(box, label, &call));
    } else if (problem.kind == COLL_ALLREDUCE) {
        uint64_t own = pair_load(input, 0, bytes);
        MPID_lockbox_post_word(box, own, label);
        size_t items = bytes == problem.unit ? 1 : bytes / problem.unit;
        uint64_t other = pair_take(box, label, &call);
        call.kernel(output.base, box->seat ? &other : &own, box->seat ? &own : &other, items);
    } else {
        bool personal = problem.kind == COLL_ALLTOALL;
        uint64_t kept = pair_load(input, personal || problem.in_place ? own_at : 0, bytes);
        MPID_lockbox_post_word(box, personal ? pair_load(input, other_at, bytes) : kept, label);
        pair_store(output, own_at, bytes, kept);
        pair_store(output, other_at, bytes, pair_take(box, label, &call));
    }
    MPID_lockbox_finish(box, true);
    if (unlikely(began))
        pair_report(call.comm, problem.kind, MPIU_MAX(input.bytes, output.bytes), began);
    return call.error;
}

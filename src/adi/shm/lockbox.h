/* lockbox.h - shared memory in which some processes of a node post data for one another to read.
 *
 * The members go through numbered rounds. In each, a member may post once and read the others'
 * posts of that round; then it finishes the round. One post serves any number of readers, with no
 * envelope, matching or credit. A process's threads must take turns with a lockbox.
 *
 * Invariants:
 *  - A member fills its post, then release-stores the round's number in the note.
 *  - It overwrites a note or slab only when all members have finished the round that last used it.
 *  - A drawer is free only when all members have closed the lockbox, so none can still read it.
 *  - Where data lies follows from the caller's own size. No size is taken from another member.
 */
#pragma once

#include "adi/shm/doorbell.h"
#include "adi/shm/drawer.h"
#include "util/cpus.h"

#include <string.h>

typedef struct {
    int size, seat;
    uint64_t round;        /* the present one, from 1 */
    uint64_t all_finished; /* a round that every member is known to have finished */
    size_t slab_bytes;     /* of the post being written, for a simulation */
    MPID_Drawer *own;
    MPID_Slip (*slips)[2]; /* those of seat 0; NULL unless there are two members */
    struct {
        MPID_Drawer *drawer;
        Doorbell *doorbell;
    } members[];
} MPID_Lockbox;

/* ---- Opening: each member reserves a drawer, and seats all of them once it knows theirs. */

/* NULL if this process has no free drawer on that shelf, or no memory. */
MPID_Lockbox *MPID_lockbox_reserve(int shelf, int size, int seat, int *drawer);
void MPID_lockbox_seat(MPID_Lockbox *box, int seat, int peer, int drawer);

/* Instead of seating, if another member had no drawer. */
void MPID_lockbox_cancel(MPID_Lockbox *box);

/* Waits for nobody. */
void MPID_lockbox_close(MPID_Lockbox *box);

/* ---- Rounds. `bytes` is at most MPID_SLAB_BYTES. */

void lockbox_await_room(MPID_Lockbox *box, uint64_t round);
uint64_t lockbox_await_post(const MPID_Lockbox *box, int seat, bool all_post);
MPIU_COLD void lockbox_wake(const MPID_Lockbox *box, _Atomic uint64_t *word);
void lockbox_attend(const MPID_Lockbox *box);
bool lockbox_find_room(MPID_Lockbox *box, uint64_t round);
MPIU_COLD void lockbox_subscribe(const MPID_Lockbox *box, int seat);

MPIU_INLINE MPID_Note *lockbox_note(const MPID_Lockbox *box, int seat)
{
    return &box->members[seat].drawer->notes[box->round % MPID_NOTES];
}

MPIU_INLINE bool lockbox_has_posted(const MPID_Lockbox *box, int seat)
{
    return atomic_load_explicit(&lockbox_note(box, seat)->round, memory_order_acquire) >=
           box->round;
}

/* No fence, for the reason that doorbell.h gives. */
MPIU_INLINE void lockbox_announce(const MPID_Lockbox *box, _Atomic uint64_t *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(atomic_load_explicit(&box->own->sleepers, memory_order_relaxed)))
        lockbox_wake(box, word);
}

/* Where a member's post of this round lies, if it has `bytes`. Two members swap their slabs after
 * each lap, so that each writes lines that it has just read, which are in its cache. */
MPIU_INLINE char *MPID_lockbox_data(const MPID_Lockbox *box, int seat, size_t bytes)
{
    if (bytes <= MPID_NOTE_BYTES)
        return lockbox_note(box, seat)->data;
    if (box->size == 2)
        seat ^= (int)(box->round / MPID_SLABS % 2);
    return box->members[seat].drawer->slabs[box->round % MPID_SLABS];
}

MPIU_INLINE uint64_t lockbox_places(size_t bytes)
{
    return bytes <= MPID_NOTE_BYTES ? MPID_NOTES : MPID_SLABS;
}

/* Waits until this member may write its post, and says where. */
MPIU_INLINE char *MPID_lockbox_claim(MPID_Lockbox *box, size_t bytes)
{
    uint64_t places = lockbox_places(bytes);
    if (unlikely(box->round > box->all_finished + places))
        lockbox_await_room(box, box->round - places);
    if (bytes > MPID_NOTE_BYTES)
        box->slab_bytes = bytes;
    return MPID_lockbox_data(box, box->seat, bytes);
}

MPIU_INLINE void MPID_lockbox_post(const MPID_Lockbox *box, uint64_t label)
{
    enum {
        WRITE_AHEAD = 4
    };
    MPID_Note *note = &box->own->notes[box->round % MPID_NOTES];
    note->label = label;
    lockbox_announce(box, &note->round, box->round);
    MPIU_prefetch_to_write(&box->own->notes[(box->round + WRITE_AHEAD) % MPID_NOTES]);
}

/* Waits for a member's post, and gives its label. `all_post` says that every member posts in this
 * round, and waits for all the others. */
MPIU_INLINE uint64_t MPID_lockbox_await(const MPID_Lockbox *box, int seat, bool all_post)
{
    return lockbox_has_posted(box, seat) ? lockbox_note(box, seat)->label
                                         : lockbox_await_post(box, seat, all_post);
}

/* Asks early for a post that is about to be awaited. */
MPIU_INLINE void MPID_lockbox_expect(const MPID_Lockbox *box, int seat)
{
    __builtin_prefetch(lockbox_note(box, seat));
}

/* The caller knows that all members have begun `round`, which saves asking them for room. */
MPIU_INLINE void MPID_lockbox_met(MPID_Lockbox *box, uint64_t round)
{
    box->all_finished = MPIU_MAX(box->all_finished, round - 1);
}

/* Now and then it polls, unless the caller is part of a poll. */
MPIU_INLINE void MPID_lockbox_finish(MPID_Lockbox *box, bool may_poll)
{
    lockbox_announce(box, &box->own->finished, box->round);
    if (unlikely(++box->round % MPID_NOTES == 0) && may_poll)
        lockbox_attend(box);
}

/* ---- For tasks, which must not wait: whether a claim or an await would return at once. If not,
 * the member that is missing will wake this process's sleepers. */

MPIU_INLINE bool lockbox_misses(const MPID_Lockbox *box, int seat)
{
    if (unlikely(atomic_load_explicit(box->members[box->seat].doorbell, memory_order_relaxed) & 1))
        lockbox_subscribe(box, seat);
    return false;
}

MPIU_INLINE bool MPID_lockbox_has_room(MPID_Lockbox *box, size_t bytes)
{
    uint64_t places = lockbox_places(bytes);
    return likely(box->round <= box->all_finished + places) ||
           lockbox_find_room(box, box->round - places);
}

MPIU_INLINE bool MPID_lockbox_has_post(const MPID_Lockbox *box, int seat)
{
    return lockbox_has_posted(box, seat) || lockbox_misses(box, seat);
}

/* ---- Posts of at most a word, between two members. Both write one line, so the transfer that
 * lets a member post also brings it the other's post. */

MPIU_INLINE MPID_Slip *lockbox_slip(const MPID_Lockbox *box, int seat)
{
    return &box->slips[seat][box->round % 2];
}

MPIU_INLINE bool lockbox_has_slipped(const MPID_Lockbox *box, int seat)
{
    uint64_t stamp = atomic_load_explicit(&lockbox_slip(box, seat)->stamp, memory_order_acquire);
    return (stamp ^ box->round << 16) <= UINT16_MAX;
}

/* A member that is too far ahead for the line uses its note. */
MPIU_INLINE void MPID_lockbox_post_word(MPID_Lockbox *box, uint64_t word, uint16_t label)
{
    if (likely(box->round <= box->all_finished + 2)) {
        MPID_Slip *slip = lockbox_slip(box, box->seat);
        slip->word = word;
        lockbox_announce(box, &slip->stamp, box->round << 16 | label);
    } else {
        memcpy(MPID_lockbox_claim(box, sizeof word), &word, sizeof word);
        MPID_lockbox_post(box, label);
    }
}

/* Gives the label. */
MPIU_INLINE uint64_t MPID_lockbox_await_word(MPID_Lockbox *box, uint64_t *word)
{
    int other = !box->seat;
    const MPID_Slip *slip = lockbox_slip(box, other);
    MPID_lockbox_met(box, box->round); /* true by the time that this returns */
    if (!lockbox_has_slipped(box, other)) {
        uint64_t label = MPID_lockbox_await(box, other, false);
        if (unlikely(lockbox_has_posted(box, other))) {
            memcpy(word, lockbox_note(box, other)->data, sizeof *word);
            return label;
        }
    }
    *word = slip->word;
    return (uint16_t)atomic_load_explicit(&slip->stamp, memory_order_relaxed);
}

/* schedule_simulator.h - runs the schedules of all ranks in one process, on symbols.
 *
 * Every send is synchronous, and a transfer counts as in flight until a step says it needs it. So a
 * run that ends well here has no deadlock and no race, whatever the timing.
 */
#pragma once

#include "coll/lockbox/algorithms.h"
#include "util/hash.h"

#include <stdlib.h>

/* One unit of data: item `item` of some processes from `first` to `last`, combined. */
typedef struct {
    int item, first, last;
    uint32_t brackets; /* a hash of how they were grouped; 0 in memory that was never written */
    uint64_t terms;    /* the sum of their fingerprints */
} Symbol;

static const Symbol zero_bits = {.item = -1, .brackets = 1};

/* The sum of those of processes `first` to `last`. A term lost or repeated gives another. */
static uint64_t fingerprint(int first, int last)
{
    return MPIU_hash(1, last + 1) - MPIU_hash(1, first);
}

typedef struct {
    Symbol *symbols;
    int count;
    bool read_only;
} Area;

typedef struct Process {
    Coll_schedule *schedule;
    Area *areas;
    struct Process *group, *remote_group;
    const Coll_step *next, *in_slot[COLL_WINDOW];
    Coll_slots flying, unmatched;

    /* For a twin. Rounds count from 0. */
    size_t shift;
    int round, posted[MPID_NOTES]; /* 1 + the round of each note's post */
    int claimed, *awaited;         /* likewise; the second by seat */
    Area notes[MPID_NOTES], slabs[MPID_SLABS];
} Process;

static size_t unit;
static const char *fault; /* the first */

static bool holds(bool condition, const char *otherwise)
{
    if (!condition && !fault)
        fault = otherwise;
    return condition;
}

static Process *seated(const Process *process, int seat)
{
    const Coll_problem *problem = &process->schedule->problem;
    int node = coll_node_of(problem->layout, problem->shape.rank);
    return &process->group[coll_rank_at(problem->layout, node, seat)];
}

static int seats(const Process *process)
{
    const Coll_problem *problem = &process->schedule->problem;
    return coll_node_size(problem->layout, coll_node_of(problem->layout, problem->shape.rank));
}

static Area *post_area(const Process *process, Span span)
{
    Process *poster = seated(process, lockbox_poster(&span));
    return lockbox_is_in_slab(&span) ? &poster->slabs[process->round % MPID_SLABS]
                                     : &poster->notes[process->round % MPID_NOTES];
}

static Area find_area(const Process *process, Span *span, bool writing)
{
    if (span->area == COLL_INPUT || span->area == COLL_OUTPUT)
        span->offset += process->shift;
    if (!process->awaited || span->area < COLL_FIRST_BLOCK)
        return process->areas[span->area];
    int seat = lockbox_poster(span), stamp = process->round + 1;
    if (seated(process, seat) == process)
        holds(process->claimed == stamp &&
                  !(writing && process->posted[process->round % MPID_NOTES] == stamp),
              "a post is not claimed");
    else
        holds(!writing && process->awaited[seat] == stamp, "a post is not awaited");
    return *post_area(process, *span);
}

/* Empty after a fault. */
static Area resolve(const Process *process, Span span, bool writing)
{
    Area area = find_area(process, &span, writing);
    if (span.bytes != COLL_WHOLE) {
        if (!holds(span.offset % unit == 0 && span.bytes % unit == 0, "an item is cut") ||
            !holds(!span.bytes || span.offset + span.bytes <= area.count * unit, "out of bounds"))
            return (Area){0};
        area.symbols += span.bytes ? span.offset / unit : 0;
        area.count = (int)(span.bytes / unit);
    }
    holds(!writing || !area.read_only || !area.count, "an input is written");
    return area;
}

static bool is_send(const Coll_step *step)
{
    return step->action == STEP_SEND || step->action == STEP_SEND_WHOLE;
}

static bool areas_overlap(Area one, Area other)
{
    uintptr_t start = (uintptr_t)one.symbols, other_start = (uintptr_t)other.symbols;
    return one.count && other.count && start < other_start + other.count * sizeof(Symbol) &&
           other_start < start + one.count * sizeof(Symbol);
}

static Area touch(const Process *process, Span span, bool writing)
{
    Area area = resolve(process, span, writing);
    for (Coll_slots slots = process->flying; slots; slots &= slots - 1) {
        const Coll_step *other = process->in_slot[__builtin_ctzll(slots)];
        if (other->data.area == span.area && (writing || !is_send(other)))
            holds(!areas_overlap(area, resolve(process, other->data, false)), "a race");
    }
    return area;
}

static void copy_symbols(Area to, Area from)
{
    if (holds(to.count == from.count, "sizes differ") &&
        holds(!areas_overlap(to, from), "a copy overlaps itself"))
        for (int i = 0; i < to.count; i++)
            if (holds(from.symbols[i].brackets, "unwritten memory is read"))
                to.symbols[i] = from.symbols[i];
}

static void reduce_symbols(Area out, Area left, Area right, const Process *process)
{
    holds((out.symbols == left.symbols || !areas_overlap(out, left)) &&
              (out.symbols == right.symbols || !areas_overlap(out, right)),
          "a reduction overlaps itself");
    holds(out.count == left.count && out.count == right.count, "sizes differ");
    for (int i = 0; i < out.count && !fault; i++) {
        Symbol a = left.symbols[i], b = right.symbols[i];
        holds(a.brackets && b.brackets, "unwritten memory is read");
        if (process->next[-1].action == STEP_MERGE) {
            holds(a.item == zero_bits.item || b.item == zero_bits.item, "data is merged with data");
            out.symbols[i] = a.item == zero_bits.item ? b : a;
            continue;
        }
        holds(a.item == b.item, "different items are combined");
        holds(!process->schedule->problem.ordered || a.last + 1 == b.first,
              "terms are out of order");
        out.symbols[i] = (Symbol){a.item, MPIU_MIN(a.first, b.first), MPIU_MAX(a.last, b.last),
                                  (a.brackets * 31 + b.brackets) * 6 + 1, a.terms + b.terms};
    }
}

static Process *peer_of(const Process *process, const Coll_step *step)
{
    int size = process->schedule->problem.shape.size;
    return step->peer < size ? &process->group[step->peer]
                             : &process->remote_group[step->peer - size];
}

/* Matches a transfer that begins with the oldest that waits for it at the other end. */
static void begin_transfer(Process *process, const Coll_step *step)
{
    Coll_slots bit = (Coll_slots)1 << step->slot;
    holds(!(process->flying & bit) && step->slot < process->schedule->slots, "a slot is not free");
    if (!touch(process, step->data, !is_send(step)).count && step->data.bytes == COLL_WHOLE)
        return;
    process->in_slot[step->slot] = step;
    process->flying |= bit;

    Process *peer = peer_of(process, step);
    const Coll_step *match = NULL;
    for (Coll_slots slots = peer->unmatched; slots; slots &= slots - 1) {
        const Coll_step *other = peer->in_slot[__builtin_ctzll(slots)];
        if (is_send(other) != is_send(step) && peer_of(peer, other) == process &&
            (!match || other < match))
            match = other;
    }
    if (!match) {
        process->unmatched |= bit;
        return;
    }
    holds(match->source == step->source, "envelopes differ");
    peer->unmatched &= ~((Coll_slots)1 << match->slot);
    Area own = resolve(process, step->data, false), theirs = resolve(peer, match->data, false);
    copy_symbols(is_send(step) ? theirs : own, is_send(step) ? own : theirs);
}

/* A receive that is reduced on arrival is never stored, so nothing else may read it. */
static void check_feeding(const Coll_step *step)
{
    const Coll_step *next = step + 1;
    holds(step->action == STEP_RECV && next->action == STEP_REDUCE &&
              next->data.bytes == step->data.bytes &&
              span_is(next->left, step->data) != span_is(next->right, step->data),
          "a receive feeds no reduction");
}

static void forget(Area area)
{
    for (int i = 0; i < area.count; i++)
        area.symbols[i].brackets = 0;
}

/* False if the step must wait. */
static bool use_lockbox(Process *process, const Coll_step *step)
{
    int note = process->round % MPID_NOTES, stamp = process->round + 1;
    bool in_slab = step->action == STEP_CLAIM && lockbox_is_in_slab(&step->data);
    for (int seat = 0; seat < seats(process); seat++) {
        const Process *member = seated(process, seat);
        if (step->action == STEP_CLAIM &&
            member->round <= process->round - (in_slab ? MPID_SLABS : MPID_NOTES))
            return false;
        if (step->action == STEP_MEET || (step->action == STEP_AWAIT && step->peer == seat)) {
            if (member->posted[note] != stamp)
                return false;
            process->awaited[seat] = stamp;
        }
        if (step->action == STEP_COLLECT && member != process) {
            Span to = step->data, from = step->left;
            to.offset += seat * step->items;
            from.area += lockbox_post_of(seat, 0).area - lockbox_post_of(0, 0).area;
            copy_symbols(touch(process, to, true), touch(process, from, false));
        }
        if (step->action == STEP_FINISH && step->items)
            holds(member->round >= stamp - (int)step->items, "members have not met");
    }

    if (step->action == STEP_CLAIM) {
        Area *post = post_area(process, step->data);
        holds(step->data.bytes <= MPID_SLAB_BYTES, "a post is too long");
        free(post->symbols);
        post->count = (int)(step->data.bytes / unit);
        post->symbols = calloc(post->count + 1, sizeof(Symbol));
        process->claimed = stamp;
    } else if (step->action == STEP_PUBLISH) {
        holds(process->claimed == stamp, "a post is not claimed");
        process->posted[note] = stamp;
    } else if (step->action == STEP_FINISH) {
        process->round++;
    } else if (step->action == STEP_REPEAT && process->shift) {
        process->shift -= step->data.offset;
        process->next -= step->items;
    }
    process->next++;
    return true;
}

/* True if the process took a step. */
static bool take_step(Process *process)
{
    const Coll_step *step = process->next;
    if (!step || step->needs & process->unmatched)
        return false;
    if (step->action >= STEP_CLAIM)
        return use_lockbox(process, step);
    process->flying &= ~step->needs;
    process->next++;

    if (step->action == STEP_END) {
        holds(!process->flying, "a transfer outlives its schedule");
        if (process->next == process->schedule->steps + process->schedule->step_count)
            process->next = NULL;
    } else if (step->action == STEP_CLEAR) {
        Area area = touch(process, step->data, true);
        for (int i = 0; i < area.count; i++)
            area.symbols[i] = zero_bits;
    } else if (step->action == STEP_REDUCE || step->action == STEP_MERGE) {
        holds(step->items * unit == step->data.bytes, "a reduction miscounts");
        reduce_symbols(touch(process, step->data, true), touch(process, step->left, false),
                       touch(process, step->right, false), process);
        if (step > process->schedule->steps && step[-1].feeds_next &&
            !span_is(step[-1].data, step->data))
            forget(resolve(process, step[-1].data, true));
    } else if (step->action == STEP_COPY || step->action == STEP_COPY_WHOLE) {
        copy_symbols(touch(process, step->data, true), touch(process, step->left, false));
    } else {
        holds(step->action != STEP_RECV || step[1].needs >> step->slot & 1, "a receive blocks");
        if (step->feeds_next)
            check_feeding(step);
        begin_transfer(process, step);
    }
    return true;
}

/* Runs all processes but `late` as far as they get. Gives how many have then ended. */
static int simulate(Process processes[], int count, int late)
{
    for (bool moved = true; moved && !fault;) {
        moved = false;
        for (int i = 0; i < count; i++)
            while (i != late && !fault && take_step(&processes[i]))
                moved = true;
    }
    int ended = 0;
    for (int i = 0; i < count; i++)
        ended += !processes[i].next;
    return ended;
}

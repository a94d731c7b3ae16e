/* butterfly.c - recursive doubling, for any radix and any number of ranks.
 *
 * Going up the levels, all members of a part hold the same data, and each gets every other part's
 * from one of its members. With the group's size as radix that is a single round.
 */
#include "coll/generic/generic.h"

/* Sends to the ranks whose supplier this is, from part `lowest` on, except to `sated`. */
static void supply(Sched *s, const Level *level, int lowest, int sated, Span data)
{
    int own_size = level_part(level, level->own).size;
    for (int distance = 1; distance < level->parts; distance++) {
        int part = (level->own + distance) % level->parts;
        Ranks ranks = level_part(level, part);
        for (int place = level_place(level, s->rank); place < ranks.size; place += own_size)
            if (part >= lowest && ranks.first + place != sated)
                sched_send(s, ranks.first + place, data);
    }
}

/* All ranks combine the same terms in the same order, and so get the same bits. */
void butterfly_allreduce(Sched *s)
{
    Levels levels = levels_around(s, 0);
    Span own = sched_vector(s, s->input), out = sched_vector(s, COLL_OUTPUT);
    for (int depth = levels.count - 1; depth >= 0; depth--) {
        const Level *level = &levels.at[depth];
        supply(s, level, 0, -1, own);
        Fold fold = fold_begin(s, out, level->parts);
        for (int part = 0; part < level->parts; part++) {
            if (part == level->own)
                fold_add(s, &fold, own);
            else
                fold_recv(s, &fold, level_supplier(level, s->rank, part));
        }
        own = out;
    }
    sched_copy(s, out, own);
}

/* With empty blocks, this is the barrier. */
void butterfly_allgather(Sched *s)
{
    Levels levels = levels_around(s, 0);
    bool staged = s->problem->output_blocks;
    Span all =
        staged ? sched_scratch(s, coll_total_bytes(s->problem)) : sched_all_blocks(s, COLL_OUTPUT);
    Span own = sched_own_block(s, COLL_INPUT),
         own_place = blocks_of(s, all, 0, (Ranks){s->rank, 1});

    for (int depth = levels.count - 1; depth >= 0; depth--) {
        const Level *level = &levels.at[depth];
        bool first_round = depth == levels.count - 1;
        supply(s, level, 0, -1,
               first_round ? own : blocks_of(s, all, 0, level_part(level, level->own)));
        if (first_round)
            sched_copy(s, own_place, own);
        for (int distance = 1; distance < level->parts; distance++) {
            int part = (level->own + level->parts - distance) % level->parts;
            sched_recv(s, level_supplier(level, s->rank, part),
                       blocks_of(s, all, 0, level_part(level, part)));
        }
    }
    if (levels.count == 0)
        sched_copy(s, own_place, own);
    for (int rank = 0; staged && rank < s->size; rank++)
        sched_copy(s, sched_block(s, COLL_OUTPUT, rank), blocks_of(s, all, 0, (Ranks){rank, 1}));
}

/* The even share of a broadcast's data that falls to some ranks. */
static Span share_of(const Sched *s, Ranks ranks)
{
    Span data = sched_vector(s, COLL_OUTPUT);
    size_t share = (data.bytes / s->unit + s->size - 1) / s->size * s->unit;
    return span_part(data, ranks.first * share, ranks.size * share);
}

/* Scatters down the tree and gathers up the butterfly, so no link carries the data twice over. */
void butterfly_bcast(Sched *s)
{
    Levels levels = levels_around(s, s->problem->root);
    for (const Level *level = levels.at; level < levels.at + levels.count; level++) {
        for (int part = 0; part < level->parts; part++) {
            int child = level_part_leader(level, part);
            if (s->rank == level->leader && s->rank != child)
                sched_send(s, child, share_of(s, level_part(level, part)));
            else if (s->rank == child && s->rank != level->leader)
                sched_recv(s, level->leader, share_of(s, level_part(level, part)));
        }
    }
    for (int depth = levels.count - 1; depth >= 0; depth--) {
        const Level *level = &levels.at[depth];
        supply(s, level, 0, level->leader, share_of(s, level_part(level, level->own)));
        for (int part = 0; part < level->parts && s->rank != level->leader; part++)
            if (part != level->own)
                sched_recv(s, level_supplier(level, s->rank, part),
                           share_of(s, level_part(level, part)));
    }
}

/* A rank keeps its prefix, and the total of its part for as long as higher ranks will need that. */
static void scan_segment(Sched *s, const Levels *levels, Span own, Span out)
{
    Span incoming = sched_scratch(s, own.bytes);
    Span totals[2] = {sched_scratch(s, own.bytes), sched_scratch(s, own.bytes)};
    own = scan_take_term(s, own);
    Span total = own, prefix = own;
    bool has_prefix = s->problem->kind == COLL_SCAN;
    if (s->problem->in_place) {
        total = totals[0]; /* the output changes while the total is being sent */
        sched_copy(s, total, own);
    }

    for (int depth = levels->count - 1; depth >= 0; depth--) {
        const Level *level = &levels->at[depth];
        bool needs_total = level->ranks.first + level->ranks.size < s->size;
        Span next_total = totals[span_is(total, totals[0])];
        supply(s, level, needs_total ? 0 : level->own, -1, total);

        for (int part = level->own - 1; part >= 0; part--) {
            Span term = has_prefix ? incoming : out;
            sched_recv(s, level_supplier(level, s->rank, part), term);
            if (has_prefix)
                sched_reduce(s, out, term, prefix);
            prefix = out;
            has_prefix = true;
            if (needs_total) {
                sched_reduce(s, next_total, term, total);
                total = next_total;
            }
        }
        for (int part = level->own + 1; needs_total && part < level->parts; part++) {
            sched_recv(s, level_supplier(level, s->rank, part), incoming);
            sched_reduce(s, next_total, total, incoming);
            total = next_total;
        }
    }
    if (has_prefix)
        sched_copy(s, out, prefix);
}

void butterfly_scan(Sched *s)
{
    Levels levels = levels_around(s, 0);
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, coll_segment(s->problem), input.bytes);
    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        scan_segment(s, &levels, span_part(input, at, segment), span_part(output, at, segment));
    }
}

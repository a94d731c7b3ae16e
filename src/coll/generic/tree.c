/* tree.c - rooted collectives on a tree: binomial at radix 2, flat at the group's size.
 *
 * At each level the leader is the parent of the other parts' leaders.
 */
#include "coll/generic/generic.h"

static bool leads_part(const Sched *s, const Level *level)
{
    return level_part_leader(level, level->own) == s->rank;
}

void tree_spread(Sched *s, const Levels *levels, Span data)
{
    for (const Level *level = levels->at; level < levels->at + levels->count; level++) {
        if (level->leader == s->rank) {
            for (int part = 0; part < level->parts; part++)
                if (part != level->own)
                    sched_send(s, level_part_leader(level, part), data);
        } else if (leads_part(s, level)) {
            sched_recv(s, level->leader, data);
        }
    }
}

Span tree_combine(Sched *s, const Levels *levels, Span own, Span out)
{
    for (int depth = levels->count - 1; depth >= 0; depth--) {
        const Level *level = &levels->at[depth];
        if (level->leader != s->rank) {
            sched_send(s, level->leader, own);
            break;
        }
        Fold fold = fold_begin(s, out, level->parts);
        for (int part = 0; part < level->parts; part++) {
            if (part == level->own)
                fold_add(s, &fold, own);
            else
                fold_recv(s, &fold, level_part_leader(level, part));
        }
        own = out;
    }
    return own;
}

void tree_bcast(Sched *s)
{
    Levels levels = levels_around(s, s->problem->root);
    tree_spread(s, &levels, sched_vector(s, COLL_OUTPUT));
}

/* In segments, which bounds the scratch memory and keeps all levels busy at once. */
void tree_reduce(Sched *s)
{
    Levels levels = levels_around(s, s->problem->root);
    Span input = sched_vector(s, s->input), output = sched_vector(s, COLL_OUTPUT);
    size_t segment = sched_segment(s, coll_segment(s->problem), input.bytes);
    bool is_root = coll_is_root(s->problem);

    for (size_t at = 0; at < input.bytes; at += segment) {
        s->scratch_top = 0;
        Span own = span_part(input, at, segment);
        Span out = is_root ? span_part(output, at, segment) : sched_scratch(s, own.bytes);
        Span result = tree_combine(s, &levels, own, out);
        if (is_root)
            sched_copy(s, out, result);
    }
}

/* The ranks below this one in the tree, itself included, and the stream of their blocks. */
typedef struct {
    int parent; /* -1 at the root */
    int top;    /* the highest level that this rank leads */
    Ranks ranks;
    Span blocks;
} Subtree;

static Subtree subtree_of(Sched *s, const Levels *levels, int own_side, int root_side)
{
    Subtree tree = {-1, 0, {0, s->size}, sched_all_blocks(s, root_side)};
    for (; tree.top < levels->count && levels->at[tree.top].leader != s->rank; tree.top++) {
        const Level *level = &levels->at[tree.top];
        tree.parent = level->leader;
        tree.ranks = level_part(level, level->own);
    }
    if (tree.parent >= 0)
        tree.blocks = tree.ranks.size == 1 ? sched_own_block(s, own_side)
                                           : sched_scratch(s, tree.ranks.size * s->problem->bytes);
    return tree;
}

static Span subtree_blocks(const Sched *s, const Subtree *tree, Ranks ranks)
{
    return blocks_of(s, tree->blocks, tree->ranks.first, ranks);
}

void tree_gather(Sched *s)
{
    Levels levels = levels_around(s, s->problem->root);
    Subtree tree = subtree_of(s, &levels, COLL_INPUT, COLL_OUTPUT);

    sched_copy(s, subtree_blocks(s, &tree, (Ranks){s->rank, 1}), sched_own_block(s, COLL_INPUT));
    for (int depth = levels.count - 1; depth >= tree.top; depth--) {
        const Level *level = &levels.at[depth];
        for (int part = 0; part < level->parts; part++)
            if (part != level->own)
                sched_recv(s, level_part_leader(level, part),
                           subtree_blocks(s, &tree, level_part(level, part)));
    }
    if (tree.parent >= 0)
        sched_send(s, tree.parent, tree.blocks);
}

void tree_scatter(Sched *s)
{
    Levels levels = levels_around(s, s->problem->root);
    Subtree tree = subtree_of(s, &levels, COLL_OUTPUT, COLL_INPUT);

    if (tree.parent >= 0)
        sched_recv(s, tree.parent, tree.blocks);
    for (const Level *level = &levels.at[tree.top]; level < levels.at + levels.count; level++)
        for (int part = 0; part < level->parts; part++)
            if (part != level->own)
                sched_send(s, level_part_leader(level, part),
                           subtree_blocks(s, &tree, level_part(level, part)));
    sched_copy(s, sched_own_block(s, COLL_OUTPUT), subtree_blocks(s, &tree, (Ranks){s->rank, 1}));
}

/* levels.h - the ranks, cut again and again into nearly equal runs of neighbours.
 *
 * Trees, butterflies and halving all walk these levels. Any number of ranks takes ceil(log size)
 * of them, with no ranks to fold in first, and combining the parts of a level from left to right
 * keeps rank order, so no operation needs to commute.
 */
#pragma once

#include "coll/builder.h"

typedef struct {
    int first, size;
} Ranks;

typedef struct {
    Ranks ranks; /* they include this rank */
    int parts;   /* at least 2; larger ones come first */
    int own;     /* the part that this rank is in */
    int leader;  /* the root if it is among the ranks, else the first */
} Level;

/* at[0] is the whole group, and at[i + 1] cuts this rank's part of at[i]. */
typedef struct {
    int count;
    Level at[31];
} Levels;

static inline bool ranks_include(Ranks ranks, int rank)
{
    return rank >= ranks.first && rank - ranks.first < ranks.size;
}

static inline Ranks ranks_part(Ranks ranks, int parts, int part)
{
    int size = ranks.size / parts, larger = ranks.size % parts;
    return (Ranks){ranks.first + part * size + MPIU_MIN(part, larger), size + (part < larger)};
}

static inline Ranks level_part(const Level *level, int part)
{
    return ranks_part(level->ranks, level->parts, part);
}

/* Of this rank, within its part. */
static inline int level_place(const Level *level, int rank)
{
    return rank - level_part(level, level->own).first;
}

/* The member of another part that gives this rank that part's data, in a butterfly. */
static inline int level_supplier(const Level *level, int rank, int part)
{
    Ranks ranks = level_part(level, part);
    return ranks.first + level_place(level, rank) % ranks.size;
}

static inline int level_part_leader(const Level *level, int part)
{
    Ranks ranks = level_part(level, part);
    return ranks_include(ranks, level->leader) ? level->leader : ranks.first;
}

static inline Levels levels_at_radix(const Sched *s, int root, int radix)
{
    Levels levels = {0};
    Ranks ranks = {0, s->size};
    for (int leader = root; ranks.size > 1;) {
        Level *level = &levels.at[levels.count++];
        *level = (Level){ranks, MPIU_MIN(radix, ranks.size), 0, leader};
        while (!ranks_include(level_part(level, level->own), s->rank))
            level->own++;
        ranks = level_part(level, level->own);
        leader = level_part_leader(level, level->own);
    }
    return levels;
}

static inline Levels levels_around(const Sched *s, int root)
{
    return levels_at_radix(s, root, s->radix);
}

/* The blocks of some ranks, in a stream that starts with block `origin`. */
static inline Span blocks_of(const Sched *s, Span stream, int origin, Ranks ranks)
{
    return sched_blocks(s, stream, origin, ranks.first, ranks.first + ranks.size);
}

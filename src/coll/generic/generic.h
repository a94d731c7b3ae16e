/* generic.h - the backend that serves every call with point-to-point messages alone. */
#pragma once

#include "coll/generic/levels.h"
#include "coll/selector.h"

extern const Coll_protocol generic_protocols[];

enum {
    GENERIC_BATCH = COLL_WINDOW / 2 /* peers that a rank both sends to and receives from at once */
};

/* tree.c */
void tree_bcast(Sched *s);
void tree_reduce(Sched *s);
void tree_gather(Sched *s);
void tree_scatter(Sched *s);
void tree_spread(Sched *s, const Levels *levels, Span data);
/* Says where the result is, at the root: in `out`, or still in `own`. */
Span tree_combine(Sched *s, const Levels *levels, Span own, Span out);

/* butterfly.c */
void butterfly_allreduce(Sched *s);
void butterfly_allgather(Sched *s);
void butterfly_bcast(Sched *s);
void butterfly_scan(Sched *s);

/* halving.c */
size_t halving_chunk(const Coll_problem *problem);
void halving_allreduce(Sched *s);
void halving_reduce(Sched *s);
void halving_reduce_scatter(Sched *s);

/* ring.c */
void ring_bcast(Sched *s);
void ring_scan(Sched *s);
void ring_allgather(Sched *s);

/* direct.c */
void direct_gather(Sched *s);
void direct_scatter(Sched *s);
void direct_exchange(Sched *s);
void direct_swap(Sched *s);
void direct_reduce_scatter(Sched *s);
void direct_neighbors(Sched *s);
Span direct_block_for(const Sched *s, int rank);
Coll_work direct_work(const Coll_problem *problem, int radix, int depth);
Coll_work direct_allgather_work(const Coll_problem *problem, int radix, int depth);

/* nodes.c */
void nodes_bcast(Sched *s);
void nodes_allreduce(Sched *s);
void nodes_allgather(Sched *s);
bool nodes_eligible(const Coll_problem *problem);
Coll_work nodes_work(const Coll_problem *problem, int radix, int depth);

/* star.c */
void star_allreduce(Sched *s);
void star_allgather(Sched *s);
void star_alltoall(Sched *s);

/* bruck.c */
void bruck_alltoall(Sched *s);

/* inter.c */
void inter_barrier(Sched *s);
void inter_bcast(Sched *s);
void inter_allgather(Sched *s);
void inter_reduce(Sched *s);
void inter_allreduce(Sched *s);
void inter_reduce_scatter(Sched *s);

/* A scan takes a short term with its first step, as MPICH's does. DOLFINx relies on that: it gives
 * MPI_Iexscan a variable that is out of scope before the wait. */
static inline Span scan_take_term(Sched *s, Span own)
{
    if (own.bytes > MPIU_CACHE_LINE)
        return own;
    Span copy = sched_scratch(s, own.bytes);
    sched_copy(s, copy, own);
    return copy;
}

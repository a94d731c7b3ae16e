/* engine.h - events in virtual time, and the turns that ranks take.
 *
 * There is no process for the engine: the rank that stops runs the events up to the next rank's
 * turn.
 *
 * Invariants:
 *  - One rank has the turn, and no other touches the arena. So nothing depends on the host's
 *    scheduling, and nothing here needs a lock.
 *  - Events happen by time; then turns after the others; then in the order they were scheduled.
 *  - A rank's clock may run ahead of the world's time, and is never behind it during its turn. What
 *    it starts is scheduled for its own clock; to see what others did, it stops until then.
 *
 * Where each rank has a CPU, one that computes much puts its turn down between MPI calls. If
 * it stays away, a waiting rank takes the turn and goes on as far as the absent one's clock has got
 * by now, since that one can start nothing earlier. So ranks compute side by side.
 */
#pragma once

#include "adi/sim/arena.h"
#include "model/machine.h"

#include <stdatomic.h>

typedef enum {
    EVENT_ENVELOPE, /* of a message, reaches its receiver */
    EVENT_FLOW,     /* its data begins to arrive */
    EVENT_ARRIVAL,  /* and has arrived */
    EVENT_TURN
} Event_kind;

/* The first member of a message or rank. */
typedef struct {
    double time;
    uint64_t order;
    uint32_t place; /* in the heap, from 1; 0 if it is not scheduled */
    Event_kind kind;
} Event;

typedef enum {
    RANK_RUNNING,
    RANK_PAUSED,  /* until its clock's time */
    RANK_WAITING, /* for news */
    RANK_GONE
} Rank_state;

typedef enum {
    SPENT_COMPUTING,
    SPENT_OVERHEAD,
    SPENT_WAITING,
    SPENT_KINDS
} Spent;

typedef struct {
    alignas(MPIU_CACHE_LINE) Event turn;
    Rank_state state;
    double clock, spent[SPENT_KINDS];
    Refs news;                  /* for messages.c */
    bool is_absent, was_called; /* its turn has been taken; and it has missed a call since */

    alignas(MPIU_CACHE_LINE) _Atomic uint32_t baton;
    _Atomic int64_t left_at; /* the host's time at which it put the turn down, or 0 once back */
    double left_clock;
} Rank;

typedef struct {
    double now;
    uint64_t scheduled;
    Refs heap;
    int ranks_gone;
    int64_t stalled_since; /* the host's time since which every rank waits, or 0 */
    bool is_stuck;         /* for good */
    bool lacks_way[MODEL_WAYS];
    _Atomic uint64_t turns; /* given so far, times the ranks, plus the rank that has this one */
    atomic_bool has_warned;
    int cpu; /* on which ranks take turns if they outnumber the CPUs */

    /* For links.c */
    Refs changed, moved;

    alignas(MPIU_CACHE_LINE) _Atomic int computing_ranks; /* that put their turns down */

    Rank ranks[]; /* and then the links */
} World;

MPIU_EXTERN World *world;
MPIU_EXTERN Rank *own_rank;

/* Also moves an event that is scheduled already. */
void engine_schedule(Event *event, Event_kind kind, double time);
void engine_unschedule(Event *event);

/* Gives a rank that has stopped a turn at that time, unless it has one earlier. */
void engine_call(Rank *rank, double time);

/* Returns in this rank's first turn. */
void engine_begin(bool crowded);

/* Ends this rank's turn, and returns in its next: at `until` or, if it is called, earlier. True
 * if it has given its CPU away meanwhile. */
bool engine_stop(Rank_state state, double until);

/* Whether this rank would put its turn down. */
bool engine_overlaps(void);

/* `since` is the host's time up to which the rank's clock is right. */
void engine_put_down(int64_t since);

/* False if another rank has taken the turn, and then engine_return must wait for it. */
bool engine_pick_up(void);
void engine_return(void);

/* ---- What the engine calls */

void message_event(Event *event);

/* Shares out anew the links on which flows have begun or ended. */
void links_share(void);

/* open.c - a communicator's ranks agree to take a lockbox, or to do without for a while. */
#include "coll/call.h"
#include "coll/networks/networks.h"

#include <stdlib.h>

enum {
    CALLS_BETWEEN_TRIES = 1024
};

const Coll_protocol lockbox_pair = {.name = "lockbox-pair"};

static Coll_problem barrier_of(const MPIR_Coll_state *state)
{
    return (Coll_problem){.shape = state->shape, .layout = state->layout, .kind = COLL_BARRIER};
}

static bool has_global_interrupt(const MPIR_Coll_state *state)
{
    Coll_problem barrier = barrier_of(state);
    return coll_select(&barrier).protocol == gi_protocols;
}

/* On several nodes, a lockbox serves only as a step of the global interrupt. */
static unsigned kinds_allowed(const MPIR_Coll_state *state, bool by_wire)
{
    unsigned kinds = by_wire ? COLL_SERVES(BARRIER) : 0;
    for (Coll_kind kind = 0; kind < COLL_KINDS && state->layout->nodes == 1; kind++)
        if (lockbox_has_kind(kind) && coll_settings_allow(kind, MPIR_PROTOCOL_LOCKBOX))
            kinds |= 1u << kind;
    bool barrier = MPIR_cvar_allows(MPIR_cvar.local_barrier, MPIR_PROTOCOL_LOCKBOX);
    return barrier ? kinds : kinds & ~COLL_SERVES(BARRIER);
}

void lockbox_tree_init(Lockbox_tree *tree, const MPID_Lockbox *box, int radix)
{
    tree->radix = radix;
    tree->levels = levels_around(&(Sched){.rank = box->seat, .size = box->size, .radix = radix}, 0);
    tree->depth = levels_around(&(Sched){.size = box->size, .radix = radix}, 0).count;
}

/* Takes a lockbox in any state. */
static void destroy(Coll_lockbox *lockbox, void (*give_back)(MPID_Lockbox *))
{
    if (lockbox && lockbox->box)
        give_back(lockbox->box);
    if (lockbox && lockbox->wire)
        coll_schedule_release(lockbox->wire);
    free(lockbox);
}

/* This rank's part, or NULL. Its drawer's number is left at its rank in the scratch memory. */
static Coll_lockbox *reserve(MPIR_Comm *comm, unsigned kinds, bool by_wire)
{
    Coll_lockbox *lockbox = aligned_alloc(_Alignof(Coll_lockbox), sizeof *lockbox);
    if (!lockbox)
        return NULL;
    memset(lockbox, 0, offsetof(Coll_lockbox, scratch));
    lockbox->comm = comm;
    lockbox->last = &comm->coll->last;
    lockbox->kinds = kinds;

    const Coll_layout *layout = comm->coll->layout;
    int size = coll_node_size(layout, coll_node_of(layout, comm->rank)), drawer;
    Coll_problem barrier = barrier_of(comm->coll);
    lockbox->box = MPID_lockbox_reserve(0, size, coll_place_of(layout, comm->rank), &drawer);
    lockbox->wire = by_wire ? coll_schedule_build(&barrier, &gi_wire, 2) : NULL;
    if (!lockbox->box || (by_wire && !lockbox->wire)) {
        destroy(lockbox, MPID_lockbox_cancel);
        return NULL;
    }
    lockbox->scratch[comm->rank] = (char)drawer;
    bool flat = comm->coll->shape.crowded && size <= LOCKBOX_MOST_FLAT;
    lockbox_tree_init(&lockbox->barrier, lockbox->box, flat ? size : LOCKBOX_RADIX);
    return lockbox;
}

/* Collective. True, and the members are seated, if every rank has its part. */
static bool agree(MPIR_Comm *comm, Coll_lockbox *lockbox)
{
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    uint8_t all = lockbox != NULL;
    if (MPIR_Coll_allreduce(MPI_IN_PLACE, &all, 1, byte, MPIR_Op_builtin(MPI_BAND), comm,
                            MPIR_BLOCKING) ||
        !all || !lockbox ||
        MPIR_Coll_allgather(MPI_IN_PLACE, 0, NULL, lockbox->scratch, 1, byte, comm, MPIR_BLOCKING))
        return false;

    const Coll_layout *layout = comm->coll->layout;
    for (int seat = 0; seat < lockbox->box->size; seat++) {
        int rank = coll_rank_at(layout, coll_node_of(layout, comm->rank), seat);
        MPID_lockbox_seat(lockbox->box, seat, MPIR_Comm_peer(comm, rank), lockbox->scratch[rank]);
    }
    return true;
}

void lockbox_open(MPIR_Comm *comm)
{
    MPIR_Coll_state *state = comm->coll;
    state->lockbox_due = UINT64_MAX;
    if (comm->is_inter || state->layout->places == 1 || comm->size > LOCKBOX_SCRATCH)
        return;
    bool by_wire = has_global_interrupt(state);
    unsigned kinds = kinds_allowed(state, by_wire);
    if (!kinds)
        return;

    Coll_lockbox *lockbox = reserve(comm, kinds, by_wire);
    if (agree(comm, lockbox)) {
        state->lockbox = lockbox;
    } else {
        destroy(lockbox, MPID_lockbox_cancel);
        state->lockbox_due = state->calls + CALLS_BETWEEN_TRIES;
    }
}

void lockbox_close(Coll_lockbox *lockbox)
{
    destroy(lockbox, MPID_lockbox_close);
}

void lockbox_report(const Coll_lockbox *lockbox, Coll_kind kind, size_t bytes, int64_t began)
{
    const MPIR_Coll_state *state = lockbox->comm->coll;
    Coll_problem problem = {.shape = state->shape, .kind = kind};
    coll_report_choice(&problem, &(Coll_choice){.protocol = state->last});
    if (coll_is_counted)
        coll_count_call(&problem, state->last, bytes, began);
}

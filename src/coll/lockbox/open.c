/* open.c - the ranks agree to take a lockbox, or to do without. */
#include "coll/call.h"
#include "coll/report.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    NO_DRAWER = 127
};

const Coll_protocol lockbox_pair = {.name = "lockbox-pair"};

/* All ranks learn each other's drawers, in the scratch memory. */
static int begin_agreement(Coll_lockbox *lockbox, int tag, uint64_t number)
{
    MPIR_Comm *comm = lockbox->comm;
    Coll_schedule *schedule = coll_schedule_for(&(Coll_problem){
        comm->coll->shape, comm->coll->layout, COLL_ALLGATHER, .in_place = true, .bytes = 1});
    if (!schedule)
        return coll_out_of_memory();
    MPIU_Buffer areas[COLL_FIRST_BLOCK] = {[COLL_OUTPUT] = {lockbox->scratch, comm->size}};
    return coll_run_prelude(&(Coll_call){.comm = comm, .areas = areas}, schedule, tag, number,
                            &lockbox->agreement);
}

int lockbox_open(Coll_lockbox **owner, MPIR_Comm *comm, int tag, uint64_t number, MPIR_Form form)
{
    Coll_lockbox *lockbox = aligned_alloc(alignof(Coll_lockbox), sizeof *lockbox);
    if (!lockbox)
        return coll_out_of_memory();
    memset(lockbox, 0, offsetof(Coll_lockbox, scratch));
    lockbox->owner = owner;
    lockbox->comm = comm;

    const Coll_layout *layout = comm->coll->layout;
    int size = coll_node_size(layout, coll_node_of(layout, comm->rank)), drawer = NO_DRAWER;
    lockbox->box =
        MPID_lockbox_reserve(form.persistent, size, coll_place_of(layout, comm->rank), &drawer);
    lockbox->scratch[comm->rank] = (char)drawer;
    int error = begin_agreement(lockbox, tag, number);
    if (error) {
        if (lockbox->box)
            MPID_lockbox_cancel(lockbox->box);
        free(lockbox);
        return error;
    }
    *owner = lockbox;
    return MPI_SUCCESS;
}

/* Those whose twin would do the same with a byte as with a word. */
static unsigned pair_kinds(const MPIR_Coll_state *state)
{
    if (state->shape.size != 2)
        return 0;
    unsigned kinds = COLL_SERVES(BARRIER) | COLL_SERVES(BCAST) | COLL_SERVES(ALLREDUCE) |
                     COLL_SERVES(ALLGATHER) | COLL_SERVES(ALLTOALL);
    for (Coll_kind kind = 0; kind < COLL_KINDS; kind++) {
        for (size_t bytes = 1; kinds >> kind & 1 && bytes <= sizeof(uint64_t); bytes++) {
            Coll_problem problem = {state->shape, state->layout, kind,
                                    .bytes = kind == COLL_BARRIER ? 0 : bytes};
            Coll_choice choice = coll_select(&problem);
            const Coll_protocol *twin = lockbox_twin(&problem, &choice).protocol;
            if (!twin || twin == &lockbox_gi)
                kinds &= ~(1u << kind);
        }
    }
    return kinds;
}

bool lockbox_conclude(Coll_lockbox *lockbox)
{
    MPIR_Comm *comm = lockbox->comm;
    bool failed = MPIR_Request_await(lockbox->agreement, MPI_STATUS_IGNORE);
    lockbox->agreement = NULL;
    if (failed || !lockbox->box || memchr(lockbox->scratch, NO_DRAWER, comm->size)) {
        if (lockbox->box)
            MPID_lockbox_cancel(lockbox->box);
        *lockbox->owner = NULL;
        free(lockbox);
        return false;
    }

    const Coll_layout *layout = comm->coll->layout;
    for (int seat = 0; seat < lockbox->box->size; seat++) {
        int rank = coll_rank_at(layout, coll_node_of(layout, comm->rank), seat);
        MPID_lockbox_seat(lockbox->box, seat, MPIR_Comm_peer(comm, rank), lockbox->scratch[rank]);
    }
    lockbox->pair_kinds = pair_kinds(comm->coll);
    return true;
}

void lockbox_close(Coll_lockbox *lockbox)
{
    if (lockbox)
        MPID_lockbox_close(lockbox->box);
    free(lockbox);
}

static_assert(COLL_ALLREDUCE < 1 << (LOCKBOX_BYTES_SHIFT - LOCKBOX_KIND_SHIFT), "kinds fit");

static Coll_kind kind_in(uint64_t label)
{
    return (Coll_kind)(label % (1 << LOCKBOX_BYTES_SHIFT) >> LOCKBOX_KIND_SHIFT);
}

int lockbox_labels_differ(const MPIR_Comm *comm, int seat, uint64_t theirs, uint64_t own)
{
    const Coll_layout *layout = comm->coll->layout;
    int rank = coll_rank_at(layout, coll_node_of(layout, comm->rank), seat);
    const char *their_call = coll_kind_names[kind_in(theirs)],
               *call = coll_kind_names[kind_in(own)];
    bool may_finalize = comm == &MPIR_comm_world && kind_in(theirs) == COLL_BARRIER;
    if (their_call != call)
        return MPIR_Error(MPI_ERR_OTHER, "rank %d is in %sMPI_%c%s, while this rank is in MPI_%c%s",
                          rank, may_finalize ? "MPI_Finalize or " : "", toupper(*their_call),
                          their_call + 1, toupper(*call), call + 1);
    if ((uint8_t)theirs != (uint8_t)own)
        return MPIR_Error(MPI_ERR_ROOT, "rank %d gave another root in this or an earlier call",
                          rank);
    return coll_message_differs(comm, rank, theirs >> LOCKBOX_BYTES_SHIFT,
                                own >> LOCKBOX_BYTES_SHIFT);
}

void pair_report(const MPIR_Comm *comm, Coll_kind kind, size_t bytes, int64_t began)
{
    Coll_schedule stand_in = {{comm->coll->shape, .kind = kind}, .protocol = &lockbox_pair};
    coll_report_run(&stand_in);
    if (coll_is_counted)
        coll_count_call(&stand_in.problem, &lockbox_pair, bytes, began);
}

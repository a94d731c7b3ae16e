/* segment.c - the memory that a window's members on one node share.
 *
 * The first of them makes one segment: the table of members, a seat for each of them, and then the
 * memory that the window allocates. Memory from MPI_Alloc_mem stays with its owner, and is mapped
 * by each origin at its first access.
 */
#include "adi/memory.h"
#include "coll/coll.h"
#include "mpir/rma/internal.h"

enum {
    APART = 2 * MPIU_CACHE_LINE
};

/* What all members learn of each. */
typedef struct {
    Rma_wish wish;
    int error_class;
    MPID_Mailbox mailbox;
    bool lends;
    uint32_t lead; /* bytes of the first lent page that come before its memory */
} Profile;

typedef struct {
    int seat_count, own_seat;
    size_t seats_at, memory_at, alignment; /* in the segment */
    size_t memory_bytes, own_offset, segment_bytes;
    bool overflows, has_loans;
} Plan;

static bool allocates(const MPIR_Win *win)
{
    return win->flavor == MPI_WIN_FLAVOR_ALLOCATE || win->flavor == MPI_WIN_FLAVOR_SHARED;
}

static bool is_neighbour(const MPIR_Comm *comm, int rank)
{
    return MPID_peer_node(MPIR_Comm_peer(comm, rank)) ==
           MPID_peer_node(MPIR_Comm_peer(comm, comm->rank));
}

/* Gives the offset of a member's memory. What stands apart shares no cache line with its
 * neighbours, and no page unless it is small. */
static size_t make_room(Plan *plan, const Profile *profile, bool apart)
{
    const size_t most = SIZE_MAX / 8;
    size_t page = MPID_page_bytes(), size = profile->wish.size;
    size_t unit = profile->lends || size >= page ? page : APART;
    plan->alignment = MPIU_MAX(plan->alignment, profile->wish.alignment);
    plan->overflows |= size > most || plan->alignment > most || plan->memory_bytes > most;
    if (plan->overflows)
        return 0;
    if (apart)
        plan->memory_bytes =
            MPIU_ROUND_UP(plan->memory_bytes, MPIU_MAX(unit, profile->wish.alignment));
    size_t offset = plan->memory_bytes + profile->lead;
    plan->memory_bytes = offset + size;
    return offset;
}

/* Also fills in the table, unless that is NULL. */
static Plan make_plan(const MPIR_Win *win, const Profile profiles[], MPIR_Win_member table[])
{
    bool apart = true;
    for (int rank = 0; rank < win->size; rank++)
        apart &= profiles[rank].wish.may_stand_apart;

    Plan plan = {.alignment = MPID_page_bytes()};
    for (int rank = 0; rank < win->size; rank++) {
        const Profile *profile = &profiles[rank];
        MPIR_Win_member member = {0, profile->wish.size, profile->wish.disp_unit, -1, false};
        if (is_neighbour(win->comm, rank)) {
            member.seat = plan.seat_count++;
            member.is_shared = allocates(win) || profile->lends;
            member.offset = member.is_shared ? make_room(&plan, profile, apart) : 0;
            plan.has_loans |= profile->lends;
        }
        if (rank == win->comm->rank) {
            plan.own_seat = member.seat;
            plan.own_offset = member.offset;
        }
        if (table)
            table[rank] = member;
    }
    plan.seats_at = MPIU_ROUND_UP(win->size * sizeof *table, APART);
    plan.memory_at =
        MPIU_ROUND_UP(plan.seats_at + plan.seat_count * sizeof(Rma_seat), plan.alignment);
    plan.memory_bytes = MPIU_ROUND_UP(plan.memory_bytes, MPID_page_bytes());
    plan.segment_bytes = plan.memory_at + (allocates(win) ? plan.memory_bytes : 0);
    return plan;
}

/* ---- Setting up. After each step all members learn whether one has failed. */

static bool leads(const MPIR_Comm *comm)
{
    int first = 0;
    while (!is_neighbour(comm, first))
        first++;
    return first == comm->rank;
}

static int offer(const MPIR_Win *win, const Plan *plan, const Profile profiles[],
                 MPID_Segment *segment)
{
    if (plan->overflows && allocates(win))
        return MPIR_Error(MPI_ERR_NO_MEM, "the window is larger than any memory");
    if (plan->own_seat != 0)
        return MPI_SUCCESS;
    MPIR_TRY(MPID_memory_check(plan->segment_bytes));
    if (plan->seat_count > 1)
        MPIR_TRY(MPID_segment_grow(&segment->descriptor, plan->segment_bytes));
    MPIR_TRY(MPID_segment_commit(segment->descriptor, 0,
                                 plan->seats_at + plan->seat_count * sizeof(Rma_seat)));
    for (int rank = win->comm->rank + 1; rank < win->size; rank++)
        if (is_neighbour(win->comm, rank))
            MPIR_TRY(MPID_segment_send(segment, profiles[rank].mailbox));
    return MPI_SUCCESS;
}

static int move_in(MPIR_Win *win, const Plan *plan, MPID_Segment *segment)
{
    if (plan->own_seat != 0)
        MPIR_TRY(MPID_segment_take(segment));
    MPIR_TRY(MPID_mapping_reserve(plan->segment_bytes, plan->alignment, &win->shared));
    MPIR_TRY(MPID_segment_map(segment, win->shared));
    win->members = (MPIR_Win_member *)win->shared.base;
    win->seats = (Rma_seat *)(win->shared.base + plan->seats_at);
    win->own_seat = &win->seats[plan->own_seat];
    win->seat_count = plan->seat_count;
    win->needs_calls = !allocates(win) || plan->seat_count < win->size;
    if (!win->needs_calls)
        win->common = MPIR_WIN_MAPPED;

    if (allocates(win)) {
        win->memory = win->shared.base + plan->memory_at;
        win->base = win->memory + plan->own_offset;
        return MPID_segment_commit(segment->descriptor, plan->memory_at + plan->own_offset,
                                   (size_t)win->own_size);
    }
    /* Without room for the loans, calls will do. */
    if (plan->has_loans && !plan->overflows &&
        !MPID_mapping_reserve(plan->memory_bytes, MPID_page_bytes(), &win->borrowed))
        win->memory = win->borrowed.base;
    return MPI_SUCCESS;
}

static int failed_elsewhere(int rank, int error_class)
{
    return MPIR_Error(error_class, "rank %d could not make its part of the window", rank);
}

static int agree(MPIR_Comm *comm, int error)
{
    int failure[] = {error & MPIR_ERROR_CLASS_MASK, comm->rank};
    MPIR_TRY(MPIR_Allreduce(MPI_IN_PLACE, failure, 1, MPIR_Datatype_builtin(MPI_2INT),
                            MPIR_Op_builtin(MPI_MAXLOC), comm));
    return error || !failure[0] ? error : failed_elsewhere(failure[1], failure[0]);
}

static int share(MPIR_Win *win, const Profile profiles[], MPID_Segment *segment, MPID_Loan loan)
{
    for (int rank = 0; rank < win->size; rank++)
        if (profiles[rank].error_class)
            return failed_elsewhere(rank, profiles[rank].error_class);
    Plan plan = make_plan(win, profiles, NULL);
    if (win->flavor == MPI_WIN_FLAVOR_SHARED && plan.seat_count < win->size)
        return MPIR_Error(MPI_ERR_RMA_SHARED,
                          "only %d of the communicator's %d members are on this node",
                          plan.seat_count, win->size);
    MPIR_TRY(agree(win->comm, offer(win, &plan, profiles, segment)));

    int err = move_in(win, &plan, segment);
    if (!err && plan.own_seat == 0)
        make_plan(win, profiles, (MPIR_Win_member *)win->shared.base);
    if (!err)
        win->own_seat->loan = loan;
    return agree(win->comm, err);
}

int segment_set_up(MPIR_Win *win, Rma_wish wish, int error)
{
    MPID_Loan loan = {0};
    MPID_Segment segment = {-1, -1};
    Profile *profiles = MPID_allocate_zeroed(win->size * sizeof *profiles, "a window's members");
    Profile *own = &profiles[win->comm->rank];
    if (!error && !leads(win->comm))
        error = MPID_segment_expect(&segment, &own->mailbox);
    own->wish = wish;
    own->error_class = error & MPIR_ERROR_CLASS_MASK;
    own->lends = !allocates(win) && wish.size && MPID_heap_lend(win->base, wish.size, &loan);
    own->lead = own->lends ? (uintptr_t)win->base % MPID_page_bytes() : 0;

    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    int err = MPIR_Allgather(MPI_IN_PLACE, 0, byte, profiles, sizeof *own, byte, win->comm);
    if (!err)
        err = error ? error : share(win, profiles, &segment, loan);
    MPID_segment_close(&segment);
    free(profiles);
    return err;
}

static bool map(const MPIR_Win *win, const MPIR_Win_member *member)
{
    if (allocates(win))
        return true;
    size_t lead = member->offset % MPID_page_bytes();
    return win->memory &&
           MPID_heap_borrow(&win->seats[member->seat].loan, win->memory + member->offset - lead,
                            lead + member->size);
}

bool segment_reach(MPIR_Win *win, int rank, char **base)
{
    const MPIR_Win_member *member = &win->members[rank];
    if (member->is_shared && !(win->states[rank] & (MPIR_WIN_MAPPED | MPIR_WIN_UNMAPPABLE)))
        win->states[rank] |= map(win, member) ? MPIR_WIN_MAPPED : MPIR_WIN_UNMAPPABLE;
    bool is_own = rank == win->comm->rank && win->flavor != MPI_WIN_FLAVOR_DYNAMIC;
    bool is_mapped = win->states[rank] & MPIR_WIN_MAPPED;
    *base = is_own ? win->base : is_mapped ? win->memory + member->offset : NULL;
    return is_own || is_mapped;
}

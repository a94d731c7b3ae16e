/* schedule_trial.h - poses one call to all ranks, simulates it, and checks it against the standard.
 */
#pragma once

#include "coll/selector.h"

#include "schedule_simulator.h"

#include <check.h>

enum {
    MOST_RANKS = 130,
    BLOCK_ITEMS = 1 << 10, /* item k of the block for rank r is r * BLOCK_ITEMS + k */
    MOST_EDGES = 210
};

/* One call. Processes are numbered through both groups; a root is in the first. */
typedef struct {
    const Coll_protocol *protocol; /* NULL for the selector's choice */
    int radix;
    Coll_kind kind;
    int sizes[2];
    int root, items;
    bool in_place, scattered, crowded, ordered, by_twin;
    uint32_t brackets;         /* of the last item that the root was left with */
    const Coll_layout *layout; /* NULL in an intercommunicator */
    void (*inspect)(int process, const Coll_step *step);
    void (*sabotage)(Coll_step *step);
} Trial;

static Trial trial;
static Process *processes;

static int draw(int bound)
{
    static uint64_t state;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (int)((state >> 33) % (uint64_t)bound);
}

#define KIND_IS(first, last) (trial.kind >= COLL_##first && trial.kind <= COLL_##last)

static bool is_inter(void)
{
    return trial.sizes[1];
}

static int group_of(int process)
{
    return process >= trial.sizes[0];
}

static int first_of(int group)
{
    return group * trial.sizes[0];
}

static int rank_of(int process)
{
    return process - first_of(group_of(process));
}

static int other_group(int process)
{
    return is_inter() && !group_of(process);
}

/* ---- What the standard says of each kind */

static bool has_root(void)
{
    return trial.kind == COLL_BCAST || KIND_IS(GATHER, SCATTERV) || trial.kind == COLL_REDUCE;
}

static bool is_leaf(int process)
{
    return !is_inter() || group_of(process);
}

/* The items that one process has for another. */
static int items_between(int from, int to)
{
    int varying = trial.kind == COLL_GATHERV || trial.kind == COLL_ALLGATHERV ? from + 1
                  : trial.kind == COLL_SCATTERV                               ? to + 1
                  : KIND_IS(ALLTOALLV, ALLTOALLW) ? from + to + (trial.in_place ? 1 : from)
                                                  : 1;
    if (is_inter() && (trial.kind == COLL_ALLGATHER || trial.kind == COLL_ALLTOALL))
        varying += group_of(from);
    return trial.items * (varying % 3);
}

/* The items of a reduce-scatter before a rank's block. Both groups have the same total. */
static int share_start(int group, int rank)
{
    int share = trial.items * (is_inter() ? trial.sizes[!group] : 1);
    bool uneven = trial.kind == COLL_REDUCE_SCATTER && rank < trial.sizes[group];
    return share * (uneven && rank % 3 == 2 ? rank - 1 : rank);
}

static Area area_of(int count, bool read_only)
{
    return (Area){calloc(count + 1, sizeof(Symbol)), count, read_only};
}

static void fill(Area area, int first_item, int process)
{
    for (int k = 0; k < area.count; k++)
        area.symbols[k] =
            (Symbol){first_item + k, process, process, 1, fingerprint(process, process)};
}

static void expect(Area area, int count, int first_item, int first, int last)
{
    for (int k = 0; k < count; k++) {
        Symbol got = area.symbols[k];
        holds(got.brackets && got.item == first_item + k && got.first == first &&
                  got.last == last && got.terms == fingerprint(first, last),
              "a wrong result");
    }
}

static int block_count(int process, int side)
{
    bool at_root = process == trial.root;
    bool has = KIND_IS(GATHER, GATHERV)         ? at_root && side == COLL_OUTPUT
               : KIND_IS(SCATTER, SCATTERV)     ? at_root && side == COLL_INPUT
               : KIND_IS(ALLGATHER, ALLGATHERV) ? side == COLL_OUTPUT
                                                : !trial.in_place || side == COLL_OUTPUT;
    return has ? trial.sizes[other_group(process)] : 0;
}

static int block_items(int process, int side, int index)
{
    int peer = first_of(other_group(process)) + index;
    return side == COLL_INPUT ? items_between(process, peer) : items_between(peer, process);
}

static Area block(int process, const Coll_problem *problem, int side, int index)
{
    Area *areas = processes[process].areas;
    if (side == COLL_INPUT ? problem->input_blocks : problem->output_blocks)
        return areas[COLL_FIRST_BLOCK + (side == COLL_OUTPUT) * problem->input_blocks + index];
    return (Area){areas[side].symbols + coll_block_start(problem, index) / unit,
                  block_items(process, side, index), false};
}

static void set_up_blocks(int process, Coll_problem *problem, size_t starts[])
{
    Area *areas = processes[process].areas;
    bool vw = trial.kind == COLL_GATHERV || trial.kind == COLL_SCATTERV ||
              trial.kind == COLL_ALLGATHERV || KIND_IS(ALLTOALLV, ALLTOALLW) ||
              (trial.kind == COLL_ALLTOALL && is_inter());
    bool sized = vw && !is_inter() &&
                 (trial.kind == COLL_ALLGATHERV || (trial.in_place && trial.kind > COLL_ALLTOALL));
    bool apart = vw && (!sized || (trial.scattered && process % 2));
    if (trial.kind == COLL_SCATTERV && trial.protocol && !strcmp(trial.protocol->name, "bcast"))
        sized = true;
    problem->bytes = sized ? 0 : vw ? COLL_WHOLE : block_items(process, COLL_OUTPUT, 0) * unit;
    problem->starts = sized ? starts : NULL;
    problem->input_blocks = apart * block_count(process, COLL_INPUT);
    problem->output_blocks = apart * block_count(process, COLL_OUTPUT);

    Area *next = &areas[COLL_FIRST_BLOCK];
    for (int side = COLL_INPUT; side <= COLL_OUTPUT; side++) {
        int blocks = block_count(process, side);
        starts[0] = 0;
        for (int i = 0; i < blocks; i++) {
            starts[i + 1] = starts[i] + block_items(process, side, i) * unit;
            if (apart)
                *next++ = area_of(block_items(process, side, i), side == COLL_INPUT);
        }
        bool lone = !blocks && !problem->in_place && (!has_root() || is_leaf(process)) &&
                    (side == COLL_OUTPUT) == KIND_IS(SCATTER, SCATTERV);
        int items = lone ? items_between(process, process) : !apart * (int)(starts[blocks] / unit);
        areas[side] = area_of(items, side == COLL_INPUT);
    }

    for (int i = 0; sized && trial.kind == COLL_SCATTERV && i < trial.sizes[0]; i++)
        starts[i + 1] = starts[i] + items_between(trial.root, i) * unit;

    bool personal = KIND_IS(SCATTER, SCATTERV) || KIND_IS(ALLTOALL, ALLTOALLW);
    int side = problem->in_place && !KIND_IS(SCATTER, SCATTERV) ? COLL_OUTPUT : COLL_INPUT;
    for (int i = 0; personal && i < block_count(process, side); i++)
        fill(block(process, problem, side, i), i * BLOCK_ITEMS, process);
    if (!personal)
        fill(problem->in_place ? block(process, problem, side, process) : areas[side], 0, process);
}

static void check_blocks(int process, const Coll_problem *problem)
{
    Area output = processes[process].areas[COLL_OUTPUT];
    int own_items = rank_of(process) * BLOCK_ITEMS;
    if (KIND_IS(SCATTER, SCATTERV))
        expect(output, output.count, own_items, trial.root, trial.root);
    for (int i = 0; i < block_count(process, COLL_OUTPUT); i++) {
        int from = first_of(other_group(process)) + i;
        expect(block(process, problem, COLL_OUTPUT, i), items_between(from, process),
               trial.kind >= COLL_ALLTOALL ? own_items : 0, from, from);
    }
}

static int result_items(int process)
{
    int group = group_of(process), rank = rank_of(process);
    if (KIND_IS(REDUCE_SCATTER, REDUCE_SCATTER_BLOCK))
        return share_start(group, rank + 1) - share_start(group, rank);
    bool has = trial.kind == COLL_REDUCE   ? process == trial.root
               : trial.kind == COLL_BCAST  ? process == trial.root || is_leaf(process)
               : trial.kind == COLL_EXSCAN ? process > 0
                                           : trial.kind != COLL_BARRIER;
    return has * trial.items;
}

static void set_up_vectors(int process, Coll_problem *problem, size_t starts[])
{
    Area *areas = processes[process].areas;
    int group = group_of(process), items = trial.kind == COLL_BARRIER ? 0 : trial.items;
    problem->bytes = items * unit;
    if (KIND_IS(REDUCE_SCATTER, REDUCE_SCATTER_BLOCK)) {
        for (int rank = 0; rank <= trial.sizes[group]; rank++)
            starts[rank] = share_start(group, rank) * unit;
        items = share_start(group, trial.sizes[group]);
        problem->starts = trial.kind == COLL_REDUCE_SCATTER ? starts : NULL;
        problem->bytes = problem->starts ? 0 : starts[1];
    }

    bool broadcasts = KIND_IS(BCAST, BCAST_TO_ALL);
    bool has_input = broadcasts ? process == trial.root : !has_root() || is_leaf(process);
    int side = broadcasts || problem->in_place ? COLL_OUTPUT : COLL_INPUT;
    if (has_input) {
        areas[side] = area_of(items, broadcasts || side == COLL_INPUT);
        fill(areas[side], 0, process);
    }
    if (!areas[COLL_OUTPUT].symbols)
        areas[COLL_OUTPUT] = area_of(result_items(process), false);
}

static void check_vectors(int process)
{
    Area output = processes[process].areas[COLL_OUTPUT];
    int first = first_of(other_group(process)), first_item = 0;
    int last = first + trial.sizes[other_group(process)] - 1;
    if (KIND_IS(BCAST, BCAST_TO_ALL))
        first = last = trial.root;
    if (KIND_IS(SCAN, EXSCAN))
        last = process - (trial.kind == COLL_EXSCAN);
    if (KIND_IS(REDUCE_SCATTER, REDUCE_SCATTER_BLOCK))
        first_item = share_start(group_of(process), rank_of(process));
    expect(output, result_items(process), first_item, first, last);
    if (KIND_IS(REDUCE_SCATTER, REDUCE_SCATTER_BLOCK) && trial.in_place) {
        int results = result_items(process);
        Area rest = {output.symbols + results, output.count - results, false};
        expect(rest, rest.count, results, process, process);
    }

    if (process == trial.root && result_items(process))
        trial.brackets = output.symbols[result_items(process) - 1].brackets;
    const Symbol *leaders = processes[first_of(group_of(process))].areas[COLL_OUTPUT].symbols;
    for (int k = 0; trial.kind == COLL_ALLREDUCE && k < trial.items; k++)
        holds(output.symbols[k].brackets == leaders[k].brackets, "ranks would differ in bits");
}

/* Neighbourhoods: each rank has `3 * items` edges to others at irregular distances, some of them
 * repeated or to itself, and lists its sources in rank order. */
static int destination(int from, int edge)
{
    return (from + edge * (1 + from % 3)) % trial.sizes[0];
}

static void visit_edges(int process, Coll_problem *problem, MPIR_Neighbors *neighbors, int ranks[])
{
    Area *blocks = &processes[process].areas[COLL_FIRST_BLOCK];
    int degree = MPIU_MIN(3 * trial.items, MOST_EDGES), count = degree;
    for (int edge = 0; problem && edge < degree; edge++) {
        ranks[edge] = destination(process, edge);
        fill(blocks[edge] = area_of(1, true), edge, process);
    }
    for (int from = 0; from < trial.sizes[0]; from++) {
        for (int edge = 0; edge < degree; edge++) {
            if (destination(from, edge) != process)
                continue;
            if (problem) {
                ranks[count] = from;
                blocks[count] = area_of(1, false);
            } else {
                expect(blocks[count], 1, edge, from, from);
            }
            count++;
        }
    }
    if (problem) {
        *neighbors = (MPIR_Neighbors){count - degree, degree, ranks + degree, ranks, false};
        problem->neighbors = neighbors;
        problem->bytes = COLL_WHOLE;
        problem->input_blocks = degree;
        problem->output_blocks = count - degree;
    }
}

/* ---- Running a trial */

static int most_areas(void)
{
    int edges = trial.kind >= COLL_NEIGHBOR_ALLGATHER ? 8 * MOST_EDGES : 0;
    int blocks = KIND_IS(GATHER, ALLTOALLW) ? 2 * (trial.sizes[0] + trial.sizes[1]) : 0;
    return COLL_FIRST_BLOCK + blocks + edges;
}

static Coll_problem problem_of(int process)
{
    int group = group_of(process);
    Coll_problem problem = {
        .shape = {rank_of(process), trial.sizes[group], trial.sizes[!group], trial.crowded, 0},
        .layout = trial.layout,
        .kind = trial.kind,
        .ordered = trial.ordered,
        .in_place = trial.in_place && (!has_root() || process == trial.root),
        .unit = unit};
    if (has_root())
        problem.root = is_leaf(process)        ? trial.root
                       : process == trial.root ? MPI_ROOT
                                               : MPI_PROC_NULL;
    if (trial.kind == COLL_BCAST_TO_ALL)
        problem.in_place = is_inter() && !group;
    return problem;
}

/* False if the protocol cannot serve the trial. */
static bool set_up(int process)
{
    static size_t starts[1 << 13];
    static int ranks[8 * MOST_EDGES];
    static Coll_choice first_choice;
    Process *self = &processes[process];
    Coll_problem problem = problem_of(process);
    MPIR_Neighbors neighbors;
    self->areas = calloc(most_areas(), sizeof(Area));
    self->group = &processes[first_of(group_of(process))];
    self->remote_group = &processes[first_of(other_group(process))];
    if (trial.kind >= COLL_NEIGHBOR_ALLGATHER)
        visit_edges(process, &problem, &neighbors, ranks);
    else if (KIND_IS(GATHER, ALLTOALLW))
        set_up_blocks(process, &problem, starts);
    else
        set_up_vectors(process, &problem, starts);

    Coll_choice choice = {.protocol = trial.protocol, .radix = trial.radix};
    if (!choice.protocol)
        choice = coll_select(&problem);
    if (trial.by_twin && !(choice = lockbox_twin(&problem, &choice)).protocol)
        return false;
    if (!coll_can_serve(choice.protocol, &problem)) {
        holds(process == 0, "ranks differ on eligibility");
        return false;
    }
    if (rank_of(process) == 0)
        first_choice = choice;
    holds(choice.protocol == first_choice.protocol && choice.radix == first_choice.radix,
          "ranks choose differently");

    self->schedule = coll_schedule_build(&problem, choice.protocol, choice.radix);
    self->next = self->schedule->steps;
    self->shift = self->schedule->first_shift;
    if (self->schedule->rounds) {
        self->awaited = calloc(problem.layout->places, sizeof *self->awaited);
        holds(self->schedule->scratch_bytes <= LOCKBOX_SCRATCH, "too much scratch memory");
    }
    self->areas[COLL_SCRATCH] = area_of((int)(self->schedule->scratch_bytes / unit), false);
    for (size_t i = 0; trial.sabotage && i < self->schedule->step_count; i++)
        trial.sabotage(&self->schedule->steps[i]);
    for (size_t i = 0; trial.inspect && i < self->schedule->step_count; i++)
        trial.inspect(process, &self->schedule->steps[i]);
    return true;
}

static void run_and_check(int count)
{
    if (trial.kind == COLL_BARRIER) {
        int late = draw(count);
        simulate(processes, count, late);
        for (int i = 0; i < count; i++)
            holds(processes[i].next || (is_inter() && group_of(i) == group_of(late)),
                  "a barrier is left early");
    }
    holds(simulate(processes, count, -1) == count, "a deadlock");
    for (int i = 0; i < count && !fault; i++) {
        holds(!processes[i].awaited || (processes[i].round == (int)processes[i].schedule->rounds &&
                                        processes[i].round == seated(&processes[i], 0)->round),
              "rounds are miscounted");
        if (trial.kind >= COLL_NEIGHBOR_ALLGATHER)
            visit_edges(i, NULL, NULL, NULL);
        else if (KIND_IS(GATHER, ALLTOALLW))
            check_blocks(i, &processes[i].schedule->problem);
        else
            check_vectors(i);
    }
}

/* True if it ran. Sets `fault`. */
static bool run_trial(void)
{
    int count = trial.sizes[0] + trial.sizes[1], ready = 0;
    fault = NULL;
    processes = calloc(count, sizeof *processes);
    while (ready < count && !fault && set_up(ready))
        ready++;
    if (ready == count && !fault)
        run_and_check(count);

    for (Process *process = processes; process < processes + count; process++) {
        for (int area = 0; process->areas && area < most_areas(); area++)
            free(process->areas[area].symbols);
        free(process->areas);
        for (int i = 0; i < MPID_NOTES; i++)
            free(process->notes[i].symbols);
        for (int i = 0; i < MPID_SLABS; i++)
            free(process->slabs[i].symbols);
        free(process->awaited);
        if (process->schedule)
            coll_schedule_release(process->schedule);
    }
    free(processes);
    return ready == count;
}

static bool passes(void)
{
    bool ran = run_trial();
    if (fault)
        ck_abort_msg("%s: %s, kind %d, radix %d, %d + %d ranks, root %d, %d items of %zu bytes%s, "
                     "%d nodes",
                     fault, trial.protocol ? trial.protocol->name : "selected", trial.kind,
                     trial.radix, trial.sizes[0], trial.sizes[1], trial.root, trial.items, unit,
                     trial.in_place ? ", in place" : "", trial.layout ? trial.layout->nodes : 0);
    return ran;
}

static void use_layout(Coll_layout *layout)
{
    static Coll_layout *in_use;
    free(in_use);
    trial.layout = in_use = layout;
}

/* Any nodes, torus and mapping; all of the job, or some of it, in its order or in another. */
static void draw_layout(int size)
{
    static const char *const mappings[] = {"TXYZ", "TXYZ", "TZXY", "TYZX", "XYZT", "ZYXT"};
    int ranks = draw(3) ? size : size + draw(size + 1), *members = calloc(ranks, sizeof *members);
    MPIU_Torus_plan plan = {ranks, .ranks_per_node = draw(3) ? 1 + draw(4) : draw(size + 1),
                            .mapping = mappings[draw(MPIU_LENGTH(mappings))]};
    int nodes = plan.ranks_per_node ? (ranks - 1) / plan.ranks_per_node + 1 : 1;
    for (int axis = draw(2) ? 0 : MPIU_AXES; axis < MPIU_AXES; axis++) {
        int extent = axis == MPIU_AXES - 1 ? nodes : 1 + draw(MPIU_MIN(nodes, 7));
        while (nodes % extent)
            extent--;
        nodes /= plan.extent[axis] = extent;
    }
    bool shuffled = !draw(4);
    for (int i = 0; i < ranks; i++) {
        int other = shuffled ? draw(i + 1) : i;
        members[i] = members[other];
        members[other] = i;
    }

    MPIU_Torus torus;
    ck_assert_int_eq(MPIU_torus_create(&plan, &torus), MPI_SUCCESS);
    use_layout(coll_layout_create(&torus, &(MPIR_Rank_map){.table = members}, size));
    MPIU_torus_destroy(&torus);
    free(members);
}

/* Short units reach the blocking receives, and long ones the segments and chunks. */
static void draw_trial(Coll_kind kind, int size, bool inter)
{
    trial = (Trial){.kind = kind, .sizes = {size, inter ? 1 + draw(2 * size) : 0}};
    trial.root = has_root() ? draw(size) : 0;
    trial.in_place = !inter && KIND_IS(GATHER, EXSCAN) && draw(2);
    trial.scattered = draw(2);
    trial.crowded = draw(2);
    trial.ordered = KIND_IS(REDUCE, EXSCAN) && draw(4);
    if (!inter)
        draw_layout(size);
    unit = draw(2) ? 64 : COLL_SEGMENT / 2 * (inter || trial.layout->nodes == 1 ? 1 : 8);

    bool one_vector = KIND_IS(BCAST, BCAST_TO_ALL) || KIND_IS(REDUCE, ALLREDUCE);
    bool many_edges = kind == COLL_NEIGHBOR_ALLTOALL;
    int most = (one_vector || many_edges) && draw(2) ? 5 * size : inter ? 2 : 5;
    trial.items = draw(20) ? 1 + draw(most) : 0;
}

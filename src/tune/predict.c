/* predict.c - runs the real schedules of all ranks in one process, on a machine file's clock.
 *
 * Where all nodes do the same, a large job is folded onto node 0: what a rank sends to another node
 * arrives at the same place in its own. Copies and reductions go at the node's bandwidth.
 */
#include "coll/lockbox/algorithms.h"
#include "model/route.h"
#include "tune/tune.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <utlist.h>

enum {
    MOST_OPERATIONS = 20 << 20,
    MOST_SECONDS = 30,   /* to build them */
    MOST_UNFOLDED = 1024 /* ranks */
};

/* A step, or several local ones. */
typedef struct {
    Coll_slots needs;
    float bytes;
    int peer;
    uint8_t action, slot, way;
} Operation;

/* A send or receive that waits for its match. */
typedef struct Half {
    struct Half *prev, *next;
    int key, owner, to;
    uint8_t slot;
    Model_way way;
    Model_message cost;
    double arrival; /* of a send that has not waited for its receive */
} Half;

typedef struct {
    double done, cpu; /* the second is paid when the transfer is needed */
} Slot;

typedef struct Rank {
    double now;
    int rank;
    size_t next;
    Coll_slots open; /* their time is not known yet */
    Slot *slots;
    Half *sends, *receives;
    bool is_blocked, has_ended;

    size_t round;
    double *posted;                      /* by round; 0 until then */
    struct Rank *readers, *other_reader; /* that wait for its next post */
} Rank;

static struct {
    const Model_machine *machine;
    const Tune_call *call;
    const Coll_layout *layout;
    bool folded;
    Model_network network;
    double *links; /* when each will have carried all that it was given */
    Rank *ranks, **heap;
    int count, ready;
    Operation *operations;
    size_t operation_count;
} job;

static Rank *rank_for(int rank)
{
    return &job.ranks[job.folded ? coll_place_of(job.layout, rank) : rank];
}

/* ---- From schedules to operations */

static void add(Operation operation)
{
    if (job.operation_count < MOST_OPERATIONS)
        job.operations[job.operation_count++] = operation;
}

static void add_local(const Coll_step *step, double bytes, size_t first)
{
    Operation *last = job.operation_count > first ? &job.operations[job.operation_count - 1] : NULL;
    if (last && last->action == STEP_COPY && !step->needs)
        last->bytes += (float)bytes;
    else
        add((Operation){step->needs, (float)bytes, .action = STEP_COPY});
}

static void translate(Rank *rank, const Coll_schedule *schedule)
{
    size_t shift = schedule->first_shift;
    int seats = coll_node_size(job.layout, coll_node_of(job.layout, rank->rank));
    rank->next = job.operation_count;
    rank->slots = tune_allocate(schedule->slots, sizeof *rank->slots);
    rank->posted = tune_allocate(schedule->rounds, sizeof *rank->posted);
    for (const Coll_step *step = schedule->steps; step < schedule->steps + schedule->step_count;
         step++) {
        Coll_action action = step->action == STEP_POST ? STEP_RECV : step->action;
        if (action == STEP_REPEAT && shift) {
            shift -= step->data.offset;
            step -= step->items;
        } else if (action == STEP_SEND || action == STEP_RECV || action == STEP_PUBLISH ||
                   action == STEP_AWAIT || action == STEP_MEET || action == STEP_FINISH) {
            add((Operation){step->needs, (float)step->data.bytes, step->peer, action, step->slot,
                            step->way});
        } else {
            double times = action == STEP_COLLECT ? seats - 1 : action != STEP_CLAIM;
            add_local(step, times * (double)step->data.bytes, rank->next);
        }
    }
    add((Operation){.action = STEP_END});
}

/* False as soon as it is clear that there would be too many operations, or that it would take too
 * long. */
static bool build_all(Coll_choice choice)
{
    clock_t began = clock();
    for (int i = 0; i < job.count; i++) {
        Coll_problem problem = job.call->problem;
        job.ranks[i].rank = problem.shape.rank = job.folded ? coll_rank_at(job.layout, 0, i) : i;
        Coll_schedule *schedule = coll_schedule_build(&problem, choice.protocol, choice.radix);
        if (!schedule)
            return false;
        translate(&job.ranks[i], schedule);
        coll_schedule_release(schedule);
        double share = (i + 1.0) / job.count;
        double allowed = MPIU_MIN(2 * share + 0.03, 1);
        if ((double)job.operation_count >= MOST_OPERATIONS * allowed ||
            (i % 64 == 63 && (double)(clock() - began) / CLOCKS_PER_SEC > MOST_SECONDS * allowed))
            return false;
    }
    return true;
}

/* ---- The ranks that can go on, earliest first */

static void make_ready(Rank *rank)
{
    int at = job.ready++;
    for (; at && job.heap[(at - 1) / 2]->now > rank->now; at = (at - 1) / 2)
        job.heap[at] = job.heap[(at - 1) / 2];
    job.heap[at] = rank;
    rank->is_blocked = false;
}

static Rank *take_earliest(void)
{
    Rank *earliest = job.heap[0], *last = job.heap[--job.ready];
    int at = 0;
    for (int child; (child = 2 * at + 1) < job.ready; at = child) {
        child += child + 1 < job.ready && job.heap[child + 1]->now < job.heap[child]->now;
        if (last->now <= job.heap[child]->now)
            break;
        job.heap[at] = job.heap[child];
    }
    job.heap[at] = last;
    return earliest;
}

/* ---- Messages */

static void settle(Rank *rank, int slot, double done, double cpu)
{
    rank->slots[slot] = (Slot){done, cpu};
    rank->open &= ~((Coll_slots)1 << slot);
    if (rank->is_blocked && !(job.operations[rank->next].needs & rank->open))
        make_ready(rank);
}

typedef struct {
    double begin, load, end;
} Passage;

/* A link serves its messages in turn, which is quicker to cost than sharing it. */
static void cross(void *traveller, size_t link, double bandwidth)
{
    Passage *passage = traveller;
    job.links[link] = MPIU_MAX(job.links[link], passage->begin) + passage->load / bandwidth;
    passage->end = MPIU_MAX(passage->end, job.links[link]);
}

/* Calls come in the order of time. */
static void move_data(Half *send, double now)
{
    Passage passage = {now, send->cost.load, now};
    model_route(&job.network, send->way, send->owner, send->to, cross, &passage);
    send->arrival = send->cost.latency + passage.end;
    if (!send->cost.is_detached)
        settle(rank_for(send->owner), send->slot, send->arrival, 0);
}

static Half *take_match(Half **list, int key)
{
    Half *half;
    DL_SEARCH_SCALAR(*list, half, key, key);
    if (half)
        DL_DELETE(*list, half);
    return half;
}

static void keep(Half **list, Half half)
{
    Half *kept = tune_allocate(1, sizeof *kept);
    *kept = half;
    DL_APPEND(*list, kept);
}

static bool share_a_node(int one, int other)
{
    return job.call->torus->sites[one].node == job.call->torus->sites[other].node;
}

/* What a receiver tells its senders apart by. */
static int key_of(int from, int to)
{
    return job.folded ? 2 * coll_place_of(job.layout, from) + share_a_node(from, to) : from;
}

static void deliver(Rank *receiver, int slot, Half *send, double now)
{
    if (!send->cost.is_async)
        move_data(send, now);
    settle(receiver, slot, send->arrival, send->cost.recv);
}

static void begin_send(Rank *rank, const Operation *operation)
{
    const MPIU_Torus *torus = job.call->torus;
    int from = rank->rank, to = operation->peer;
    Half send = {.key = key_of(from, to), .owner = from, .to = to, .slot = operation->slot};
    send.way = model_way(job.machine, share_a_node(from, to), operation->way);
    int hops = model_hops(job.machine, torus->extent, torus->sites[from].at, torus->sites[to].at);
    send.cost = model_message(job.machine, send.way, hops, operation->bytes, MODEL_ISEND);
    rank->now += send.cost.send;
    if (send.cost.is_detached)
        settle(rank, send.slot, rank->now, 0);
    if (send.cost.is_async)
        move_data(&send, rank->now);

    Half *receive = take_match(&rank_for(to)->receives, send.key);
    if (receive)
        deliver(rank_for(to), receive->slot, &send, rank->now);
    else
        keep(&rank_for(to)->sends, send);
    free(receive);
}

static void begin_receive(Rank *rank, const Operation *operation)
{
    int key = key_of(operation->peer, rank->rank);
    Half *send = take_match(&rank->sends, key);
    if (send)
        deliver(rank, operation->slot, send, rank->now);
    else
        keep(&rank->receives, (Half){.key = key, .slot = operation->slot});
    free(send);
}

/* ---- Lockboxes */

static void publish(Rank *rank)
{
    double latency = model_message(job.machine, MODEL_NODE, 0, 0, MODEL_ISEND).latency;
    rank->posted[rank->round] = nextafter(rank->now + latency, INFINITY);
    for (; rank->readers; rank->readers = rank->readers->other_reader)
        make_ready(rank->readers);
}

static bool await_posts(Rank *rank, const Operation *operation)
{
    int node = coll_node_of(job.layout, rank->rank);
    bool all = operation->action == STEP_MEET;
    int end = all ? coll_node_size(job.layout, node) : operation->peer + 1;
    for (int seat = all ? 0 : operation->peer; seat < end; seat++) {
        Rank *poster = rank_for(coll_rank_at(job.layout, node, seat));
        if (!poster->posted[rank->round]) {
            LL_PREPEND2(poster->readers, rank, other_reader);
            return false;
        }
        if (poster != rank)
            rank->now = MPIU_MAX(rank->now, poster->posted[rank->round]);
    }
    return true;
}

/* ---- Running */

/* False if the rank must wait, or others have earlier transfers to begin. */
static bool take_operation(Rank *rank, Operation *operation)
{
    if ((rank->is_blocked = operation->needs & rank->open))
        return false;
    for (; operation->needs; operation->needs &= operation->needs - 1) {
        Slot slot = rank->slots[__builtin_ctzll(operation->needs)];
        rank->now = MPIU_MAX(rank->now, slot.done) + slot.cpu;
    }

    if (operation->action == STEP_SEND || operation->action == STEP_RECV) {
        if (job.ready && job.heap[0]->now < rank->now) {
            make_ready(rank);
            return false;
        }
        rank->open |= (Coll_slots)1 << operation->slot;
        (operation->action == STEP_SEND ? begin_send : begin_receive)(rank, operation);
    } else if (operation->action == STEP_COPY) {
        const Model_machine *machine = job.machine;
        double share = machine->memory_bandwidth / job.layout->places;
        rank->now += operation->bytes / MPIU_MIN(machine->ways[MODEL_NODE].bandwidth, 2 * share);
    } else if (operation->action == STEP_PUBLISH) {
        publish(rank);
    } else if (operation->action == STEP_FINISH) {
        rank->round++;
    } else if (operation->action == STEP_END) {
        rank->has_ended = true;
        return false;
    } else {
        return await_posts(rank, operation);
    }
    return true;
}

static double run_all(void)
{
    for (int i = 0; i < job.count; i++)
        make_ready(&job.ranks[i]);
    while (job.ready)
        for (Rank *rank = take_earliest(); take_operation(rank, &job.operations[rank->next]);)
            rank->next++;
    double end = 0;
    for (const Rank *rank = job.ranks; rank < job.ranks + job.count; rank++)
        end = rank->has_ended && !rank->sends ? MPIU_MAX(end, rank->now) : INFINITY;
    return end;
}

static void forget(Half *list)
{
    for (Half *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

static double run_job(Coll_choice choice, bool folded)
{
    job.folded = folded;
    job.count = folded ? job.layout->places : job.layout->size;
    job.operation_count = 0;
    job.ranks = tune_allocate(job.count, sizeof *job.ranks);
    job.heap = tune_allocate(job.count, sizeof(Rank *));
    job.network = (Model_network){job.machine, job.call->torus, folded};
    job.links = tune_allocate(model_link_count(&job.network), sizeof *job.links);
    double seconds = build_all(choice) ? run_all() : INFINITY;
    for (Rank *rank = job.ranks; rank < job.ranks + job.count; rank++) {
        forget(rank->sends);
        forget(rank->receives);
        free(rank->slots);
        free(rank->posted);
    }
    free(job.links);
    free(job.heap);
    free(job.ranks);
    return seconds;
}

/* Its sends and its receives, as one number. */
static size_t transfers_at(Coll_choice choice, int node, int place)
{
    Coll_problem problem = job.call->problem;
    problem.shape.rank = coll_rank_at(job.layout, node, place);
    Coll_schedule *schedule = coll_schedule_build(&problem, choice.protocol, choice.radix);
    if (!schedule)
        tune_fail("out of memory");
    size_t transfers = 0;
    for (size_t i = 0; i < schedule->step_count; i++) {
        Coll_action action = schedule->steps[i].action;
        transfers += action == STEP_SEND ? 1 << 20 : action == STEP_RECV || action == STEP_POST;
    }
    coll_schedule_release(schedule);
    return transfers;
}

/* Judged by a sample. If they do not quite, some message of the folded job finds no match. */
static bool nodes_do_alike(Coll_choice choice)
{
    int nodes = job.layout->nodes, places = job.layout->places;
    const int others[] = {1, nodes / 3, nodes / 2, nodes - 1};
    if (!job.layout->is_even || nodes == 1)
        return false;
    for (int place = 0; place < places; place += MPIU_MAX(places - 1, 1)) {
        size_t first = transfers_at(choice, 0, place);
        for (size_t i = 0; i < MPIU_LENGTH(others); i++)
            if (transfers_at(choice, others[i], place) != first)
                return false;
    }
    return true;
}

Coll_choice tune_what_runs(const Tune_call *call, const Tune_offer *offer)
{
    Coll_choice choice = offer->choice;
    choice.is_binding = offer->backend != MPIR_PROTOCOL_AUTO;
    Coll_choice twin = lockbox_twin(&call->problem, &choice);
    return twin.protocol ? twin : choice;
}

double tune_predict(const Model_machine *machine, const Tune_call *call, const Tune_offer *offer)
{
    job.machine = machine;
    job.call = call;
    job.layout = call->problem.layout;
    if (!job.operations)
        job.operations = tune_allocate(MOST_OPERATIONS, sizeof *job.operations);

    Coll_choice choice = tune_what_runs(call, offer);
    bool folds = job.layout->size > MOST_UNFOLDED && nodes_do_alike(choice);
    double seconds = folds ? run_job(choice, true) : INFINITY;
    return seconds < INFINITY ? seconds : run_job(choice, false);
}

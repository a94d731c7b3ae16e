/* links.c - max-min fair sharing of the links among the flows that cross them. */
#include "adi/sim/links.h"

#include "adi/adi.h"
#include "model/route.h"
#include "pmi/pmi.h"

#include <math.h>

typedef struct {
    alignas(MPIU_CACHE_LINE) Refs flows;
    bool is_changed;
    double bandwidth;

    /* During a sharing */
    uint64_t reached;
    double spare;
    uint32_t unsettled;
} Link;

typedef struct {
    alignas(MPIU_CACHE_LINE) int flows_begun; /* and not ended */
    Ref first_queued, last_queued;
} Sender;

enum {
    MOST_FLOWS = 64 /* from one rank at once. A flood then takes linear time to simulate. */
};

/* The links follow the last. */
static Sender *sender_at(int rank)
{
    return (Sender *)&world->ranks[MPIU_job.size] + rank;
}

size_t links_bytes(void)
{
    Model_network network = {MPID_simulated, &MPID_torus, false};
    return MPIU_job.size * sizeof(Sender) + model_link_count(&network) * sizeof(Link);
}

/* ---- Flows */

static void note_change(Link *link)
{
    if (!link->is_changed)
        refs_append(&world->changed, link);
    link->is_changed = true;
}

static void cross(void *traveller, size_t number, double bandwidth)
{
    Flow *flow = traveller;
    Link *link = (Link *)sender_at(MPIU_job.size) + number;
    link->bandwidth = bandwidth;
    refs_append(&link->flows, flow);
    refs_append(&flow->route, link);
    note_change(link);
}

void flow_begin(Flow *flow)
{
    Sender *sender = sender_at(flow->from);
    if (sender->flows_begun == MOST_FLOWS) {
        Flow *last = sender->first_queued ? arena_at(sender->last_queued) : NULL;
        sender->last_queued = *(last ? &last->next_queued : &sender->first_queued) =
            arena_ref(flow);
        return;
    }
    sender->flows_begun++;
    flow->since = world->now;
    if (flow->left > 0)
        model_route(&(Model_network){MPID_simulated, &MPID_torus, false}, flow->way, flow->from,
                    flow->to, cross, flow);
    if (!flow->route.count)
        engine_schedule(&flow->event, EVENT_ARRIVAL, world->now);
}

static Link *link_at(const Refs *links, uint32_t index)
{
    return arena_at(refs_items(links)[index]);
}

static Flow *flow_at(const Refs *flows, uint32_t index)
{
    return arena_at(refs_items(flows)[index]);
}

void flow_end(Flow *flow)
{
    for (uint32_t i = 0; i < flow->route.count; i++) {
        Link *link = link_at(&flow->route, i);
        Ref *own = refs_items(&link->flows);
        while (*own != arena_ref(flow))
            own++;
        *own = refs_items(&link->flows)[--link->flows.count];
        if (link->flows.count)
            note_change(link);
    }
    if (flow->route.room)
        arena_give(refs_items(&flow->route), flow->route.room * sizeof(Ref));

    Sender *sender = sender_at(flow->from);
    sender->flows_begun--;
    if (sender->first_queued) {
        Flow *next = arena_at(sender->first_queued);
        sender->first_queued = next->next_queued;
        flow_begin(next);
    }
}

/* ---- Sharing */

static void reach(Link *link)
{
    if (link->reached == world->sharings)
        return;
    link->reached = world->sharings;
    link->spare = link->bandwidth;
    link->unsettled = link->flows.count;
    refs_append(&world->reached, link);
}

/* A change affects only the links that a chain of flows connects with it. */
static void reach_all_from(Link *changed)
{
    reach(changed);
    for (uint32_t i = 0; i < world->reached.count; i++) {
        const Link *link = link_at(&world->reached, i);
        for (uint32_t j = 0; j < link->flows.count; j++) {
            Flow *flow = flow_at(&link->flows, j);
            for (uint32_t k = 0; flow->reached != world->sharings && k < flow->route.count; k++)
                reach(link_at(&flow->route, k));
            flow->reached = world->sharings;
        }
    }
}

static void settle_flow(Flow *flow, double rate)
{
    flow->settled = world->sharings;
    for (uint32_t i = 0; i < flow->route.count; i++) {
        Link *link = link_at(&flow->route, i);
        link->spare -= rate;
        link->unsettled--;
    }
    if (rate == flow->rate)
        return;
    flow->left -= flow->rate * (world->now - flow->since);
    flow->since = world->now;
    flow->rate = rate;
    engine_schedule(&flow->event, EVENT_ARRIVAL, world->now + flow->left / rate);
}

/* The least that a link can give each of its unsettled flows. Drops the links that have none. */
static double least_share(Refs *links)
{
    double least = INFINITY;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < links->count; i++) {
        const Link *link = link_at(links, i);
        if (link->unsettled) {
            least = MPIU_MIN(least, link->spare / link->unsettled);
            refs_items(links)[kept++] = arena_ref(link);
        }
    }
    links->count = kept;
    return least;
}

/* Progressive filling: the flows of the tightest links get their share, and the rest go on. */
static void fill(Refs *links)
{
    const double rounding = 1 + 1e-12;
    for (double share; share = least_share(links), links->count;) {
        for (uint32_t i = 0; i < links->count; i++) {
            const Link *link = link_at(links, i);
            if (!link->unsettled || link->spare / link->unsettled > share * rounding)
                continue;
            for (uint32_t j = 0; j < link->flows.count; j++)
                if (flow_at(&link->flows, j)->settled != world->sharings)
                    settle_flow(flow_at(&link->flows, j), share);
        }
    }
}

void links_share(void)
{
    world->sharings++;
    for (uint32_t i = 0; i < world->changed.count; i++) {
        Link *link = link_at(&world->changed, i);
        link->is_changed = false;
        reach_all_from(link);
        fill(&world->reached);
    }
    world->changed.count = 0;
}

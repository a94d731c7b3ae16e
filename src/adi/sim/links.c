/* links.c - max-min fair sharing of the links among the flows that cross them.
 *
 * Each link has a level, and a flow's share is the lowest level on its route. The shares are fair
 * once each link's level just fills it, or is infinite because its flows cannot. So a change is
 * passed from link to link for only as long as it moves some share, which is seldom far.
 */
#include "adi/sim/links.h"

#include "adi/adi.h"
#include "model/route.h"
#include "pmi/pmi.h"

#include <math.h>

typedef struct {
    alignas(MPIU_CACHE_LINE) Refs flows;
    bool is_changed;
    double bandwidth, level;
    double load; /* the sum of its flows' shares */
} Link;

typedef struct {
    alignas(MPIU_CACHE_LINE) int flows_begun; /* and not ended */
    Ref first_queued, last_queued;
} Sender;

enum {
    MOST_FLOWS = 64, /* from one rank at once. A flood then takes linear time to simulate. */
    THRONG = 128     /* a link with more flows is filled only to within one part in so many */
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

static Link *link_at(const Refs *links, uint32_t index)
{
    return arena_at(refs_items(links)[index]);
}

static Flow *flow_at(const Refs *flows, uint32_t index)
{
    return arena_at(refs_items(flows)[index]);
}

static void note_change(Link *link)
{
    if (!link->is_changed)
        refs_append(&world->changed, link);
    link->is_changed = true;
}

static void set_share(Flow *flow, double share)
{
    if (flow->share == flow->rate)
        refs_append(&world->moved, flow);
    for (uint32_t i = 0; i < flow->route.count; i++) {
        link_at(&flow->route, i)->load += share - flow->share;
        note_change(link_at(&flow->route, i));
    }
    flow->share = share;
}

static void cross(void *traveller, size_t number, double bandwidth)
{
    Flow *flow = traveller;
    Link *link = (Link *)sender_at(MPIU_job.size) + number;
    link->bandwidth = bandwidth;
    if (!link->flows.count) {
        link->level = INFINITY;
        link->load = 0;
    }
    refs_append(&link->flows, flow);
    refs_append(&flow->route, link);
    flow->limit = MPIU_MIN(flow->limit, MPIU_MIN(link->level, bandwidth));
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
    flow->limit = INFINITY;
    if (flow->left > 0)
        model_route(&(Model_network){MPID_simulated, &MPID_torus, false}, flow->way, flow->from,
                    flow->to, cross, flow);
    if (flow->route.count)
        set_share(flow, flow->limit);
    else
        engine_schedule(&flow->event, EVENT_ARRIVAL, world->now);
}

void flow_end(Flow *flow)
{
    for (uint32_t i = 0; i < flow->route.count; i++) {
        Link *link = link_at(&flow->route, i);
        Ref *own = refs_items(&link->flows);
        while (*own != arena_ref(flow))
            own++;
        *own = refs_items(&link->flows)[--link->flows.count];
        link->load -= flow->share;
        if (link->flows.count && link->level < INFINITY)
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

/* The most that the other links of its route let a flow have. */
static double limit_beside(const Link *link, const Flow *flow)
{
    const double surely_below = 0.999;
    if (flow->share < link->level * surely_below)
        return flow->share;
    double limit = INFINITY;
    for (uint32_t i = 0; i < flow->route.count; i++)
        if (link_at(&flow->route, i) != link)
            limit = MPIU_MIN(limit, link_at(&flow->route, i)->level);
    return limit;
}

/* The level rises for as long as it leaves further flows at their limits. */
static double level_that_fills(const Link *link)
{
    double level = link->bandwidth / link->flows.count;
    for (uint32_t were_limited = 0;;) {
        double spare = link->bandwidth;
        uint32_t limited = 0;
        for (uint32_t i = 0; i < link->flows.count; i++) {
            double limit = flow_at(&link->flows, i)->limit;
            spare -= limit < level ? limit : 0;
            limited += limit < level;
        }
        if (limited == link->flows.count)
            return INFINITY;
        if (limited <= were_limited)
            return level;
        were_limited = limited;
        level = spare / (link->flows.count - limited);
    }
}

static bool differs(double one, double other, double rounding)
{
    return fabs(one - other) > rounding * one;
}

/* Else each flow that joins or leaves a throng would move all the others. */
static bool needs_adjusting(const Link *link)
{
    if (link->level == INFINITY)
        return link->load > link->bandwidth;
    return link->flows.count <= THRONG || differs(link->bandwidth, link->load, 1.0 / THRONG);
}

static void adjust(Link *link, double rounding)
{
    for (uint32_t i = 0; i < link->flows.count; i++)
        flow_at(&link->flows, i)->limit = limit_beside(link, flow_at(&link->flows, i));
    link->level = level_that_fills(link);
    for (uint32_t i = 0; i < link->flows.count; i++) {
        Flow *flow = flow_at(&link->flows, i);
        double share = MPIU_MIN(flow->limit, link->level);
        if (differs(share, flow->share, rounding))
            set_share(flow, share);
    }
}

static void change_rate(Flow *flow)
{
    if (flow->share == flow->rate)
        return;
    flow->left -= flow->rate * (world->now - flow->since);
    flow->since = world->now;
    flow->rate = flow->share;
    engine_schedule(&flow->event, EVENT_ARRIVAL, world->now + flow->left / flow->rate);
}

/* Each round overlooks a little more than the last, so that rounding cannot keep them going. */
void links_share(void)
{
    uint32_t done = 0;
    for (double round = 1; done < world->changed.count; round++) {
        for (uint32_t end = world->changed.count; done < end; done++) {
            Link *link = link_at(&world->changed, done);
            if (needs_adjusting(link))
                adjust(link, 1e-14 * round * round);
            link->is_changed = false;
        }
    }
    for (uint32_t i = 0; i < world->moved.count; i++)
        change_rate(flow_at(&world->moved, i));
    world->changed.count = world->moved.count = 0;
}

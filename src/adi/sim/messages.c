/* messages.c - a message's way over the simulated machine.
 *
 * The sender copies it into the arena at once. Its envelope reaches the receiver one latency later,
 * and enters the usual matching as a rendezvous. Its data flows from then on if it is asynchronous,
 * and else from one latency after both ends are ready. The receiver copies it out and frees it.
 * A listener's call is short, and travels whole as an envelope.
 *
 * Invariant: envelopes from one rank to another arrive in the order they were sent.
 */
#include "adi/memory.h"
#include "adi/sim/clock.h"
#include "adi/sim/links.h"
#include "adi/sim/simulation.h"
#include "adi/ticket.h"
#include "pmi/pmi.h"

typedef enum {
    NEWS_ENVELOPE,
    NEWS_DATA,
    NEWS_WITHDRAWN,
    NEWS_SENT, /* these two are for the sender */
    NEWS_REFUSED
} News_kind;

typedef struct {
    Ref subject; /* a message, or the sender's ticket */
    News_kind kind;
} News;

typedef struct {
    Flow flow;
    MPID_Packet packet; /* as the matching sees it */
    size_t bytes;
    Model_message cost;
    double sent_at;
    uint32_t send_ticket, recv_ticket; /* 0 if the send is detached; if no receive has it */
    bool is_announced, is_withdrawn, is_claimed, is_matched, has_data;
    alignas(MPIU_CACHE_LINE) char data[];
} Message;

static bool is_taking_news;

static bool is_call(const Message *message)
{
    return message->packet.kind == MPID_PACKET_CALL;
}

static void discard(Message *message)
{
    arena_give(message, sizeof *message + message->bytes);
}

/* ---- On the way */

static void tell(int whom, News_kind kind, Ref subject)
{
    News *news = arena_take(sizeof *news);
    *news = (News){subject, kind};
    refs_append(&world->ranks[whom].news, news);
}

static void tell_and_call(int whom, News_kind kind, Ref subject, double time)
{
    tell(whom, kind, subject);
    engine_call(&world->ranks[whom], MPIU_MAX(time, world->ranks[whom].clock));
}

void message_event(Event *event)
{
    Message *message = (Message *)event;
    Flow *flow = &message->flow;
    if (event->kind == EVENT_ARRIVAL) {
        flow_end(flow);
        tell_and_call(flow->to, NEWS_DATA, arena_ref(message), world->now);
        if (message->send_ticket)
            tell_and_call(flow->from, NEWS_SENT, message->send_ticket, world->now);
        return;
    }
    if (event->kind == EVENT_ENVELOPE) {
        message->is_announced = true;
        tell(flow->to, NEWS_ENVELOPE, arena_ref(message));
    }
    /* The receiver must match it now, even if its clock says that it is computing. */
    if (event->kind == EVENT_ENVELOPE && (!message->cost.is_async || is_call(message)))
        engine_call(&world->ranks[flow->to], world->now);
    else
        flow_begin(flow);
}

/* Copying is in the machine's costs, but packing and reducing are computation. */
static void copy(Message *message, const MPIU_Buffer *buffer, bool outwards)
{
    if (buffer->layout)
        clock_leave();
    if (outwards)
        recv_store(buffer, 0, message->bytes, message->data);
    else
        MPIU_buffer_read(buffer, 0, message->bytes, message->data);
    if (buffer->layout)
        clock_enter();
}

/* ---- Sending */

/* What a listener does, it does at once, even if the rank's clock says that it is computing. */
static double present(void)
{
    return is_taking_news ? world->now : own_rank->clock;
}

static Message *dispatch(int peer, MPID_Packet packet, const MPIU_Buffer *buffer, Model_call call,
                         Model_way wanted)
{
    static double *last_envelope; /* its time of arrival, by peer */
    if (!last_envelope)
        last_envelope = MPID_allocate_zeroed(MPIU_job.size * sizeof(double), "the simulator");
    const Model_machine *machine = MPID_simulated;
    const MPIU_Site *from = &MPID_torus.sites[MPIU_job.rank], *to = &MPID_torus.sites[peer];
    Model_way way = model_way(machine, from->node == to->node, wanted);
    int hops = model_hops(machine, MPID_torus.extent, from->at, to->at);
    Model_message cost = model_message(machine, way, hops, (double)buffer->bytes, call);
    if (packet.envelope.context == MPID_CONTEXT_WATCH && packet.kind != MPID_PACKET_CALL)
        cost = (Model_message){.is_detached = call == MODEL_ISEND, .is_async = true};
    else
        world->lacks_way[way] |= !machine->ways[way].exists && peer != MPIU_job.rank;
    world->stalled_since = 0;

    Message *message = arena_take(sizeof *message + buffer->bytes);
    *message = (Message){.flow = {.from = MPIU_job.rank, .to = peer, .way = way, .left = cost.load},
                         .packet = packet,
                         .bytes = buffer->bytes,
                         .cost = cost};
    copy(message, buffer, false);
    message->sent_at = present() + cost.send;
    clock_spend(SPENT_OVERHEAD, cost.send);

    last_envelope[peer] = MPIU_MAX(last_envelope[peer], message->sent_at + cost.latency);
    if (is_call(message))
        last_envelope[peer] += cost.transfer;
    engine_schedule(&message->flow.event, EVENT_ENVELOPE, last_envelope[peer]);
    return message;
}

/* A rank that only sends would run ahead without limit, and fill the arena. */
static void let_receivers_run(size_t bytes)
{
    const size_t most_held = 16 << 20;
    static size_t held;
    static double as_of;
    held = (as_of == world->now ? held : 0) + sizeof(Message) + bytes;
    as_of = world->now;
    if (held > most_held && !is_taking_news) {
        held = 0;
        MPID_simulated_catch_up();
    }
}

void MPID_simulated_send(MPID_Request *request, int peer, MPID_Envelope envelope,
                         const MPIU_Buffer *buffer, Model_call call, Model_way way)
{
    let_receivers_run(buffer->bytes);
    clock_enter();
    MPID_Packet packet = {
        .kind = MPID_PACKET_REQUEST, .envelope = envelope, .bytes = buffer->bytes};
    Message *message = dispatch(peer, packet, buffer, call, way);
    bool is_detached = message->cost.is_detached;
    request->done = request->cancelled = false;
    request->stage = MPID_STAGE_AWAITING;
    request->envelope = envelope;
    request->buffer = *buffer;
    request->bytes = buffer->bytes;
    request->peer = MPID_peer(peer);
    request->recv_ticket = message->packet.send_ticket = arena_ref(message);
    request->send_ticket = message->send_ticket = is_detached ? 0 : ticket_issue(request);
    clock_leave();
    if (is_detached)
        MPID_complete(request);
}

void simulation_call(int peer, MPID_Call call, const MPIU_Buffer *data)
{
    MPID_Packet packet = {.kind = MPID_PACKET_CALL,
                          .length = (uint32_t)data->bytes,
                          .envelope = call.envelope,
                          .bytes = call.amount,
                          .send_ticket = call.numbers[0],
                          .recv_ticket = call.numbers[1]};
    let_receivers_run(data->bytes);
    clock_enter();
    dispatch(peer, packet, data, MODEL_ISEND, MODEL_NETWORK);
    clock_leave();
}

static void end_send(uint32_t ticket, bool cancelled)
{
    MPID_Request *send = ticket_redeem(ticket);
    send->cancelled = cancelled;
    MPID_complete(send);
}

void simulation_cancel(MPID_Request *send)
{
    clock_enter();
    /* MPID_cancel has taken the news, and none said that the message is gone. */
    Message *message = arena_at(send->recv_ticket);
    if (!message->is_matched && !message->is_claimed) {
        if (message->is_announced) {
            message->is_withdrawn = true;
            tell(message->flow.to, NEWS_WITHDRAWN, arena_ref(message));
        } else {
            engine_unschedule(&message->flow.event);
            discard(message);
        }
        end_send(send->send_ticket, true);
    }
    messages_take_news(); /* it may have been sent to this rank */
    clock_leave();
}

/* ---- Receiving */

void simulation_note_post(MPID_Request *receive)
{
    receive->posted_at = is_taking_news ? world->now : MPID_simulated_time(false);
}

static void end_receive(Message *message, MPID_Request *receive)
{
    if (receive) {
        copy(message, &receive->buffer, true);
        clock_spend(SPENT_OVERHEAD, message->cost.recv);
    }
    discard(message);
    if (receive)
        MPID_complete(receive);
}

static void match(Message *message, MPID_Request *receive, double ready_at)
{
    message->is_matched = true;
    if (message->has_data) {
        end_receive(message, receive);
        return;
    }
    message->recv_ticket = receive ? ticket_issue(receive) : 0;
    if (!message->cost.is_async)
        engine_schedule(&message->flow.event, EVENT_FLOW,
                        MPIU_MAX(message->sent_at, ready_at) + message->cost.latency);
}

void simulation_accept(MPID_Request *receive, uint32_t ticket)
{
    Message *message = arena_at(ticket);
    clock_enter();
    match(message, receive, is_taking_news ? receive->posted_at : own_rank->clock);
    clock_leave();
}

void simulation_claim(uint32_t ticket)
{
    clock_enter();
    ((Message *)arena_at(ticket))->is_claimed = true;
    clock_leave();
}

void simulation_refuse(uint32_t ticket)
{
    Message *message = arena_at(ticket);
    clock_enter();
    if (message->send_ticket) {
        tell_and_call(message->flow.from, NEWS_REFUSED, message->send_ticket, own_rank->clock);
        discard(message);
    } else {
        match(message, NULL, own_rank->clock);
    }
    clock_leave();
}

/* ---- News */

static void take_envelope(Message *message)
{
    bool is_whole = is_call(message);
    recv_packet(MPID_peer(message->flow.from), &message->packet, message->data);
    if (is_whole) {
        clock_spend(SPENT_OVERHEAD, message->cost.recv);
        discard(message);
    }
}

static void take(News news)
{
    Message *message = arena_at(news.subject);
    switch (news.kind) {
    case NEWS_ENVELOPE:
        if (!message->is_withdrawn)
            take_envelope(message);
        break;
    case NEWS_DATA:
        message->has_data = true;
        if (message->is_matched)
            end_receive(message, message->recv_ticket ? ticket_redeem(message->recv_ticket) : NULL);
        break;
    case NEWS_WITHDRAWN:
        recv_forget(MPID_peer(message->flow.from), news.subject);
        discard(message);
        break;
    default:
        end_send(news.subject, news.kind == NEWS_REFUSED);
    }
}

bool messages_take_news(void)
{
    Refs *all = &own_rank->news;
    if (!all->count)
        return false;
    is_taking_news = true;
    for (uint32_t i = 0; i < all->count; i++) {
        News *news = arena_at(refs_items(all)[i]);
        take(*news);
        arena_give(news, sizeof *news);
    }
    all->count = 0;
    is_taking_news = false;
    return true;
}

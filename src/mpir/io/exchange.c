/* exchange.c - collective reads and writes in two phases, as a task that never blocks.
 *
 * The ranks vote. If all have long runs, each does its own access. Otherwise the range is cut into
 * a domain for each aggregator, and that into windows, and each rank tells each aggregator where it
 * first meets the domain. From then on there are no rounds: a rank sends an aggregator portion
 * after portion, each a list of strides within one window, and the place of the next. An aggregator
 * goes through the windows that anyone wants. Data travels between the user's buffer and its place
 * in the window. At the end all learn the first offset that was not transferred.
 */
#include "coll/coll.h"
#include "coll/layout.h"
#include "mpir/io/window.h"
#include "mpir/op.h"
#include "mpir/pt2pt.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    CLIENTS_AT_ONCE = 32, /* of an aggregator */
    LONG_LOCAL_READ = 2 << 10,
    LONG_LOCAL_WRITE = 32 << 10,
    LONG_REMOTE_RUN = 1 << 20
};

enum {
    TAG_PORTION,
    TAG_DATA
};

/* Each is combined by its maximum, so the least of something is found by its complement. */
enum {
    VOTE_FIRST,
    VOTE_END,
    VOTE_GRAIN,
    VOTE_BUFFERING,
    VOTES,
    TALLY_LIMIT = 0,
    TALLY_FAILURE,
    TALLIES
};

static const Io_span nothing = {SIZE_MAX, 0};

typedef struct {
    Io_span next; /* what the client has in the window of its next portion */
    MPIR_Stride strides[IO_STRIDES];
} Portion;

typedef struct {
    MPID_Request device;
    struct Leg *leg;
} Message;

/* One end of the traffic between a client and an aggregator. */
typedef struct Leg {
    struct Io_exchange *exchange;
    void (*resume)(struct Leg *leg); /* once no message is unfinished */
    int partner, unfinished;
    size_t position, window_end, end; /* a client's, in its view */
    Message messages[2];              /* by tag */
    MPIU_Slice slice;
    MPIR_Strided strided;
    struct Leg *next_ready;
    Portion portion;
} Leg;

typedef struct Io_exchange Exchange;

/* Gives false if it has to wait. */
typedef bool Stage(Exchange *x);

struct Io_exchange {
    Io_file *file;
    Io_access *queue; /* the first is running */
    MPID_Task task;
    bool running, was_writing;
    Stage *stage;
    MPIR_Request *awaited; /* the stage runs once this is complete */
    int64_t votes[VOTES];

    size_t bytes; /* that this rank exchanges */
    size_t origin, window_bytes, domain_bytes;
    Io_span *told, *wanted; /* by rank: what this client starts with, and that client wants next */
    Leg *ready;
    int client_legs;

    /* For an aggregator. */
    Stage *window_stage;
    Io_window window;
    size_t window_end, capacity;
    int next_client, serving_legs;
    Io_job job;
};

/* ---- Legs */

static void message_done(MPID_Request *device)
{
    Leg *leg = MPIU_CONTAINER(device, Message, device)->leg;
    if (--leg->unfinished == 0) {
        LL_PREPEND2(leg->exchange->ready, leg, next_ready);
        MPID_defer(&leg->exchange->task);
    }
}

static void post(Leg *leg, int tag, bool sending, MPIU_Buffer buffer)
{
    const MPIR_Comm *comm = leg->exchange->file->comm;
    Message *message = &leg->messages[tag];
    message->leg = leg;
    message->device.on_done = message_done;
    if (sending)
        MPID_send_start(&message->device, MPIR_Comm_peer(comm, leg->partner),
                        MPIR_envelope(comm, comm->rank, tag), &buffer, false);
    else
        MPID_recv_start(&message->device, MPIR_envelope(comm, leg->partner, tag), buffer);
}

static Leg *leg_create(Exchange *x, int partner)
{
    Leg *leg = io_allocate(sizeof *leg);
    leg->exchange = x;
    leg->partner = partner;
    return leg;
}

static size_t end_of_window(const Exchange *x, size_t offset)
{
    return offset - (offset - x->origin) % x->window_bytes + x->window_bytes;
}

/* ---- A client */

/* What the client has left in the window that it has come to. */
static Io_span look_ahead(Leg *leg)
{
    const Io_view *view = &leg->exchange->file->view;
    if (leg->position == leg->end)
        return nothing;
    size_t first = io_view_offset(view, leg->position);
    if (leg->position == leg->window_end)
        leg->window_end =
            io_view_position(view, end_of_window(leg->exchange, first), leg->position, leg->end);
    return (Io_span){first, io_view_offset(view, leg->window_end - 1) + 1};
}

static void send_portion(Leg *leg)
{
    Exchange *x = leg->exchange;
    const Io_access *access = x->queue;
    if (leg->position == leg->end) {
        x->client_legs--;
        free(leg);
        return;
    }
    size_t count = IO_STRIDES, offset = leg->position - access->position;
    size_t bytes =
        MPIR_buffer_strides(&x->file->view.stream, leg->position, leg->window_end - leg->position,
                            leg->portion.strides, &count);
    leg->position += bytes;
    leg->portion.next = look_ahead(leg);
    leg->unfinished = 2;
    post(leg, TAG_PORTION, true,
         MPIU_contiguous(&leg->portion, sizeof(Io_span) + count * sizeof(MPIR_Stride)));
    post(leg, TAG_DATA, access->writing,
         MPIU_buffer_slice(&leg->slice, &access->memory, offset, bytes));
}

/* Spreads the aggregators evenly over the nodes, and over the ranks of each. Where a node has too
 * few ranks for its share, over the ranks instead. */
static int aggregator_rank(const Io_file *file, int64_t index)
{
    int64_t count = file->hints[IO_AGGREGATORS];
    const Coll_layout *layout = coll_layout_of(file->comm->group);
    if (!layout)
        MPIR_fatal("no memory for a collective file access");
    int64_t per_node = (count - 1) / layout->nodes + 1;
    if (!layout->is_even && per_node > 1)
        return (int)(index * file->comm->size / count);
    int node = (int)(index % layout->nodes), place = (int)(index / layout->nodes);
    return coll_rank_at(layout, node, (int)(place * (int64_t)layout->places / per_node));
}

/* Makes a leg for each domain that this rank has data in. */
static void divide(Exchange *x)
{
    const Io_view *view = &x->file->view;
    for (int rank = 0; rank < x->file->comm->size; rank++)
        x->told[rank] = nothing;
    for (size_t position = x->queue->position, end = position + x->bytes; position < end;) {
        size_t domain = (io_view_offset(view, position) - x->origin) / x->domain_bytes;
        Leg *leg = leg_create(x, aggregator_rank(x->file, (int64_t)domain));
        leg->position = leg->window_end = position;
        position = leg->end =
            io_view_position(view, x->origin + (domain + 1) * x->domain_bytes, position, end);
        leg->resume = send_portion;
        x->told[leg->partner] = look_ahead(leg);
        x->client_legs++;
        LL_PREPEND2(x->ready, leg, next_ready);
    }
}

/* ---- An aggregator */

static void take_portion(Leg *leg);

static void serve_portion(Leg *leg)
{
    Exchange *x = leg->exchange;
    Io_window *window = &x->window;
    const MPIR_Stride *strides = leg->portion.strides;
    size_t count = (leg->messages[TAG_PORTION].device.bytes - sizeof(Io_span)) / sizeof *strides;
    bool writing = x->queue->writing;
    if (writing)
        io_window_mark(window, strides, count);
    size_t bytes = MPIR_strides_before(strides, count, writing ? SIZE_MAX : window->limit);
    x->wanted[leg->partner] = leg->portion.next;
    leg->resume = take_portion;
    leg->unfinished = 1;
    post(leg, TAG_DATA, !writing,
         MPIR_strided_buffer(&leg->strided, strides, bytes, window->data, window->span.first));
}

/* The next client with data in the window, or -1. */
static int next_client(Exchange *x)
{
    for (; x->next_client < x->file->comm->size; x->next_client++)
        if (x->wanted[x->next_client].first < x->window_end)
            return x->next_client++;
    return -1;
}

static void take_portion(Leg *leg)
{
    Exchange *x = leg->exchange;
    if (x->wanted[leg->partner].first >= x->window_end && (leg->partner = next_client(x)) < 0) {
        x->serving_legs--;
        free(leg);
        return;
    }
    leg->resume = serve_portion;
    leg->unfinished = 1;
    post(leg, TAG_PORTION, false, MPIU_contiguous(&leg->portion, sizeof leg->portion));
}

static void use_file(Io_job *job)
{
    Exchange *x = MPIU_CONTAINER(job, Exchange, job);
    (x->queue->writing ? io_window_write : io_window_read)(&x->window, x->file);
}

/* While a remote file system is at work, the process goes on being a client of the others. */
static void run_job(Exchange *x)
{
    bool aside = x->queue->request || x->file->system != IO_LOCAL;
    io_job_run(x->file, &x->job, aside ? x->window.span.end - x->window.span.first : 0);
}

static void make_room(Exchange *x)
{
    if (x->capacity >= x->window_bytes)
        return;
    size_t map_bytes = x->window_bytes / 8 + 2 * sizeof(uint64_t);
    free(x->window.data);
    free(x->window.written);
    x->window.data = io_allocate(x->window_bytes);
    x->window.written = memset(io_allocate(map_bytes), 0, map_bytes);
    x->capacity = x->window_bytes;
}

static Stage open_window;

static bool close_window(Exchange *x)
{
    x->window_stage = open_window;
    if (x->queue->writing)
        run_job(x);
    return true;
}

static bool serve_window(Exchange *x)
{
    x->window_stage = close_window;
    x->next_client = 0;
    for (int client; x->serving_legs < CLIENTS_AT_ONCE && (client = next_client(x)) >= 0;) {
        x->serving_legs++;
        take_portion(leg_create(x, client));
    }
    return true;
}

static bool open_window(Exchange *x)
{
    Io_span span = nothing;
    for (int rank = 0; rank < x->file->comm->size; rank++)
        span.first = MPIU_MIN(span.first, x->wanted[rank].first);
    x->window_stage = span.first == nothing.first ? NULL : serve_window;
    if (!x->window_stage)
        return true;

    x->window_end = end_of_window(x, span.first);
    for (int rank = 0; rank < x->file->comm->size; rank++)
        if (x->wanted[rank].first < x->window_end)
            span.end = MPIU_MAX(span.end, x->wanted[rank].end);
    make_room(x);
    x->window.span = span;
    if (!x->queue->writing)
        run_job(x);
    return true;
}

/* ---- The stages of an access */

static void collective_done(MPID_Request *device)
{
    const MPIR_Comm *comm = MPIU_CONTAINER(device, MPIR_Request, device)->comm;
    MPID_defer(&MPIR_File_find(MPIR_File_f2c(comm->answers_to))->open->exchange->task);
}

static void check_collective(const Exchange *x, int err)
{
    char text[MPI_MAX_ERROR_STRING];
    if (err && MPIR_error_describe(err, text))
        MPIR_fatal("a collective access to '%s' failed: %s", x->file->path, text);
}

/* Goes on to `stage` after the collective that has been started as `awaited`. */
static bool await(Exchange *x, int err, Stage *stage)
{
    check_collective(x, err);
    if (!x->awaited->device.done)
        x->awaited->device.on_done = collective_done;
    x->stage = stage;
    return true;
}

static bool combine(Exchange *x, int count, Stage *stage)
{
    int err = MPIR_Iallreduce(MPI_IN_PLACE, x->votes, count, MPIR_Datatype_builtin(MPI_INT64_T),
                              MPIR_Op_find(MPI_MAX), x->file->comm, &x->awaited);
    return await(x, err, stage);
}

static Stage vote;

static bool hand_back(Exchange *x)
{
    Io_access *access = x->queue;
    if (access->job.pending)
        return false;
    DL_DELETE(x->queue, access);
    MPID_defer(&access->finish);
    MPID_wake_threads();
    x->stage = vote;
    return true;
}

static bool go_alone(Exchange *x)
{
    Io_access *access = x->queue;
    x->stage = hand_back;
    access->job.then = &x->task;
    io_job_run(x->file, &access->job, access->request ? access->memory.bytes : 0);
    return true;
}

static bool count_bytes(Exchange *x)
{
    Io_access *access = x->queue;
    if (!x->bytes)
        return go_alone(x);
    size_t limit = ~x->votes[TALLY_LIMIT], from = access->position;
    access->done = io_view_position(&x->file->view, limit, from, from + x->bytes) - from;
    access->failure = access->done < x->bytes ? (int)x->votes[TALLY_FAILURE] : 0;
    x->stage = hand_back;
    return true;
}

static bool move_data(Exchange *x)
{
    if (x->ready) {
        Leg *leg = x->ready;
        x->ready = leg->next_ready;
        leg->resume(leg);
        return true;
    }
    if (x->job.pending || x->serving_legs)
        return false;
    if (x->window_stage)
        return x->window_stage(x);
    if (x->client_legs)
        return false;
    x->file->dirty |= x->queue->writing;
    x->votes[TALLY_LIMIT] = ~(int64_t)x->window.limit;
    x->votes[TALLY_FAILURE] = x->window.failure;
    return combine(x, TALLIES, count_bytes);
}

/* Domains and windows start on stripes, so that no two aggregators contend for one. */
static void cut_range(Exchange *x, size_t first, size_t end)
{
    const int64_t *hints = x->file->hints;
    size_t most = hints[IO_WINDOW_BYTES], stripe = MPIU_MIN((size_t)hints[IO_STRIPE_BYTES], most);
    x->origin = first - first % stripe;
    size_t share = MPIU_ROUND_UP((end - x->origin - 1) / hints[IO_AGGREGATORS] + 1, stripe);
    x->window_bytes = MPIU_MIN(share, most - most % stripe);
    x->domain_bytes = share;
    x->window.grain_bits = __builtin_ctzll(~x->votes[VOTE_GRAIN] | stripe);
}

static bool announce(Exchange *x)
{
    if (!x->votes[VOTE_BUFFERING])
        return go_alone(x);
    cut_range(x, ~x->votes[VOTE_FIRST], x->votes[VOTE_END]);
    if (!x->told) {
        x->told = io_allocate(2 * sizeof(Io_span) * x->file->comm->size);
        x->wanted = x->told + x->file->comm->size;
    }
    divide(x);
    x->window.limit = INT64_MAX;
    x->window.failure = 0;
    x->window_stage = open_window;
    MPIR_Datatype *byte = MPIR_Datatype_builtin(MPI_BYTE);
    int err = MPIR_Ialltoall(x->told, sizeof(Io_span), byte, x->wanted, sizeof(Io_span), byte,
                             x->file->comm, &x->awaited);
    return await(x, err, move_data);
}

/* For an access of runs of about this length, or of only one. */
static bool wants_buffering(const Io_access *access, int64_t run, bool is_one_run)
{
    const Io_file *file = access->file;
    int64_t hint = file->hints[IO_BUFFERING + access->writing];
    if (hint != IO_AUTOMATIC || file->atomic)
        return hint == IO_ENABLE && !file->atomic;
    if (file->system == IO_LOCAL)
        return !is_one_run && run < (access->writing ? LONG_LOCAL_WRITE : LONG_LOCAL_READ);
    return run < MPIU_MAX(file->hints[IO_STRIPE_BYTES], LONG_REMOTE_RUN);
}

/* The views and hints may settle the matter. The ranks still meet between writing and reading,
 * since programs made for MPICH leave out the MPI_File_sync there. */
static bool needs_vote(Exchange *x)
{
    const Io_access *access = x->queue;
    bool turns = access->writing != x->was_writing;
    x->was_writing = access->writing;
    return turns || wants_buffering(access, x->file->view.shortest_run, false) ||
           wants_buffering(access, 1, true);
}

/* A rank whose view does not ascend exchanges nothing, and does its own access afterwards. */
static bool vote(Exchange *x)
{
    const Io_access *access = x->queue;
    const Io_view *view = &x->file->view;
    if (!access)
        return false;
    if (!needs_vote(x))
        return go_alone(x);
    x->bytes = access->memory.bytes;
    if (x->bytes && !io_view_ascends(view, access->position, x->bytes))
        x->bytes = 0;

    x->votes[VOTE_FIRST] = x->votes[VOTE_GRAIN] = INT64_MIN;
    x->votes[VOTE_END] = x->votes[VOTE_BUFFERING] = 0;
    if (x->bytes) {
        size_t first = io_view_offset(view, access->position);
        size_t end = io_view_offset(view, access->position + x->bytes - 1) + 1;
        size_t bits = first | end;
        if (view->stream.layout)
            bits |= (uintptr_t)view->stream.base | view->tile->extent | view->spread.bits;
        x->votes[VOTE_FIRST] = ~(int64_t)first;
        x->votes[VOTE_END] = (int64_t)end;
        x->votes[VOTE_GRAIN] = ~(int64_t)(bits & -bits);
        bool is_one_run = end - first == x->bytes;
        x->votes[VOTE_BUFFERING] =
            wants_buffering(access, is_one_run ? (int64_t)x->bytes : view->run, is_one_run);
    }
    return combine(x, VOTES, announce);
}

static bool step(Exchange *x)
{
    if (x->awaited) {
        if (!x->awaited->device.done)
            return false;
        check_collective(x, MPIR_Request_await(x->awaited, MPI_STATUS_IGNORE));
        x->awaited = NULL;
    }
    return x->stage(x);
}

/* A stage may release the lock. Its thread then does what others were woken for meanwhile. */
static void advance(MPID_Task *task)
{
    Exchange *x = MPIU_CONTAINER(task, Exchange, task);
    if (x->running)
        return;
    x->running = true;
    while (step(x))
        ;
    x->running = false;
}

void io_exchange_start(Io_access *access)
{
    Io_file *file = access->file;
    if (!file->exchange) {
        Exchange *x = file->exchange = io_allocate(sizeof *x);
        *x = (Exchange){file, .task = {advance}, .stage = vote, .job = {use_file, &x->task}};
    }
    DL_APPEND(file->exchange->queue, access);
    advance(&file->exchange->task);
}

void io_exchange_free(Io_file *file)
{
    Exchange *x = file->exchange;
    if (!x)
        return;
    for (MPID_Waiter waiter = {0}; x->task.queued || x->running;)
        MPID_wait_turn(&waiter);
    free(x->told);
    free(x->window.data);
    free(x->window.written);
    free(x);
    file->exchange = NULL;
}
